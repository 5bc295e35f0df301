-- A mask never passes for true, a test for nil is never refused, and np.when never changes Lua's
-- state on a false condition.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

-- `given` is a mask that comes as an argument, and `positive` a function from another chunk.
local function attempt(body)
  local x = np.array{1, 2}
  local source = "local x, np, yes, no, given, positive = ... local m " .. body
  local globals = {assert = assert, table = table, ipairs = ipairs, pcall = pcall}
  return pcall(assert(load(source, "=chunk", "t", globals)), x, np, true, false, x:gt(0),
               function(y) return y:gt(0) end)
end

local MANY_CONSTANTS = "m = {" .. table.concat(t.list(300, function(i) return i + 0.5 end),
                              ",") .. "} "

function suite.test_a_mask_is_refused_as_a_truth_value()
  for _, body in ipairs{
    "if x:gt(0) then end", "if no then elseif x:eq(0) then end", "while x:ne(0) do break end",
    "repeat until x:le(0)", "if (np.ge(x, 0)) then end", "if not x:lt(0) then end",
    "return not x:gt(0)", "return x:gt(0) and x:lt(1)", "m = x:gt(0) or 1",
    "if yes and x:gt(0) then end", "if x:gt(yes and 0 or 1) then end",
    "if no or x:gt(0) then end", "if yes and x:gt(0) or no then end",
    "if x:gt(0) & x:lt(5) then end", "if ~given then end", "if given | given then end",
    "if x:gt(0):any(1, {keepdims = true}) then end", "if x:astype('bool') then end",
    "local v = x:gt(0) if v then end", "m = x:gt(0) if m then end", "m = x:gt(0) return not m",
    "m = x:gt(0) local v = m if v then end", "m = x:gt(0) m = m and x:lt(5)",
    "m = x:gt(0) if yes and m or no then return m end", "repeat local v = x:gt(0) until v",
    "local done = false while not done do done = x:gt(0) end",
    "local done = false local function step() done = x:gt(0) end while not done do step() end",
    "local v = x:gt(0) return (function() if v then end end)()",
    "local function above(y) return y:gt(0) end if above(x) then end",
    "local function above(y) return y:gt(0) end local v = above(x) if v then end",
    "local function both(y) return y, y:gt(0) end local _, v = both(x) if v then end",
    "if positive(x) then end", "local gt = np.gt if gt(x, 0) then end",
    "function gt() end if x:gt(0) then end", "local o = {gt = function() end} if x:gt(0) then end",
    "local _ENV = np if gt(x, 0) then end", "above = x:gt(0) if above then end",
    "return given and x:lt(0)", "m = given and x:lt(0)",
    "if x:gt(0) == true then end", "if x:gt(0) == false then end", "m = x:gt(0) return m ~= true",
    "above = x:gt(0); (function() assert(above) end)()", "assert(x:gt(0)[{{1, 1}}])",
    "local o = {} function o.logical_not() end if np.logical_not(x) then end",
    "local function above(y) if y then return y:gt(0) end error 'none' end if above(x) then end",
    "if yes then m = x:gt(0) else error 'none' end if m then end",
    "; (function() m = x:gt(0) if m then end end)()", "m = x:reshape{1, 2}:gt(0) if m[1] then end",
    "do local z local _ = function() return z end end local v = x:gt(0) " ..
      "return (function() if v then end end)()",
    MANY_CONSTANTS .. "above = x:gt(0) if above then end",
    "assert(x:gt(0))", "m = x:gt(0) assert(m, 'none')", "return assert(~given)",
    MANY_CONSTANTS .. "if x:gt(0) then end", MANY_CONSTANTS .. "if np.gt(x, 0) then end",
  } do
    local ok, message = attempt(body)
    lu.assertFalse(ok, body)
    lu.assertStrMatches(message, "chunk:1: .*:any%(%).*:all%(%).*")
  end
end

function suite.test_a_test_for_nil_is_never_refused()
  for _, body in ipairs{
    "if given then return 1 end", "return not given or 1",
    "given = given or x:gt(0) return given and 1",
    "local v = given or x:gt(0) return v ~= nil and 1", "local v = no or x:gt(0) return 1",
    "m = given and given & x:gt(0) return m and 1", "m = given and ~given return 1",
    "if given then given = x:gt(0) end return 1", "if given then local v = x:gt(0) end return 1",
    "if yes then m = x:gt(0) end if m then return 1 end",
    "for _ = 1, 2 do m = m and m & x:gt(0) or x:gt(0) end return m and 1",
    "local v = yes and x:gt(0) or x:lt(0) return v ~= nil and 1",
    "local o = {mask = x:gt(0)} if o.mask then return 1 end",
    "local o = {mask = x:gt(0)} if o.mask then local v = x:gt(0) end return 1",
    "for _, v in ipairs{x:gt(0)} do if v then return 1 end end",
    "local v = table.remove{x:gt(0)} if v then return 1 end",
    "local _, v = pcall(positive, x) if v then return 1 end",
    "local function find(k) if k then return x:gt(0) end end if find(1) then return 1 end",
    "local o = {mask = x:gt(0)} function o:get() return self.mask end if o:get() then return 1 end",
    "local function make() m = x:gt(0) end make() if m then return 1 end",
    "if yes then above = x:gt(0) end if above then return 1 end",
    "local v = false if yes then v = x:gt(0) end if v ~= false then return 1 end",
    "if positive(x) ~= nil then return 1 end", "return assert(given, 'needs a mask') ~= nil and 1",
    "if x:gt(0):any() and x:sum():gt(0) and x + 1 then return 1 end",
  } do
    lu.assertEquals({attempt(body)}, {true, 1}, body)
  end
