-- 0-d arrays, which read themselves wherever Lua wants a number, and questions, which get Lua
-- answers.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local function six() return np.array{1, 2, 3}:sum() end
local function half() return np.array{0.25, 0.25}:sum() end

function suite.test_a_full_reduction_is_a_zero_dimensional_array()
  local s = six()
  lu.assertEquals({type(s), s.ndim, s.size, s.shape, s.dtype}, {"userdata", 0, 1, {}, "int64"})
  lu.assertEquals({s:item(), np.item(s), np.item(6), s:totable()}, {6, 6, 6, 6})
  t.refused(function() return #s end)
  t.refused(function() return s[1] end)
end

function suite.test_item_needs_exactly_one_element()
  lu.assertEquals(np.array{{7}}:item(), 7)
  t.refused(function() np.zeros{13}:item() end, "item", "13")
  t.refused(function() np.zeros{0}:item() end, "item")
end

function suite.test_arithmetic_queues()
  local x, y = np.array{1.0, 3.0}, nil
  lu.assertEquals(t.cost(function() y = x / x:sum() + np.sqrt(x:max() + 1) end).syncs, 0)
  t.same(y, {2.25, 2.75})
end

function suite.test_equality_reads()
  local s = six()
  lu.assertEquals({s == 6, 6 == s, s ~= 6, s == 6.0, s == 7, s ~= 0},
    {true, true, false, true, false, true})
  lu.assertEquals({s == six(), s == half(), s == nil, s == "6"}, {true, false, false, false})
  local nan = np.array(0 / 0)
  lu.assertEquals({nan == nan, nan ~= nan}, {false, true})
end

function suite.test_order_reads()
  local s = six()
  lu.assertEquals({s < 7, s < 6, s <= 6, s > 5.5, 7 >= s, half() < s},
    {true, false, true, true, true, true})
end

function suite.test_a_large_uint64_compares_as_itself()
  local top = t.array({-1}, "uint64"):at(1)
  lu.assertEquals({top > 0, top < 0}, {true, false})
end

function suite.test_text_reads()
  local s, h = six(), half()
  lu.assertEquals({tostring(s), tostring(h), "n=" .. s, h .. "!", s .. h},
    {"6", "0.5", "n=6", "0.5!", "60.5"})
  lu.assertEquals(("%d %5.2f %s %g"):format(s, h, s, h), "6  0.50 6 0.5")
  lu.assertEquals(string.format("%03d", s), "006")
  lu.assertEquals(table.concat({s, "x", h}, ","), "6,x,0.5")
  lu.assertEquals(math.type(tonumber(s)), "integer")
  lu.assertEquals(tonumber(h), 0.5)
end

function suite.test_writing_to_a_file_reads()
  local file <close> = assert(io.tmpfile())
  file:write(six(), " ")
  local stdout = io.output()
  io.output(file)
  local ok, message = pcall(io.write, half())
  io.output(stdout)
  lu.assertTrue(ok, message)
  file:seek("set")
  lu.assertEquals(file:read("a"), "6 0.5")
end

function suite.test_math_reads()
  local s, h = six(), half()
  lu.assertEquals({math.floor(h), math.ceil(h), math.abs(-s), math.max(1, s, h), math.min(s, 9)},
    {0, 1, 6, 6, 6})
  lu.assertEquals({math.sqrt(h), math.log(s, 2), math.fmod(s, 4), math.tointeger(s)},
    {math.sqrt(0.5), math.log(6, 2), 2, 6})
  lu.assertEquals(type(math.max(1, s)), "number")
end

function suite.test_a_zero_dimensional_array_can_be_set()
  local s = np.zeros({}, "int64")
  for i = 1, 4 do s:set(s + i) end
  lu.assertEquals(s:item(), 10)
end

function suite.test_questions_get_lua_answers()
  local x = np.array{0, 5, 2}
  local answers = {x:any(), x:all(), six():gt(0), six():eq(1), np.allclose(x, x),
                   np.array_equal(x, {0, 5, 3}), x:gt(1):max()}
  lu.assertEquals(t.map(answers, type), t.list(7, function() return "boolean" end))
  lu.assertEquals(answers, {true, false, true, false, true, false, true})
  local positions = {x:argmax(), x:argmin(), x:count_nonzero()}
  lu.assertEquals(t.map(positions, math.type), {"integer", "integer", "integer"})
  lu.assertEquals(positions, {2, 1, 2})
end

function suite.test_keepdims_keeps_a_question_queued()
  local x, keep, answers = np.array{0, 5, 2}, {keepdims = true}, nil
  local cost = t.cost(function()
    answers = {x:any(keep), x:argmax(keep), x:count_nonzero(keep), np.allclose(x, x, keep),
               np.array_equal(x, x, keep)}
  end)
  lu.assertEquals(cost.syncs, 0)
  t.same(t.map(answers, np.totable), {{true}, {2}, {2}, {true}, {true}})
end

function suite.test_keepdims_keeps_a_comparison_queued()
  local s, keep = np.array(3), {keepdims = true}
  local above, both
  local cost = t.cost(function()
    above = s:gt(0, keep)
    both = np.bitwise_and(above, s:gt(5, keep), keep)
  end)
  lu.assertEquals(cost.syncs, 0)
  t.typed(above, "bool", true)
  t.typed(both, "bool", false)
  lu.assertIsTrue(s:gt(0, {keepdims = false}))
  t.refused(function() s:gt(0, {axis = 1}) end, "gt", "unknown option 'axis'")
  t.refused(function() return above < 1 end, "operator <", "bool")
end

function suite.test_lua_comparisons_refuse_arrays_with_axes()
  local x, y = np.array{1, 2}, np.array{1, 2}
  t.refused(function() return x == 1 end, "eq")
  t.refused(function() return x == y end, "eq")
  t.refused(function() return 1 ~= x end)
  t.refused(function() return x < 1 end, "lt")
  t.refused(function() return x <= y end, "le")
  t.refused(function() return np.array{1} < 2 end, "lt")
  lu.assertEquals({x == nil, x ~= nil, x == "x", x == false}, {false, true, false, false})
end

function suite.test_a_mask_is_no_condition()
  local x = np.array{1, 2}
  t.refused(function() assert(x:gt(5)) end, ":any()", ":all()")
  t.refused(function() if x:gt(5) then return 1 end end, ":any()", ":all()")
  t.refused(function() return x:gt(0) and x:lt(1) end, "&")
  t.refused(function() return not x:eq(1) end, ":any()")
  lu.assertTrue(rawequal(assert(x), x))
end

return suite
