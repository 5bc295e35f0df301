-- neap --profile: who is charged. Counts show that exactly, where times could not.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local HELPER = [[local x = np.ones{3, device = "cpu"}
local function wait(n) if n > 0 then x:sum():item() return wait(n - 1) end end
]]

local function rows_of(text)
  local rows = {}
  local pattern = "\n *%d+%% +%S+ +(%S+) +%S+ +(%d+) +(%d+) +%d+  %S*job%.lua:(%d+)([^\n]*)"
  for work, launches, syncs, line, rest in text:gmatch(pattern) do
    rows[tonumber(line)] = {work = work, launches = tonumber(launches), syncs = tonumber(syncs),
                            rest = rest}
  end
  return rows
end

-- The rows of both tables, by line, and the whole report. The script starts at line 3.
local function profile(script, ...)
  local arguments = {"--profile", ...}
  table.insert(arguments, shell.file("job.lua", HELPER .. script))
  local result = shell.neap(arguments)
  lu.assertEquals(result.status, 0, result.err)
  local own, callers = result.err:match("(line\n.-total\n)(.-)\nhost:")
  return rows_of(own), rows_of(callers), result.err
end

local function syncs(rows)
  local found = {}
  for line, row in pairs(rows) do found[line] = row.syncs end
  return found
end

function suite.test_a_helper_is_charged_to_each_of_its_callers()
  local own, callers = profile[[
    local function twice(n)
      wait(n) wait(n)
    end
    twice(2)
    twice(5)
    pcall(wait, 1)]]
  lu.assertEquals({own[2].syncs, own[4]}, {15, nil})
  lu.assertEquals(syncs(callers), {[4] = 14, [6] = 4, [7] = 10, [8] = 1})
  lu.assertEquals(callers[4].rest, " in twice")
end

function suite.test_work_that_runs_later_goes_to_those_who_queued_it()
  local _, callers = profile[[
    local function sorted() return (x:sort()) end
    local a, b = sorted(), sorted()
    local c = sorted()
    np.sync(a, b, c)]]
  lu.assertEquals({callers[4].launches, callers[5].launches, callers[6]}, {2, 1, nil})
end

function suite.test_recursion_counts_once_at_any_depth()
  local own, callers = profile[[
    local function tree(n) return n == 0 and x:sum():item() or tree(n - 1) + tree(n - 1) end
    local function chain(n) if n == 0 then wait(3) else chain(n - 1) end end
    tree(4)
    chain(1000)]]
  lu.assertEquals(own[3].syncs, 16)
  lu.assertEquals(syncs(callers), {[3] = 16, [4] = 3, [5] = 16, [6] = 3})
end

function suite.test_a_coroutine_is_charged_to_whoever_resumes_it()
  local _, callers = profile[[
    local inner = coroutine.wrap(function() wait(1) coroutine.yield() wait(4) end)
    local outer = coroutine.create(function() inner() end)
    coroutine.resume(outer)
    inner()]]
  lu.assertEquals(syncs(callers), {[3] = 5, [4] = 1, [5] = 1, [6] = 4})
end

function suite.test_a_compiled_loop_has_the_time_of_what_it_calls()
  local own, callers, text = profile[[
    local function step(v) return v * 0.5 + 1 end
    local function run(y)
      for i = 2, #y do y[i] = step(y[i - 1]) end
    end
    run(np.ones{1000000, device = "cpu"})]]
  lu.assertStrContains(text, "job.lua:5: a compiled loop")
  lu.assertEquals({own[5].rest, own[3]}, {" in run", nil})
  lu.assertTrue(tonumber(own[5].work) > 0 and tonumber(callers[7].work) >= tonumber(own[5].work))
end

function suite.test_a_loop_left_to_lua_has_a_line_and_callers()
  local own, callers = profile[[
    local function spell()
      for i = 1, 20000 do local _ = tostring(i) end
    end
    spell()]]
  lu.assertEquals(own[4].rest, " in spell")
  lu.assertNotNil(callers[6])
end

function suite.test_time_outside_array_operations_is_placed()
  local _, _, text = profile("wait(1)\nos.execute('sleep 0.3')\nwait(1)", "--device", "cpu")
  lu.assertStrMatches(text, ".*job.lua:2 is charged with %d+ ms that passed outside array " ..
    "operations, from %S*job.lua:3, until %S*job.lua:5%.\n.*")
end

function suite.test_an_explanation_is_the_same_beside_a_profile()
  local _, _, text = profile("wait(1)\nwait(3)\nwait(4)", "--explain")
  lu.assertStrContains(text, "job.lua:2: run 7 times")
end

return suite
