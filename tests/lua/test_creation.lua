-- Making arrays, and their fields.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

function suite.test_array_takes_its_type_from_the_values()
  t.typed(np.array{1, 2}, "int64", {1, 2})
  t.typed(np.array{1, 2.5}, "float64", {1, 2.5})
  t.typed(np.array{1.0, 2.0}, "float64", {1, 2})
  t.typed(np.array{true, false}, "bool", {true, false})
  t.typed(np.array{true, 2}, "int64", {1, 2})
  t.typed(np.array{}, "float64", {})
  t.typed(np.array(7), "int64", 7)
  t.typed(np.array{math.maxinteger, math.mininteger}, "int64", {math.maxinteger, math.mininteger})
end

function suite.test_array_takes_a_type_by_name_or_option()
  t.typed(np.array({1, 2}, "float32"), "float32", {1, 2})
  t.typed(np.array({1, 2}, {dtype = "uint8"}), "uint8", {1, 2})
  t.typed(np.array({1.9, -1.9}, "int16"), "int16", {1, -1})
  t.typed(np.array({0, 2}, "bool"), "bool", {false, true})
end

function suite.test_array_copies_its_source()
  local list = {1, 2, 3}
  local x = np.array(list)
  local y = np.array(x)
  list[1], x[2] = 10, 20
  t.same(x, {1, 20, 3})
  t.same(y, {1, 2, 3})
end

function suite.test_array_stacks_a_list_of_arrays()
  local x = np.array{1, 2}
  t.typed(np.array{x, x}, "int64", {{1, 2}, {1, 2}})
  t.same(np.array{x:at(2), 5}, {2, 5})
end

function suite.test_array_refuses_what_is_no_array()
  t.refused(function() np.array{{1, 2}, {3}} end, "array")
  t.refused(function() np.array{{1, 2}, 3} end, "array")
  t.refused(function() np.array{1, {2, 3}} end, "array")
  t.refused(function() np.array{1, "2"} end, "string")
  t.refused(function() np.array({300}, "uint8") end, "300", "uint8")
  t.refused(function() np.array{{{{{{{{{1}}}}}}}}} end, "8")
  local cycle = {}
  cycle[1] = cycle
  t.refused(function() np.array(cycle) end)
end

