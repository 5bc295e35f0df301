-- Cases that other array libraries got wrong. Each comment names the public report on GitHub.
-- Those on least squares are in test_linalg.lua, and those on the cache in ../command.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

-- pytorch#86782
function suite.test_poisson_mean_beyond_32_bits()
  t.at_most(math.abs(np.random.poisson(1e10, {10000}):mean():item() - 1e10), 5000, "error")
end

-- numpy#31986
function suite.test_poisson_variance_at_huge_rates()
  t.skip_on_standin()
  for _, rate in ipairs{1e14, 1e15} do
    local x = np.random.poisson(rate, {2000000}) - rate
    t.close(((x - x:mean()) ^ 2):mean() / rate, 1, 0.005)
  end
end

-- jax#38335, pytorch#85731
function suite.test_poisson_refuses_impossible_rates()
  for _, rate in ipairs{math.huge, 0 / 0, 1e30, -10.0} do
    local messages = t.map({np.device(), "cpu"}, function(device)
      t.fails(function() np.random.poisson(rate, {3, device = device}):totable() end, "poisson")
      local rates = np.array({1, rate}, {device = device})
      return t.fails(function() np.random.poisson(rates):totable() end, "poisson")
    end)
    lu.assertEquals(messages[1], messages[2])
  end
  t.same(np.random.poisson(0, {3}), {0, 0, 0})
end

-- pytorch#194676
function suite.test_a_longer_draw_starts_with_the_shorter_one()
  local function draw(n) return np.random.generator(7):random({n}, "float32") end
  t.same(draw(40961)["1:40960"], draw(40960))
end

-- pytorch#151524
function suite.test_dropping_a_draw_does_not_change_the_next()
  np.random.seed(7)
  np.random.random{100}:totable()
  local b = np.random.random{100}:totable()
  np.random.seed(7)
  np.random.random{100}:free()
  t.same(np.random.random{100}, b)
end

-- numpy#22956
function suite.test_float32_sum_down_long_columns()
  t.skip_on_standin()
  local x = np.ones({20000000, 2}, "float32")
  np.sync(x)
  t.typed(x:sum(1), "float32", {20000000, 20000000})
end

-- mlx#3909
function suite.test_float16_sum()
  t.typed(np.ones({20000}, "float16"):sum(), "float16", 20000)
end

-- cupy#9187
function suite.test_sum_of_more_than_2_to_the_32_elements()
  t.skip_on_standin()
  local x = np.array{1.0}:broadcast_to{50000, 100000}
  t.same(x:sum(2), t.list(50000, function() return 100000 end))
  t.same(x:sum(), 5e9)
end

-- cupy#6937
function suite.test_reductions_of_an_empty_matrix()
  local x = np.zeros{0, 2}
  lu.assertEquals(x:min(2).shape, {0})
  t.same(x:sum(1), {0, 0})
  t.refused(function() x:min(1) end, "min")
end

-- jax#278, jax#4795
function suite.test_gather_out_of_range()
  local x = t.counting{10}
  for _, id in ipairs{14, -11, 0} do
    t.fails(function() x[np.array{id}]:totable() end, tostring(id))
    t.fails(function() return x[id] end, tostring(id))
  end
  t.same(x[np.array{-2}], {9})
end

-- pytorch#88096
function suite.test_scatter_with_repeated_ids()
  local ids, values = np.array{1, 2, 2, 2, 3}, np.array{10, 20, 30, 40, 50}
  local stored, added = np.zeros({3}, "int64"), np.zeros({3}, "int64")
  stored[ids] = values
  np.scatter_add(added, ids, values)
  t.same(stored, {10, 40, 50})
  t.same(added, {10, 90, 50})
end

-- pytorch#198270
function suite.test_stores_that_overlap_their_source()
  local n = t.size(1024, 16) * 2048
  local x = np.range(1, n):reshape{-1, 2048}
  np.sync(x)
  x:set(x + x["-1:1:-1, -1:1:-1"])
  lu.assertEquals({x:min():item(), x:max():item()}, {n + 1, n + 1})
  local v = np.range(1, n)
  np.sync(v)
  v["2:-1"] = v["1:-2"]
  lu.assertEquals(v[1], 1)
  lu.assertTrue(np.array_equal(v["2:-1"], np.range(1, n - 1)))
end

-- pytorch#198101
function suite.test_a_queued_value_ignores_later_stores()
  for _, store in ipairs{
    function(x) x:set(x + 1) end,
    function(x) x["2:3"]:set(0) end,
    function(x) x[2] = 0 end,
    function(x) x:set(np.array({7, 8, 9}, {device = "cpu"})) end,
  } do
    local x = t.counting{3}
    local y = 2 * x
    store(x)
    t.same(y, {2, 4, 6})
    lu.assertNotEquals(x[2], 2)
  end
end

-- mlx#982
function suite.test_very_long_chains()
  local x = np.array{1.0, 2.0}
  for _ = 1, 300000 do x = x + 1 end
  x:free()
  collectgarbage()
  x = np.array{1.0, 2.0}
  for _ = 1, 100000 do x = np.sin(x) end
  t.close(x, {0.00547696985405864, 0.005476983649937631}, 1e-14)
end

-- drjit#51, pytorch/xla#3604
function suite.test_scalars_never_cause_a_compile()
  local x = np.array{1.0, 2.0}
  local function check(a, b) t.same(x * a + b, {a + b, 2 * a + b}) end
  t.cost(function() check(2.5, 3.5) end)
  local cost = t.cost(function()
    for k = 0, 999 do check(k / 4, k % 7 / 4) end
  end)
  lu.assertEquals(cost.compiles, 0)
end

-- arrayfire#1709
function suite.test_a_running_total_holds_a_few_arrays()
  t.skip_on_standin()
  local extra = t.extra_peak("local total = np.zeros{1e8}", [[
    for _ = 1, 20 do total = total + np.random.random{1e8} end
    assert(math.abs(total:mean() - 10) < 0.001)]])
  t.at_most(extra, 4 * 800e6, "extra bytes")
end

-- torch7#280
function suite.test_dropped_arrays_are_freed_without_calling_the_collector()
  t.skip_on_standin()
  local extra = t.extra_peak("", [[
    for _ = 1, 1000 do np.ones{125e6} end
    for i = 1, 1000 do
      local x = np.empty{125e6}
      x["1:2"] = i
      assert(x["1:2"]:sum() == 2 * i)
    end]])
  t.at_most(extra, 4 * 1e9, "extra bytes")
end

-- jax#18507
function suite.test_no_contraction_into_fma()
  local function vector(value) return np.array({value}, "float32") end
  t.same(vector(2396747) * vector(7) - vector(2396747) * vector(7), {0})
end

-- mlx#4503
function suite.test_scalars_keep_all_their_digits()
  t.same(np.ones({2}, "float32") * (1 / 3), {0x1.555556p-2, 0x1.555556p-2})
end

-- cupy#3928
function suite.test_upload_into_a_strided_view()
  local x = np.zeros{3, 4}
  x[":, 1:2"] = np.array({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}}, {device = "cpu"})
  t.same(x, {{1, 2, 0, 0}, {3, 4, 0, 0}, {5, 6, 0, 0}})
end

return suite
