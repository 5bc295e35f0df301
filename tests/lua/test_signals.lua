-- Convolution, windows, phases and polynomial arithmetic, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local t = require "support"
local versus = require "versus"

local few, sweep = versus.few, versus.sweep_briefly

local suite = {}

local MODES = {"full", "same", "valid"}

-- Small whole numbers, whose sums are exact in any order.
local function digits(count, dtype, salt)
  local values = t.list(count, function(i) return (i * i + i // 3 * salt) % 7 - 3 end)
  return np.array(values):astype(dtype)
end

local function slides_as_numpy(a, b, modes, names)
  for _, name in ipairs(names or few{"convolve", "correlate"}) do
    for _, mode in ipairs(modes or MODES) do
      oracle.assert_matches(np[name](a, b, mode), ("np.%s(a, b, mode)"):format(name),
                            {a = a, b = b, mode = mode})
    end
  end
end

function suite.test_every_mode_for_either_order_of_odd_and_even_lengths()
  for _, sizes in ipairs(t.cover({{4, 7}, {1, 1}, {6, 1}, {7, 4}, {6, 3}, {3, 6}, {4, 4}, {5, 5},
                                  {2, 6}, {40, 20}, {21, 40}, {4, 3001}, {700, 20}}, 1)) do
    slides_as_numpy(digits(sizes[1], "float64", 1), digits(sizes[2], "float64", 2))
  end
  versus.agree({}, {{"np.convolve(2, {1, 3})", "np.convolve(2, [1, 3])"},
                    {"np.correlate({1, 2, 3}, {1, 2})", "np.correlate([1, 2, 3], [1, 2])"}})
end

function suite.test_types_and_strides()
  for _, dtype in ipairs(t.cover({"float16", "bool", "int8", "uint8", "int64", "float32"}, 1)) do
    for _, taps in ipairs(t.cover({3, 20, 70}, 1)) do
      slides_as_numpy(versus.strided({3000}, dtype), versus.strided({taps}, dtype, true), {"full"})
    end
  end
  lu.assertEquals(np.convolve(np.ones(3, "int8"), np.ones(2, "float32")).dtype, "float32")
end

function suite.test_long_vectors()
  local long = {{1500, 300}, {34000, 1030}, {6000, 4500}, {1500, 1499}}
  for _, sizes in ipairs(t.standin and {long[1]} or long) do
    slides_as_numpy(digits(sizes[1], "float64", 1), digits(sizes[2], "float64", 2), {"full"},
                    {"convolve"})
  end
  t.skip_on_standin()
  slides_as_numpy(digits(9000, "int64", 1), digits(3000, "int64", 2), {"same"}, {"correlate"})
end

function suite.test_what_is_not_finite_reaches_only_its_own_results()
  for _, sizes in ipairs(t.cover({{30, 20}, {3000, 4}, {2000, 700}}, 1)) do
    local a, b = digits(sizes[1], "float64", 1):abs() + 1, digits(sizes[2], "float64", 2):abs() + 1
    local spoilt = a:copy()
    spoilt[2], spoilt[-5] = np.nan, -np.inf
    slides_as_numpy(spoilt, b, {"full"}, {"convolve"})
    b[3] = np.inf
    slides_as_numpy(a, b, {"full"}, {"convolve"})
  end
end

function suite.test_memory_is_not_quadratic()
  t.skip_on_standin()
  for _, dtype in ipairs{"float64", "int64"} do
    local setup = ("local x = np.ones(12000, %q)"):format(dtype)
    t.at_most(t.extra_peak(setup, "assert(x:convolve(x)[12000] == 12000)"), 32 << 20, dtype)
  end
end

function suite.test_sliding_windows()
  local function case(lua, python)
    return {("np.sliding_window_view(x, %s)"):format(lua),
            ("np.lib.stride_tricks.sliding_window_view(x, %s)"):format(python)}
  end
  sweep({"int8", "float64"}, {4, 5}, {{3, 3}}, {
    case("{2, 3}", "(2, 3)"), case("3, -1", "3, -1"), case("0, {axis = 1}", "0, 0"),
    case("{2, 2}, {2, 2}", "(2, 2), (1, 1)"), case("{3, 1}, {2, 1}", "(3, 1), (1, 0)"),
  })
end

function suite.test_sliding_windows_are_a_view_that_cannot_be_written()
  local x = np.array{1.0, 2, 3, 4}
  local windows = x:sliding_window_view(2)
  x[2] = 10
  t.same(windows, {{1, 10}, {10, 3}, {3, 4}})
  t.refused(function() windows[1][1] = 0 end, "read-only")
  x["2:4"]:set(windows:col(1))
  t.same(x, {1, 1, 10, 3})
  t.same((x * 2):sliding_window_view(3):sum(2), {24, 28})
end

function suite.test_window_functions()
  for _, length in ipairs(t.cover({12, 51, 2, 1, 0, -3}, 1)) do
    versus.agree({n = length}, few{
      {"np.hanning(n)"}, {"np.hamming(n)"}, {"np.blackman(n)"}, {"np.bartlett(n)"},
      {"np.kaiser(n, 14)"}, {"np.kaiser(n, 30.5)"},
    }, {atol = 1e-14})
  end
  lu.assertEquals({np.hanning(4, "float32").dtype, np.kaiser(1, 2, {device = "cpu"}).device},
                  {"float32", "cpu"})
end

function suite.test_bessel_function_over_its_whole_range()
  local x = np.concatenate{np.linspace(-25, 25, 201), np.linspace(25, 709, 50), {np.nan, np.inf}}
  oracle.assert_matches(x:i0(), "np.i0(x)", {x = x}, {rtol = 5e-15})
  t.close(np.i0(712) / 2.4684110577627523e307, 1, 1e-14)
  sweep({"int16", "float32"}, {5}, {{0}}, {{"np.i0(x)"}}, {rtol = 1e-6})
end

function suite.test_sinc()
  sweep({"int32", "float32", "float64"}, {3, 4}, {{0}}, {{"np.sinc(x)"}}, {atol = 2e-7})
  t.same(np.sinc{0, -0.0, 1e-320, np.inf}, {1, 1, 1, np.nan})
  lu.assertEquals({np.sinc(0), np.sinc(np.ones(1, "float16")).dtype}, {1.0, "float16"})
end

function suite.test_unwrap()
  sweep({"int8", "float32", "float64"}, {4, 6}, {{2, 1}, {0, 3}}, {
    {"np.unwrap(x * 5)"}, {"np.unwrap(x * 5, {axis = 1})", "np.unwrap(x * 5, axis=0)"},
    {"np.unwrap(x * 4, {period = 4})", "np.unwrap(x * 4, period=4)"},
    {"np.unwrap(x * 4, {period = 5})", "np.unwrap(x * 4, period=5)"},
    {"np.unwrap(x * 4, 6, {period = 2.0})", "np.unwrap(x * 4, 6, period=2.0)"},
  }, {atol = 2e-5})
  t.typed(np.unwrap(np.array({250, 3}, "uint16"), {period = 256}), "uint16", {250, 259})
end

function suite.test_polynomial_arithmetic()
  sweep({"int16", "float32", "float64"}, {5}, {{1}, {0}}, {
    {"np.polyadd(x, np.arange(3))"}, {"np.polysub(np.arange(3), x)"}, {"np.polyder(x)"},
    {"np.polyder(x, 2)"}, {"np.polyder(x, 9)"}, {"np.polyint(x)"}, {"np.polyint(x, 2, 3)"},
    {"np.polyint(x, 2, {k = {1, 2}})", "np.polyint(x, 2, [1, 2])"}, {"np.polymul(x, x)"},
    {"np.polymul(np.arange(3), x)"}, {"np.poly(x)"},
  }, {rtol = 1e-6})
  for _, case in ipairs(t.cover({
    {{1, -3, 5, 2, 7}, {2, 1, 3}}, {{1, 0, -1}, {1, 1}}, {{1, 2}, {1, 2, 3}}, {{4, 2}, {2}},
    {{1, 0, 0, 5}, {1, 0, 0}}, {{0.3, 0.7, 0.2}, {0.1, 0.2}},
  }, 1)) do
    versus.agree({p = case[1], q = case[2]}, {{"np.polydiv(p, q)"}}, {atol = 1e-14})
  end
  t.same(select(2, np.polydiv({1e-9, 2e-9, 3e-9}, {1, 0, 0})), {2e-9, 3e-9})
end

function suite.test_complex_numbers()
  for _, dtype in ipairs(t.cover({"complex128", "complex64"}, 1)) do
    local x, y = versus.strided({7}, dtype, true), versus.strided({4}, dtype, true):flip()
    versus.agree({x = x, y = y}, few{
      {"np.correlate(y, x, 'same')"}, {"np.correlate(x, y)"}, {"np.convolve(x, y.real)"},
      {"np.convolve(np.tile(x, 200), np.tile(y, 20))"}, {"np.convolve(np.tile(x, 400), y)"},
      {"np.polyadd(x, y)"}, {"np.polymul(x, y)"}, {"np.polydiv(x, y)"}, {"np.polyder(x)"},
      {"np.polyint(x, 1, y)"}, {"np.poly(y)"}, {"np.poly(np.append(y, np.conj(y)))"},
      {"np.poly(np.outer(y, y) + np.diag(y))"}, {"np.sinc(x)"},
    }, dtype == "complex64" and {rtol = 1e-4, atol = 1e-4} or {rtol = 1e-12, atol = 1e-12})
    versus.refuse({x = x}, {{"x:unwrap()", "complex"}, {"x:i0()", "complex"}})
  end
  local m = np.array{{1, -2, 0}, {3, 1, 1}, {0, 2, 5}}
  versus.agree({m = m}, {{"np.poly(m)"}}, {rtol = 1e-13})
end

function suite.test_only_what_trims_waits()
  versus.queue({x = digits(7, "float64", 1)}, few{
    "x:convolve(x['1:4'])", "x:correlate(x)", "x:unwrap()", "x:polyadd{1}", "x:polyder()",
    "x:polyint()", "x:poly()", "np.kaiser(12, x:max())",
  })
end

function suite.test_bad_arguments()
  versus.refuse({x = np.ones(3), m = np.ones{2, 3}}, {
    {"x:convolve{}", "convolve: takes vectors that are not empty"}, {"x:correlate(m)", "{2, 3}"},
    {"x:convolve(x, 'wrap')", '"full", "same", "valid"'},
    {"x:sliding_window_view(4)", "a window of 4 does not fit axis 1"},
    {"m:sliding_window_view(2)", "name them with axis"}, {"x:sliding_window_view(-1)", "negative"},
    {"np.ones{1, 1, 1, 1, 1}:sliding_window_view{1, 1, 1, 1, 1}", "at most 8 axes"},
    {"np.ones(1):broadcast_to{1 << 50}:sliding_window_view(1 << 49)", "sliding_window_view"},
    {"np.hanning(2.5)", "the length"}, {"np.kaiser(3)", "beta"},
    {"x:unwrap{period = 0}", "above 0"}, {"m:polyadd(x)", "must be a vector"},
    {"x:polydiv{}", "no coefficients"}, {"x:polyder(-1)", "negative"},
    {"x:polyint(3, {1, 2})", "2 constants"}, {"m:poly()", "{2, 3}"},
  })
end

return suite
