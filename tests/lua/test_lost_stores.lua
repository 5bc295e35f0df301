-- A store does what it says, or is an error: in neap's chunks, and in those of Lua's own loader.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local LOADERS = {load, (select(2, debug.getupvalue(load, 2)))}
local ROWS = {{1, 2}, {3, 4}, {5, 6}}

-- Runs `body` with each loader, and hands `check` its matrices and its outcome.
local function each_outcome(body, check)
  for _, loader in ipairs(LOADERS) do
    local m, other = np.array(ROWS), np.array(ROWS) * 10
    local source = "local np, m, other, s, ids = ... local o, list = {m = m}, {m} " .. body
    local globals = setmetatable({}, {__index = _G})
    local chunk = assert(loader(source, "=chunk", "t", globals))
    check(m, other, pcall(chunk, np, m, other, np.array(2), np.array{1, 3}))
  end
end

local function gives(body, expected, expected_other)
  each_outcome(body, function(m, other, ok, message)
    lu.assertTrue(ok, body .. ": " .. tostring(message))
    t.same(m, expected, body)
    if expected_other then t.same(other, expected_other, body) end
  end)
end

local function refused(body, word)
  each_outcome(body, function(_, _, ok, message)
    lu.assertFalse(ok, body)
    lu.assertStrContains(message, "chunk:")
    lu.assertStrContains(message, word)
  end)
end

function suite.test_a_store_into_a_temporary_copy_is_refused()
  for _, body in ipairs{
    "m[m:gt(2)]:set(0)", "return m[m:gt(2)]:set(0)", "np.set(m[ids], 0)", "m[m:gt(2)][1] = 0",
    "m[s][1] = 0", "m[s][1] = m[s][1] + 1", "m[ids][1][2] = 0", "m[ids][':, 1'] = 0",
    "m[ids][{1, 1}] = 0", "m[ids][s] = 0", "m[ids]:col(1):set(0)", "m[ids].T[1] = 0",
    "m[{{}, s}]:set(0)", "m[1][s:reshape{1}]:set(0)", "m[ids]:flip(1):set(0)",
    "m[ids]:reshape{4}[1] = 0", "m[ids]:scatter_add({1}, 1)", "np.random.shuffle(m[ids])",
    "m:gather(ids):set(0)", "np.gather(m, ids)[1] = 0", "m.T:reshape{6}[1] = 0",
    "m.T:ravel()[1] = 0", "m:flatten()[1] = 0", "m:to('cpu'):set(0)",
    "np.copy2d(m[ids], 2, other, 2, 2, 2)", "o.m[s][1] = 0", "list[#list][ids]:set(0)",
    "global = m global[s][1] = 0", "(function() m[s][1] = 0 end)()", "m[s][1] =\n0",
    "(function() return m end)()[m:gt(2)]:set(0)", "m[1]:set(0) m[ids]:set(0)",
    "local k = 1 list[k * k][ids]:set(0)",
    "o = setmetatable({}, {__index = o}) o.m[m:gt(2)][1] = 0",
  } do
    refused(body, "temporary copy")
  end
end

function suite.test_a_store_into_a_copy_that_is_kept_is_made()
  for _, body in ipairs{
    "local c = m[ids] c:set(0) m[ids] = c", "local c = m[ids] c[1] = 0 c[2]:set(0) m[ids] = c",
    "o.c = m[ids] o.c:set(0) m[ids] = o.c", "list[2] = m[ids] list[2][':'] = 0 m[ids] = list[2]",
    "c = m[ids] c['1:2']:set(0) m[ids] = c",
    "local c = m[ids]; (function() c[':'] = 0 end)() m[ids] = c",
    "o.c = m[ids] local function get() return o.c end get():set(0) m[ids] = o.c",
    "o.c = m[ids]; (o.c or m[ids]):set(0) m[ids] = o.c",
    "o.c = m[ids] assert(o.c):set(0) m[ids] = o.c",
    "local k = 1 list[2] = m[ids] list[k * 2]:set(0) m[ids] = list[2]",
    "o.c = m[ids] m[1]:set(1) o.c:set(0) m[ids] = o.c",
    "o.c = m:copy() o.c.T[':'] = 0 m[ids] = o.c[1]",
    "m:reshape{6}['1:2'] = 0 m:flip(1)[1]:set(0)", "m:ravel()['1:2'] = 0 m:row(s + 1):set(0)",
  } do
    gives(body, {{0, 0}, {3, 4}, {0, 0}})
  end
end

