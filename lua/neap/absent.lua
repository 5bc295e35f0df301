-- The public names of NumPy that neap lacks, and what to write instead. Suggesting the nearest name
-- would mislead: that function gives other values, with no error.

local ONE_CLASS = "there is one kind of array, which np.array makes"

-- Each row is some names, and the advice for them.
local OF_NP = {
  {"amax", "write np.max"},
  {"amin", "write np.min"},
  {"around", "write np.round"},
  {"fabs", "write np.abs"},
  {"fix", "write np.trunc"},
  {"bitwise_not", "write ~x"},
  {"float_power", 'write np.power(a, b, "float64")'},
  {"row_stack", "write np.vstack"},
  {"rollaxis", "write np.moveaxis"},
  {"repeat", "it is a keyword in Lua; write np.repeat_interleave"},
  {"True_ False_", "write true and false"},
  {"euler_gamma", "write 0.5772156649015329"},
  {"shape size ndim", "read the fields x.shape, x.size and x.ndim"},
  {"divmod", "write a // b, a % b"},
  {"modf", "write np.fmod(x, 1), np.trunc(x)"},
  {"ldexp", "write x * np.exp2(n)"},
  {"frexp", "for x other than 0, the exponent is about np.floor(np.log2(np.abs(x))) + 1"},
  {"spacing", "write np.nextafter(x, np.copysign(np.inf, x)) - x"},
  {"logaddexp2", "write np.logaddexp(a * np.log(2), b * np.log(2)) / np.log(2)"},
  {"isposinf isneginf", "write x:eq(np.inf) or x:eq(-np.inf)"},
  {"bitwise_count unpackbits", "(x:expand_dims(-1) >> np.range(7, 0, -1)) & 1 gives bytes' bits"},
  {"packbits", "write (bits:reshape(-1, 8) << np.range(7, 0, -1)):sum(2)"},
  {"binary_repr base_repr", 'string.format("%x", n) writes an integer in base 16, and "%o" in 8'},
  {"sort_complex", "write x[np.lexsort{x.imag, x.real}]"},
  {"emath", "give np.sqrt or np.log a complex array, as in np.complex(x, 0)"},
  {"nancumsum", "write np.cumsum(np.where(np.isnan(x), 0, x))"},
  {"nancumprod", "write np.cumprod(np.where(np.isnan(x), 1, x))"},
  {"ediff1d", "write np.diff(x:ravel())"},
  {"array_equiv", "write a:eq(b):all()"},
  {"apply_over_axes", "reductions take several axes: x:sum{axis = {1, 2}, keepdims = true}"},
  {"matvec", "write a:matmul(v:expand_dims(-1)):squeeze(-1)"},
  {"vecmat", "write np.conj(v):expand_dims(-2):matmul(a):squeeze(-2)"},
  {"einsum_path", "np.einsum orders its contractions by itself"},
  {"poly1d polynomial", "a polynomial is a vector: see np.polyval, np.polyfit and np.polymul"},
  {"compress extract", "write x[mask]"},
  {"place", "write x[mask] = values"},
  {"putmask copyto", "write x:set(values), or x:set(np.where(mask, values, x))"},
  {"put", "write x[{np.unravel_index(ids, x.shape)}] = values"},
  {"trim_zeros", "with ids = np.flatnonzero(x), write x[{{ids[1], ids[-1]}}]"},
  {"resize", "write x:ravel()[np.arange(n) % x.size + 1]:reshape(shape), for n elements"},
  {"diagflat", "write np.diag(x:ravel())"},
  {"dsplit", "write np.split(x, sections, 3)"},
  {"ix_", "write x[rows][{{}, columns}], or to store x[{rows:expand_dims(2), columns}]"},
  {"r_", "write np.hstack{a, b}"},
  {"c_", "write np.column_stack{a, b}"},
  {"s_ index_exp", 'a key is a plain string or table, such as "2:-1" or {{2, -1}}'},
  {"mgrid ogrid", 'write np.meshgrid(a, b, {indexing = "ij"}), with sparse = true for ogrid'},
  {"fromfunction", "write f(table.unpack(np.unstack(np.indices(shape)))); indices count from 1"},
  {"broadcast", "np.broadcast_shapes and np.broadcast_arrays do its work"},
  {"vectorize frompyfunc ufunc nditer ndindex ndenumerate nested_iters flatiter",
   "write the plain loop over elements, which is compiled"},
  {"asanyarray require", "write np.asarray, or np.ascontiguousarray"},
  {"asarray_chkfinite", "write assert(np.isfinite(x):all())"},
  {"asfortranarray isfortran", "arrays are row-major; x.T:copy().T has the other layout"},
  {"fromiter", "collect the values in a Lua list, and give that to np.array"},
  {"ndarray", ONE_CLASS},
  {"matrix asmatrix bmat", ONE_CLASS .. "; see np.matmul and np.block"},
  {"ma", "mark what is missing with NaN, and use np.nanmean and its kin; or pick by x[mask]"},
  {"rec recarray record void", "keep a Lua table of arrays, one for each field"},
  {"char strings character bytes_ str_ flexible object_ datetime64 timedelta64 datetime_as_string \z
    datetime_data isnat busday_count busday_offset busdaycalendar is_busday",
   "arrays hold only numbers and masks; keep text in Lua lists, and times as integers"},
  {"byte ubyte short ushort intc uintc long ulong longlong ulonglong uint uintp csingle cdouble",
   'name the type by its size, as in "int32", "uint64" or "complex128"'},
  {"longdouble clongdouble float128 complex256", 'the widest types are "float64" and "complex128"'},
  {"dtype dtypes typecodes typename sctypeDict", 'a type is just its name, such as "float32"'},
  {"issubdtype generic number integer signedinteger unsignedinteger inexact floating \z
    complexfloating", 'write np.isdtype(x.dtype, "integral"), or another kind'},
  {"common_type mintypecode min_scalar_type", "see np.result_type, np.iinfo and np.finfo"},
  {"isscalar iterable ScalarType", 'test type(x) == "number", or x.ndim == 0'},
  {"may_share_memory shares_memory", "help says what gives a view; x:copy() shares nothing"},
  {"savez", 'np.save("run.npz", {x = x, y = y}) saves arrays by name'},
  {"savez_compressed", 'write np.save("run.npz", {x = x, y = y}, {compress = true})'},
  {"genfromtxt", "np.loadtxt reads headers and missing values too, and np.read_csv text and dates"},
  {"fromfile frombuffer memmap", "np.load reads .npy files, and string.unpack reads raw bytes"},
  {"fromstring fromregex", "np.loadtxt reads a file of text; string.gmatch parses a string"},
  {"from_dlpack ctypeslib f2py get_include",
   "a host in C shares memory by neap_wrap and neap_from_dlpack; see docs/embedding.md"},
  {"array2string array_repr array_str", "write tostring(x), and see np.set_printoptions"},
  {"format_float_positional format_float_scientific", 'write string.format("%.3f", v), or "%.3e"'},
  {"printoptions", "keep np.get_printoptions(), and give it back to np.set_printoptions"},
  {"errstate seterr geterr seterrcall geterrcall", "floats never warn; test with np.isfinite"},
  {"exceptions", "an error is a Lua string, which pcall catches"},
  {"getbufsize setbufsize", "there is nothing to tune; np.explain shows what was fused"},
  {"little_endian", 'write string.pack("=I2", 1):byte() == 1'},
  {"testing test", "write assert(np.allclose(a, b)), or np.array_equal"},
  {"info", "write np.help"},
  {"show_config show_runtime", "run neap --info"},
  {"typing", 'np.help(nil, "luacats") gives definitions for editors'},
  {"lib core", "functions are in np itself, as np.sliding_window_view is"},
}

local OF_LINALG = {
  {"LinAlgError", "an error is a Lua string, which pcall catches"},
}

local OF_RANDOM = {
  {"default_rng Generator RandomState BitGenerator bit_generator MT19937 PCG64 PCG64DXSM Philox \z
    SFC64", "np.random.generator(seed) makes a generator, and all are Philox"},
  {"SeedSequence spawn", "give each np.random.generator a seed of its own"},
  {"rand random_sample ranf sample", "np.random.random{2, 3} draws from 0 up to 1"},
  {"randn", "np.random.normal(0, 1, {2, 3}) draws standard normals"},
  {"randint random_integers", "np.random.integers(low, high, shape) includes both ends"},
  {"bytes", 'write np.random.integers(0, 255, {n}):astype("uint8")'},
  {"standard_exponential", "write np.random.exponential(1, shape)"},
  {"standard_gamma", "write np.random.gamma(k, 1, shape)"},
  {"permuted", "write x:take_along_axis(np.random.random(x.shape):argsort(axis), axis)"},
  {"gumbel", "write loc - scale * np.log(np.random.exponential(1, shape))"},
  {"rayleigh", "write scale * np.sqrt(np.random.exponential(2, shape))"},
  {"power", "write np.random.beta(a, 1, shape)"},
  {"f", "write np.random.chisquare(m, shape) / m / (np.random.chisquare(n, shape) / n)"},
  {"noncentral_chisquare noncentral_f",
   "np.random.chisquare(df + 2 * np.random.poisson(nonc / 2, shape)) is a noncentral chi-square"},
  {"logseries", "write np.random.geometric((1 - p) ^ np.random.random(shape))"},
  {"hypergeometric multivariate_hypergeometric",
   "count the kinds among np.random.choice(items, {n}, {replace = false})"},
  {"zipf vonmises wald",
   "tabulate the density, and draw by np.random.choice(values, shape, {p = density / total})"},
}

local absent = {
  ---What to say of each name, as it is written after "np.".
  ---@type table<string, string>
  messages = {},
}

for prefix, rows in pairs{[""] = OF_NP, ["linalg."] = OF_LINALG, ["random."] = OF_RANDOM} do
  for _, row in ipairs(rows) do
    for name in row[1]:gmatch("%S+") do
      absent.messages[prefix .. name] = ("neap has no np.%s%s; %s"):format(prefix, name, row[2])
    end
  end
end

---What to say of a name whose table is not known, or may be the wrong one.
---@param key string
---@return string?
function absent.anywhere(key)
  local messages = absent.messages
  return messages[key] or messages["random." .. key] or messages["linalg." .. key]
end

return absent
