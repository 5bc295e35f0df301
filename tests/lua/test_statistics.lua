-- Products, spreads, reductions that skip NaN, and sums of exponentials, against NumPy and SciPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local support = require "support"

local tests = {}

local NAMES = {"prod", "var", "std", "ptp", "average", "nansum", "nanprod", "nanmean", "nanmin",
               "nanmax", "nanvar", "nanstd", "logsumexp"}
local TOLERANCE = {float16 = 2e-3, float32 = 1e-6}

local function python_name(name)
  return ((name:find("soft") or name == "logsumexp") and "scipy.special." or "np.") .. name
end

local function compare_all(x, axis, keepdims)
  local zero_based = type(axis) == "table" and support.map(axis, function(a) return a - 1 end)
    or axis and (axis > 0 and axis - 1 or axis)
  local results = support.map(NAMES, function(name)
    return np[name](x, axis, {keepdims = keepdims})
  end)
  for i, name in ipairs(NAMES) do
    local call = ("%s(%%s, axis=%s, keepdims=k)"):format(python_name(name), axis and "a" or "None")
    local given, is_float = {x = x, a = zero_based, k = keepdims}, x.dtype:find("float")
    local dtype = is_float and x.dtype or name == "logsumexp" and "float64" or nil
    local tolerance = TOLERANCE[x.dtype] or 1e-14
    oracle.assert_matches(results[i], call:format(dtype and "x.astype(float)" or "x"), given,
                          {dtype = dtype, rtol = tolerance, atol = tolerance})
  end
end

function tests.test_reductions_match_over_types_axes_and_views()
  local axes = support.cover({1, -1, {1, 3}, false}, 2, 2)
  for _, dtype in ipairs(support.cover({"float64", "float32", "float16", "int32", "uint8"}, 1)) do
    local x = (np.random.uniform(0.5, 2.5, {5, 3, 8})):astype(dtype)["-1:1:-1, :, 1:-1:2"]
    if dtype:find("float") then
      x["2, 2, :"], x[{4, 1, 3}] = np.nan, np.nan
    end
    for i, axis in ipairs(axes) do compare_all(x, axis or nil, i % 2 == 0) end
  end
end

function tests.test_empty_arrays()
  local x = np.zeros{0, 2}
  for _, name in ipairs{"prod", "var", "std", "nansum", "nanmean", "nanvar", "logsumexp"} do
    oracle.assert_matches(np[name](x, 1), python_name(name) .. "(x, axis=0)", {x = x})
  end
  lu.assertEquals(np.softmax(x, 1).shape, {0, 2})
  lu.assertErrorMsgContains("nanmax: axis 1 of shape {0, 2} is empty", np.nanmax, x, 1)
end

function tests.test_products_do_not_depend_on_the_order_of_factors()
  local n = support.size(200000, 4000)
  lu.assertAlmostEquals(np.where((np.arange(n) % 2):eq(0), 3, 1 / 3):prod():item(), 1, 1e-10)
  lu.assertEquals(np.arange(1000.0):prod():item(), 0)
  local rows = np.array{{1e300, 1e300, 1e-300}, {-0.0, 5, 1e308}, {np.inf, -2, 1e-320},
                        {0, np.inf, 1}, {5e-324, 2 ^ 1000, -3}, {1e200, 1e200, 1}}
  support.same(rows:prod(2)["2:-1"], {-0.0, -np.inf, np.nan, -3 * 2 ^ -74, np.inf})
  lu.assertAlmostEquals(rows:prod(2)[1] / 1e300, 1, 1e-15)
  lu.assertEquals(np.range(1, 20):prod():item(), 2432902008176640000)
  lu.assertEquals(np.range(1, 20):prod("float64"):item(), 2432902008176640000)
end

function tests.test_degrees_of_freedom()
  local x = np.array{1.0, 2, 4}
  lu.assertAlmostEquals(x:var{ddof = 1}:item(), 7 / 3, 1e-15)
  lu.assertAlmostEquals(x:std{correction = 1}:item(), math.sqrt(7 / 3), 1e-15)
  lu.assertEquals(x:var{ddof = 3}:item(), np.inf)
  lu.assertErrorMsgContains("var: unknown option 'dof'", np.var, x, {dof = 1})
  lu.assertErrorMsgContains("std: the last argument must be a table of options", np.std, x, 1, 1)
  lu.assertErrorMsgContains("var: dtype must be a float type", np.var, x, "int32")
