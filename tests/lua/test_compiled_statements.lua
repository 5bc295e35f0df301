-- Statements on whole arrays are compiled with the loop around them. Values are small whole numbers
-- where sums are compared, since those are exact in any order.
local compiled = require "compiled"
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local STEPS = 150
local DIGITS = t.list(24, function(i) return (i * i * 7 % 9 - 4) * 1.0 end)

local PROGRAM = [[
local np, x, y, m, ids = ...
local s, k, small = 0, 0, m[{{1, 4}}] + 20 * np.eye(4)
for i = 1, %d do
  %s
end
return x, y, m, s, k]]

local function job_of(body)
  local program = assert(load(PROGRAM:format(STEPS, body), "=" .. body))
  return function()
    local m = np.array(DIGITS):reshape{6, 4}
    return program(np, np.array{1.0, -2, 3, 0, 2, -1}, np.array{0.0, 1, 1, 2, -3, 4}, m,
      np.array{6, 1, 1, -2, 3, 4})
  end
end

local EXACT = {
  flips_of_varying_length = "local n = i % 7 x[{{1, n}}] = x[{{1, n}}]:flip(1) "
    .. "m = np.flip(m + x[1]) % 5 s = s + m[{{1, n}}]:flip(-1):col(1):sum()",
  columns_that_interleave = "m:col(i % 4 + 1):set((m:col(i % 3 + 1) * 2 + i) % 7)",
  columns_that_are_shifted = "m[{{2, 6}, i % 4 + 1}] = (m[{{1, 5}, i % 3 + 1}] * 2 + i) % 7",
  elementwise_work = "x = np.maximum(x * 0.5 + y / 3, -np.abs(y)) - np.sqrt(i)",
  broadcasting = "m = (m + x[{{}, 'None'}] * y['1:4']) % 7",
  types = "ids = (ids * 3 + x:gt(0)) % 100 x = (x + ids:astype('float32') / 4):astype('float64')",
  small_constants = "ids = (ids << 2) % 7 + (1 << ids % 3) k = k + (ids:astype('uint8') - 1)[1]",
  reductions = "x = (x + m:sum(2) + m:max(1):min()) % 5 s = s + x:sum() k = k + x:argmax()",
  masks_reduce = "if x:gt(2):any() and not y:lt(0):all() then k = k + 1 end x = (x + y) % 4",
  a_running_sum = "x = x:cumsum() % 7",
  draws = "x = np.random.normal(x / 2, 1) y = np.random.poisson(np.abs(x)) + np.random.random{6}",
  a_gather = "x = x[ids] + y ids = (ids + i) % 6 + 1",
  a_scatter = "x[ids] = y + i ids = (ids + i) % 6 + 1",
  a_mask_picks = "s = s + m[x:gt(1)]:sum() x = (x + y) % 4",
  a_mask_stores = "local over = x:gt(2) x[over] = y[over] - 1 x = x + 1",
  slices_change_each_time = "local j = i % 6 x[{{1, j}}] = (x[{{1, j}}] + y[{{2, j + 1}}]) % 9",
  a_store_reads_its_own_target = "x['2:-1'] = x['1:-2'] x[1] = i y:set(y['-1:1:-1'] + 1)",
  new_arrays = "local z = np.zeros{6} z[i % 6 + 1] = i x = z + np.ones_like(x) + np.full({6}, 2.5)",
  copies = "local old = x:copy() x[1] = i y = y + old[1]",
  rebinding_and_swapping = "x, y = y, (x + y) % 9",
  a_second_name_sees_a_store = "x = x + 1 local same = x same[1] = 0 s = s + x[1] + x[2]",
  rows_swap = "local j = i % 6 + 1 m[1], m[j] = m[j], m[1]",
  products = "x = (m:matmul(m.T:matmul(x)) + 1) % 5 s = s + x:dot(y) m = np.outer(x, m[1]) % 3 + 1",
  joins = "x = np.roll(np.concatenate{y['1:2'], x['1:4']}, i) y = np.stack{x, y}:max(1) - 1",
  a_reduction_ends_an_inner_loop = "x = x + i while x:max() > 3 do x = x // 2 k = k + 1 end",
  a_mask_stores_one_value = "x = x + y x[x:gt(2)] = i % 3 m[m:lt(0)] = x:min()",
  two_arrays_pick = "m[{ids, ids % 4 + 1}] = y + i x = m[{ids, (ids + i) % 4 + 1}]",
  a_window_moves = "local j = i % 4 + 1 s = s + x[{{j, j + 2}}]:dot(y['1:3']) x = (x + y) % 5",
  a_window_shrinks_at_times = "s = s + x[{{1, i % 50 == 7 and 2 or 3}}]:sum() x = (x + y) % 5",
  a_product = "x = (x + y) % 3 + 1 s = s + x:prod() k = k + ids:prod() m[1] = m:prod(1) % 5",
  when_stores = "x = (x + i) % 5 np.when(x:sum(), '>', 11, function() y:set((y + x) % 7) end)",
  when_draws_either_way = "np.when(i % 3, function() x:set(np.random.poisson(2, {6})) end)",
  when_has_an_else_and_nests = [[x = (x + i) % 5
    np.when(x:gt(3):any{keepdims = true}, function()
      m[1] = x["1:4"]
      np.when(x:min(), "==", 0, function() m[2][1] = i end)
    end, function() y[{{1, 2}}] = y[{{1, 2}}] + 1 end)]],
  when_is_a_plain_if =
    "x = (x + i) % 5 np.when(x:min(), function() k = k + np.random.poisson(3) end)",
  math_reads_a_reduction = "x = (x + y) % 4 s = s + math.log(x:sum() + 1)",
  a_zero_dimensional_array_from_before = "if i == 1 then s = y:sum() end x[i % 6 + 1] = i - s",
}

