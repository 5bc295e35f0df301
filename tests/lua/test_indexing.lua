-- Indexing by integer arrays and masks; gather and scatter_add.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

function suite.test_ids_of_any_shape_pick_rows()
  local x = t.counting{3, 2}
  t.same(x[np.array{3, 1, 3, -2}], {{5, 6}, {1, 2}, {5, 6}, {3, 4}})
  t.same(x[np.array{{1}, {3}}], {{{1, 2}}, {{5, 6}}})
  lu.assertEquals(x[np.zeros({0}, "int64")].shape, {0, 2})
end

function suite.test_gather_along_each_axis()
  local x, ids = t.counting{2, 3, 2}, np.array{2, 1, 2}
  local middle = {{{3, 4}, {1, 2}, {3, 4}}, {{9, 10}, {7, 8}, {9, 10}}}
  t.same(np.gather(x, ids), x[ids])
  t.same(x[{{}, ids}], middle)
  t.same(np.gather(x, ids, 2), middle)
  t.same(x:take(ids, {axis = 2}), middle)
  t.same(x:ravel():take{12, 2}, {12, 2})
  t.refused(function() x:take(ids) end, "take", "needs an axis")
  t.same(np.gather(x, {2, 1, 2}, -1)[1], {{2, 1, 2}, {4, 3, 4}, {6, 5, 6}})
  t.refused(function() np.gather(x, ids, 4) end, "gather", "4")
end

function suite.test_a_gather_is_a_copy()
  local x, ids = t.counting{3}, np.array{1, 2}
  local picked = x[ids]
  x:set(0)
  ids[1] = 3
  t.same(picked, {1, 2})
  picked[1] = 9
  t.same(x, {0, 0, 0})
end

function suite.test_ids_of_each_integer_type()
  local x = t.counting{300}
  for _, dtype in ipairs(t.cover(t.integer_types, 1, 2)) do
    local last = dtype:find("^u") and 255 or -1
    t.same(x[np.array({127, 1, last}, dtype)], {127, 1, last % 301}, dtype)
  end
  t.refused(function() return x[np.array{1.0}] end, "float64")
end

-- Widths on both sides of what a 16-byte move divides.
function suite.test_rows_of_each_type_and_width()
  local ids = t.list(70, function(i) return i * i % 11 + 1 end)
  for _, dtype in ipairs(t.cover(t.number_types, 4, 2)) do
    for _, width in ipairs{1, 3, 16, 24, 777} do
      local rows = t.list(11, function(i)
        return t.list(width, function(j) return (i * 31 + j) % 100 end)
      end)
      t.typed(np.array(rows, dtype)[np.array(ids, "int32")], dtype,
        t.map(ids, function(id) return rows[id] end), dtype .. " " .. width)
    end
  end
end

function suite.test_gather_from_views_and_queued_values()
  local x, ids = t.counting{3, 4}, np.array{2, 9, 1}
  t.same(x.T["-1:1:-1"][ids["1:3:2"]], {{3, 7, 11}, {4, 8, 12}})
  t.same(x[":, 2:3"][ids["1:3:2"]], {{6, 7}, {2, 3}})
  t.same((x[1] * 10)[ids % 4 + 1], {30, 20, 20})
  t.same(x[2][x[1][ids["1:3:2"]]], {6, 5})
end

function suite.test_a_large_gather()
  local vocabulary, width, tokens = 501, 96, t.size(20011, 311)
  local ids = t.list(tokens, function(i) return i * 7919 % vocabulary + 1 end)
  local picked = t.counting({vocabulary, width}, "float32")[np.array(ids, "int32")]
  for i, row in ipairs(picked:totable()) do
    for j, value in ipairs(row) do
      if value ~= (ids[i] - 1) * width + j then lu.fail(("row %d, column %d"):format(i, j)) end
    end
  end
end

