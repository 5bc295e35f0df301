-- An array that holds a failed result says so whenever it is read, and no other array does.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local function raises_at(where, fn, ...)
  lu.assertStrContains(t.fails(fn, ...), where)
end

local function says(x, ...)
  for _ = 1, 2 do t.fails(function() x:totable() end, ...) end
end

local function pick(...)
  return t.counting{3}[np.array{...}]
end

function suite.test_each_array_raises_its_own_error_every_time()
  local x = t.counting{3}
  local first, here = x[np.array{1, 77}], t.here()
  local second, there = x[np.array{88, 1}], t.here()
  for _ = 1, 2 do
    raises_at(there, function() return second[2] end, "88")
    raises_at(here, function() return first[1] end, "77")
  end
  np.sync()
  says(first, "77")
  t.same(x, {1, 2, 3})
end

function suite.test_a_sync_reports_all_the_errors_once()
  local first, second = pick(77), pick(88)
  pick(99):free()
  t.fails(np.sync, "77", "88", "99")
  np.sync()
  says(first, "77")
  says(second, "88")
end

function suite.test_a_read_leaves_other_errors_for_a_sync()
  local first, second = pick(77), pick(88)
  t.same(pick(2), {2})
  says(first, "77")
  lu.assertNotStrContains(t.fails(np.sync, "88"), "77")
  says(second, "88")
end

function suite.test_every_way_to_read()
  local path = os.tmpname()
  local reads = {
    function(x) return x[1][1] end, function(x) return x.T["1:1"]:totable() end, tostring,
    function(x) return x:sum() > 0 end, function(x) return x:any() end, np.nonzero, np.argmax,
    function(x) return t.counting{2, 2}[x:gt(0)] end, function(x) return x:to("cpu")[1][1] end,
    function(x) return np.array_equal(x, x) end, function(x) np.save(path, x) end,
    function(x) np.save(path, {x = x.T}) end, function(x) np.savetxt(path, x) end,
  }
  for _, read in ipairs(reads) do
    local x = pick({1, 2}, {3, 77})
    for _ = 1, 2 do t.fails(function() read(x) end, "77") end
  end
  local bad = pick(77)
  np.save(path, pick(2))
  t.same(np.load(path), {2})
  says(bad, "77")
  os.remove(path)
end

function suite.test_what_is_computed_from_it_fails_too()
  local uses = {
    function(x) return x * 2 + 1 end, np.sum, np.sort, np.cumsum, np.copy,
    function(x) return x:astype("float64"):dot(np.ones{2}) end,
    function(x) return np.concatenate{np.array{1}, x} end,
    function(x) return np.random.poisson(x) end,
    function(x) return t.counting{3}[x] end,
    function(x) return x[np.array{1}] end,
  }
  for _, use in ipairs(uses) do
    local x = pick(1, 77)
    local before, fused = use(x), use(pick(1, 88))
    t.fails(np.sync, "77", "88")
    local after = use(x)
    x:free()
    for i, array in ipairs{before, fused, after} do
      t.fails(function() return array:reshape{-1}[-1] end, i == 2 and "88" or "77")
    end
  end
end

function suite.test_a_check_fails_the_results_of_its_function()
  local function fails_twice(word, ...)
    t.fails(np.sync, word)
    for _, result in ipairs{...} do says(result:reshape{-1}, word) end
  end
  local indefinite, values = np.array{{1.0, 2}, {2, 1}}, np.array{1, 9}
  fails_twice("positive definite", np.linalg.cholesky(indefinite) * 2)
  fails_twice("singular", np.linalg.solve(np.ones{2, 2}, np.ones{2}))
  fails_twice("NaN", (np.linalg.lstsq(np.full({3, 2}, np.nan), np.ones{3})))
  fails_twice("outside", np.bincount(values, {length = 3}))
  fails_twice("sum to", np.random.choice(2, {3, p = np.array{0.5, 0.9}}))
  fails_twice("deviation", np.random.normal(0, np.array{1, -1.0}))
  fails_twice("0 to 1", np.quantile(np.array{1.0, 2}, np.array{0.5, 7}))
  t.same(indefinite, {{1, 2}, {2, 1}})
  t.same(values, {1, 9})
end

