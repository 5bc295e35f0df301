-- The ways in which a script might notice that a loop was compiled.
local compiled = require "compiled"
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local N, throughout, enters = compiled.N, compiled.throughout, compiled.enters
local SUM = N * (N + 1) // 2
local NOISE = compiled.noise(N)

-- Swaps that have gone wrong ----------------------------------------------------------------------

function suite.test_a_view_that_a_loop_overwrites_is_not_stored_back()
  for _, body in ipairs{
    "local kept = m[1] for i = 1, N - 1 do m[i] = m[i + 1] end m[N] = kept",
    "local kept = m[1] local _ = kept + 1 for i = 1, N - 1 do m[i] = m[i + 1] end m[N] = kept",
    "local kept = m[1] for i = 1, N do m[1] = i end m[N] = kept",
    "local kept = m[7] for i = 1, N do if i % 7 == 0 then m[i] = 0 end end m[N] = kept",
    "local kept = m[1] for i = 1, N do m[1] = i m[2] = kept end",
    "local kept for i = 2, N do kept = m[i] m[i] = m[1] end m[1] = kept",
    "for i = 2, N do local kept = m[i] m[i] = m[1] if i == N then io.write() m[1] = kept end end",
    "local last for i = 2, N do local kept = m[i] m[i] = m[1] last = kept end m[1] = last",
    "local kept for i = 2, N do kept = m[i] if i == N then m[i] = m[1] end end m[1] = kept",
    "for i = 2, N do local kept = m[i] if i == N then m[i] = m[1] end m[1] = kept end",
    "m[1] = (function() for i = 2, N do local kept = m[i] m[i] = m[1] "
      .. "if i == N then return kept end end end)()",
  } do
    local job = load("local m, N = ... " .. body)
    for _ = 1, 2 do
      local results = compiled.compare(function()
        local m = np.range(1, 2 * N):reshape{N, 2}
        return pcall(job, m, N)
      end)
      lu.assertStrContains(tostring(results[2]), "overwritten since it was taken", false, body)
    end
  end
end

function suite.test_a_view_that_a_loop_has_used_may_be_stored_back()
  throughout(function()
    local m, total, row = np.ones{N, 2}, 0, nil
    for i = 1, N do
      row = m[i]
      total = total + row[1]
    end
    m[N] = 0
    m[1] = row
    return m, total
  end)
end