-- The run to compare with takes a new kernel for nearly every statement.
local ON_THE_STANDIN = {rebinding_and_swapping = true, a_reduction_ends_an_inner_loop = true}

local function skip_if_slow(name)
  lu.skipIf(t.standin and not t.thorough and not ON_THE_STANDIN[name], "slow on the stand-in")
end

for name, body in pairs(EXACT) do
  suite["test_" .. name] = function()
    skip_if_slow(name)
    compiled.enters(1, 6, job_of(body))
  end
end

-- `i // 140` is 1 near the end.
local FAILING = {
  a_store_of_another_shape = {"x:set(y[{{1, 6 - i // 140}}])", "{5}"},
  a_store_into_a_copy = {"k = k + x[1] if i == 140 then x[ids]:set(0) end", "copy"},
  a_gather_out_of_range = {"k = k + x[ids + i // 140]:sum():item()", "out of range"},
  a_bad_index_in_a_branch_not_taken =
    {"np.when(0, function() m:col(4 + i // 140):set(0) end)", "5"},
  a_read_in_a_branch =
    {"np.when(1, function() if i == 140 then y[1] = x[1] end end)", "inside", fewest_runs = 0},
  a_division_by_zero = {"k = k + (ids // (ids - 2 * (1 - i // 140) - 3)):sum():item()", "by 0"},
}

for name, case in pairs(FAILING) do
  suite["test_" .. name] = function()
    skip_if_slow(name)
    local job = job_of(case[1])
    local _, message = compiled.enters(case.fewest_runs or 1, 6, function() return pcall(job) end)
    lu.assertStrContains((message:gsub("^.-:4:", "")), case[2])
  end
end

local ROUNDED = {
  a_mean_and_a_variance = "x = x / 3 + y * 0.1 s = s + x:mean() + x:var() + m:std(1):sum()",
  a_norm = "x = m:matmul(m.T:matmul(x)) x = x / np.linalg.norm(x)",
  a_solve = "local z = np.linalg.solve(small, x['1:4']) x['3:6'] = z + np.linalg.inv(small)[1]",
  elementary_functions = "x = np.sin(x) / 2 + np.exp(-y * y)",
}