function suite.test_a_store_spoils_only_its_own_elements()
  local m = t.counting{3, 2}
  local copy = m:copy()
  m[2] = pick(1, 77)
  t.same(m[1], {1, 2})
  lu.assertEquals(m[3][2], 6)
  t.fails(function() return m[2][1] end, "77")
  says(m, "77")
  t.same(m[1] + m[3], {6, 8})
  t.same(copy, {{1, 2}, {3, 4}, {5, 6}})
  m[2] = pick(3, 3)
  m[{":", 1}] = pick(1, 1, 88)
  t.same(m[{":", 2}], {2, 3, 6})
  says(m[1], "88")
  m[{":", 1}] = 0
  t.same(m, {{0, 2}, {0, 3}, {0, 6}})
end

function suite.test_overwriting_makes_it_good()
  local whole, early, each, unread = pick(1, 77), pick(1, 77), pick(1, 77, 1), pick(1, 77)
  early:set(5)
  unread[1], unread[2] = 6, 7
  t.same(early, {5, 5})
  lu.assertEquals({unread[1], unread[2]}, {6, 7})
  t.fails(np.sync, "77")
  whole:set(whole + 1)
  says(whole, "77")
  whole:set(np.array{8, 9})
  t.same(whole, {8, 9})
  each[2], each[3] = 2, 3
  lu.assertEquals(each[2], 2)
  says(each, "77")
  each[1] = 1
  t.same(each, {1, 2, 3})
end

function suite.test_a_skipped_store_is_raised_once_by_its_target()
  local x, y, z = t.counting{3}, t.counting{3}, t.counting{3}
  x[np.array{1, 77}] = 0
  y[np.array{88, 2}] = np.array{5, 6}
  z[z:gt(1)] = np.array{4, 5, 6}
  t.fails(function() return z[1] end, "mask")
  t.fails(function() return (y * 2)[1] end, "88")
  t.fails(function() return x[3] end, "77")
  t.same({x:totable(), y:totable(), z:totable()}, {{0, 2, 3}, {1, 6, 3}, {1, 2, 3}})
end

function suite.test_branches()
  local x, y, no, yes = np.array{5}, np.array{5}, np.array(0), np.array(1)
  np.when(no, function() x:set(pick(77)) end)
  np.when(yes, function() y:set(pick(88)) end)
  t.same(x, {5})
  says(y, "88")
  np.when(no, function() y:set(1) end)
  says(y, "88")
  np.when(y, function() x:set(1) end)
  says(x, "88")
end

