-- Products over chosen axes, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"
local versus = require "versus"

local tests = {}

local TYPES = {"bool", "int8", "uint64", "float16", "float32", "float64"}

function tests.test_sums_over_pairs_of_axes()
  versus.sweep(TYPES, {2, 3, 4}, {{2, 0, 4}}, {
    {"x:tensordot(x.T, 1)", "np.tensordot(x, x.T, 1)"},
    {"x:tensordot(x[1])", "np.tensordot(x, x[0])"}, {"np.tensordot(x, x, 3)"},
    {"x[1]:tensordot(x[2], 0)", "np.tensordot(x[0], x[1], 0)"},
    {"x:tensordot(x.T, {{1, 3}, {3, 1}})", "np.tensordot(x, x.T, ((0, 2), (2, 0)))"},
    {"x[1]:tensordot(x, {axes = {1, -2}})", "np.tensordot(x[0], x, (0, -2))"},
    {"np.inner(x, x)"}, {"np.outer(x, x)"},
  })
  support.same(np.inner(2, {1, 2}), {2, 4})
end

function tests.test_dot_products_along_an_axis()
  versus.sweep(TYPES, {3, 3, 4}, {{3, 3, 0}}, {
    {"np.vecdot(x, x)"}, {"x:vecdot(x[1], -2)", "np.vecdot(x, x[0], axis=-2)"},
    {"x:vecdot(x[2], 1)", "np.vecdot(x, x[1], axis=0)"},
    {"x:vecdot(x[2], 1, {keepdims = true})", "np.vecdot(x, x[1], axis=0, keepdims=True)"},
  })
  local large = np.array({300, 300}, "float16")
  support.typed(large:vecdot(large * np.array({1, -1}, "float16")), "float16", 0)
  local x = np.ones{4, 5}
  lu.assertEquals(support.cost(function() np.sync((x + 1):vecdot(x)) end).launches, 1)
end

function tests.test_cross_and_kronecker_products()
  versus.sweep({"int8", "uint16", "float32", "float64"}, {3, 3}, {}, {
    {"np.cross(x, x.T)"}, {"x:cross(x[1], 1)", "np.cross(x, x[0], axis=0)"},
    {"np.kron(x, x.T)"}, {"x[1]:kron(x)", "np.kron(x[0], x)"},
    {"x:kron(x[{{1, 0}}])", "np.kron(x, x[:0])"},
  })
end

function tests.test_all_queue_on_the_device_of_their_arrays()
  versus.queue({x = np.ones(3, {device = "cpu"})}, {
    "np.tensordot({1, 2, 3}, x, 1)", "x:vecdot{1, 2, 3}", "x:cross{1, 2, 3}", "x:kron{1, 2}",
    "x:inner{{1, 2, 3}}",
  })
end

function tests.test_mistakes()
  versus.refuse({x = np.zeros{2, 3}}, {
    {"x:tensordot(x, 1)", "axis 2 of shape {2, 3} does not match axis 1 of shape {2, 3}"},
    {"x:tensordot(x, 3)", "do not both have 3 axes"},
    {"x:tensordot(x, {{1, 2}, {1}})", "2 axes of the first array cannot pair with 1 of the second"},
    {"x:tensordot(x, {{1, 1}, {1, 2}})", "axis 1 is given twice"},
    {"x:vecdot{1}", "vecdot: shapes {2, 3} and {1} differ on axis -1"},
    {"x:cross(x, 1)", "cross: takes vectors of 3 elements, not 2"},
    {"x:kron(np.ones{1, 1, 1, 1, 1})", "kron: takes up to 4 axes, not 5"},
  })
end

return tests