function suite.test_base_zero()
  local x = np.array{10, 20, 30}
  t.same(np.gather(x, np.array{0, 2}, {base = 0}), {10, 30})
  t.same(np.gather(x, np.array{0, 2}, 1, {base = 0}), {10, 30})
  np.scatter_add(x, np.array{0, 0, 2}, 1, {base = 0})
  t.same(x, {12, 20, 31})
  t.fails(function() np.gather(x, np.array{-1}, {base = 0}):totable() end, "-1")
  t.fails(function() np.gather(x, np.array{3}, {base = 0}):totable() end, "3")
  t.refused(function() np.gather(x, np.array{1}, {base = 2}) end, "base")
end

function suite.test_several_index_arrays_broadcast_together()
  local x = t.counting{3, 4}
  t.same(x[{np.array{1, 3, -1}, np.array{2, 4, 1}}], {2, 12, 9})
  t.same(x[{np.array{{1}, {3}}, np.array{2, 4}}], {{2, 4}, {10, 12}})
  t.same(x[{2, np.array{4, 1}}], {8, 5})
  t.same(x[{np.array{3, 1}, {2, 3}}], {{10, 11}, {2, 3}})
  t.refused(function() return x[{np.array{1, 2}, np.array{1, 2, 3}}] end, "2", "3")
end

-- As in NumPy, adjacent index arrays keep their place, and separated ones move to the front.
function suite.test_where_the_picked_axes_go()
  local x, a, b = t.counting{2, 3, 4}, np.array{1, 2}, np.array{4, 1}
  t.same(x[{{}, a, b}], {{4, 5}, {16, 17}})
  t.same(x[{a, {}, b}], {{4, 8, 12}, {13, 17, 21}})
  t.same(x[{1, {}, b}], {{4, 8, 12}, {1, 5, 9}})
end

function suite.test_a_table_of_indices_has_no_named_fields()
  local x = t.counting{2, 6}
  t.refused(function() return x[{1, {1, 5, step = 2}}] end, "index", "named fields")
  t.refused(function() x[{1, axis = 2}] = 0 end, "set", "named fields")
end

function suite.test_a_zero_dimensional_index()
  local x, two = t.counting{3, 2}, np.array{1, 1}:sum()
  t.same(x[two], {3, 4})
  t.same(x[{{}, two}], {2, 4, 6})
  lu.assertEquals(np.item(x[{two, two}]), 4)
  x[two] = 0
  x[{3, two}] = -1
  t.same(x, {{1, 2}, {0, 0}, {5, -1}})
end

function suite.test_assignment_through_ids()
  local x = np.zeros({3, 2}, "int64")
  x[np.array{3, 1}] = {{1, 2}, {3, 4}}
  t.same(x, {{3, 4}, {0, 0}, {1, 2}})
  x[{{}, np.array{-1}}] = 7
  t.same(x, {{3, 7}, {0, 7}, {1, 7}})
  x[{np.array{1, 2}, np.array{2, 1}}] = {8, 9}
  t.same(x, {{3, 8}, {9, 7}, {1, 7}})
  x.T[np.array{1}] = {4, 5, 6}
  x[np.zeros({0}, "int64")] = 99
  t.same(x, {{4, 8}, {5, 7}, {6, 7}})
  t.refused(function() x[np.array{1, 2}] = np.zeros({13, 2}, "int64") end, "13")
end

function suite.test_the_last_of_repeated_ids_wins_and_scatter_add_takes_all()
  local n, bins = t.size(200003, 2003), 37
  local ids = t.list(n, function(i) return i * i % 1009 % bins + 1 end)
  local last, total = t.list(bins, function() return 0 end), t.list(bins, function() return 0 end)
  for i, id in ipairs(ids) do last[id], total[id] = i, total[id] + i end
  local x, y = np.zeros({bins}, "int64"), np.zeros({bins}, "int64")
  x[np.array(ids)] = np.range(1, n)
  np.scatter_add(y, np.array(ids), np.range(1, n))
  t.same(x, last)
  t.same(y, total)
end

