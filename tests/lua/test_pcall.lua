-- pcall and xpcall catch the errors of the work that is queued inside them, and no others.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local function pick(id)
  return t.counting{3}[np.array{id}]
end

local function assert_caught(word, ok, message, ...)
  lu.assertEquals({ok, select("#", ...)}, {false, 0})
  lu.assertStrContains(message, word)
end

function suite.test_queued_errors_are_caught()
  assert_caught("77", pcall(pick, 77))
  assert_caught("77", pcall(function() pick(77) end))
  assert_caught("positive definite", pcall(np.linalg.cholesky, {{1, 2}, {2, 1}}))
  assert_caught("division", pcall(function() return np.array{1} // 0, 2 end))
  local ok, picked, extra = pcall(function() return pick(2), "extra" end)
  t.same({ok, picked:totable(), extra}, {true, {2}, "extra"})
  np.sync()
end

function suite.test_earlier_work_is_not_blamed_on_it()
  local bad = pick(77)
  lu.assertTrue((pcall(pick, 1)))
  lu.assertEquals({pcall(function() return pick(3)[1] end)}, {true, 3})
  lu.assertNotStrContains(t.fails(function() pick(88) end, "88"), "77")
  t.fails(np.sync, "77")
  t.fails(function() return bad[1] end, "77")
end

function suite.test_it_waits_only_for_work_that_can_fail()
  local x, ids = t.counting{3}, np.array{1}
  local function syncs(fn) return t.cost(fn).syncs end
  lu.assertEquals(syncs(function() pcall(function() x:set(x + 1) end) end), 0)
  lu.assertEquals(syncs(function() pcall(np.sqrt, x[ids]) end), 0)
  lu.assertEquals(syncs(function() pcall(np.gather, x, ids) end), 1)
  lu.assertEquals(syncs(function() pcall(pcall, function() return x[ids][1] end) end), 1)
  lu.assertEquals(syncs(function() np.when(ids, function() pcall(np.gather, x, ids) end) end), 0)
end

function suite.test_inside_a_branch_the_error_goes_to_the_next_one_out()
  local inner
  local function attempt() inner = pcall(pick, 77) end
  assert_caught("77", pcall(np.when, np.array(1), function() attempt() end))
  lu.assertTrue(inner)
end

function suite.test_nesting()
  assert_caught("77", pcall(function()
    pick(77)
    assert_caught("88", pcall(pick, 88))
  end))
  lu.assertTrue((pcall(pcall, pick, 77)))
  np.sync()
end

function suite.test_the_first_error_wins_unless_a_read_has_chosen()
  assert_caught("77", pcall(function() pick(77); error("later") end))
  assert_caught("88", pcall(function() pick(77); return pick(88)[1] end))
  local thrown = {}
  lu.assertIs(select(2, pcall(function() pick(1); error(thrown) end)), thrown)
  np.sync()
end

function suite.test_message_handlers()
  assert_caught("handled", xpcall(pick, function(why) return why:match("77") and "handled" end, 77))
  assert_caught("stack traceback", xpcall(pick, debug.traceback, 77))
  assert_caught("in function 'error'", xpcall(error, debug.traceback, "plain"))
  lu.assertFalse((xpcall(pick, error, 77)))
  lu.assertEquals({xpcall(math.max, error, 1, 2)}, {true, 2})
  t.fails(function() xpcall(print) end, "bad argument #2 to 'xpcall'")
  t.fails(function() pcall() end, "bad argument #1 to 'pcall'")
end

function suite.test_yields()
  local function handled(fn, ...) return xpcall(fn, tostring, ...) end
  for _, call in ipairs{pcall, handled} do
    local function run(id)
      pick(id)
      return coroutine.yield("paused")
    end
    local good, bad = coroutine.wrap(call), coroutine.wrap(call)
    lu.assertEquals({good(run, 1), bad(run, 77)}, {"paused", "paused"})
    pick(88)
    lu.assertEquals({good(1, 2)}, {true, 1, 2})
    assert_caught("77", bad())
    lu.assertNotStrContains(t.fails(np.sync, "88"), "77")
  end
end

function suite.test_a_coroutine_that_runs_inside_it()
  assert_caught("77", pcall(coroutine.wrap(pick), 77))
  assert_caught("77", coroutine.wrap(pcall)(coroutine.wrap(pick), 77))
end

function suite.test_a_failed_read_hides_no_other_error()
  local target = np.zeros{2}
  local _, why = pcall(function() target[np.array{77}] = 1; return pick(88)[1] end)
  lu.assertStrMatches(why, ".*88.*and .*77.*")
  t.same(target, {0, 0})
  np.sync()
end

function suite.test_no_error_is_lost_among_many()
  for _, count in ipairs{70, 2500} do
    local held, x, bad = {}, t.counting{3}, np.array{77}
    for i = 1, count do
      held[i] = x[bad]
      x[bad]:free()
    end
    np.zeros{2}[np.array{88}] = 1
    lu.assertNotStrContains(t.fails(function() pick(99) end, "99"), "more")
    for i = 1, count do lu.assertFalse((pcall(np.totable, held[i]))) end
    t.fails(np.sync, "77", "88", (count - 1) .. " more")
  end
end

function suite.test_after_a_yield_it_answers_for_the_coroutines_that_it_runs()
  local function nested(fn, ...) return coroutine.resume(coroutine.create(fn), ...) end
  local function after_its_own_pcall(id)
    pick(1)
    assert_caught("99", pcall(function() pick(99); coroutine.yield() end))
    pick(id)
  end
  for _, run in ipairs{
    function() coroutine.wrap(pick)(77) end,
    function() nested(nested, pick, 77) end,
    function() local inner = coroutine.wrap(after_its_own_pcall); inner(77); inner() end,
  } do
    local task = coroutine.wrap(pcall)
    task(function() coroutine.yield(); run(); coroutine.yield() end)
    coroutine.wrap(pick)(88)
    nested(task)
    local ok, why = task()
    assert_caught("77", ok, why)
    lu.assertNotStrContains(why, "88")
    lu.assertNotStrContains(t.fails(np.sync, "88"), "77")
  end
end

function suite.test_a_finalizer_does_not_use_up_an_error()
  for _, read in ipairs{np.totable, np.sync} do
    local target, tried = np.zeros{2}, false
    target[np.array{77}] = 1
    setmetatable({}, {__gc = function() tried = not pcall(read, target) end})
    repeat collectgarbage() until tried
    t.fails(np.sync, "77")
  end
end

return suite
