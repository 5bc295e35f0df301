-- Diagonals, triangles, grids, arrays modelled on others and the facts of types, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local support = require "support"
local versus = require "versus"

local tests = {}

local NUMPY_TYPES = {"bool", "float16", "float32", "float64", table.unpack(support.integer_types)}

function tests.test_diagonals_and_triangles()
  versus.sweep(support.types, {3, 4, 2}, {{3, 0, 2}, {1, 1, 5}}, {
    {"np.diagonal(x)"}, {"np.diagonal(x, 1)"}, {"np.diagonal(x, -9)"},
    {"x:diagonal(-1, 3, 1)", "x.diagonal(-1, 2, 0)"}, {"np.tril(x)"}, {"np.triu(x, -1)"},
    {"x:tril{k = 1}", "np.tril(x, 1)"}, {"np.diag(x[1], 1)", "np.diag(x[0], 1)"},
    {"np.diag(x:ravel(), -2)", "np.diag(x.ravel(), -2)"},
  })
  versus.sweep(NUMPY_TYPES, {3, 4, 2}, {{3, 0, 2}}, {
    {"np.trace(x)"}, {"x:trace{offset = 1, axis1 = -1}", "x.trace(1, -1, 1)"},
    {"x[1]:trace(-1, 'float32')", "x[0].trace(-1, dtype='float32')"},
  })
  support.same(np.triu{1, 2}, {{1, 2}, {0, 2}})
  support.same(np.tril({{1, 2}}, math.maxinteger), {{1, 2}})
end

function tests.test_unit_matrices()
  versus.agree({}, {
    {"np.eye(3)"}, {"np.eye(0)"}, {"np.eye(2, 4, 1)"}, {"np.eye(3, {k = -5})", "np.eye(3, k=-5)"},
    {"np.eye(3, 'bool')", "np.eye(3, dtype=bool)"}, {"np.identity(2, 'bool')"}, {"np.tri(3)"},
    {"np.tri(3, {M = 2, k = -1})", "np.tri(3, 2, -1)"},
  })
  lu.assertEquals(np.eye(2, {device = "cpu"}).device, "cpu")
end

function tests.test_masks_of_diagonals_fuse()
  local x = np.ones{300, 300}
  local cost = support.cost(function()
    lu.assertEquals((x:tril() + 2 * np.eye(300)):sum():item(), 300 * 301 / 2 + 600)
  end)
  lu.assertEquals(cost.launches, 1)
end

function tests.test_arrays_like_another()
  versus.sweep(support.types, {2, 3}, {{0, 2}}, {
    {"np.zeros_like(x)"}, {"np.ones_like(x)"}, {"np.full_like(x, 1)"},
    {"x:ones_like{shape = {4}, dtype = 'int8'}", "np.ones(4, 'int8')"},
    {"np.asarray(x)"}, {"np.ascontiguousarray(x)"},
  })
  local x = np.zeros{2, 3, dtype = "int8", device = "cpu"}
  local like = x:empty_like()
  lu.assertEquals({like.shape, like.dtype, like.device}, {{2, 3}, "int8", "cpu"})
  lu.assertTrue(rawequal(np.asarray(x, {dtype = "int8", copy = false}), x))
  np.asarray(x, {copy = true}):set(1)
  support.same(x[1], {0, 0, 0})
end

function tests.test_grids()
  versus.agree({x = versus.strided({3}, "float64"), y = np.array{7, 8}}, {
    {"np.meshgrid(x, y)"}, {"np.meshgrid(x, y, 2)"}, {"np.meshgrid(x)", "x"},
    {"np.meshgrid(x, {})", "np.meshgrid(x, ())"},
    {"np.meshgrid(x, y, y, {indexing = 'ij'})", "np.meshgrid(x, y, y, indexing='ij')"},
    {"np.meshgrid(x, y, {sparse = true, copy = false})", "np.meshgrid(x, y, sparse=True)"},
    {"np.indices{2, 3}", "np.indices((2, 3)) + 1"}, {"np.indices{2, 0}", "np.indices((2, 0))"},
    {"np.unravel_index(y, {2, 3, 2})", "np.add(np.unravel_index(y - 1, (2, 3, 2)), 1)"},
    {"np.unravel_index(-y, {4, 2})", "np.add(np.unravel_index(8 - y, (4, 2)), 1)"},
  })
  lu.assertEquals({np.unravel_index(4, {2, 3})}, {2, 1})
  lu.assertEquals({np.unravel_index(-1, {2, 3})}, {2, 3})
  support.fails(function() np.unravel_index({7}, {2, 3}):totable() end, "index 7 is out of range")
end

