-- Branching on the device.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

-- Which branch's store took effect: 1, or 2 for `otherwise`.
local function taken(...)
  local x, arguments = np.array{0}, {...}
  table.insert(arguments, function() x:set(1) end)
  table.insert(arguments, function() x:set(2) end)
  np.when(table.unpack(arguments))
  return x[1]
end

function suite.test_the_first_form_tests_for_non_zero()
  lu.assertEquals(t.map({3, 0, -1}, function(v) return taken(np.array(v)) end), {1, 2, 1})
  lu.assertEquals(t.map({0.5, -0.0, 0 / 0}, function(v) return taken(np.array{{v}}) end), {1, 2, 1})
  lu.assertEquals({taken(2), taken(0)}, {1, 2})
  lu.assertEquals(taken(np.array{0, 1}:all{keepdims = true}), 2)
end

function suite.test_each_comparison()
  local outcomes = {
    {"==", 2, 1, 2}, {"~=", 1, 2, 1}, {"<", 1, 2, 2}, {"<=", 1, 1, 2},
    {">", 2, 2, 1}, {">=", 2, 1, 1},
  }
  for _, outcome in ipairs(outcomes) do
    local op = outcome[1]
    lu.assertEquals({op, taken(np.array(4), op, 5), taken(np.array(5), op, 5),
                     taken(np.array(6), op, 5)}, outcome)
    lu.assertEquals(taken(4, op, 5), outcome[2])
  end
  lu.assertEquals(taken(1.5, "<", np.array{2}), 1)
  lu.assertEquals(taken(np.array(0 / 0), ">=", np.array(0.0)), 2)
end

function suite.test_the_body_runs_at_once_and_nothing_waits()
  local x, calls = t.counting{3}, 0
  local function count() calls = calls + 1 end
  local cost = t.cost(function()
    np.when(x:sum(), "<", 0, function()
      count()
      x:set(0)
    end)
  end)
  lu.assertEquals({calls, cost.syncs}, {1, 0})
  t.same(x, {1, 2, 3})
end

function suite.test_every_kind_of_store_obeys_the_condition()
  for flag, wanted in pairs{[0] = {1, 2, 3, 4, 5, 6, 7}, [1] = {10, 20, 30, 44, 50, 60, 70}} do
    local x = t.counting{7}
    lu.assertEquals(x[2], 2)
    np.when(np.array(flag), function()
      x["1:1"] = 10
      x[2] = 20
      x[np.array{3}] = 30
      np.scatter_add(x, np.array{4}, 40)
      x[x:eq(5)] = 50
      np.copy2d(x["6:6"], 1, np.array{60}, 1, 1, 1)
      x["7:7"] = np.array({70}, {device = "cpu"})
    end)
    t.same(t.list(7, function(i) return x[i] end), wanted)
  end
end

function suite.test_a_store_to_the_host_obeys_the_condition()
  for flag = 0, 1 do
    local host = np.zeros{2, dtype = "int64", device = "cpu"}
    np.when(np.array(flag), function()
      host:set(np.array{1, 2})
      host[2] = 5
    end)
    t.same(host, {flag, 5 * flag})
  end
end

