-- Floats that NumPy gets wrong too, so the expected values are worked out by hand: totals in narrow
-- types, extreme magnitudes, constant data, and positions or digits at the edge of rounding.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"

local same, cover, list = support.same, support.cover, support.list
local norm = np.linalg.norm

local suite = {}

local NARROW = {"bfloat16", "float16", "float32"}

-- To within `tolerance` of the expected values, however small they are.
local function near(actual, expected, tolerance)
  local ratios = np.array(actual, "float64") / expected
  support.close(ratios, np.ones(ratios.shape), tolerance or 1e-15)
end

-- Where adding 1 changes nothing.
local function plateau(dtype)
  return 2 / np.finfo(dtype).eps
end

function suite.test_scatter_add_rounds_each_total_once()
  for _, dtype in ipairs(cover(NARROW, 1)) do
    local start = plateau(dtype)
    for _, rest in ipairs{{}, {3}, {2, 35}} do
      for _, length in ipairs{3, 1000} do
        local x = np.full({length, table.unpack(rest)}, start, dtype)
        x:scatter_add(np.tile({1, length}, 64), 1)
        local expected = np.full(x.shape, start)
        expected[1], expected[length] = start + 64, start + 64
        same(x, expected, dtype)
      end
    end
  end
end

function suite.test_scatter_add_in_a_narrow_type_matches_float64_through_any_view()
  local views = {":, :, :", "-1:1:-1, :, 1:-1:2", "1:-1:3, 2:2, 2:2"}
  for i, view in ipairs(views) do
    for _, axis in ipairs(cover({1, 3}, i)) do
      local dtype = NARROW[i]
      local narrow = np.random.integers(0, 99, {support.size(300, 30), 2, support.size(600, 20)})
      narrow = narrow:astype(dtype)
      local wide, shape = narrow:astype("float64"), narrow[view].shape
      local ids = np.random.integers(1, shape[axis], {40})
      local values = np.random.integers(-99, 99, narrow[view]:gather(ids, axis).shape)
      narrow[view]:scatter_add(ids, values, axis)
      wide[view]:scatter_add(ids, values, axis)
      lu.assertTrue(np.array_equal(narrow, wide:astype(dtype)), view)
    end
  end
end