function tests.test_geometric_progressions()
  versus.agree({s = np.array(3.0)}, {
    {"np.logspace(-2, 3)"}, {"np.logspace(0, 1, 0)"}, {"np.geomspace(-1e-3, -50, 7)"},
    {"np.logspace(1, 5, 4, {base = 2, endpoint = false})", "np.logspace(1, 5, 4, False, 2)"},
    {"np.geomspace(8, 1, 3, {endpoint = false})", "np.geomspace(8, 1, 3, False)"},
    {"np.geomspace(2, 9, 1)"}, {"np.geomspace(s, 70, 5)"},
  }, {rtol = 1e-14})
  local ends = np.geomspace(0.3, 7e11, 9)
  lu.assertEquals({ends[1], ends[-1]}, {0.3, 7e11})
  support.typed(np.geomspace(1, 256, 9, "int32"), "int32", {1, 2, 4, 8, 16, 32, 64, 128, 256})
  support.typed(np.logspace(0, 2, 5, "int32"), "int32", {1, 3, 10, 31, 100})
end

function tests.test_the_limits_of_types()
  for _, dtype in ipairs(support.float_types) do
    local info = np.finfo(np.zeros(0, dtype))
    for name, value in pairs(info) do
      local expected = name == "dtype" and dtype
        or oracle.run(("float(ml_dtypes.finfo(t).%s)"):format(name), {t = dtype})
      lu.assertEquals(value, expected, dtype .. " " .. name)
    end
  end
  for _, dtype in ipairs(support.integer_types) do
    local expected = oracle.run("{n: getattr(np.iinfo(t), n) for n in ('bits', 'min', 'max')}",
                                {t = dtype})
    expected.dtype = dtype
    lu.assertEquals(np.iinfo(dtype), expected)
  end
end

function tests.test_promotions_casts_and_kinds()
  local function compare(name, ask, python, others)
    local answers = support.map(NUMPY_TYPES, function(a)
      return support.map(others, function(b) return ask(a, b) end)
    end)
    lu.assertEquals(answers, oracle.run(("[[%s for b in others] for a in types]"):format(python),
                                        {types = NUMPY_TYPES, others = others}), name)
  end
  compare("promote_types", np.promote_types, "np.promote_types(a, b).name", NUMPY_TYPES)
  compare("result_type", np.result_type, "np.result_type(a, b).name", {true, 1, 0.5})
  compare("isdtype", np.isdtype, "np.isdtype(np.dtype(a), b)", {
    "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating",
    "numeric", {"bool", "real floating"},
  })
  for _, rule in ipairs{"no", "equiv", "safe", "same_kind", "unsafe"} do
    compare(rule, function(a, b) return np.can_cast(a, b, rule) end,
            ("np.can_cast(a, b, '%s')"):format(rule), NUMPY_TYPES)
  end
  lu.assertEquals(np.result_type("int8", "uint8", "float16"), "float16")
  lu.assertEquals({np.can_cast("bfloat16", "float16"), np.can_cast("bfloat16", "float32")},
                  {false, true})
end

function tests.test_all_queue_on_the_device_of_their_arrays()
  versus.queue({x = np.ones{2, 2, device = "cpu"}}, {
    "x:tril()", "x[1]:diag()", "x:trace()", "x:full_like(x:sum())", "(np.meshgrid({1}, x[1]))",
    "np.logspace(0, x:sum(), 3)", "np.logspace(0, 1, 3, {base = x:sum()})",
    "np.geomspace(1, x:sum(), 3)", "(np.unravel_index(x:astype('int8'), {2, 2}))",
  })
end

function tests.test_mistakes()
  versus.refuse({x = np.zeros{2, 3}}, {
    {"x[1]:diagonal()", "diagonal: needs two axes or more, not shape {3}"},
    {"x:trace(0, 2, -1)", "axis1 and axis2 are both 2"},
    {"np.zeros{1, 1, 1}:diag()", "diag: takes a vector or a matrix, not shape {1, 1, 1}"},
    {"np.triu(1)", "triu: needs an array with axes"},
    {"np.eye(-1)", "eye: the number of rows is -1"}, {"np.eye(2, 'real')", "dtype must be bool"},
    {"np.eye(2, 'int8', {dtype = 'int8'})", "dtype is given twice"},
    {"x:full_like{1, 2}", "full_like: shape {2} does not broadcast to {2, 3}"},
    {"np.asarray(x, {dtype = 'int8', copy = false})", "needs a copy, but copy is false"},
    {"np.meshgrid(x, {indexing = 'yx'})", 'indexing must be one of "xy", "ij"'},
    {"np.geomspace(-1, 1)", "geomspace: the ends are -1.0 and 1.0, but must have one sign"},
    {"np.logspace(0, 1, -1)", "the count is -1"}, {"np.indices({200}, 'int8')", "200"},
    {"np.unravel_index(0, {2, 3})", "position 0 is out of range for shape {2, 3}"},
    {"np.finfo('int8')", "finfo: takes a float type, not int8"},
    {"np.iinfo(x)", "iinfo: takes an integer type, not float64"},
    {"np.can_cast(1, 'int8')", "can_cast: a type must be the name of one, or an array"},
    {"np.isdtype('int8', 'integer')", "isdtype: a kind must be a type"},
  })
end

return tests