function suite.test_a_scatter_reads_its_operands_first()
  local x = np.array{2, 3, 4, 1}
  x[x] = x * 10
  t.same(x, {10, 20, 30, 40})
  x[np.array{2, 3, 4, 1}] = x
  t.same(x, {40, 10, 20, 30})
  np.scatter_add(x, np.array{2, 3, 4, 4}, x)
  t.same(x, {40, 50, 30, 80})
end

function suite.test_scatter_add_in_each_type()
  for _, dtype in ipairs(t.cover(t.number_types, 5, 2)) do
    local x = np.array({{1, 1}, {1, 1}, {1, 1}}, dtype)
    x:scatter_add(np.array{3, 1, -1}, np.array({{1, 2}, {3, 4}, {5, 6}}, dtype))
    t.typed(x, dtype, {{4, 5}, {1, 1}, {7, 9}}, dtype)
  end
end

function suite.test_scatter_add_along_another_axis()
  local x = np.zeros({2, 3}, "int64")
  np.scatter_add(x, np.array{3, 3, 1}, np.array{{1, 2, 3}, {4, 5, 6}}, {axis = 2})
  t.same(x, {{3, 0, 3}, {6, 0, 9}})
end

function suite.test_scatter_add_of_floats_gives_the_same_bits_each_time()
  local n = t.size(100000, 2000)
  local ids, values = np.random.integers(1, 5, {n}), np.random.normal(0, 1, {n}, "float32")
  local function totals()
    local x = np.zeros({5}, "float32")
    np.scatter_add(x, ids, values)
    return x:totable()
  end
  local first = totals()
  for _ = 1, 3 do t.same(totals(), first) end
end

function suite.test_a_mask_picks_in_row_major_order()
  local x = t.counting{2, 3}
  t.same(x[(x % 2):eq(0)], {2, 4, 6})
  t.same(x.T[x.T:gt(1)], {4, 2, 5, 3, 6})
  t.same(x[x:gt(9)], {})
  t.same(x[np.array{false, true}], {{4, 5, 6}})
  t.same(x[{{}, np.array{true, false, true}}], {{1, 3}, {4, 6}})
  t.same(np.zeros{0}[np.zeros({0}, "bool")], {})
  t.refused(function() return x[np.zeros({13}, "bool")] end, "13", "2")
end

function suite.test_masks_of_many_sizes()
  for _, n in ipairs{1, 31, 257, 1025, t.size(300001, 5001)} do
    local x, picked = np.range(1, n), {}
    local function chosen(i) return i * i % 7 == 1 end
    for i = 1, n do picked[#picked + 1] = chosen(i) and i or nil end
    local mask = (x * x % 7):eq(1)
    t.same(x[mask], picked)
    x[mask] = -np.array(picked)
    t.same(x, t.list(n, function(i) return chosen(i) and -i or i end))
  end
end

function suite.test_assignment_through_a_mask()
  local x = t.counting{2, 3}
  x[x:gt(4)] = 0
  t.same(x, {{1, 2, 3}, {4, 0, 0}})
  x[x:eq(0)] = {7, 8}
  t.same(x, {{1, 2, 3}, {4, 7, 8}})
  x[np.array{true, false}] = {9, 8, 7}
  t.same(x, {{9, 8, 7}, {4, 7, 8}})
  x[{{}, np.array{false, true, false}}] = 1
  t.same(x, {{9, 1, 7}, {4, 1, 8}})
  x[x:gt(7)] = np.array{5}
  t.same(x, {{5, 1, 7}, {4, 1, 5}})
end

function suite.test_a_mask_store_needs_one_value_for_each_element()
  local x = t.counting{4}
  for _, values in ipairs{{7, 8}, {5, 6, 7, 8}} do
    t.fails(function()
      x[np.array{true, true, false, true}] = values
      np.sync()
    end)
  end
end

function suite.test_a_mask_may_index_itself()
  local mask = np.array{true, false, true}
  mask[mask["-1:1:-1"]] = false
  t.same(mask, {false, false, false})
end

return suite
