-- Differences, derivatives, integrals and interpolation, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"
local versus = require "versus"

local tests = {}

local CLOSE = {rtol = 1e-14, atol = 1e-14}

function tests.test_differences()
  versus.sweep(support.types, {4, 5}, {{4, 0}, {1, 1}}, {
    {"np.diff(x)"}, {"np.diff(x, 0)"}, {"np.diff(x, 9)"}, {"x:diff(2, 1)", "np.diff(x, 2, 0)"},
    {"x:diff{axis = 1, prepend = x, append = x}", "np.diff(x, axis=0, prepend=x, append=x)"},
  })
  support.same(np.diff({1, 4}, {prepend = 0, append = {5, 7}}), {1, 3, 1, 2})
end

function tests.test_gradients_on_even_grids()
  local cases = {
    {"np.gradient(x)"}, {"np.gradient(x, 0.5, 2)"},
    {"x:gradient(0.25, {axis = -1, edge_order = 2})",
     "np.gradient(x, 0.25, axis=-1, edge_order=2)"},
  }
  versus.sweep({"int64", "float16", "float32", "float64"}, {3, 5}, {}, cases, CLOSE)
  versus.agree({x = np.zeros{0, 2}}, {{"x:gradient{axis = 2}", "np.gradient(x, axis=1)"}})
  support.typed(np.array({200, 100, 250}, "uint8"):gradient(), "float64", {-100, 25, 150})
  support.same(np.ones(3):gradient(), {0.0, 0.0, 0.0})
end

function tests.test_gradients_at_coordinates()
  local given = {x = versus.strided({5, 4}, "float64"), t = np.array{0, 1, 3, 7, 8}}
  versus.agree(given, support.cover({
    {"x:gradient(t, {axis = 1, edge_order = 2})", "np.gradient(x, t, axis=0, edge_order=2)"},
    {"x:gradient(t, {2, 4, 6, 8})", "np.gradient(x, t, (2, 4, 6, 8))"},
    {"x:gradient(t:sum())", "np.gradient(x, t.sum())"},
  }, 1), CLOSE)
end

function tests.test_integrals()
  versus.sweep({"int8", "uint32", "float32", "float64"}, {3, 4}, {{3, 0}, {3, 1}}, {
    {"np.trapezoid(x)"}, {"x:trapezoid{dx = 0.5, axis = 1}", "np.trapezoid(x, dx=0.5, axis=0)"},
    {"x:trapezoid({0, 1, 4}, {axis = 1})", "np.trapezoid(x, (0, 1, 4), axis=0)"},
    {"x:trapezoid{x = 2.0 * x}", "np.trapezoid(x, 2.0 * x)"},
  }, CLOSE)
  lu.assertEquals(np.array({100, 100}, "int8"):trapezoid():item(), 100)
end

function tests.test_interpolation()
  local inf, nan = np.inf, np.nan
  local given = {x = np.array{-inf, -3, 0, 0.25, 1, 1.5, 2, 3, 4.5, 5, 6, 7, 7.5, inf, nan},
                 xp = np.array{0, 1, 2, 2, 4, 5, 7}, fp = np.array{3, -1, 8, 2.5, 6, 0, 1},
                 wild = np.array{1, inf, inf, 2, nan, -inf, 4}}
  versus.agree(given, {
    {"np.interp(x, xp, fp)"}, {"np.interp(x, xp, wild)"}, {"np.interp(x, xp, fp, -9, 9)"},
    {"x['1:-2']:interp({1}, {5}, {right = 2})", "np.interp(x[:-1], [1], [5], right=2)"},
    {"x['1:0']:interp(xp, fp)", "np.interp([], xp, fp)"},
    {"x:interp({5, -2, 2.5}, {1, 2, 4}, {period = 4})",
     "np.interp(x, (5, -2, 2.5), (1, 2, 4), period=4)"},
  }, CLOSE)
  if support.gpu and not support.thorough then return end
  versus.agree(given, {{"np.interp(0.5, xp, fp)"}})
  versus.sweep({"int8", "float32"}, {3, 4}, {}, {
    {"x:interp({-1, 0.5, 4}, {2, 0, 7})", "np.interp(x, (-1, 0.5, 4), (2, 0, 7))"},
  }, CLOSE)
end

function tests.test_differences_fuse_with_what_uses_them()
  local x = np.arange(50.0)
  lu.assertEquals(support.cost(function() x:diff():sum():item() end).launches, 1)
  lu.assertEquals(support.cost(function() x:trapezoid():item() end).launches, 1)
end

function tests.test_all_queue_on_the_device_of_their_arrays()
  versus.queue({x = np.ones(3, {device = "cpu"})}, {
    "x:diff{prepend = 0}", "x:gradient{1, 2, 4}", "x:gradient(x:sum())", "x:trapezoid{1, 2, 4}",
    "x:trapezoid{dx = x:sum()}", "np.trapezoid({1, 2, 3}, x)", "np.interp(2, {1, 2, 3}, x)",
    "x:interp({1, 2}, {3, 4}, {period = 5})",
  })
end

function tests.test_mistakes()
  versus.refuse({x = np.zeros{2, 3}}, {
    {"x:diff(-1)", "diff: n is -1, but must not be negative"},
    {"x:diff{prepend = {1, 2}}", "cannot join shape {2} to shape {2, 3}"},
    {"x:gradient{edge_order = 2}", "gradient: axis 1 has extent 2, but needs 3 or more"},
    {"x:gradient{edge_order = 3}", "edge_order is 3, but must be 1 or 2"},
    {"x:gradient{1, 2}", "takes one number, or a spacing for each of 2 axes"},
    {"x:gradient(1, {1, 2})", "the coordinates have shape {2}, but axis 2 has extent 3"},
    {"x:trapezoid{1, 2}", "trapezoid: points of shape {2} do not match axis 2 of shape {2, 3}"},
    {"x:trapezoid({1, 2, 3}, {dx = 1})", "takes the points or dx, not both"},
    {"x:interp({1, 2}, {1})", "interp: xp and fp must be vectors of one length"},
    {"x:interp({}, {})", "their shapes are {0} and {0}"},
    {"x:interp({1}, {1}, {period = 0})", "the period is 0"},
  })
end

return tests
