-- Scatters and masks at the sizes where they are sorted, summed in groups, or split among threads.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"

local same, list = support.same, support.list

local suite = {}

-- `count` whole numbers from 1 to `limit`, with no pattern.
local function scrambled(count, limit)
  local state = count + limit
  return list(count, function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % limit + 1
  end)
end

local function zeros(count)
  return list(count, function() return 0 end)
end

-- Stores and adds {#ids, width} values into {length, width} zeros, and compares with Lua's loops.
local function check(ids, length, width, dtype)
  local values = scrambled(#ids * width, 9)
  local stored, added = zeros(length * width), zeros(length * width)
  for i, id in ipairs(ids) do
    for j = 1, width do
      local at, value = (id - 1) * width + j, values[(i - 1) * width + j]
      stored[at], added[at] = value, added[at] + value
    end
  end
  local label = ("%d ids into %dx%d"):format(#ids, length, width)
  local rows, picks = np.array(values, dtype):reshape{#ids, width}, np.array(ids)
  local x, y = np.zeros({length, width}, dtype), np.zeros({length, width}, dtype)
  x[picks] = rows
  np.scatter_add(y, picks, rows)
  same(x:reshape{-1}, stored, label .. ", stored")
  same(y:reshape{-1}, added, label .. ", added")
end

function suite.test_counts_around_each_change_of_method()
  for _, count in ipairs{2, 3, 33, 1023, 1024, 1025, 2049, 5000} do
    check(scrambled(count, 300), 300, 1, "float64")
  end
end

function suite.test_long_runs_of_one_id()
  check(scrambled(70001, 2), 2, 1, "float64")
  check(scrambled(3000, 1), 1, 3, "float64")
end

function suite.test_ids_of_many_bits()
  check(scrambled(3000, 70000), 70000, 1, "float64")
end

function suite.test_wide_rows()
  check(scrambled(1100, 7), 7, 131, "float32")
  check(scrambled(5, 3), 3, 20001, "float32")
end

function suite.test_each_type()
  for _, dtype in ipairs(support.cover(support.number_types, 1, 4)) do
    check(scrambled(1500, 500), 500, 2, dtype)
  end
end

function suite.test_integers_wrap_and_masks_saturate()
  local ids = np.array(list(1280, function(i) return i <= 1024 and 1 or 3 end))
  local bytes, mask = np.array({5, 6, 7}, "int8"), np.array{false, false, true}
  np.scatter_add(bytes, ids, 1)
  np.scatter_add(mask, ids, true)
  same(bytes, {5, 6, 7})
  same(mask, {true, false, true})
end

function suite.test_reversed_target_and_values_along_an_inner_axis()
  local count = 1200
  local ids, values = scrambled(count, 4), scrambled(count * 3, 9)
  local expected = list(2, function() return list(4, function() return zeros(3) end) end)
  for plane = 1, 2 do
    for i, id in ipairs(ids) do
      for j = 1, 3 do
        local row = expected[plane][5 - id]
        row[4 - j] = row[4 - j] + values[(count - i) * 3 + j]
      end
    end
  end
  local x = np.zeros{2, 4, 3}
  local rows = np.array(values, "float64"):reshape{count, 3}[{{-1, 1, -1}}]
  np.scatter_add(x[{{}, {-1, 1, -1}, {-1, 1, -1}}], np.array(ids), rows, {axis = 2})
  same(x, expected)
end

function suite.test_bad_ids_are_skipped_and_raised()
  local ids = np.array(list(3000, function(i) return i % 3 + 1 end))
  local x = np.zeros{2}
  support.fails(function()
    np.scatter_add(x, ids, 1)
    np.sync()
  end, "index 3")
  same(x, {1000, 1000})
end

function suite.test_a_false_condition_stores_nothing()
  for _, count in ipairs{10, 3000} do
    local x, ids = np.zeros{5}, np.array(scrambled(count, 5))
    for flag = 0, 1 do
      np.when(np.full({1}, flag), function() np.scatter_add(x, ids + 0, 1) end)
      same(x:sum(), flag * count)
    end
  end
end

function suite.test_float_sums_repeat_bit_for_bit_and_never_wait()
  local count = support.size(1000000, 20000)
  local ids, values = np.random.integers(1, 10, {count}), np.random.normal(0, 1, {count})
  local first, second = np.zeros{10}, np.zeros{10}
  local cost = support.cost(function()
    np.scatter_add(first, ids, values)
    np.scatter_add(second, ids, values)
  end)
  lu.assertEquals(cost.syncs, 0)
  same(first, second)
  support.close(first:sum(), values:sum(), 1e-9)
end

function suite.test_more_ids_than_one_batch()
  support.skip_on_standin()
  local count = (1 << 25) + 5000
  local ids = np.range(0, count - 1) % 2 + 1
  local last, total = np.zeros({2}, "int64"), np.zeros({2}, "int64")
  last[ids] = np.range(1, count)
  np.scatter_add(total, ids, 1)
  same(last, {count - 1, count})
  same(total, {count // 2, count // 2})
end

function suite.test_masks_pick_in_order()
  for _, count in ipairs{1, 1023, 1025, 8192, 8193, 140001} do
    local flags, expected = scrambled(count, 3), {}
    for i, flag in ipairs(flags) do
      if flag == 1 then expected[#expected + 1] = i end
    end
    same(np.range(1, count)[np.array(flags):eq(1)], expected, count .. " elements")
  end
end

return suite