function suite.test_a_long_loop_tells_its_iterations_apart()
  local x, total, other = t.counting{3}, np.array{0}, np.array{0}
  local good, bad, kept = np.array{2}, np.array{77}, {}
  local count = t.size(40000, 8000)
  for i = 1, count do
    local picked = x[i % (count // 2) == 700 and bad or good]
    total:set(total + picked)
    other:set(other + x[good])
    if i % 100 == 0 then kept[i] = picked end
  end
  t.same(other, {2 * count})
  for i, picked in pairs(kept) do
    if i % (count // 2) == 700 then says(picked, "77") else t.same(picked, {2}) end
  end
  says(total, "77")
end

function suite.test_a_loop_that_always_fails_is_one_error_to_its_result()
  local x, bad, total = t.counting{3}, np.array{77}, np.array{0}
  for _ = 1, 1000 do total:set(total + x[bad]) end
  says(total, "77")
  np.sync()
  for _ = 1, 1000 do x[bad]:free() end
  t.fails(np.sync, "77", "999 more")
end

-- The model has false for a failed element. A result fails whole if any of its input has.
function suite.test_random_stores_against_a_model()
  local n, source = 6, t.counting{3}
  math.randomseed(16)
  local function span(length)
    local first = math.random(n - length + 1)
    return first, first .. ":" .. first + length - 1
  end
  local arrays, models = {}, {}
  for i = 1, 3 do arrays[i], models[i] = t.counting{n}, t.list(n, function(k) return k end) end
  for _ = 1, t.size(20000, 600) do
    local target, other, length = math.random(3), math.random(3), math.random(2, 3)
    local x, model, action = arrays[target], models[target], math.random(20)
    local first, slice = span(length)
    if action == 1 then
      x[slice] = source[np.array{77}]
      for k = first, first + length - 1 do model[k] = false end
    elseif action <= 6 then
      local from, their_slice = span(length)
      local values = table.move(models[other], from, from + length - 1, 1, {})
      local sound = values[1] and values[2] and values[length]
      x[slice] = arrays[other][their_slice] + 1
      for k = 1, length do model[first + k - 1] = sound and values[k] + 1 end
    elseif action <= 14 then
      x[first], model[first] = action, action
      x[n], model[n] = length, length
    elseif action <= 19 then
      local ok, value = pcall(function() return x[first] end)
      lu.assertEquals(ok and value, model[first])
    else
      pcall(np.sync)
    end
  end
  pcall(np.sync)
end

function suite.test_a_finalizer_uses_arrays_in_any_collection()
  local kept, seen = np.array{7}, {}
  local function leave_finalizer()
    setmetatable({}, {__gc = function()
      kept:set(kept + 1)
      seen[#seen + 1] = kept[1] + kept:sum():item()
    end})
  end
  local n = t.size(1e6, 2e5)
  leave_finalizer()
  lu.assertEquals((np.ones{n} * 2 + 1):sum():item(), 3 * n)
  leave_finalizer()
  lu.assertEquals(np.median(np.ones{n // 100} * 2):item(), 2)
  collectgarbage()
  t.same(seen, {16, 18})
end

function suite.test_a_finalizer_is_outside_the_branch_that_it_interrupts()
  local kept, other, no, seen = np.array{7}, np.array{1}, np.array(0), nil
  local function finalize()
    kept[1] = kept[1] + 1
    np.when(no, function() kept:set(0) end)
    seen = kept[1]
  end
  local held = {setmetatable({}, {__gc = finalize})}
  local function collect()
    table.remove(held)
    collectgarbage()
  end
  np.when(no, function()
    collect()
    other[1] = 2
  end)
  t.same({seen, other[1]}, {8, 1})
end

function suite.test_every_result_of_a_failed_function_says_so()
  local nan, line, same = np.array{1, 0 / 0, 3}, np.array{1.0, 2, 3}, np.ones{3}
  local singular, spoilt, minus = np.ones{2, 2}, np.array{{1, 0 / 0}, {0 / 0, 1}}, np.array{-1}
  local random, linalg = np.random, np.linalg
  for i, case in ipairs{
    {np.polyfit, same, line, 2}, {np.polyfit, same, line, 2, {w = line}},
    {np.polyfit, same, np.ones{3, 2}, 2}, {np.polyfit, line, nan, 1, {full = true}},
    {np.polyfit, same:astype("float32"), line:astype("float32"), 2},
    {np.polyfit, same, line, 1, {cov = true}}, {np.polyfit, line, line, 1, {w = nan}},
    {linalg.solve, singular, {1, 2}}, {linalg.inv, singular}, {linalg.cholesky, -singular},
    {linalg.lstsq, spoilt, {1, 2}}, {linalg.svd, spoilt},
    {linalg.eigh, spoilt}, {linalg.eigvalsh, spoilt}, {linalg.pinv, spoilt},
    {linalg.matrix_rank, spoilt}, {linalg.cond, spoilt}, {linalg.norm, spoilt, 2},
    {np.interp, line, -line, line}, {np.digitize, line, np.array{1, 3, 2}},
    {np.quantile, line, line}, {np.percentile, line, minus}, {np.histogram, nan},
    {np.histogram, line, {bins = -line}}, {np.bincount, minus, {length = 2}},
    {np.take, line, np.array{9}}, {np.take_along_axis, line, np.array{9}, 1},
    {np.searchsorted, line, line, {sorter = np.array{1, 2, 9}}},
    {np.power, minus, minus, {dtype = "int64"}}, {np.floor_divide, minus, minus + 1},
    {random.normal, 0, minus}, {random.uniform, 0, line / 0}, {random.integers, 1, minus},
    {random.poisson, minus}, {random.binomial, 3, minus}, {random.choice, 3, {2, p = line}},
  } do
    local results = {case[1](table.unpack(case, 2))}
    lu.assertFalse((pcall(np.sync)), "case " .. i)
    for k, result in ipairs(results) do
      local is_rcond = k == 5
      lu.assertEquals((pcall(np.totable, result)), is_rcond, "case " .. i)
    end
  end
end

function suite.test_columns_repair_what_they_overwrite()
  local function failed(shape)
    local x = t.counting{3}[np.full(shape, 77)]
    t.fails(np.sync, "77")
    return x
  end
  for _, keys in ipairs{
    {":, :, 2", ":, :, 4", ":, :, 1", ":, :, 3"}, {":, 2", ":, 1"},
    {"-1:1:-1, :, 2:3", ":, :, 1:2", ":, :, 4"}, {":, :, 1:4:2", ":, :, 2:4:2"},
  } do
    local x = failed{3, 2, 4}
    for _, key in ipairs(keys) do
      says(x, "77")
      x[key] = 1
      t.same(x[key], np.ones(x[key].shape, "int64"):totable())
    end
    t.same(x:sum():item(), 24)
  end
  local wide = failed{2, 100}
  for j = 1, 100 do wide:col(j):set(j) end
  t.same(wide:sum():item(), 10100)
end

return suite
