-- Mistakes: those refused at once, and those found on the device later.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

function suite.test_wrong_arguments_name_the_operation_and_the_line()
  local x = np.array{1, 2}
  t.refused(function() np.sqrt() end, "sqrt")
  t.refused(function() np.sqrt("four") end, "sqrt", "string")
  t.refused(function() np.maximum(x) end, "maximum")
  t.refused(function() np.sum(nil) end, "sum")
  t.refused(function() np.sum(io.stdout) end, "sum")
  t.refused(function() x.reshape() end, "reshape")
  t.refused(function() return x + nil end, "nil")
  t.refused(function() return x * print end, "function")
  t.refused(function() np.random.seed("one") end, "seed")
  t.refused(function() x:summ() end, "summ")
end

-- Whatever a function is given, it returns or raises, and the process lives on.
function suite.test_no_argument_ends_the_process()
  local freed = np.zeros{0}
  freed:free()
  local oddities = {false, 0, -1, 0.5, 0 / 0, math.mininteger, "", {}, {{}}, {"x"}, {axis = {}},
                    os.clock, io.stdout, freed, np.zeros{0, device = "cpu"}}
  local names = {"array", "zeros", "full", "range", "arange", "linspace", "astype", "copy",
                 "reshape", "transpose", "expand_dims", "broadcast_to", "totable", "item", "sqrt",
                 "maximum", "where", "sum", "argmax", "allclose", "array_equal", "gather",
                 "scatter_add", "to", "copy2d", "dot", "matmul", "when"}
  for _, name in ipairs(t.cover(names, 8)) do
    lu.assertIsFunction(np[name], name)
    for _, a in ipairs(oddities) do
      for _, b in ipairs(oddities) do
        local ok, message = pcall(np[name], a, b)
        lu.assertTrue(ok or type(message) == "string", name)
      end
    end
  end
  t.same(np.array{1} + 1, {2})
end

function suite.test_a_refused_operation_loses_no_queued_work()
  local x = t.counting{3}
  x:set(x * 2)
  local y = x + 1
  t.refused(function() x:set(np.zeros({2}, "int64")) end)
  t.same(x, {2, 4, 6})
  t.same(y, {3, 5, 7})
end

function suite.test_running_out_of_memory_is_an_error()
  local kept = np.array{1, 2} * 2
  t.fails(function()
    local x <close> = np.ones{1 << 45}
    np.sync(x)
  end, "memory")
  t.same(kept, {2, 4})
end

local function assert_raises_at(where, fn, ...)
  lu.assertStrContains(t.fails(fn, ...), where)
end

function suite.test_a_bad_gather_names_its_line()
  local x = t.counting{13}
  local picked, where = x[np.array{2, 77, 3}], t.here()
  local other = x + 1
  assert_raises_at(where, function() picked:totable() end, "77", "13")
  lu.assertEquals(other[13], 14)
end

function suite.test_extreme_ids_are_out_of_range()
  local x = t.counting{3}
  for _, id in ipairs{0, 4, -4, math.maxinteger, math.mininteger, (1 << 32) + 1} do
    t.fails(function() x[np.array{1, id}]:totable() end, tostring(id))
  end
  t.fails(function() x[t.array({1, -1}, "uint64")]:totable() end)
  t.fails(function() np.zeros({0}, "int64")[np.array{1, 1}]:totable() end)
end

function suite.test_each_index_is_checked_against_its_own_axis()
  local x = t.counting{3, 3}
  t.fails(function() x[{np.array{1, 1}, np.array{1, 4}}]:totable() end, "4")
end

function suite.test_a_bad_store_skips_those_elements()
  local x, ids = t.counting{3}, np.array{1, 77, 3}
  local where = t.here(); x[ids] = np.array{10, 20, 30}
  assert_raises_at(where, np.sync, "77")
  t.same(x, {10, 2, 30})
  where = t.here(); np.scatter_add(x, ids, 1)
  assert_raises_at(where, np.sync, "77")
  t.same(x, {11, 2, 31})
end

function suite.test_integer_division_by_zero()
  for _, dtype in ipairs(t.cover(t.integer_types, 3)) do
    local a, b = np.array({7, 8, 9}, dtype), np.array({2, 0, 4}, dtype)
    local quotient, first = a // b, t.here()
    assert_raises_at(first, np.sync, "division by 0")
    assert_raises_at(first, function() return quotient[1] end, "division by 0")
    local rest, second = a % b, t.here()
    assert_raises_at(second, np.sync, "division by 0")
    assert_raises_at(second, function() return rest[1] end, "division by 0")
  end
  t.fails(function() (np.array{1, 2} // 0):totable() end, "division by 0")
end

function suite.test_a_bad_rate()
  local x, where = np.random.poisson(np.array{1e9, -2.5, 1e9}), t.here()
  assert_raises_at(where, function() return x[1] end, "poisson", "-2.5")
end

function suite.test_a_dropped_result_still_raises()
  local x = t.counting{3}
  local where = t.here(); np.gather(x, np.array{1, 77}):free()
  collectgarbage()
  assert_raises_at(where, np.sync, "77")
  where = t.here(); (x // (x - 2)):free()
  assert_raises_at(where, np.sync, "division by 0")
end

function suite.test_an_error_inside_a_fused_reduction()
  local n = t.size(1000003, 5003)
  local ids = np.ones({n}, "int64")
  ids[n - 5] = 77
  local total, where = np.array{2, 3}[ids]:sum(), t.here()
  assert_raises_at(where, function() return total > 0 end, "77")
end

function suite.test_errors_come_in_the_programs_order()
  local n = t.size(300000, 3000)
  local x, late, early = t.counting{3}, np.ones({n}, "int64"), np.ones({n}, "int64")
  late[n], early[1] = 77, 88
  local first, where = x[late], t.here()
  local second = x[early]
  lu.assertStrMatches(t.fails(np.sync), ".*77.*88.*")
  assert_raises_at(where, function() return first[1] end, "77")
  t.fails(function() return second[n] end, "88")
end

function suite.test_a_repeated_operation_names_the_line_that_failed()
  local x = t.counting{3}
  t.same(x[np.array{1, 2}], {1, 2})
  local picked, where = x[np.array{1, 77}], t.here()
  assert_raises_at(where, function() picked:totable() end, "77")
end

function suite.test_an_error_early_in_a_long_loop_is_kept()
  local x, where = np.array{1, 1}, nil
  local message = t.fails(function()
    for i = 1, 20000 do
      where = t.here(); x:set(x + 1 // (x * 0 + (i == 3 and 0 or 1)))
    end
    np.sync()
  end, "division by 0")
  lu.assertStrContains(message, where)
end

function suite.test_arrays_work_across_coroutines()
  local producer = coroutine.wrap(function(x)
    local picked, where = x[np.array{1, 77}], t.here()
    coroutine.yield(picked, where)
  end)
  local picked, where = producer(t.counting{3})
  assert_raises_at(where, function() picked:totable() end, "77")
end

return suite
