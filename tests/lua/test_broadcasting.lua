-- NumPy's broadcasting.
local lu = require "luaunit"
local np = require "neap"
local model = require "model"
local t = require "support"

local suite = {}

local function check_shapes(left, right)
  local a, b = t.counting(left), t.counting(right)
  local wanted = model.array(a:totable()) * 1000 - model.array(b:totable())
  t.same(a * 1000 - b, wanted:totable(), t.show{left, right})
end

function suite.test_every_pattern_of_ones_in_three_axes()
  local patterns = t.list(64, function(i) return i - 1 end)
  for _, pattern in ipairs(t.cover(patterns, 12, 5)) do
    local function shape(bits)
      return t.list(3, function(axis) return bits >> (axis - 1) & 1 == 1 and axis + 1 or 1 end)
    end
    check_shapes(shape(pattern), shape(pattern >> 3))
  end
end

function suite.test_missing_axes_are_added_in_front()
  check_shapes({4}, {3, 4})
  check_shapes({2, 1, 4}, {3, 1})
  check_shapes({}, {2, 3})
end

function suite.test_eight_axes()
  check_shapes({2, 1, 2, 1, 2, 1, 2, 1}, {1, 3, 1, 2, 1, 2, 1, 3})
end

function suite.test_rows_longer_and_shorter_than_a_block()
  check_shapes({3, 1}, {1031})
  check_shapes({1031, 1}, {3})
end

function suite.test_an_empty_axis_wins_over_one()
  lu.assertEquals((np.zeros{0, 1} + np.zeros{1, 3}).shape, {0, 3})
  lu.assertEquals((np.zeros{1} + np.zeros{0}).shape, {0})
  t.refused(function() return np.zeros{0} + np.zeros{2} end)
end

function suite.test_three_operands()
  t.same(np.where(np.array{{true}, {false}}, np.array{1, 2, 3}, np.array{{9}}),
    {{1, 2, 3}, {9, 9, 9}})
end

function suite.test_a_queued_value_broadcasts()
  local x = t.counting{2, 3}
  t.same(x - x:min{axis = 2, keepdims = true}, {{0, 1, 2}, {0, 1, 2}})
  t.same(x * (x[1] + 1), {{2, 6, 12}, {8, 15, 24}})
end

function suite.test_a_store_broadcasts_only_its_right_side()
  local x = np.zeros({2, 3}, "int64")
  x:set{1, 2, 3}
  t.same(x, {{1, 2, 3}, {1, 2, 3}})
  x:set{{7}, {8}}
  t.same(x, {{7, 7, 7}, {8, 8, 8}})
  x[1] = np.array{{4, 5, 6}}
  t.same(x, {{4, 5, 6}, {8, 8, 8}})
  t.refused(function() x[1]:set(x) end, "2", "3")
end

function suite.test_mismatched_shapes_are_named()
  t.refused(function() return np.zeros{11, 13} + np.zeros{17} end, "11", "13", "17")
  t.refused(function() np.zeros{11}:set(np.zeros{17}) end, "11", "17")
end

function suite.test_broadcast_to_is_a_read_only_view()
  local x = np.array{1, 2, 3}
  local wide = np.broadcast_to(x, {2, 3})
  x[2] = 20
  t.same(wide, {{1, 20, 3}, {1, 20, 3}})
  t.refused(function() wide:set(0) end, "read-only")
  t.refused(function() wide[1][1] = 0 end, "read-only")
  t.refused(function() wide.T["1:2"] = 0 end, "read-only")
  t.refused(function() wide[np.array{1}] = 0 end, "read-only")
  t.refused(function() np.scatter_add(wide, np.array{1}, 1) end, "read-only")
  t.refused(function() np.broadcast_to(x, {3, 11}) end, "broadcast_to", "11")
  local copy = wide:copy()
  copy[1][1] = 0
  t.same(copy, {{0, 20, 3}, {1, 20, 3}})
end

function suite.test_sizes_are_64_bit()
  local huge = np.broadcast_to(np.array{1, 2}, {1 << 40, 2})
  lu.assertEquals({huge.size, #huge, huge[1 << 39][2]}, {1 << 41, 1 << 40, 2})
end

return suite