function suite.test_a_view_may_be_overwritten_or_stored_within_an_iteration()
  throughout(function()
    local m = np.ones{N, 2}
    for i = 2, N do
      local before = m[i - 1]
      if i % 3 == 0 then m[i] = before + 1 else m[i] = before end
      local row = m[i]
      m[i] = m[i // 2]
      row[1] = row[2] + i
    end
    return m
  end)
end

function suite.test_a_store_into_a_pick_needs_a_variable_that_keeps_it()
  local function job_of(body)
    local program = load("local m, ids, N = ... local kept, box = m[ids], {m = m[ids]} "
      .. "local function clear(x) x[1] = 0 return x end "
      .. "for i = 1, N do " .. body .. " end return m, kept, box")
    return function() return program(np.range(1, 6):reshape{3, 2}, np.array{2, 3, 1}, N) end
  end
  for _, body in ipairs{"m = m[ids] m[1][2] = i", "box.m = box.m[ids] box.m[2]:set(i)",
                        "kept = clear(m[ids]) m = kept + i"} do
    throughout(job_of(body))
  end
  for _, store in ipairs{"m[ids][1][2] = i", "kept[ids][1] = i", "m[ids]:set(i)"} do
    local results = compiled.compare(function()
      return pcall(job_of("kept = m[ids] kept[1] = i if i == N then " .. store .. " end"))
    end)
    lu.assertStrContains(tostring(results[2]), "temporary copy", false, store)
  end
end

function suite.test_views_from_before_cost_a_loop_one_iteration()
  enters(1, 1, function()
    local u = np.range(1, 8) / 8
    local left, inner, right = u["1:-3"], u["2:-2"], u["3:-1"]
    for _ = 1, N do inner:set((left + right) / 4) end
    u["2:-2"] = inner
    return u
  end)
end

-- Two names for one thing -------------------------------------------------------------------------

function suite.test_an_open_upvalue_is_a_register()
  local function run(count, add)
    local total = 0
    local function add_here(n) total = total + n end
    add = add or add_here
    for i = 1, count do
      total = total + 1
      add(i)
    end
    return total, add_here
  end
  lu.assertEquals({enters(3, 6, function()
    local _, earlier = run(0)
    return run(N, earlier), run(N), (run(N, earlier))
  end)}, {N, SUM + N, N})
  local function own_first(add)
    local total = 0
    local function add_here(n) total = total + n end
    add = add or add_here
    for i = 1, N do add(i) end
    return total, add_here
  end
  lu.assertEquals(enters(2, 4, function() return (own_first((select(2, own_first())))) end), 0)
end

function suite.test_closures_share_an_upvalue_or_do_not()
  local function counter()
    local count = 0
    return function() count = count + 1 end, function() return count end
  end
  local function run(bump, get)
    local total = 0
    for _ = 1, N do
      bump()
      total = total + get()
    end
    return total
  end
  lu.assertEquals({enters(3, 6, function()
    return run(counter()), run(counter(), (select(2, counter()))), run(counter())
  end)}, {SUM, 0, SUM})
end

function suite.test_two_tables_are_one_or_are_not()
  local function run(a, b)
    for _ = 1, N do
      a.count, a[1] = a.count + 1, a[1] + 1
      b.count, b[1] = b.count + a.count % 2, b[1] + a[1] % 2
    end
    return {a, b}
  end
  enters(3, 6, function()
    local one = {0, count = 0}
    return run({0, count = 0}, {0, count = 0}), run(one, one), run({0, count = 0}, one)
  end)
end

function suite.test_two_generators_are_one_or_are_not()
  local function run(a, b)
    local total = 0
    for _ = 1, N do total = total + a:random() - 2 * b:random() end
    return total
  end
  enters(2, 4, function()
    local one = np.random.generator(1)
    return run(one, np.random.generator(1)), run(one, one), one:get_state()
  end)
end

function suite.test_a_load_sees_a_store_through_another_view()
  throughout(function()
    local x, total = np.array(NOISE), 0
    local backwards = x[{{-1, 1, -1}}]
    for i = 1, N do
      total = total + x[1]
      if i % 3 == 0 then backwards[N] = i end
      total = total + x[1]
      for j = 1, i % 3 do
        total = total + x[1]
        backwards[N] = j
      end
      total = total + x[1]
    end
    return total
  end)
end

-- Things that change between runs -----------------------------------------------------------------

function suite.test_one_loop_meets_many_kinds_of_value()
  local function run(x, f, scale)
    local total = 0
    for i = 1, 150 do total = total + f(x[i]) * scale end
    return total
  end
  local function double(v) return 2 * v end
  local function triple(v) return 3 * v end
  local whole = t.list(N, function(i) return i end)
  enters(8, 12, function()
    local x = np.array(NOISE)
    return run(x, double, 1), run(x, triple, 1), run(x, math.floor, 1), run(x, math.ceil, 1),
      run(x, math.ceil, 0.5), run(x["1:-1:2"], double, 1), run(np.array(whole, "int32"), double, 1),
      run(whole, double, 1)
  end)
end

function suite.test_one_loop_meets_two_ranks()
  local function run(x)
    local total = 0
    for _ = 1, N do total = total + x.size end
    return total
  end
  lu.assertEquals({enters(2, 4, function() return run(np.ones{2}), run(np.ones{2, 2}) end)},
    {2 * N, 4 * N})
end

function suite.test_an_array_has_become_read_only_or_was_freed()
  local function fill(x)
    for i = 1, N do x[i] = i end
  end
  local _, broadcast, freed = enters(1, 4, function()
    local x = np.array(NOISE)
    fill(x)
    local _, broadcast = pcall(fill, np.broadcast_to(x, {1, N})[1])
    x:free()
    return nil, broadcast, select(2, pcall(fill, x))
  end)
  lu.assertStrContains(broadcast, "broadcast")
  lu.assertStrContains(freed, "freed")
end

-- Metatables --------------------------------------------------------------------------------------

function suite.test_a_table_gains_a_metatable_between_runs()
  local function run(settings, list)
    local total = 0
    for i = 1, N do
      total = total + (settings.step or 1) + (list[i + 1] or 0) + #list
      settings.last, list[i % 5 + 1] = i, i
    end
    return total
  end
  enters(1, 1000, function()
    local calls = 0
    local function count() calls = calls + 1 return 2 end
    local results = {run({}, {})}
    for _, event in next, {"__index", "__newindex", "__len"} do
      results[#results + 1] = run(setmetatable({}, {[event] = count}), {})
      results[#results + 1] = run({}, setmetatable({}, {[event] = count}))
    end
    return results, calls
  end)
end

function suite.test_the_loop_changes_what_a_table_inherits()
  lu.assertEquals(enters(1, N, function()
    local class, parent, total = {}, {step = 2}, 0
    local object = setmetatable({}, class)
    for i = 1, N do
      if i == 101 then class.__index = parent end
      if i == 201 then object.step = 3 end
      total = total + (object.step or 1)
    end
    return total
  end), 600)
end

-- The collector does not own such a function, so its tag is unlike other objects'.
function suite.test_a_number_replaces_a_c_function_in_a_list()
  for _, key in ipairs{1, -1} do
    lu.assertEquals(enters(1, 4, function()
      local list, count = {print, [-1] = print}, 0
      for i = 1, N do
        if i == 200 then list[key] = 5 end
        if type(list[key]) == "function" then count = count + 1 end
      end
      return count
    end), 199)
  end
end

function suite.test_one_row_of_a_list_has_a_metatable()
  enters(1, 40, function()
    local rows, total = np.array(NOISE):reshape{N // 2, 2}:totable(), 0
    setmetatable(rows[120], {__index = function() return 1000 end, __newindex = function() end})
    for i = 1, #rows do
      total = total + (rows[i][3] or 0)
      rows[i][4] = i
    end
    return total, rawget(rows[120], 4)
  end)
end

-- The collector -----------------------------------------------------------------------------------

function suite.test_a_finalizer_finds_the_variables_in_step()
  local x, a, b, seen = np.array(NOISE), 0, 0, {}
  local finalized = {__gc = function() seen[#seen + 1] = a + b end}
  local function drop()
    setmetatable({}, finalized)
    collectgarbage("step")
  end
  local cost = t.cost(function()
    for i = 1, 20000 do
      local view, pair = x[{{1, 2}}], {i, i}
      a, b = a + pair[1], b - i
      if i % 200 == 0 then drop(view, pair) end
    end
    collectgarbage()
  end)
  lu.assertTrue(cost.compiled_runs >= 100)
  lu.assertEquals({a, seen}, {200010000, t.list(100, function() return 0 end)})
end

function suite.test_a_loop_may_wait_for_the_collector()
  local is_collected, made = false, 0
  setmetatable({}, {__gc = function() is_collected = true end})
  repeat made = made + #{{}} until is_collected
  local weak = setmetatable({{}}, {__mode = "v"})
  while weak[1] do made = (function() return made + 1 end)() end
  lu.assertTrue(made > 0)
end

function suite.test_a_loop_in_a_finalizer()
  local total
  setmetatable({}, {__gc = function()
    local sum = 0
    for i = 1, N do sum = sum + i end
    total = sum
  end})
  collectgarbage()
  lu.assertEquals(total, SUM)
end

-- Dumps, coroutines, np.when and hooks ------------------------------------------------------------

function suite.test_a_dumped_function_loads_and_runs()
  local function sum(n)
    local total = 0
    for i = 1, n do total = total + i end
    return total
  end
  lu.assertEquals(throughout(function() return sum(N) end), SUM)
  for _, strip in ipairs{false, true} do
    lu.assertEquals(assert(load(string.dump(sum, strip), "dump", "b"))(N), SUM)
  end
end

function suite.test_coroutines_take_turns_in_one_loop()
  local shared = 0
  local function step(x, i)
    x[1] = x[1] + shared
    shared = shared + 1
    if i % 500 == 0 then shared = shared + coroutine.yield(x[1]) end
    return i
  end
  local function run(x)
    local total = 0
    for i = 1, 1500 do total = total + step(x, i) end
    return total
  end
  enters(6, 12, function()
    local x, a, b = np.array{0}, coroutine.wrap(run), coroutine.wrap(run)
    shared = 0
    return a(x), b(x), a(1), b(2), a(3), b(4), a(5), b(6), shared
  end)
end

function suite.test_when_keeps_its_condition_and_advances_the_generator()
  for _, holds in ipairs{true, false} do
    local results = compiled.compare(function()
      local x = np.array(NOISE)
      np.when(np.array{holds}, function()
        for i = 1, 140 do x[i] = np.random.random() end
      end)
      local next_draw = np.random.random()
      np.random.seed(1)
      return x[1] ~= NOISE[1], next_draw ~= np.random.random(), x
    end)
    lu.assertEquals({results[1], results[2]}, {holds, true})
  end
end

function suite.test_a_hook_that_is_set_midway_sees_each_later_iteration()
  local line, seen, total = debug.getinfo(1, "l").currentline + 4, 0, 0
  local function hook(_, at) seen = seen + (at == line and 1 or 0) end
  local cost = t.cost(function()
    for i = 1, 1000 do
      total = total + i
      if i == 400 then debug.sethook(hook, "l") end
      if i == 500 then debug.sethook() end
    end
  end)
  lu.assertEquals({total, seen}, {500500, 100})
  lu.assertTrue(cost.compiled_runs >= 2)
end

-- Errors ------------------------------------------------------------------------------------------

-- The message and the stack, with the numbers in each frame's variables.
local function post_mortem(message)
  local lines = {debug.traceback(message, 2):match("^(.-)%[C%]: in function 'xpcall'")}
  for level = 2, math.huge do
    if debug.getinfo(level, "f").func == xpcall then break end
    for n = 1, math.huge do
      local name, value = debug.getlocal(level, n)
      if not name then break end
      if name:find("^%a") and math.type(value) then lines[#lines + 1] = name .. "=" .. value end
    end
  end
  return table.concat(lines, " ")
end

-- Each fails when `bad` is 1, and not when it is 0.
local FAILURES = {
  ["x[i + bad * 1000] = 1"] = "out of range",
  ["x[i + bad / 2] = 1"] = "integer",
  ["small[1] = bad * 300"] = "uint8",
  ["small[1] = bad / 2"] = "uint8",
  ["local _ = list[bad + 1] + 1"] = "arithmetic on a nil value",
  ["local _ = (bad == 0 and 1) < 2"] = "attempt to compare",
  ["local _ = bad / 2 | 1"] = "no integer representation",
  ["local _ = math.fmod(1, 1 - bad)"] = "zero",
  ["local _ = math.random(1 - 2 * bad)"] = "interval is empty",
  ["local _ = np.random.poisson(-bad)"] = "poisson",
  ["assert(bad == 0, 'refuted')"] = "refuted",
  ["if bad == 1 then error('mine', 2) end"] = "mine",
  ["if bad == 1 then missing() end"] = "global 'missing'",
}

local PLACES = {
  "do %s end",
  "local function inner(i, bad) x[2] = x[2] + 1 %s end inner(i, bad)",
  "before = math.max(0, outer(function(i, bad) x[2] = np.random.random() %s return i end, i, bad))",
}

local PROGRAM = [[
local np, x, small, list = ...
local function outer(f, i, bad)
  local twice = 2 * i
  x[3] = x[3] + 1
  return twice + f(i, bad)
end
local before, after = 0, 0
for i = 1, #x do
  local bad = i // 200
  before, x[i] = before + i, -i
  %s
  after = after + i
end]]

function suite.test_an_error_leaves_what_the_interpreter_leaves()
  for failure, words in pairs(FAILURES) do
    for _, place in ipairs(PLACES) do
      local program = assert(load(PROGRAM:format(place:format(failure)), "=" .. failure))
      local _, report = enters(1, 4, function()
        local x, small = np.array(NOISE), np.array({0}, "uint8")
        local ok, report = xpcall(program, post_mortem, np, x, small, {1})
        return ok, report, x, small
      end)
      lu.assertStrContains(report, words)
      lu.assertStrContains(report, "after=19900 i=200 bad=1")
    end
  end
end

return suite