function suite.test_a_multiple_assignment_reads_views_first()
  local swapped = {{3, 4}, {1, 2}, {5, 6}}
  gives("m[1], m[2] = m[2], m[1]", swapped)
  gives("local i, j = 1, 2 m[i], m[j] = m[j], m[i]", swapped)
  gives("(function() m['1, :'], m['2, :'] = m['2, :'], m['1, :'] end)()", swapped)
  gives("local a, b = m[1], m[2] other[1] = a + b m[1], m[2] = b, a", swapped)
  gives("local i = tonumber('1') m[ids:min()], m[i + 1] = m[2], m[1]", swapped)
  gives("local a, b = m[1], m[2] a[':'], b[':'] = b, a", swapped)
  gives("m[1], m[1] = m[1], m[1]", ROWS)
  gives("m[':, 1'], m[':, 2'] = m[':, 2'], m[':, 1']", {{2, 1}, {4, 3}, {6, 5}})
  gives("m[{{}, 1}], m[{{}, 2}] = m:col(2), m:col(1)", {{2, 1}, {4, 3}, {6, 5}})
  gives("m[1], m[2], m[3] = m[2], m[3], m[1]", {{3, 4}, {5, 6}, {1, 2}})
  gives("m[1], m[2] = m[2], m[1] + m[2]", {{3, 4}, {4, 6}, {5, 6}})
  gives("m[1], other[1] = other[1], m[1]", {{10, 20}, {3, 4}, {5, 6}}, {{1, 2}, {30, 40}, {50, 60}})
  gives("local row row, m[1] = m[1], m[2] row:set(0)", {{0, 0}, {3, 4}, {5, 6}})
  gives("m[1][1], m[1] = 9, m[2]", {{9, 4}, {3, 4}, {5, 6}})
end

function suite.test_a_multiple_assignment_reads_whole_arrays_first()
  local old, now = np.array{1, 2}, np.array{3, 4}
  old[":"], now[":"] = now, old
  t.same({old:totable(), now:totable()}, {{3, 4}, {1, 2}})
  old[":"], now[":"] = now, now + old
  t.same({old:totable(), now:totable()}, {{1, 2}, {4, 6}})
end

function suite.test_a_swap_through_a_view_is_refused()
  for _, body in ipairs{
    "local kept = m[1] m[1] = m[2] m[2] = kept", "local a, b = m[1], m[2] m[1] = b m[2] = a",
    "local kept = m[':, 1'] m[':, 1'] = m[':, 2'] m[':, 2'] = kept",
    "local kept = m:col(1) m:col(1):set(m:col(2)) m:col(2):set(kept)",
    "local kept = m[3] m[3] = m[2] m[2] = m[1] m[1] = kept",
    "local kept = m[1] m[1] = other[1] other[1] = kept",
    "local kept = m[1] m[1] = m[s] m[s] = kept",
    "local kept = other[1] m[1] = m[2] other[1] = other[2] other[2] = kept",
  } do
    refused(body, ":copy()")
  end
end

function suite.test_views_that_are_meant_as_views_still_work()
  gives("local kept = m[1]:copy() m[1] = m[2] m[2] = kept", {{3, 4}, {1, 2}, {5, 6}})
  gives("m[1] = m[2] m[3] = m[1]", {{3, 4}, {3, 4}, {3, 4}})
  gives("local top = m[1] m[1] = m[2] other[1] = top m[3] = top + 1", {{3, 4}, {3, 4}, {4, 5}})
  gives("local saved, now = m[1], m[2] saved:set(now) now:set(0) now:set(saved)",
        {{3, 4}, {3, 4}, {5, 6}})
  gives("local saved = m[1] local _ = m[1][1] saved:set(m[2]) m[3] = saved",
        {{3, 4}, {3, 4}, {3, 4}})
  gives("local now = m[1] m[1] = m[3] now[1] = 0 m[2] = now", {{0, 6}, {0, 6}, {5, 6}})
  gives("local top = m[1] m[1] = m[1] m[2] = top", {{1, 2}, {1, 2}, {5, 6}})
end

function suite.test_table_sort_of_a_matrix_is_refused_and_loses_nothing()
  each_outcome("table.sort(m, function(a, b) return a[1] > b[1] end)", function(m, _, ok, message)
    lu.assertFalse(ok)
    lu.assertStrContains(message, "argsort")
    t.same(m, ROWS)
  end)
  gives("table.sort(m:col(1), function(a, b) return a > b end)", {{5, 2}, {3, 4}, {1, 6}})
  local x = np.array{1, 2, 3}
  t.refused(function() table.remove(x, 1) end, "fixed")
  t.same(x, {1, 2, 3})
end

function suite.test_a_sort_whose_result_is_dropped_is_refused()
  refused("m:sort()", "x:set(x:sort())")
  refused("np.sort(m, 1)", "x:set(x:sort())")
  refused("local sorted = m:sort() m:col(1):sort()", "x:set(x:sort())")
  gives("print = type print(m:sort()) m:set(m:sort{descending = true})", {{2, 1}, {4, 3}, {6, 5}})
end

return suite
