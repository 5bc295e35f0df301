-- Reductions over any axes.
local lu = require "luaunit"
local np = require "neap"
local model = require "model"
local scalar = require "scalar"
local t = require "support"

local suite = {}

local inf, nan = math.huge, 0 / 0
local every = {"sum", "mean", "min", "max", "argmin", "argmax", "count_nonzero", "any", "all"}

-- Small whole numbers, with many ties and zeros.
local function sample(shape, dtype)
  local size = 1
  for _, extent in ipairs(shape) do size = size * extent end
  local values = t.list(size, function(i) return i * i * 7919 % 10007 % 9 end)
  return np.array(values, dtype):reshape(shape)
end

local function check(x, axes, names)
  local reference = model.array(x:totable())
  local options = {axis = #axes == 1 and axes[1] or axes}
  for _, name in ipairs(names) do
    if #axes == 1 or not name:find("^arg") then
      local got, label = np[name](x, options), ("%s %s of %s over %s"):format(x.dtype, name,
        t.show(x.shape), t.show(axes))
      local wanted = reference:reduce(axes, function(values)
        local result = model.folds[name](values)
        local rounds = scalar.formats[x.dtype] and (name == "sum" or name == "mean")
        return rounds and scalar.round(x.dtype, result + 0.0) or result
      end)
      t.same(got, wanted:totable(), label)
    end
  end
end

function suite.test_every_set_of_axes()
  local x = sample({3, 4, 5}, "int64")
  for turn, axes in ipairs{{1}, {2}, {3}, {1, 2}, {1, 3}, {3, 2}, {1, 2, 3}} do
    check(x, axes, t.cover(every, turn, 2))
  end
  check(sample({2, 3, 2, 3, 2, 1, 2, 3}, "int64"), {1, 3, 6, 8}, t.cover(every, 1))
end

function suite.test_each_type()
  for turn, dtype in ipairs(t.number_types) do
    for _, axis in ipairs(t.cover({1, 2}, turn)) do
      check(sample({37, 70}, dtype), {axis}, t.cover(every, turn, 2))
    end
  end
end

function suite.test_long_and_short_axes()
  local long = t.size(20011, 2111)
  for _, shape in ipairs{{1, 1}, {1, 700}, {700, 1}, {3, long}, {long, 3}, {33, 257}, {257, 33}} do
    local x = sample(shape, "float64")
    check(x, {1}, {"sum", "argmax"})
    check(x, {2}, {"sum", "argmax"})
  end
end

function suite.test_strided_reversed_and_broadcast_views()
  local x = sample({21, 34}, "float64")
  local views = {x.T, x["-1:1:-1, -1:1:-1"], x["2:-2:3, 3:-1:2"], x[1]:broadcast_to{5, 34}}
  for turn, view in ipairs(views) do
    for _, axes in ipairs(t.cover({{1}, {2}, {1, 2}}, turn)) do
      check(view, axes, t.cover(every, 2 * turn - 1))
    end
  end
end

function suite.test_sizes_from_one_to_millions()
  local sizes = {1, 2, 3, 31, 32, 33, 255, 257, 511, 513, 1023, 1025, 4097, 65537}
  if not t.standin then table.move({262147, 1048577, 3000017}, 1, 3, #sizes + 1, sizes) end
  for _, n in ipairs(sizes) do
    local x = np.range(1, n, "float64")
    np.sync(x)
    lu.assertEquals({x:sum():item(), x:min():item(), x:argmax()}, {n * (n + 1) // 2, 1, n})
    lu.assertEquals(x["-1:1:-2"]:sum():item(), (n + 1) // 2 * (n // 2 + 1))
  end
end

function suite.test_ways_to_name_axes()
  local x = t.counting{2, 3}
  t.same(x:sum(2), {6, 15})
  t.same(np.sum(x, -2), {5, 7, 9})
  t.same(x:sum{axis = -1}, {6, 15})
  t.same(x:sum(2, {keepdims = true}), {{6}, {15}})
  t.same(x:sum{axis = {1, 2}, keepdims = true}, {{21}})
  t.same(x:sum{axis = {}}, x)
  t.same(np.sum{1, 2, 3}, 6)
  t.same(np.array(5):sum(), 5)
  t.refused(function() x:sum(13) end, "sum", "13")
  t.refused(function() x:sum(0) end, "sum", "0")
  t.refused(function() x:sum{axis = {1, -2}} end, "sum")
  t.refused(function() x:sum{axes = 1} end, "axes")
end

function suite.test_positions_are_row_major_and_count_from_one()
  local x = np.array{{1, 9, 3}, {9, 0, 0}}
  lu.assertEquals({x:argmax(), x:argmin(), x.T:argmax(), x.T:argmin()}, {2, 5, 2, 4})
end

function suite.test_the_first_of_tied_extremes_wins()
  local n = t.size(1000003, 20011)
  local x = np.zeros{n}
  lu.assertEquals(x:argmax(), 1)
  for _, i in ipairs{n, n // 2, 1025, 1024, 2} do
    x[i] = 1
    lu.assertEquals(x:argmax(), i)
  end
  lu.assertEquals(np.array{-inf, -inf}:argmax(), 1)
  lu.assertEquals(np.array{-0.0, 0.0}:argmax(), 1)
end

function suite.test_nan_spreads_and_the_first_one_is_the_extreme()
  local n = t.size(300007, 5003)
  for _, dtype in ipairs(t.cover(t.float_types, 4)) do
    for _, i in ipairs{1, 700, n} do
      local x = np.ones({n}, dtype)
      x[2], x[3], x[i], x[n] = inf, -inf, nan, nan
      t.same({x:max():item(), x:min():item(), x:argmax(), x:argmin()}, {nan, nan, i, i}, dtype)
    end
  end
  local x = np.array{{1, nan}, {inf, 2}, {-inf, 3}}
  t.same(x:sum(1), {nan, nan})
  t.same(x:sum(2), {nan, inf, -inf})
  t.same(x:argmax(1), {2, 1})
  lu.assertEquals(np.array{nan, 0.0, -0.0}:count_nonzero(), 1)
end

function suite.test_extremes_at_the_limits_of_each_type()
  for _, dtype in ipairs(t.cover(t.integer_types, 8)) do
    local low, high = scalar.limits(dtype)
    lu.assertEquals(t.array({low, low}, dtype):max():item(), low, dtype)
    lu.assertEquals(t.array({high, high}, dtype):min():item(), high, dtype)
    lu.assertEquals(t.array({1, high - 1, high, low}, dtype):argmax(), 3, dtype)
  end
end

function suite.test_empty_arrays()
  local x = np.zeros{0}
  t.same({x:sum():item(), x:mean():item(), x:any(), x:all(), x:count_nonzero()},
    {0, nan, false, true, 0})
  t.same(np.zeros{2, 0}:sum(2), {0, 0})
  t.same(np.zeros{2, 0}:argmax(1), {})
  for _, name in ipairs{"min", "max", "argmin", "argmax"} do
    t.refused(function() np[name](x) end, name)
  end
end

function suite.test_integer_sums_widen_and_then_wrap()
  t.typed(np.full({1000}, 127, "int8"):sum(), "int64", 127000)
  t.typed(np.array{true, true, false}:sum(), "int64", 2)
  t.same(np.array{math.maxinteger, 1}:sum(), math.mininteger)
  t.same(np.array{math.maxinteger, math.maxinteger}:mean(), 2.0 ^ 63)
  t.typed(np.array{100, 100}:sum("int8"), "int8", -56)
  t.typed(np.array{1, 2}:mean{dtype = "float32"}, "float32", 1.5)
end

function suite.test_narrow_floats_keep_small_terms()
  local n = t.size(3000000, 30000)
  local tenth = scalar.round("float32", 0.1)
  t.close(np.full({n}, 0.1, "float32"):sum(), n * tenth, 2e-7)
  t.same(np.full({n}, 60000, "float16"):mean(), 60000)
end

function suite.test_a_sum_gives_the_same_bits_each_time()
  local x = np.random.normal(0, 1, {t.size(2000003, 20011)})
  np.sync(x)
  local first = x:sum():item()
  for _ = 1, 5 do lu.assertEquals(x:sum():item(), first) end
end

function suite.test_reductions_of_reductions()
  local x = t.counting{3, 4}
  t.same((x:sum(2) * 2):max(), 84)
  t.same((x - x:max(1)):sum(2), {-32, -16, 0})
  local low, high, total = x:min(2), x:max(1), x:sum()
  t.same({low:totable(), high:totable(), total:item()}, {{1, 5, 9}, {9, 10, 11, 12}, 78})
end

function suite.test_allclose()
  lu.assertTrue(np.allclose({1, 1e-9, inf}, {1 + 1e-6, 0, inf}))
  lu.assertFalse(np.allclose({1.0, 2.0}, {1, 2.001}))
  lu.assertTrue(np.allclose({1.0, 2.0}, {1, 2.001}, {rtol = 1e-3}))
  lu.assertTrue(np.allclose({1.0, 2.0}, {1, 2.001}, {rtol = 0, atol = 0.01}))
  lu.assertTrue(np.allclose({1.0, 1.0}, {2.0, 2.0}, {rtol = 0.5}))
  lu.assertFalse(np.allclose({2.0, 2.0}, {1.0, 1.0}, {rtol = 0.5}))
  lu.assertFalse(np.allclose({inf, 1}, {-inf, 1}))
  lu.assertFalse(np.allclose({1.0, 1}, {inf, 1}))
  lu.assertFalse(np.allclose({nan, 1}, {nan, 1}))
  lu.assertTrue(np.allclose({nan, 1}, {nan, 1}, {equal_nan = true}))
  lu.assertTrue(np.allclose(np.array({1, 2}, "uint8"), np.array({2, 1}, "uint8"), {atol = 1}))
  lu.assertTrue(np.allclose(np.ones{2, 2}, 1))
end

function suite.test_array_equal()
  lu.assertTrue(np.array_equal({1.0, -0.0}, {1.0, 0.0}))
  lu.assertFalse(np.array_equal({1.0, 2.0}, {1.0, 3.0}))
  lu.assertFalse(np.array_equal({1, 1}, {1}))
  lu.assertFalse(np.array_equal({{1, 2}}, {1, 2}))
  lu.assertFalse(np.array_equal({nan, 1}, {nan, 1}))
  lu.assertTrue(np.array_equal({nan, 1}, {nan, 1}, {equal_nan = true}))
  lu.assertTrue(np.array_equal({}, {}))
end

function suite.test_one_value_repeated_over_many_blocks()
  for _, dtype in ipairs(t.cover({"float16", "bfloat16", "float32"}, 1)) do
    lu.assertEquals(np.full({6144}, 0.5, dtype):sum():item(), 3072, dtype)
    lu.assertEquals(np.full({6144}, 0.5, dtype):mean():item(), 0.5, dtype)
  end
end

function suite.test_an_array_past_2_to_the_31_elements()
  t.skip_on_standin()
  local n = (1 << 31) + 77
  local x <close> = np.ones({n}, "uint8")
  x[1], x[n] = 2, 5 -- without the 2, argmax would search each block of ties
  lu.assertEquals({x:sum():item(), x:argmax(), x["-1:1:-1"]:argmax()}, {n + 5, n, 1})
  t.same(x[np.array{n, 1}], {5, 2})
end

return suite