end

function suite.test_other_values_branch_as_under_stock_lua()
  local stock_load = select(2, debug.getupvalue(load, 2))
  local source = [[
    local f, seen = ..., {}
    if f() then seen[1] = 1 end
    if not f() then seen[2] = 1 end
    seen[3], seen[4], seen[5] = f() and 1, f() or 2, not f()
    local v = f()
    seen[6], seen[7], seen[8] = v and 1, v or 2, f() == false
    repeat seen[9] = (seen[9] or 0) + 1 until f() or seen[9] > 1
    return seen]]
  for _, value in ipairs{{true}, {false}, {}, {0}, {"text"}, {io.stdout}} do
    local function f() return value[1] end
    lu.assertEquals(load(source)(f), stock_load(source)(f))
    lu.assertEquals(load("local m " .. MANY_CONSTANTS .. source)(f), stock_load(source)(f))
  end
end

function suite.test_a_branch_that_changes_lua_state_is_a_plain_if()
  for _, statement in ipairs{
    "count = count + 1", "total = total + 1", "state.hits = state.hits + 1", "log[#log + 1] = 1",
    "state.log[1] = 1", "global_log[1] = 1", "table.insert(log, 1)", "local s = state s.hits = 1",
    "state['a name long enough to be no short string in Lua'] = nil count = 1",
    "state.log[#state.log + 1] = 1", "nested[1].log[1] = 1", "state['a-b'], log[1] = 1, 1",
    "local s = state or {} s.hits = 1", "np.when(1, function() count = 1 end)",
    "x = x + 1 count = 1",
  } do
    local branch = assert(load(([[
      local np, table, x, limit = ...
      local count, log, state = 0, {}, {hits = 0, log = {}}
      local other, nested = 0, {state}
      total, global_log = 0, {}
      np.when(x:sum(), ">", limit, function() %s end)
      np.when(x:sum(), ">", limit, function() end, function() other = other + 1 end)
      return count + total + state.hits + #log + #state.log + #global_log, other
    ]]):format(statement), "=chunk", "t", {}))
    lu.assertEquals({branch(np, table, np.ones{2}, 1)}, {1, 0}, statement)
    lu.assertEquals({branch(np, table, np.ones{2}, 5)}, {0, 1}, statement)
  end
end

function suite.test_a_lua_table_is_found_however_a_branch_reaches_it()
  local function stores(count)
    local text = ""
    for i = 1, count do text = text .. ("named.x%d[1] = 1 "):format(i) end
    return text
  end
  for _, statement in ipairs{
    "ring.a.a.a.a.log[1] = 7", "ring" .. (".a"):rep(12) .. ".log[1] = 7",
    stores(9) .. "log[1] = 7", stores(40) .. "log[1] = 7", "mixed[2][1] = 7",
    "long[#long][1] = 7", "for _, item in ipairs(mixed) do item[1] = 7 end",
    "for _, item in next, mixed do item[1] = 7 end",
    "for _, item in ipairs{log} do item[1] = 7 end", "local own = {log} own[1][1] = 7",
  } do
    local branch = assert(load(([[
      local np, limit = ...
      local x, log = np.ones{2}, {0}
      local ring, mixed, named, long = {log = log}, {np.ones{2}, log}, {}, {}
      ring.a = ring
      for i = 1, 2000 do named["x" .. i], long[i] = mixed[1], mixed[1] end
      long[#long + 1] = log
      np.when(x:sum(), ">", limit, function() %s end)
      return log[1]
    ]]):format(statement)))
    lu.assertEquals(branch(np, 1), 7, statement)
    lu.assertEquals(branch(np, 5), 0, statement)
  end
end

function suite.test_a_branch_that_stores_into_a_list_of_arrays_does_not_wait()
  local x, list = np.ones{2}, {np.zeros{2}, np.zeros{2}}
  local cost = t.cost(function()
    np.when(x:sum(), ">", 1, function()
      for _, item in ipairs(list) do item[1] = 3 end
      list[2][2] = 4
    end)
  end)
  lu.assertEquals(cost.syncs, 0)
  t.same(np.stack(list), {{3, 0}, {3, 4}})
end

function suite.test_a_branch_that_only_stores_into_arrays_does_not_wait()
  local x, state = np.zeros{4}, {y = np.zeros{2, 2}}
  local cost = t.cost(function()
    np.when(x:sum(), "==", 0, function()
      local options, parts = {keepdims = true}, {}
      options.axis = 1
      parts[1] = state.y:sum(options)
      x["2:3"], x[1], x[{{4, 4}}], state.y[1] = 1, 2, 3, parts[1][1] + 1
    end)
  end)
  lu.assertEquals(cost.syncs, 0)
  t.same(x, {2, 1, 1, 3})
  t.same(state.y, {{1, 1}, {0, 0}})
end

function suite.test_such_a_branch_is_refused_inside_one_that_does_not_wait()
  local x, count = np.ones{2}, 0
  local function tally() np.when(x:sum(), function() count = count + 1 end) end
  t.fails(function() np.when(x:min(), "<", 0, function() tally() end) end, "when", "plain if")
  lu.assertEquals(count, 0)
end

return suite
