-- Costs stay in proportion to what is touched: in bytes, waits and compiles.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local updates = {
  row = "m[i] = m[i] + 1",
  slice = "m[{{i, i + 3}, 2}] = 2",
  column = "m[{{}, 2}] = 2",
  scatter = "m[np.array{i, 1}] = 2",
}

function suite.test_reads_between_updates_fetch_little()
  for name, update in pairs(updates) do
    local peak = t.extra_peak("local m = np.ones{4000, 100}", ([[
      for turn = 1, 12 do
        local i = turn * 331
        %s
        assert(m[i][1] >= 1 and m[4001 - i][1] >= 1)
      end]]):format(update))
    t.at_most(peak, 1 << 18, name)
  end
end

function suite.test_reads_between_updates_see_them()
  local rows = t.size(20000, 3000)
  local m, expected = np.zeros({rows, 8}, "int64"), {}
  for turn = 1, 60 do
    local i = turn * 7919 % rows + 1
    m[i] = m[i] + turn
    expected[i] = (expected[i] or 0) + turn
    for k = 1, turn do
      local j = k * 7919 % rows + 1
      lu.assertEquals(m[j][k % 8 + 1], expected[j])
    end
  end
end

function suite.test_a_loop_over_elements_waits_a_few_times_in_any_order()
  local n = t.size(1 << 20, 1 << 17)
  for _, step in ipairs{1, -1, 1024, 7919} do
    local x = np.range(1, n)
    for pass = 1, 3 do
      x:set(x + 1)
      local cost = t.cost(function()
        for k = 0, 20000 do
          local i = k * step % n + 1
          assert(x[i] == i + pass)
        end
      end)
      t.at_most(cost.syncs + cost.copies, 10, "step " .. step)
    end
  end
end

function suite.test_growing_an_array_needs_a_few_times_its_size()
  t.skip_on_standin()
  for _, grow in ipairs{"np.vstack{m, piece}", "np.concatenate{m * 1, piece}",
                        "np.append(m, piece, 1)", "np.hstack{m.T, piece.T}.T"} do
    local peak = t.extra_peak("local m, piece = np.ones{0, 500}, np.ones{1, 500}",
      ("for _ = 1, 1000 do m = %s end assert(m:sum() == 500000)"):format(grow))
    t.at_most(peak, 6 * 4000000, grow)
  end
end

function suite.test_one_loop_with_many_trip_counts_compiles_a_few_times()
  for gain, body in ipairs{function(x) return x + 1 end, function(x) return x - 1 + 3 end} do
    local cost = t.cost(function()
      for trips = 12, 54 do
        local x = np.zeros{100}
        for _ = 1, trips do x = body(x) end
        lu.assertEquals(x:sum():item(), 100 * gain * trips)
      end
    end)
    t.at_most(cost.compiles, 12, "compiles")
  end
end

function suite.test_a_short_loop_fuses_whole_once_its_trip_count_settles()
  local start = np.ones({100}, "int32")
  local function launches(trips)
    return t.cost(function()
      local x = start
      for _ = 1, trips do x = x ~ 5 end
      lu.assertEquals(x:sum():item(), 100)
    end).launches
  end
  for _, trips in ipairs{30, 32, 34, 30, 32} do lu.assertEquals(launches(trips), 1) end
  for _ = 1, 16 do launches(36) end
  lu.assertEquals(launches(36), 1)
end

function suite.test_a_list_becomes_an_array_with_no_copy_in_the_lua_heap()
  local rows = t.counting{1000, 70}:totable()
  rows[500] = np.array(rows[500])
  collectgarbage()
  collectgarbage("stop")
  local before = collectgarbage("count")
  local x = np.array{rows, rows}
  local kibibytes = collectgarbage("count") - before
  collectgarbage("restart")
  t.at_most(kibibytes, 16, "KiB")
  lu.assertTrue(np.array_equal(x, np.stack{t.counting{1000, 70}, t.counting{1000, 70}}))
end

function suite.test_a_few_searches_of_a_column_do_not_copy_it()
  local peak = t.extra_peak("local m = np.range(1, 200000):reshape{-1, 2}", [[
    assert(np.array_equal(np.searchsorted(m:col(2), {0, 8, 9, 300000}), {1, 4, 5, 100001}))
    m:set(-m)
    assert(np.array_equal(np.searchsorted(np.flip(m:col(2)), {-200000, -3}), {1, 100000}))]])
  t.at_most(peak, 1 << 14, "bytes")
end

return suite