end

function tests.test_a_variance_queues_and_stores_nothing_of_its_inputs_size()
  local x = np.random.random({support.size(4e6, 4e5)}, "float32") + 1e3
  np.sync(x)
  collectgarbage()
  local before = np.stats()
  local deviation = x:std()
  lu.assertEquals(np.stats().syncs, before.syncs)
  lu.assertAlmostEquals(deviation:item(), math.sqrt(1 / 12), 2e-3)
  lu.assertTrue(np.stats().launches - before.launches <= 3)
  lu.assertTrue(np.stats().peak_bytes < math.max(before.peak_bytes, before.bytes_in_use) + x.size)
end

function tests.test_mean_and_std_have_numpys_digits_on_nists_sets()
  local data = os.getenv("NEAP_TEST_DATA")
  lu.skipIf(not data, "NEAP_TEST_DATA does not name a folder with NIST's files in strd/")
  for _, name in ipairs{"Mavro", "NumAcc1", "NumAcc4"} do
    local lines, values = {}, {}
    for line in io.lines(("%s/strd/%s.dat"):format(data, name)) do lines[#lines + 1] = line end
    for i = 61, #lines do values[#values + 1] = tonumber(lines[i]) end
    local x, text = np.array(values, "float64"), table.concat(lines, "\n")
    local cases = {{"ybar:", x:mean(), "x.mean()"}, {" s:", x:std{ddof = 1}, "x.std(ddof=1)"}}
    for _, case in ipairs(cases) do
      local certified = tonumber(text:match(case[1] .. "%s*(%S+)"))
      local allowed = math.abs(oracle.run(case[3], {x = x}) - certified) * 1.01 + certified * 1e-15
      lu.assertAlmostEquals(case[2]:item(), certified, allowed, name .. case[1])
    end
  end
end

function tests.test_positions_skip_nan()
  local x = np.array{{np.nan, -np.inf, -np.inf}, {4, np.nan, 7}}
  support.same(x:nanargmax(2), {2, 3})
  lu.assertIs(x:nanargmin(), 2)
end

function tests.test_weighted_means()
  local given = {x = np.random.random{3, 4}, w = np.array{1, 2, 3}}
  oracle.assert_matches(given.x:average(1, {weights = given.w}), "np.average(x, 0, w)", given,
                        {rtol = 1e-15})
  lu.assertErrorMsgContains("weights have shape {3}", np.average, given.x, 2, {weights = given.w})
end

function tests.test_covariances()
  local given = {x = np.random.normal(100, 1, {3, 40}), y = np.random.random({40}, "float32")}
  local x, y = given.x, given.y
  for expression, result in pairs{
    ["np.cov(x, y)"] = np.cov(x, y), ["np.cov(y, bias=True)"] = y:cov{bias = true},
    ["np.cov(x.T, rowvar=False, ddof=2)"] = x.T:cov{rowvar = false, ddof = 2},
    ["np.corrcoef(x, y)"] = np.corrcoef(x, y), ["np.corrcoef(y)"] = np.corrcoef(y),
  } do
    oracle.assert_matches(result, expression, given, {atol = 1e-13})
  end
  lu.assertErrorMsgContains("cov: x has 40 observations, but y has 2", np.cov, x, {1, 2})
end

function tests.test_exponentials_do_not_overflow()
  local inf = np.inf
  local x = np.array{{1000, 1001, 990}, {-inf, 0, -50}, {-inf, -inf, -inf}, {1, inf, 2},
                     {np.nan, 1, 2}}
  for _, name in ipairs{"softmax", "logsumexp"} do
    oracle.assert_matches(np[name](x, 2), python_name(name) .. "(x, axis=1)", {x = x},
                          {rtol = 1e-14})
  end
  x = x["1:2"]
  oracle.assert_matches(x:log_softmax(2), "scipy.special.log_softmax(x, 1)", {x = x},
                        {atol = 1e-13})
  oracle.assert_matches(x:softmax(), "scipy.special.softmax(x)", {x = x}, {rtol = 1e-14})
end

return tests