for name, body in pairs(ROUNDED) do
  suite["test_" .. name] = function()
    skip_if_slow(name)
    local job, got = job_of(body), nil
    debug.sethook(function() end, "", 1 << 30)
    local wanted = {job()}
    debug.sethook()
    local runs = t.cost(function() got = {job()} end).compiled_runs
    lu.assertTrue(1 <= runs and runs <= 6, runs .. " runs")
    for k = 1, #wanted do t.close(got[k], wanted[k], 1e-12) end
  end
end

function suite.test_a_plain_if_neither_waits_nor_launches()
  local job = job_of("if x:sum() > 5 then x = x // 2 else x = x + np.abs(y) end")
  local cost = t.cost(job)
  t.at_most(cost.syncs, 6, "syncs")
  t.at_most(cost.launches, 12, "launches")
end

function suite.test_one_loop_meets_other_lengths()
  t.skip_on_standin()
  local function run(x, y)
    for _ = 1, STEPS do x = (x + y) % 5 end
    return x
  end
  compiled.enters(5, 12, function()
    local function digits(count) return np.array(DIGITS)[{{1, count}}] end
    return run(digits(3), digits(3)), run(digits(4), digits(4)), run(digits(20), digits(20)),
      run(digits(24), digits(24)), run(digits(24), digits(1)), (pcall(run, digits(24), digits(20)))
  end)
end

function suite.test_an_array_outgrows_its_room()
  t.skip_on_standin()
  compiled.enters(1, 20, function()
    local lengths, total = np.array{2, 3, 200000}, 0
    for i = 1, STEPS do
      local ones = np.ones{lengths[i == 140 and 3 or i % 2 + 1]}
      ones[1] = i
      total = total + ones:sum()
    end
    return total
  end)
end

function suite.test_an_array_that_lua_keeps_is_not_reused()
  compiled.enters(3, 8, function()
    local x, kept = np.array(DIGITS), {}
    for i = 1, 3 * STEPS do
      x = (x + i) % 11
      local tail = x["2:-1"]
      if i % STEPS == 0 then kept[#kept + 1] = {x, tail} end
    end
    return kept
  end)
end

function suite.test_results_are_stored_in_lists_as_arrays()
  local sums = compiled.enters(1, 4, function()
    local x, sums, nested, best = np.array(DIGITS), {}, {{}, {}}, 0
    local counts, narrow = x:astype "int64", x:astype "float32"
    for i = 1, 2 * STEPS do
      x = (x + i) % 11
      if x:sum() > 125 then best = x:max() + i end
      sums[#sums + 1] = x:sum()
      table.insert(nested[i % 2 + 1], (counts * i):max())
      nested[1][-i], nested[2][-i] = best, (narrow / i):min()
    end
    return sums, nested
  end)
  t.same({#sums, sums[200].ndim, sums[200].device}, {2 * STEPS, 0, np.device()})
end

function suite.test_a_stored_result_can_be_read_back_or_replaced()
  for _, rest in ipairs{"k = k + h[i]", "k = k + (h[i - 1] or 0)", "h[i // 2] = i", "h[1] = s"} do
    compiled.enters(0, STEPS, function()
      local source = "local x, h, k = ... for i = 1, %d do local s = (x + i):sum() h[i] = s %s end"
      return assert(load(source:format(STEPS, rest) .. " return h, k"))(np.array(DIGITS), {}, 0)
    end)
  end
end

function suite.test_an_array_may_shrink_in_each_iteration()
  t.skip_on_standin()
  compiled.enters(1, 2, function()
    local tree = np.range(1, 1000) % 7
    for _ = 2, #tree do tree = (tree["1:-2"] + tree["2:-1"]) % 11 end
    return tree
  end)
end

function suite.test_an_error_leaves_what_the_interpreter_leaves()
  local ok, message = compiled.enters(1, 4, function()
    local x, y = np.array(DIGITS), np.array(DIGITS)
    local ok, message = pcall(function()
      for i = 1, STEPS do
        x:set(x + 1)
        y = y - x[{{1, 24 - i // 140}}]
      end
    end)
    return ok, message, x, y
  end)
  lu.assertFalse(ok)
  lu.assertStrContains(message, "{23}")
end

return suite