function suite.test_other_totals_do_not_stall()
  for _, dtype in ipairs(cover({"bfloat16", "float16"}, 1)) do
    local ones, ids = np.ones({4096}, dtype), np.ones({4096}, "int64")
    local totals = {ones:sum(), ones:cumsum():at(-1), ones:dot(ones), ones:mean() * 4096,
                    np.vecdot(ones, ones), norm(ones, 1), np.bincount(ids, ones):at(1),
                    np.histogram(ones, 1, {weights = ones}):at(1),
                    np.trapezoid(np.ones({4097}, dtype))}
    same(support.map(totals, np.item), list(#totals, function() return 4096 end), dtype)
  end
  support.typed(np.trapezoid(np.full({2}, 60000, "float16"), {dx = 0.5}), "float16", 30000)
  same(np.gradient(np.array({-60000, 0, 60000}, "float16")), {60000, 60000, 60000})
end

function suite.test_a_norm_neither_overflows_nor_underflows()
  for _, size in ipairs{1e200, 1e-200, 3e307, 2 ^ -1070, 2 ^ 299, 2 ^ -302} do
    local rows = np.array{{3 * size, 4 * size}, {3, 4}}
    near(norm(rows[1]), 5 * size)
    near(norm(rows, {axis = 2}), {5 * size, 5})
    near(norm(rows.T:copy(), {axis = 1}), {5 * size, 5})
    near(norm(np.full({2, 2}, size), "fro"), 2 * size)
    same(norm({{-size}, {size}}, {axis = 2}), {size, size})
  end
  for _, size in ipairs{1e30, 1e-30} do
    near(norm(np.array({3 * size, 4 * size}, "float32")), 5 * size, 2e-7)
  end
  same(norm({{np.inf, 1e200}, {np.nan, np.inf}, {0, 0}, {1e-200, np.nan}}, {axis = 2}),
       {np.inf, np.nan, 0.0, np.nan})
end

function suite.test_a_long_norm_joins_parts_of_every_magnitude()
  local count = support.size(400000, 4000)
  for _, edge in ipairs{2 ^ 300, 2 ^ -300, 2 ^ 900} do
    local x = np.zeros{count, 2}
    x[{{1, count // 2}}], x[{-1, 1}] = edge / 2, edge * 16
    local squares = count // 2 / 4
    near(norm(x), edge * math.sqrt(2 * squares + 256))
    near(norm(x, {axis = 1}), {edge * math.sqrt(squares + 256), edge * math.sqrt(squares)})
    local wide = x:reshape{-1, 40}
    near(norm(norm(wide, {axis = 1})), edge * math.sqrt(2 * squares + 256))
  end
end

function suite.test_the_plain_norm_is_one_launch()
  local a, b = np.full({1000}, 5.0), np.full({1000}, 3.0)
  local cost = support.cost(function() same(norm(a - b), math.sqrt(4000)) end)
  lu.assertEquals(cost.launches, 1)
end

function suite.test_other_orders_of_norm_keep_their_range()
  for _, size in ipairs{1e200, 1e-200} do
    for _, order in ipairs{3, 1.5, 0.5, -1, -2, 400} do
      near(norm({3 * size, -4 * size}, order), size * (3 ^ order + 4 ^ order) ^ (1 / order), 1e-14)
    end
    local matrix = np.array{{3 * size, 0}, {0, 4 * size}}
    for order, expected in pairs{nuc = 7, [2] = 4, [-2] = 3, [1] = 4, [-np.inf] = 3} do
      near(norm(matrix, order), expected * size, 1e-14)
    end
  end
  same(norm({{0, 0}, {np.inf, 1}, {np.nan, 1}}, 3, 2), {0.0, np.inf, np.nan})
  same(norm({{0, 1}, {np.inf, 2}}, -1, 2), {0.0, 2})
end

function suite.test_constant_data_has_no_spread()
  local lengths = cover(list(399, function(i) return i + 1 end), 2, 3)
  for _, dtype in ipairs(cover(support.float_types, 4)) do
    for _, length in ipairs(lengths) do
      local x = np.full({length}, 0.1, dtype)
      same({x:std():item(), x:var{ddof = 1}:item(), x:nanstd():item(), x:cov():item()},
           {0, 0, 0, 0}, dtype)
    end
  end
  local rows = np.array{{0.1}, {1e308}, {-1e-310}, {1 / 3}} + np.zeros{7}
  same(rows:std(2), {0, 0, 0, 0})
  same(rows.T:copy():var{axis = 1, keepdims = true}, {{0, 0, 0, 0}})
  rows[":, 1"] = np.nan
  same(rows:nanvar(2), {0, 0, 0, 0})
  same(np.full({7}, (1 << 62) + 1):std(), 0)
  same(np.corrcoef(np.full({3}, 0.1), {1, 2, 4})[1], {np.nan, np.nan})
end

function suite.test_a_tiny_spread_is_right()
  local step = 2 ^ -56 -- from 0.1 to the next float
  local x = np.array{0.1, 0.1, 0.1 + step}
  near(x:var(), step ^ 2 * 2 / 9)
  near(x:cov(), step ^ 2 / 3)
  near(np.corrcoef(x, {0, 0, 1}), {{1, 1}, {1, 1}})
  same(np.var{(1 << 62) + 1, (1 << 62) + 3}, 1)
  same(np.std(support.array({-1, -5}, "uint64")), 2)
  same(np.std{math.mininteger, math.maxinteger}, 2 ^ 63)
end

function suite.test_spreads_keep_their_range()
  for _, size in ipairs{1e200, 1e-200, 5e307} do
    local x = np.array{size, 2 * size, 3 * size}
    near(x:std{ddof = 1}, size)
    near(np.nanstd{size, np.nan, 3 * size}, size)
    near(np.std({{size, -size}, {1, 3}}, 2), {size, 1})
    near(np.corrcoef(x, {3e-200, 2e-200, 1e-200}), {{1, -1}, {-1, 1}})
  end
  near(np.std{1.7e308, -1.7e308}, 1.7e308)
  near(np.var(np.tile({1e154, -1e154}, 50)), 1e308, 1e-14)
  near(np.cov({1e200, 3e200}, {1e-200, 3e-200})[{1, 2}], 2)
  same(np.std({{np.inf, np.inf}, {1, np.inf}, {1, np.nan}}, 2), {np.nan, np.nan, np.nan})
end

function suite.test_spreads_of_ordinary_numbers_are_exact()
  same({np.std({3, 6, 9.0}, {ddof = 1}):item(), np.var{1, 2, 3, 4.0}:item()}, {3, 1.25})
  same(np.nanvar({{np.nan, 1, 5}, {2, np.nan, 4}}, {axis = 2, ddof = 1}), {8, 2})
  same(np.var({{1.0, 1}, {1, 2}}, {axis = 2, ddof = 2}), {np.nan, np.inf})
  same(np.var({{-7, -3}, {5, 5}}, 2), {4, 0})
end

function suite.test_a_spread_is_right_where_the_sum_of_squares_is_out_of_range()
  local x = np.full({100}, -1.7e308)
  x[1], x[2] = 0, 1.7e308
  near(x:std(), 1.7e307 * math.sqrt(4.91), 1e-14)
  x[3] = np.nan
  near(x:nanstd(), (x[~np.isnan(x)] / 2 ^ 900):std() * 2 ^ 900, 1e-14)
  x = np.zeros{1000, 2}
  x[1] = 1e155
  near(x:var(1), {9.99e306, 9.99e306}, 1e-13)
end

function suite.test_a_spread_holds_two_numbers_for_each_line()
  local lines = support.size(1000000, 50000)
  for axis, shape in ipairs{"{2, %d}", "{%d, 4}"} do
    local peak = support.extra_peak("local z = np.ones" .. shape:format(lines),
                                    ("z:std(%d):sum():item()"):format(axis))
    support.at_most(peak, 2.5 * 8 * lines)
  end
end

function suite.test_standardising_in_a_loop_rolls()
  local v = np.range(1.0, 10)
  local cost = support.cost(function()
    for _ = 1, 200 do v = (v - v:mean()) / v:std() end
    np.sync()
  end)
  support.at_most(cost.launches, 10)
  near(v:std(), 1)
end

function suite.test_interp_reads_an_unchanged_table_once()
  local xp = np.linspace(0, 1, support.size(100000, 100), {device = "cpu"})
  local x = np.array({0.5}, {device = "cpu"})
  local function look_up() same(np.interp(x, xp, xp)[1], 0.5) end
  look_up()
  lu.assertEquals(support.cost(look_up).launches, 2) -- a search and a line, with no check
  local function count() return np.digitize(x, xp)[1] end
  lu.assertEquals(support.cost(count).launches, 1)
end

function suite.test_interp_checks_a_table_again_after_any_write()
  local writes = {
    function(xp) xp[3] = 100 end,
    function(xp) xp["3:4"] = np.nan end,
    function(xp) xp:scatter_add({3}, 100) end,
    function(xp) np.when(xp:at(1), ">", 0, function() xp[3] = 100 end) end,
    function(xp) return xp["-1:1:-1"] end,
  }
  for _, write in ipairs(writes) do
    local xp = np.range(1.0, 9)
    for _ = 1, 2 do same(np.interp({2.5}, xp, xp), {2.5}) end
    xp = write(xp) or xp
    for _ = 1, 2 do
      support.fails(function() np.sync(np.interp({2.5}, xp, xp)) end, "interp", "decrease")
    end
  end
end

function suite.test_digitize_notices_a_change_of_its_bins()
  local bins = np.array{1.0, 2, 3}
  for _ = 1, 2 do same(np.digitize({2.5}, bins), {3}) end
  bins[1], bins[3] = 3, 1
  same(np.digitize({2.5}, bins), {2})
  bins[2] = 9
  support.fails(function() np.sync(np.digitize({2.5}, bins)) end, "digitize", "decrease")
end

function suite.test_interp_spans_every_float()
  near(np.interp({0, 0.85e308}, {-1.7e308, 1.7e308}, {0, 2}), {1, 1.5})
end

function suite.test_nothing_but_nan_has_no_position()
  for _, name in ipairs{"nanargmin", "nanargmax"} do
    support.fails(function() np.sync(np[name]{np.nan, np.nan}) end, name, "no position")
    local x = np.array{{np.nan, np.nan}, {1, 1}}
    support.fails(function() np.sync(np[name](x, 2)) end, name, "no position")
    same(np[name](x, 1), {2, 2})
  end
end

function suite.test_the_gradient_of_large_integers_far_apart()
  local x = np.array{0, 1, (1 << 62) + 1, (1 << 62) + 2, (1 << 62) + 5}
  same(np.gradient(x)["4:5"], {2, 3})
  same(np.gradient(x, {0, 1, 2, 3, 4}, {edge_order = 2})["4:5"], {2, 4})
end

function suite.test_a_mean_does_not_overflow()
  local count = support.size(400000, 4000)
  local x = np.array{2 ^ 1023, -2 ^ 1023, 2 ^ -1074, 3} + np.zeros{count, 1}
  same(x:mean(1), x[1])
  same(x.T:copy():mean(2), x[1])
  same(np.tile(x["1:100"], {1, 10}):mean(1), np.tile(x[1], 10))
  same(np.mean({{np.inf, 1, 1}, {np.inf, -np.inf, 1}}, 2), {np.inf, np.nan})
  same(np.mean{2 ^ 961, 2 ^ 959}, 1.25 * 2 ^ 960)
  near(np.nanmean{1e308, np.nan, 1e308}, 1e308)
end

function suite.test_quantiles_at_exact_positions()
  local q = list(99, function(i) return i end)
  local function check(count, method, expected)
    same(np.percentile(np.range(1, count), q, {method = method}), support.map(q, expected), method)
    same(np.nanquantile(np.range(1.0, count), np.array(q) / 100, {method = method}),
         support.map(q, expected), method)
  end
  for _, method in ipairs(cover({"linear", "lower", "higher", "nearest", "midpoint"}, 2)) do
    check(101, method, function(i) return i + 1 end)
  end
  local by_count = {"inverted_cdf", "closest_observation", "interpolated_inverted_cdf"}
  for _, method in ipairs(cover(by_count, 1)) do
    check(100, method, function(i) return i end)
  end
  if support.standin then return end
  check(100, "averaged_inverted_cdf", function(i) return i + 0.5 end)
  check(100, "hazen", function(i) return i + 0.5 end)
  check(99, "weibull", function(i) return i end)
  check(51, "nearest", function(i) return (i + i // 2 % 2) // 2 + 1 end)
  same(np.quantile(np.range(1, 100), 0.07 + 1e-15, {method = "inverted_cdf"}), 8)
end

function suite.test_round_leaves_alone_what_has_no_more_digits()
  local large = {56294995342131.5, 3e15 + 1, 1e308, -2 ^ 52 - 1}
  same(np.round(large, 3), large)
  for _, row in ipairs{{"float64", 2 ^ 53}, {"float32", 2 ^ 24}} do
    local dtype, most = table.unpack(row)
    for _, places in ipairs(cover({1, 2, 5, -1}, 2)) do
      local whole = np.random.integers(most / 16, most, {2000})
      local x = (places > 0 and whole / 10 ^ places or whole * 10.0):astype(dtype)
      lu.assertTrue(np.array_equal(x:round(places), x), dtype)
    end
  end
  same(np.round(np.array({1.26e-39}, "float32"), 40), np.array({1.3e-39}, "float32"))
  same(np.round(support.array({-1, 5}, "uint64"), -19), {0x8ac7230489e80000, 0})
end

function suite.test_uniform_never_gives_high()
  local count = support.size(100000, 2000)
  for _, dtype in ipairs(cover(support.float_types, 2, 2)) do
    local eps = np.finfo(dtype).eps
    local low, high = 1, 1 + 4 * eps
    for _, bounds in ipairs{{low, high}, {low, np.full({count}, high)}, {np.array(low), high}} do
      local x = np.random.uniform(bounds[1], bounds[2], {count}, dtype)
      same({x:min():item(), x:max():item()}, {low, high - eps}, dtype)
      x = np.random.uniform(bounds[2], bounds[1], {count}, dtype)
      same({x:min():item(), x:max():item()}, {low + eps, high}, dtype)
    end
    lu.assertTrue(np.random.uniform(0, 4, {count}, dtype):lt(4):all())
    lu.assertTrue(np.random.uniform(0.69, 0.7, {count}, dtype):lt(0.7):all())
    same(np.random.uniform(2, 2, {2}, dtype), {2, 2})
  end
  support.refused(function() np.random.uniform(0, 1e5, {2}, "float16") end, "uniform", "float16")
  support.fails(function() np.sync(np.random.uniform(-1e308, {1e308})) end, "uniform", "finite")
end

function suite.test_uniform_keeps_the_draws_below_high()
  local plain = (np.random.generator(5):random{2000} * 3 + 1):astype("bfloat16")
  local drawn = np.random.generator(5):uniform(1, 4, {2000}, "bfloat16")
  lu.assertTrue(plain:eq(4):any())
  same(drawn, np.where(plain:eq(4), 4 - 2 ^ -6, plain))
end

function suite.test_bins_with_no_width_are_refused()
  for _, call in ipairs{
    function() return np.histogram({1, 1 + 2 ^ -52}, 10) end,
    function() return np.histogram{1e20, 1e20} end,
    function() return np.histogram_bin_edges(np.array({1, 2}, "bfloat16"), 1000) end,
    function() return np.histogram({1}, 10, {1, 1 + 2 ^ -51}) end,
    function() return np.histogram({1, 2}, {1, 1, 2}, {density = true}) end,
  } do
    support.fails(function() np.sync(call()) end, "histogram", "no width")
  end
  same(np.histogram({1, 2}, {1, 1, 2}), {0, 2})
end

function suite.test_linspace_spans_every_float()
  same(np.linspace(-2 ^ 1023, 2 ^ 1023, 5), {-2 ^ 1023, -2 ^ 1022, 0, 2 ^ 1022, 2 ^ 1023})
end

return suite
