-- Assignment to views, and the order of loads and stores.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

function suite.test_each_bracket_form()
  local x = np.zeros({3, 4}, "int64")
  x[1] = {1, 2, 3, 4}
  x[{2, {2, 3}}] = 5
  x["3, -1:1:-2"] = np.array{6, 7}
  x[{{2, 3}, 1}] = {8, 9}
  x[{2, 4}] = -1
  t.same(x, {{1, 2, 3, 4}, {8, 5, 5, -1}, {9, 7, 0, 6}})
  x["..."] = 2
  t.same(x[3], {2, 2, 2, 2})
end

function suite.test_a_store_touches_nothing_beside_its_view()
  for _, dtype in ipairs(t.cover(t.number_types, 1, 2)) do
    for _, span in ipairs{{2, 2}, {2, 18}, {4, 600}, {17, 1040}} do
      local x = np.array(t.list(1050, function() return 1 end), dtype)
      x[{span}] = x[{span}] + 1
      local function wanted(i) return i >= span[1] and i <= span[2] and 2 or 1 end
      t.same(x, t.list(1050, wanted), dtype)
    end
  end
end

function suite.test_a_store_converts_to_the_targets_type()
  local floats, bytes = np.zeros({2}, "float32"), np.zeros({2}, "int8")
  floats:set(np.array{0.1, 1e300})
  t.typed(floats, "float32", {0x1.99999ap-4, math.huge})
  bytes:set(np.array{1, 257 + 128})
  t.typed(bytes, "int8", {1, -127})
  bytes:set(3.0)
  t.same(bytes, {3, 3})
end

function suite.test_numbers_beside_arrays_in_a_stored_list_must_fit()
  local x, s = np.zeros({2}, "int8"), np.array(6)
  t.refused(function() x:set{s, 300} end, "set", "300", "int8")
  t.refused(function() x:set{np.array(0.5), 3} end, "set", "astype")
  x:set{s, 3.0}
  t.same(x, {6, 3})
end

function suite.test_floats_do_not_go_into_integers_quietly()
  local x = np.array{1, 2}
  t.refused(function() x:set(np.array{1.0, 2.0}) end, "astype")
  t.refused(function() x:set(0.5) end, "astype")
  t.refused(function() x[1] = 0.5 end, "astype")
  t.refused(function() x[1] = 0 / 0 end)
  t.refused(function() x[1] = 1e30 end)
  t.refused(function() x[np.array{1}] = 0.5 end, "astype")
  t.refused(function() x[x:gt(0)] = 0.5 end, "astype")
  t.refused(function() np.scatter_add(x, np.array{1}, 0.5) end, "astype")
  t.refused(function() x[1] = nil end, "nil")
  t.refused(function() x[1] = "3" end, "string")
  t.refused(function() x.shape = {2} end, "shape")
  t.same(x, {1, 2})
end

-- Large enough that a race between blocks or threads shows.
local n = t.size(300007, 3001)

local function check_overlap(store, wanted)
  local x = np.range(1, n)
  np.sync(x)
  store(x)
  t.same(x, t.list(n, wanted))
end

function suite.test_overlapping_shifts()
  check_overlap(function(x) x["2:-1"] = x["1:-2"] end, function(i) return math.max(i - 1, 1) end)
  check_overlap(function(x) x["1:-2"] = x["2:-1"] end, function(i) return math.min(i + 1, n) end)
end

function suite.test_reversal_in_place()
  check_overlap(function(x) x:set(x["-1:1:-1"]) end, function(i) return n + 1 - i end)
end

function suite.test_a_store_that_reads_its_own_element()
  check_overlap(function(x) x:set(x + x["1:1"]) end, function(i) return i + 1 end)
  check_overlap(function(x) x:set(x - x:at(-1)) end, function(i) return i - n end)
end

function suite.test_a_store_that_reads_its_own_reduction()
  check_overlap(function(x) x:set(x - x:max()) end, function(i) return i - n end)
end

function suite.test_a_store_that_gathers_from_its_target()
  check_overlap(function(x) x:set(x[n + 1 - x]) end, function(i) return n + 1 - i end)
