-- Slices, reshapes and transposes: what they show, and what they share.
local lu = require "luaunit"
local np = require "neap"
local model = require "model"
local t = require "support"

local suite = {}

function suite.test_an_integer_drops_an_axis()
  local x = t.counting{2, 3, 2}
  t.same(x[2], {{7, 8}, {9, 10}, {11, 12}})
  t.same(x[-2][3], {5, 6})
  t.same(x[{2, -1}], {11, 12})
  t.same(x[2.0][1], {7, 8})
  lu.assertEquals({x[2][1][2], x[{2, 1, 2}], x["2, 1, 2"]}, {8, 8, 8})
end

function suite.test_every_range_of_a_short_axis()
  local x = t.counting{5}
  for first = 1, 5 do
    for last = 1, 5 do
      for _, stride in ipairs{1, 2, 3, 7} do
        local step, wanted = last < first and -stride or stride, {}
        for i = first, last, step do wanted[#wanted + 1] = i end
        t.same(x[{{first, last, step}}], wanted)
        t.same(x[{{first - 6, last - 6, step}}], wanted)
        t.same(x[("%d:%d:%d"):format(first, last - 6, step)], wanted)
      end
    end
  end
end

function suite.test_strings_and_tables_give_the_same_view()
  local x = t.counting{4, 2, 5}
  local wanted = {{{11, 13, 15}, {16, 18, 20}}, {{21, 23, 25}, {26, 28, 30}}}
  t.same(x[{{2, -2}, {}, {1, -1, 2}}], wanted)
  t.same(x["2:-2, :, 1:-1:2"], wanted)
  t.same(x[" 2:-2,:,1:-1:2 "], wanted)
end

function suite.test_ellipsis_and_new_axes()
  local x = t.counting{2, 3, 4}
  t.same(x["..., 2"], {{2, 6, 10}, {14, 18, 22}})
  t.same(x["2, ..., 1"], {13, 17, 21})
  lu.assertEquals(x["..."].shape, {2, 3, 4})
  lu.assertEquals(x[":, :, :, ..."].shape, {2, 3, 4})
  lu.assertEquals(x["None, :, None, 2"].shape, {1, 2, 1, 4})
  lu.assertEquals(x["..., None"].shape, {2, 3, 4, 1})
  t.refused(function() return x["..., 1, ..."] end, "...")
  t.refused(function() return x["None, None, None, None, None, None"] end, "8")
end

function suite.test_empty_ranges()
  local x = t.counting{3}
  for k = 1, 4 do
    lu.assertEquals(x[{{k, k - 1}}].shape, {0})
    x[{{k, k - 1}}] = 9
  end
  t.same(x, {1, 2, 3})
  lu.assertEquals(np.zeros{0}[{{1, 0}}].shape, {0})
  lu.assertEquals(np.zeros{0, 2}[":, 1"].shape, {0})
end

function suite.test_ranges_may_not_leave_the_axis()
  local x = t.counting{13}
  t.refused(function() return x[{{1, 14}}] end, "14", "13")
  t.refused(function() return x[{{-14, 2}}] end, "-14", "13")
  t.refused(function() return x[{{15, 14}}] end, "13")
  t.refused(function() return x[{{0, 2}}] end, "0", "1")
  t.refused(function() return x[{{1, 3, 0}}] end, "step")
  t.refused(function() return x[{{math.mininteger, math.maxinteger}}] end)
  t.same(x[{{2, 3, math.maxinteger}}], {2})
end

function suite.test_malformed_keys()
  local x = t.counting{3, 3}
  for _, key in ipairs{"2:", ":2", "::2", "1:2:", "1:2:3:4", "1,,2", "1.5", "1 2", "1:x",
                       "99999999999999999999", "1, 1, 1"} do
    t.refused(function() return x[key] end)
  end
  for _, key in ipairs{{{1}}, {{1, 2, 1, 1}}, {1, 1, 1}, {1.5}, 1.5, 0 / 0, print} do
    t.refused(function() return x[key] end)
  end
end

function suite.test_rows_and_columns()
  local x = t.counting{2, 3}
  t.same(x:row(2), {4, 5, 6})
  t.same(x:col(-1), {3, 6})
  x:col(1):set(0)
  x:row(1):set(9)
  t.same(x, {{9, 9, 9}, {0, 5, 6}})
  t.refused(function() x:col(14) end, "14", "3")
  t.refused(function() x[1]:col(1) end, "col")
end

function suite.test_views_of_views_share_memory()
  local x = t.counting{4, 4}
  local view = x["-1:1:-1, 2:4"].T["1:3:2"]
  t.same(view, {{14, 10, 6, 2}, {16, 12, 8, 4}})
  view[2]:set(0)
  x[4][2] = -1
  t.same(x:col(4), {0, 0, 0, 0})
  lu.assertEquals(view[1][1], -1)
end

function suite.test_a_view_of_a_queued_value_shares_its_memory()
  local y = t.counting{2, 2} * 10
  local column = y:col(2)
  column:set(column + 1)
  t.same(y, {{10, 21}, {30, 41}})
end

function suite.test_a_view_outlives_its_base()
  local view = (t.counting{2, 2} * 10)[2]
  collectgarbage()
  t.same(view, {30, 40})
end

function suite.test_reshape_views_a_contiguous_array()
  local x = t.counting{2, 6}
  lu.assertEquals(x:reshape{3, -1}.shape, {3, 4})
  lu.assertEquals(x:reshape(-1).shape, {12})
  lu.assertEquals(x:reshape(2, 3, 2).shape, {2, 3, 2})
  lu.assertEquals(np.zeros{0, 3}:reshape{3, 0, 5}.shape, {3, 0, 5})
  x:reshape{12}[7] = 0
  x[1]:reshape{2, 3}[2][1] = 0
  t.same(x, {{1, 2, 3, 0, 5, 6}, {0, 8, 9, 10, 11, 12}})
end

function suite.test_reshape_copies_any_other()
  local x = t.counting{2, 3}
  local flat = x.T:reshape{6}
  flat[1] = 0
  t.same(flat, {0, 4, 2, 5, 3, 6})
  lu.assertEquals(x[1][1], 1)
end

function suite.test_reshape_keeps_the_size()
  local x = t.counting{12}
  t.refused(function() x:reshape{5, 7} end, "reshape", "12", "5", "7")
  t.refused(function() x:reshape{5, -1} end, "reshape")
  t.refused(function() x:reshape{-1, -1} end, "reshape")
  t.refused(function() x:reshape{0, -1} end, "reshape")
  t.refused(function() x:reshape{(1 << 62) + 3, 4} end, "reshape")
end

function suite.test_transpose()
  local x = t.counting{2, 3, 4}
  local reference = model.array(x:totable())
  for _, axes in ipairs{{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}} do
    t.same(x:transpose(axes), reference:transpose(axes):totable())
  end
  t.same(np.transpose(x), x.T)
  lu.assertEquals(x:transpose{-1, 1, 2}.shape, {4, 2, 3})
  t.refused(function() x:transpose{1, 1, 2} end, "transpose")
  t.refused(function() x:transpose{1, 2} end, "transpose")
  t.refused(function() x:transpose{0, 1, 2} end, "transpose", "0")
end

function suite.test_transposed_copies_of_each_width()
  for _, dtype in ipairs(t.cover({"int8", "float16", "float32", "int64"}, 2)) do
    local rows = t.list(67, function(i) return t.list(131, function(j) return i * j % 101 end) end)
    t.same(np.array(rows, dtype).T:copy(), model.array(rows).T:totable(), dtype)
  end
end

function suite.test_expand_dims()
  local x = t.counting{2, 3}
  lu.assertEquals(x:expand_dims(1).shape, {1, 2, 3})
  lu.assertEquals(x:expand_dims(3).shape, {2, 3, 1})
  lu.assertEquals(x:expand_dims(-1).shape, {2, 3, 1})
  lu.assertEquals(x:expand_dims(-3).shape, {1, 2, 3})
  x:expand_dims(2)[{2, 1, 3}] = 0
  lu.assertEquals(x[2][3], 0)
  t.refused(function() x:expand_dims(4) end, "expand_dims", "4")
  lu.assertEquals(x:expand_dims{-1, 3, 1}.shape, {1, 2, 1, 3, 1})
  t.refused(function() x:expand_dims{1, -4} end, "expand_dims", "axis 1 is repeated")
  t.refused(function() x:expand_dims{1, 5} end, "expand_dims", "axis 5 is out of range")
  t.refused(function() x:expand_dims{1, 2, 3, 4, 5, 6, 7} end, "expand_dims", "at most 8 axes")
end

function suite.test_copy_shares_nothing()
  local x = t.counting{3}
  local y = x:copy()
  x:set(0)
  y[1] = 7
  t.same(x, {0, 0, 0})
  t.same(y, {7, 2, 3})
end

function suite.test_pairs_and_ipairs_walk_the_first_axis()
  for _, walk in ipairs{pairs, ipairs} do
    local seen = {}
    for i, row in walk(t.counting{3, 2}) do
      for j, value in walk(row) do seen[#seen + 1] = {i, j, value} end
    end
    lu.assertEquals(seen, {{1, 1, 1}, {1, 2, 2}, {2, 1, 3}, {2, 2, 4}, {3, 1, 5}, {3, 2, 6}})
    local flags = {}
    for i, flag in walk(np.array{false, true}) do flags[i] = flag end
    for i in walk(np.zeros{0}) do flags[i] = "visited" end
    lu.assertEquals(flags, {false, true})
  end
end

function suite.test_large_views_of_odd_width_are_computed_to_their_edges()
  local rows, columns = 1101, 1003
  local x = np.range(1, rows * columns):reshape{rows, columns}
  np.sync(x)
  local inner, turned = x["2:-1, 2:-2"] * 2, x.T:copy()
  local row = np.range(2, rows, {device = "cpu"}):expand_dims(2)
  local expected = 2 * ((row - 1) * columns + np.range(2, columns - 1, {device = "cpu"}))
  lu.assertTrue(np.array_equal(inner:to("cpu"), expected))
  lu.assertTrue(np.array_equal(turned:to("cpu"), x:to("cpu").T))
end

return suite
