-- Reading and writing single elements, which on a GPU go through a copy on the host.
local lu = require "luaunit"
local np = require "neap"
local scalar = require "scalar"
local t = require "support"

local suite = {}

function suite.test_an_element_is_a_plain_lua_value()
  lu.assertEquals(math.type(np.array({1}, "uint16")[1]), "integer")
  lu.assertEquals(math.type(np.array({{1}}, "float32")[1][1]), "float")
  lu.assertIs(np.array{false}[1], false)
end

function suite.test_each_type_reads_back_what_was_written()
  for _, dtype in ipairs(t.cover(t.types, 1, 4)) do
    local values = t.map(scalar.edges(dtype), function(v)
      return dtype == "uint64" and v & math.maxinteger or v
    end)
    local x = np.empty({#values}, dtype)
    for i, value in ipairs(values) do x[i] = value end
    t.same(t.list(#values, function(i) return x[i] end), values, dtype)
    t.same(x:copy(), values, dtype)
  end
end

function suite.test_a_write_is_rounded_to_the_type_at_once()
  for _, dtype in ipairs(t.float_types) do
    local x = np.array({0}, dtype)
    x[1] = 0.1
    lu.assertEquals(x[1], scalar.round(dtype, 0.1), dtype)
  end
end

function suite.test_indices_count_from_one_and_from_the_end()
  local x = t.counting{13}
  lu.assertEquals({x[1], x[13], x[-1], x[-13], x[2.0]}, {1, 13, 13, 1, 2})
  t.refused(function() return x[0] end, "0", "from 1")
  t.refused(function() x[0] = 1 end, "0", "from 1")
  t.refused(function() return x[14] end, "14", "13")
  t.refused(function() x[-14] = 1 end, "-14", "13")
  t.refused(function() return x[math.mininteger] end, "13")
  t.refused(function() return x[{1, 1}] end)
  t.refused(function() return np.zeros{0}[1] end)
end

function suite.test_a_read_sees_each_queued_store()
  local x = t.counting{2, 3}
  lu.assertEquals(x[2][2], 5)
  x:set(x * 2)
  lu.assertEquals(x[2][2], 10)
  x:col(2):set(0)
  lu.assertEquals({x[2][2], x[2][3]}, {0, 12})
  x[np.array{2}] = 7
  lu.assertEquals(x[2][2], 7)
  np.scatter_add(x, np.array{2}, 1)
  lu.assertEquals(x[2][2], 8)
  np.copy2d(x, 3, np.array{{1, 2}, {3, 4}}, 2, 2, 2)
  lu.assertEquals(x[2][2], 4)
end

function suite.test_writes_and_operations_keep_their_order()
  local x = t.counting{3}
  x[1] = 10
  local before = x + 0
  x[1], x[2] = 100, 200
  local after = x + 0
  x:set(x + 1)
  x[3] = 0
  t.same(before, {10, 2, 3})
  t.same(after, {100, 200, 3})
  t.same(x, {101, 201, 0})
end

function suite.test_all_views_see_a_write()
  local x = t.counting{2, 3}
  local row, flipped, flat = x[2], x.T, x:reshape{6}
  lu.assertEquals({row[1], flipped[1][2], flat[4]}, {4, 4, 4})
  flipped[1][2] = 0
  lu.assertEquals({row[1], x[2][1], flat[4]}, {0, 0, 0})
end

function suite.test_rows_that_are_kept_stay_distinct()
  local x = t.counting{40, 2}
  local rows = t.list(40, function(i) return x[i] end)
  x[3]:free()
  lu.assertEquals(x[3][1], 5)
  for i = 4, 40 do lu.assertEquals(rows[i][2], 2 * i) end
end

function suite.test_scattered_writes_leave_their_neighbours_alone()
  local n = t.size(400000, 40000)
  local x = np.range(1, n)
  for i = 1, n, 997 do x[i] = -i end
  t.same(x + 0, t.list(n, function(i) return i % 997 == 1 and -i or i end))
end

function suite.test_reads_and_writes_far_apart()
  local n = t.size(3000000, 100000)
  local x, written = np.range(1, n), {}
  for k = 1, 2000 do
    local i = k * k * 7919 % n + 1
    lu.assertEquals(x[i], written[i] or i)
    x[n + 1 - i], written[n + 1 - i] = -k, -k
  end
  local total = n * (n + 1) // 2
  for i, value in pairs(written) do total = total - i + value end
  lu.assertEquals(x:sum():item(), total)
end

function suite.test_a_loop_that_mixes_elements_and_operations()
  local x = np.zeros({50}, "int64")
  for i = 2, 50 do
    x[i] = x[i - 1] + 1
    x:set(x + 1)
  end
  t.same(x, t.list(50, function(i) return 48 + i end))
end

function suite.test_operations_that_only_read_do_not_make_a_loop_wait()
  local x, total = np.zeros({400}, "int64"), np.zeros({3}, "int64")
  local cost = t.cost(function()
    for i = 2, 400 do
      x[i] = x[i - 1] + 1
      total:set(total + x[{{1, 3}}])
    end
  end)
  t.at_most(cost.syncs, 5, "syncs")
  t.same(x, t.list(400, function(i) return i - 1 end))
  t.same(total, {0, 399, 2 * 398})
end

function suite.test_the_last_of_many_writes_to_an_element_stays()
  local x, expected = np.zeros({70}, "int64"), t.list(70, function() return 0 end)
  for i = 1, 30000 do
    local at = i < 50 and i + 10 or i * i % 37 + 1
    x[at], expected[at] = i, i
  end
  t.same(x + 0, expected)
end

-- A large array needs room for two uploads of 16 MiB, and for the scratch of their scatter.
function suite.test_a_long_loop_of_writes_holds_no_more_than_a_short_one()
  for size, limit in pairs{[64] = 1 << 20, [1 << 20] = 64 << 20} do
    local peak = t.extra_peak(("local x = np.zeros{%d}"):format(size),
      "for i = 1, 6000000 do x[i % 64 + 1] = i end assert(x[1] == 6000000)")
    t.at_most(peak, limit, "bytes")
  end
end

function suite.test_at_copies_an_element_without_waiting()
  local x, element = t.counting{2, 2}, nil
  local cost = t.cost(function()
    x:set(x * 10)
    element = x:at(2, -1)
    x:set(0)
  end)
  lu.assertEquals({cost.syncs, element.ndim, element:item()}, {0, 0, 40})
  lu.assertIs(np.array{true, false}:at(2), false)
  t.refused(function() x:at(13, 1) end, "13")
  t.refused(function() x:at(1) end, "at")
end

function suite.test_writing_a_queued_value()
  local x = t.counting{3}
  x[1] = x:sum()
  x[2] = x:sum()
  lu.assertEquals({x[1], x[2], x[3]}, {6, 11, 3})
end

return suite