end

function suite.test_interleaved_views()
  check_overlap(function(x) x["1:-2:2"], x["2:-1:2"] = x["2:-1:2"]:copy(), x["1:-2:2"]:copy() end,
    function(i) return i == n and n or i + (i % 2 == 1 and 1 or -1) end)
end

function suite.test_a_later_store_wins_where_two_overlap()
  check_overlap(function(x)
    x["1:-2"] = 1
    x["2:-1"] = 2
  end, function(i) return math.min(i, 2) end)
end

function suite.test_a_load_sees_an_earlier_shifted_store()
  check_overlap(function(x)
    local y = np.zeros({n}, "int64")
    y["1:-2"] = x["1:-2"] * 2
    x["1:-2"] = y["2:-1"]
  end, function(i) return i == n and n or i == n - 1 and 0 or 2 * (i + 1) end)
end

function suite.test_transpose_in_place()
  local side = t.size(301, 41)
  local x = t.counting{side, side}
  x:set(x.T)
  t.same(x, t.list(side, function(i)
    return t.list(side, function(j) return (j - 1) * side + i end)
  end))
end

function suite.test_rows_swap_through_copies()
  local x = t.counting{2, 2}
  x[1], x[2] = x[2]:copy(), x[1]:copy()
  t.same(x, {{3, 4}, {1, 2}})
end

function suite.test_a_stencil_loop()
  local side, steps = 19, 25
  local grid = t.list(side, function(i)
    return t.list(side, function(j) return i * j % 7 / 3 end)
  end)
  local u = np.array(grid)
  for _ = 1, steps do
    u["2:-2, 2:-2"] = 0.25
      * (u["1:-3, 2:-2"] + u["3:-1, 2:-2"] + u["2:-2, 1:-3"] + u["2:-2, 3:-1"])
    local old = grid
    grid = t.list(side, function(i)
      return t.list(side, function(j)
        if i == 1 or j == 1 or i == side or j == side then return old[i][j] end
        return 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1])
      end)
    end)
  end
  t.same(u, grid)
end

-- The same operations each time, so a cached plan is offered for views that alias differently.
function suite.test_one_statement_under_changing_overlap()
  local length = t.size(70001, 1501)
  local x, wanted = np.range(1, 3 * length), t.list(3 * length, function(i) return i end)
  for _, offsets in ipairs{{0, length}, {0, 0}, {1, 0}, {0, 1}, {length, 1}, {length, 0}, {7, 7}} do
    local to, from = offsets[1], offsets[2]
    x[{{to + 1, to + length}}] = x[{{from + 1, from + length}}] + 1
    local values = t.list(length, function(i) return wanted[from + i] + 1 end)
    table.move(values, 1, length, to + 1, wanted)
    t.same(x, wanted, t.show(offsets))
  end
end

function suite.test_one_statement_under_changing_shapes()
  for _, shapes in ipairs{{4, 4}, {4, 1}, {1, 4}, {1, 1}, {3000, 3000}, {3000, 1}} do
    local a, b = t.counting{shapes[1]}, t.counting{shapes[2]}
    local p, q = a + 1, b + 2
    t.same(p, t.list(shapes[1], function(i) return i + 1 end))
    t.same(q, t.list(shapes[2], function(i) return i + 2 end))
  end
end

function suite.test_a_loop_that_swaps_its_arrays()
  local a, b, p, q = np.array{0, 1}, np.array{1, 1}, 0, 1
  for _ = 1, 5000 do
    a, b, p, q = b, a + b, q, p + q
  end
  lu.assertEquals({a[1], a[2]}, {p, q})
end

function suite.test_a_store_never_waits()
  local x, ids = np.zeros({6}, "int64"), np.array{1, 2}
  local cost = t.cost(function()
    x:set(x + 1)
    x[3] = 3
    x[ids + 3] = 4
    x[x:gt(3)] = 5
    x[x:eq(1)] = np.array{6, 7, 8}
    x[ids:max()] = x:sum()
  end)
  lu.assertEquals(cost.syncs, 0)
  t.same(x, {6, 34, 3, 5, 5, 8})
end

return suite