function suite.test_fields()
  local x = np.zeros({2, 3, 4}, "int16")
  lu.assertEquals(x.shape, {2, 3, 4})
  lu.assertEquals({x.ndim, x.size, #x}, {3, 24, 2})
  lu.assertEquals({x.dtype, x.device}, {"int16", np.device()})
  lu.assertEquals(x.T.shape, {4, 3, 2})
  x.shape[1] = 9
  lu.assertEquals(x.shape, {2, 3, 4})
end

function suite.test_zeros_ones_and_full_in_each_type()
  for _, dtype in ipairs(t.cover(t.number_types, 1, 3)) do
    local zeros, ones, fives = np.zeros({2}, dtype), np.ones({2}, dtype), np.full({2}, 5, dtype)
    t.typed(zeros, dtype, {0, 0})
    t.typed(ones, dtype, {1, 1})
    t.typed(fives, dtype, {5, 5})
    lu.assertEquals(np.empty({2}, dtype).dtype, dtype)
  end
  t.typed(np.ones({2}, "bool"), "bool", {true, true})
end

function suite.test_default_types()
  lu.assertEquals({np.zeros{1}.dtype, np.ones{1}.dtype, np.empty{1}.dtype},
    {"float64", "float64", "float64"})
  t.typed(np.full({2}, 5), "int64", {5, 5})
  t.typed(np.full({2}, -0.0), "float64", {-0.0, -0.0})
  t.typed(np.full({2}, true), "bool", {true, true})
end

function suite.test_full_broadcasts_an_array()
  t.typed(np.full({2, 2}, np.array{1, 2}), "int64", {{1, 2}, {1, 2}})
end

function suite.test_ways_to_give_a_shape()
  lu.assertEquals(np.zeros(3).shape, {3})
  lu.assertEquals(np.zeros(1e3).shape, {1000})
  lu.assertEquals(np.zeros{2.0, 3}.shape, {2, 3})
  lu.assertEquals(np.zeros{}.shape, {})
  lu.assertEquals(np.zeros{1, 1, 1, 1, 1, 1, 1, 2}.ndim, 8)
  local x = np.zeros{3, 4, dtype = "int32", device = "cpu"}
  lu.assertEquals({x.shape, x.dtype, x.device}, {{3, 4}, "int32", "cpu"})
  lu.assertEquals(np.zeros({3}, {dtype = "int8"}).dtype, "int8")
end

function suite.test_bad_shapes_and_options()
  t.refused(function() np.zeros{2, -3} end, "zeros", "-3")
  t.refused(function() np.zeros{2.5} end, "zeros", "2.5")
  t.refused(function() np.zeros{1, 1, 1, 1, 1, 1, 1, 1, 1} end, "8")
  t.refused(function() np.zeros{1 << 40, 1 << 40} end, "zeros")
  t.refused(function() np.zeros{1 << 61} end, "zeros")
  t.refused(function() np.zeros({2}, "float31") end, "float31")
  t.refused(function() np.zeros{2, dtpye = "int8"} end, "dtpye")
  t.refused(function() np.zeros{2, device = "tpu"} end, "tpu")
  t.refused(function() np.full({2}, 128, "int8") end, "128", "int8")
end

function suite.test_empty_arrays()
  local x = np.zeros{2, 0, 3}
  lu.assertEquals({x.shape, x.size, #x}, {{2, 0, 3}, 0, 2})
  t.same(x, {{}, {}})
  t.same(np.exp(x) + 1, {{}, {}})
  t.same(x:copy():astype("int8").T, {{}, {}, {}})
end

function suite.test_zeros_are_zero_in_recycled_memory()
  for _ = 1, 3 do
    local x <close> = np.zeros{100000}
    lu.assertEquals({x[1], x[50000], x[-1]}, {0, 0, 0})
    x:set(7)
    np.sync()
  end
end

function suite.test_range_includes_both_ends()
  t.typed(np.range(1, 5), "int64", {1, 2, 3, 4, 5})
  t.same(np.range(1, 6, 2), {1, 3, 5})
  t.same(np.range(5, 1, -2), {5, 3, 1})
  t.same(np.range(3, 3), {3})
  t.same(np.range(3, 2), {})
  t.same(np.range(math.maxinteger - 1, math.maxinteger), {math.maxinteger - 1, math.maxinteger})
  t.typed(np.range(0, 1, 0.25), "float64", {0, 0.25, 0.5, 0.75, 1})
  t.typed(np.range(1, 3, "float32"), "float32", {1, 2, 3})
  t.refused(function() np.range(1, 5, 0) end, "range", "step")
  t.refused(function() np.range(1, math.huge) end, "range")
end

function suite.test_arange_is_numpys()
  t.typed(np.arange(4), "int64", {0, 1, 2, 3})
  t.same(np.arange(2, 5), {2, 3, 4})
  t.same(np.arange(5, 0, -2), {5, 3, 1})
  t.same(np.arange(0), {})
  t.same(np.arange(5, 2), {})
  t.typed(np.arange(0, 1, 0.25), "float64", {0, 0.25, 0.5, 0.75})
  lu.assertEquals(#np.arange(0, 1, 0.1), 10)
  t.refused(function() np.arange(0, 5, 0) end, "arange", "step")
end

function suite.test_linspace()
  t.typed(np.linspace(0, 1, 5), "float64", {0, 0.25, 0.5, 0.75, 1})
  t.same(np.linspace(1, -1, 3), {1, 0, -1})
  t.same(np.linspace(2, 3, 1), {2})
  t.same(np.linspace(2, 3, 0), {})
  t.same(np.linspace(0, 1, 4, {endpoint = false}), {0, 0.25, 0.5, 0.75})
  lu.assertEquals(#np.linspace(0, 1), 50)
  t.same(np.linspace(0, 1, {num = 3}), {0, 0.5, 1})
  t.refused(function() np.linspace(0, 1, 3, {num = 4}) end, "linspace", "num is given twice")
  t.refused(function() np.linspace(0, 1, -1) end, "linspace", "-1")
end

function suite.test_linspace_between_zero_dimensional_arrays_queues()
  local low, high, spaced = np.array(0.1), np.array(7, "int32"), nil
  lu.assertEquals(t.cost(function() spaced = np.linspace(low, high, 13) end).syncs, 0)
  t.typed(spaced, "float64", np.linspace(0.1, 7, 13))
  t.refused(function() np.linspace(0, spaced) end, "linspace", "{13}")
end

function suite.test_the_ends_of_linspace_must_fit_its_type()
  t.refused(function() np.linspace(0, 300, 3, "int8") end, "linspace", "300", "int8")
  t.refused(function() np.linspace(-1, 3, 3, "uint8") end, "linspace", "-1", "uint8")
end

function suite.test_linspace_ends_exactly_on_its_last_value()
  for count = 2, 60 do
    lu.assertEquals(np.linspace(0.1, 7.3, count)[-1], 7.3)
  end
end

function suite.test_totable_gives_lua_values_of_the_arrays_kind()
  lu.assertEquals(math.type(np.array({1}, "uint8"):totable()[1]), "integer")
  lu.assertEquals(math.type(np.array({1}, "float16"):totable()[1]), "float")
  lu.assertEquals(np.totable(np.array{{true}, {false}}), {{true}, {false}})
end

function suite.test_free_drops_only_that_handle()
  local x = np.array{1, 2, 3}
  local view, doubled = x["2:3"], x * 2
  x:free()
  t.same(view, {2, 3})
  t.same(doubled, {2, 4, 6})
  t.refused(function() return x + 1 end, "free")
  t.refused(function() return x[1] end, "free")
end

function suite.test_close_returns_the_memory()
  local cost = t.cost(function()
    local x <close> = np.ones{1 << 18}
    np.sync(x)
    lu.assertTrue(np.stats().bytes_in_use >= 8 << 18)
  end)
  t.at_most(cost.bytes_in_use, 0, "bytes left in use")
end

return suite