function suite.test_the_condition_is_taken_once()
  local flag, x = np.array{1}, np.zeros({t.size(100000, 3000)}, "int64")
  np.when(flag, function()
    flag:set(0)
    x:set(x + 1)
  end, function() x:set(x + 100) end)
  lu.assertEquals({flag[1], x:sum():item()}, {0, #x})
end

function suite.test_a_load_after_a_skipped_store_sees_the_old_value()
  local x = t.counting{3}
  np.when(np.array(0), function() x:set(x * 10) end)
  t.same(x + 1, {2, 3, 4})
  x:set(5)
  np.when(np.array(0), function() x:set(6) end)
  t.same(x, {5, 5, 5})
end

function suite.test_calls_nest()
  for outer = 0, 1 do
    for inner = 0, 1 do
      local x = np.array{0}
      local function add(n) return function() x:set(x + n) end end
      np.when(np.array(outer), function()
        np.when(np.array(inner), add(1), add(2))
        add(10)()
      end, function() np.when(np.array(inner), add(100), add(200)) end)
      lu.assertEquals(x[1], outer == 1 and 12 - inner or 200 - 100 * inner)
    end
  end
end

function suite.test_a_loop_that_stops_itself()
  local x, steps = np.array{27}, np.array{0}
  for _ = 1, 150 do
    np.when(x, "~=", 1, function()
      x:set(np.where((x % 2):eq(0), x // 2, 3 * x + 1))
      steps:set(steps + 1)
    end)
  end
  lu.assertEquals({x[1], steps[1]}, {1, 111})
end

function suite.test_a_body_longer_than_one_flush()
  for flag = 0, 1 do
    local x = np.array{0, 0}
    np.when(np.array(flag), function()
      for _ = 1, 6000 do x:set(x + 1) end
    end)
    t.same(x, {6000 * flag, 6000 * flag})
  end
end

function suite.test_the_walk_is_the_same_with_if_and_with_when()
  local function walk(branch)
    np.random.seed(4)
    local x = np.zeros({30, 30}, "float32")
    x:col(1):set(500000)
    for i = 1, 29 do
      local now = x:col(i)
      branch(now:sum(), function()
        x:col(i + 1):set(now + np.random.poisson(0.01 * now) - np.random.poisson(0.01 * now))
      end)
    end
    return x
  end
  local plain = walk(function(total, step) if total ~= 0 then step() end end)
  lu.assertTrue(plain:col(30):min() > 490000)
  t.same(walk(np.when), plain)
end

function suite.test_device_errors_obey_the_condition()
  local x = t.counting{2}
  local function body() x:set(x[np.array{1, 77}] // np.array{1, 0}) end
  np.when(np.array(0), body)
  t.same(x, {1, 2})
  np.when(np.array(1), body)
  t.fails(np.sync, "77")
end

function suite.test_another_error_ends_the_branch_and_keeps_its_stores()
  for flag = 0, 1 do
    local x, thrown = np.array{0, 0}, {}
    local ok, caught = pcall(np.when, np.array(flag), function()
      x[1] = 1
      error(thrown)
    end)
    x[2] = 2
    lu.assertEquals({ok, rawequal(caught, thrown)}, {false, true})
    t.same(x, {flag, 2})
  end
end

function suite.test_a_read_or_a_yield_inside_is_an_error()
  local x, yes = t.counting{2}, np.array(1)
  lu.assertEquals(x[1], 1)
  for _, read in ipairs{
    function() return x[1] end, function() return x:sum() > 0 end, function() return x:any() end,
    function() return x:totable() end, function() return tostring(x) end,
    function() return x[x:gt(0)] end, np.sync,
  } do
    t.fails(function() np.when(yes, read) end, "when")
  end
  t.fails(coroutine.wrap(function() np.when(yes, coroutine.yield) end), "yield")
  t.same(x, {1, 2})
end

function suite.test_a_value_computed_inside_may_not_leave()
  local x, inner, view = t.counting{2}, nil, nil
  local function keep(...) inner, view = ... end
  np.when(np.array(1), function() keep(x + 1, x["1:1"]) end)
  t.refused(function() return inner + 1 end, "set")
  t.refused(function() return inner[1] end, "set")
  t.refused(function() x:set(inner) end, "set")
  t.same(view, {1})
end

function suite.test_bad_conditions()
  local x = t.counting{13}
  local function nothing() end
  t.refused(function() np.when(x:sum() > 0, nothing) end, "when", "boolean")
  t.refused(function() np.when(x, nothing) end, "when", "13")
  t.refused(function() np.when(x:sum(), "!=", 0, nothing) end, "when", "!=")
  t.refused(function() np.when(x:sum()) end, "when", "function")
end

return suite
