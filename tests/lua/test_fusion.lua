-- What scripts cost, by np.stats(): launches, syncs, compiles and memory.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local large = t.size(10000000, 400000)

function suite.test_a_chain_and_its_sum_are_one_launch()
  local x, y = np.random.random({large}, "float32"), np.random.random({large}, "float32")
  local total
  local cost = t.cost(function()
    total = (np.exp(-x * x) * y + np.sqrt(x * x + y * y)):sum():item()
  end)
  lu.assertEquals({cost.launches, cost.syncs}, {1, 1})
  t.close(total / large, 1.138608, 3e-3)
end

function suite.test_a_chain_stores_nothing_of_its_inputs_size()
  local extra = t.extra_peak(
    ([[local x, y = np.random.random({%d}, "float32"), np.random.random({%d}, "float32")]])
      :format(large, large),
    "assert((np.exp(-x * x) * y + np.sqrt(x * x + y * y)):sum():item() > 0)")
  t.at_most(extra, large // 2, "extra bytes")
end

function suite.test_the_locals_of_a_finished_function_are_not_stored()
  local setup = ([[local x = np.ones{%d}
    local function loss(p) local q = p + p; return q:sum{keepdims = true} end
    local function total(p) local q = p + p; return q:sum() end]]):format(large)
  for _, body in ipairs{"local s = total(x + x); if s < 0 then error() end",
                        "local s = total(x + x); if s == 0 then error() end",
                        "local s = loss(x + x)\ns = s[1]"} do
    t.at_most(t.extra_peak(setup, body), large, body)
  end
end

function suite.test_a_read_within_an_expression_keeps_its_other_operands()
  local x = np.ones{large}
  local function check(list, positive) t.same({list[1][large], positive}, {2, true}) end
  check({x + x}, (x + x):sum() > 0)
  check({x + x,
         (x + x):sum() ~= 0}, true)
  check({x + x, (x + x):sum{keepdims = true}[1]}, true)
  local captured, positive = {x + x}, (x + x):sum() > 0
  local function check_later() check(captured, positive) end
  check_later()
  for _, value in next, {x + x}, (x + x):sum() < 0 or nil do check({value}, true) end
end

function suite.test_a_read_keeps_variables_that_only_a_closure_uses()
  local x, kept = np.ones{large}, {7}
  local function first() return kept[1] end
  if (x + x):sum() == 0 then error("a sum of ones is 0") end
  lu.assertEquals(first(), 7)
end

function suite.test_an_array_that_is_kept_shows_in_the_peak()
  local extra = t.extra_peak(("local x = np.ones{%d}"):format(large),
    "local y = x + 1; assert(y:sum() > 0); assert(y[1] == 2)")
  lu.assertTrue(extra >= 8 * large)
end

function suite.test_a_sum_of_gathered_rows_never_stores_them()
  local tokens = large // 100
  local extra = t.extra_peak(
    ([[local vectors, ids = np.ones({500, 256}, "float32"), np.random.integers(1, 500, {%d})]])
      :format(tokens),
    ("assert(vectors[ids]:sum(1)[256] == %d)"):format(tokens))
  t.at_most(extra, tokens * 256 * 4 // 8, "extra bytes")
end

function suite.test_a_step_of_the_walk_is_two_launches_and_one_sync()
  local n = t.size(200, 40)
  local x, born, died = np.zeros({n, n}, "float32"), np.zeros({n, n}, "float32"),
    np.zeros({n, n}, "float32")
  x:col(1):set(500000)
  local function step(i)
    if x:col(i):sum() ~= 0 then
      born:col(i + 1):set(np.random.poisson(0.01 * x:col(i)))
      died:col(i + 1):set(np.random.poisson(0.01 * x:col(i)))
      x:col(i + 1):set(x:col(i) + born:col(i + 1) - died:col(i + 1))
    end
  end
  local cost = t.cost(function()
    for i = 1, n - 1 do step(i) end
  end)
  t.at_most(cost.launches, 2 * (n - 1), "launches")
  t.at_most(cost.syncs, n - 1, "syncs")
  t.at_most(cost.compiles, 4, "compiles")
  t.close(x:col(n):mean(), 500000, 2e-3)
end

function suite.test_a_loop_over_a_million_elements_hardly_waits()
  local side = 1000
  local x, y = np.range(1, side * side):reshape{side, side}, np.zeros({side, side}, "int64")
  local cost = t.cost(function()
    x:set(x + 1)
    for i = 1, side do
      for j = 1, side do y[i][j] = 2 * x[i][j] + 1 end
    end
    np.sync()
  end)
  t.at_most(cost.syncs, 20, "syncs")
  lu.assertTrue(np.array_equal(y, 2 * x + 1))
end

function suite.test_a_loop_that_reads_its_own_writes_hardly_waits()
  local n = 1000000
  local x = np.ones({n}, "int64")
  local cost = t.cost(function()
    for i = n - 1, 1, -1 do x[i] = x[i] + x[i + 1] end
    np.sync()
  end)
  t.at_most(cost.syncs, 20, "syncs")
  lu.assertEquals(x:sum():item(), n * (n + 1) // 2)
end

function suite.test_a_loop_with_no_read_never_waits()
  local x, steps = np.zeros({64}, "int64"), t.size(10000, 3000)
  local cost = t.cost(function()
    for _ = 1, steps do x:set(x + (x:max() - x:min()) + 1) end
  end)
  lu.assertEquals(cost.syncs, 0)
  lu.assertEquals(x[64], steps)
end

function suite.test_a_second_read_does_not_wait()
  local x = t.counting{100} + 1
  lu.assertEquals(x[1], 2)
  lu.assertEquals(t.cost(function() lu.assertEquals(x[100], 101) end).syncs, 0)
end

function suite.test_views_cost_nothing()
  local x, views = t.counting{40, 40}, nil
  local cost = t.cost(function()
    views = {x.T, x["2:-2, 1:-1:3"], x:reshape{-1}, x:col(2):broadcast_to{9, 40}}
    np.sync()
  end)
  lu.assertEquals({#views, cost.launches, cost.copies, cost.bytes_in_use}, {4, 0, 0, 0})
end

function suite.test_a_large_dropped_result_never_runs()
  local x = np.ones{large}
  local cost = t.cost(function()
    np.exp(x * 2)
    np.sync()
  end)
  lu.assertEquals(cost.launches, 0)
end

function suite.test_a_draw_a_gather_and_a_store_fuse()
  local x, levels = np.zeros{large}, np.array{1.0, 2.0, 3.0}
  local cost = t.cost(function()
    x:set(levels[np.random.integers(1, 3, {large})] * 2)
    np.sync()
  end)
  lu.assertEquals(cost.launches, 1)
  t.close(x:mean(), 4, 5e-3)
end

function suite.test_a_new_size_or_offset_compiles_nothing()
  local x = t.counting({4000}, "float64")
  local function total(first, last) return (x[{{first, last}}] * 3 + 1):sum():item() end
  total(1, 1000)
  local cost = t.cost(function()
    for first = 17, 1000, 16 do
      local last = 2 * first + 998
      lu.assertEquals(total(first, last), (last - first + 1) * (3 * (first + last) / 2 + 1))
    end
  end)
  t.at_most(cost.compiles, 1, "compiles")
end

function suite.test_an_expression_too_large_for_one_kernel()
  local terms = t.list(300, function(k) return np.array{k, -k} end)
  local total = terms[1]
  for k = 2, #terms do total = total + terms[k] end
  t.same(total, {45150, -45150})
end

function suite.test_clock_and_timeit()
  local x, calls, start = t.counting{3}, 0, np.clock()
  local seconds = np.timeit(function()
    calls = calls + 1
    return x + 1
  end)
  lu.assertTrue(calls >= 2)
  lu.assertTrue(seconds > 0 and seconds <= np.clock() - start)
  lu.assertEquals(t.cost(function()
    x:set(x + 1)
    np.clock()
  end).syncs, 0)
end

function suite.test_an_expression_with_too_many_indices_for_one_kernel()
  local cube, total = t.counting{3, 3, 3}, np.array(0)
  local ids = t.list(84, function(k) return np.array((k - 1) % 3 + 1) end)
  np.sync()
  for k = 1, #ids, 3 do total = total + cube[{ids[k], ids[k + 1], ids[k + 2]}] end
  t.same(total, 28 * 6)
end

function suite.test_a_sum_has_the_same_bits_whether_or_not_its_terms_are_kept()
  local x = np.random.generator(1):normal(0, 1, {700, 900}, {device = "cpu"})
  np.sync()
  local kept, dropped = x.T * 2, x.T * 2
  local totals = {kept:sum(), dropped:sum()}
  dropped:free()
  t.same(totals[1], totals[2])
end

function suite.test_neighbouring_arithmetic_rounds_as_each_step_would()
  local ops = {np.add, np.subtract, np.multiply}
  for turn, dtype in ipairs{"float32", "float64"} do
    local a, b = np.random.random({3, 77}, dtype), np.random.random({3, 77}, dtype)
    local column = np.random.random({3, 1}, dtype)
    np.sync(a, b, column)
    local function chain(first, second, keep)
      local x = keep(second(keep(first(a, column)), b))
      x = keep(second(0.3, keep(first(column, x))))
      return second(keep(first(x, x)), keep(first(b, 0.7)))
    end
    for i, first in ipairs(t.cover(ops, turn, 1)) do
      for _, second in ipairs(t.cover(ops, turn + i, 1)) do
        local stepwise = chain(first, second, function(x) np.sync(x) return x end)
        local fused = chain(first, second, function(x) return x end)
        collectgarbage()
        lu.assertTrue(np.array_equal(fused, stepwise))
      end
    end
  end
end

return suite
