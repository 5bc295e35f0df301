-- Reads and stores through masks that span many tiles, against plain Lua.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local patterns = {
  none = function() return false end,
  all = function() return true end,
  sparse = function(i) return i % 1500 == 1024 end,
  mixed = function(i) return i * i % 7 < 2 end,
  runs = function(i) return i // 1100 % 2 == 1 end,
}

local function flat(x) return x:reshape{x.size}:totable() end

local function mask_of(shape, pattern)
  local size = np.zeros(shape, "bool").size
  local holds = t.list(size, pattern)
  return np.array(holds, "bool"):reshape(shape), holds
end

local function kept(values, holds)
  local list = {}
  for i, value in ipairs(values) do
    if holds[i] then list[#list + 1] = value end
  end
  return list
end

local views = {
  vector = function() return t.counting{3100} end,
  one_tile = function() return t.counting{1024} end,
  backwards = function() return np.flip(t.counting{2049}) end,
  transposed = function() return t.counting{3, 700}.T end,
  block = function() return np.flip(t.counting{12, 1, 15, 17}, 3)["2:-1, :, :, 1:-1:2"] end,
}

local function each_case(check)
  for view, make in pairs(views) do
    for name, pattern in pairs(patterns) do
      local x = make()
      local mask, holds = mask_of(x.shape, pattern)
      check(x, mask, holds, view .. ", " .. name)
    end
  end
end

function suite.test_picking_elements()
  each_case(function(x, mask, holds, label) t.same(x[mask], kept(flat(x), holds), label) end)
end

function suite.test_each_width_of_element()
  local mask, holds = mask_of({2100}, patterns.mixed)
  for _, dtype in ipairs{"uint8", "float16", "int32", "float64"} do
    local x = (t.counting{2100} % 200):astype(dtype)
    t.typed(x[mask], dtype, kept(flat(x), holds), dtype)
  end
end

function suite.test_nonzero_gives_the_ids_of_what_is_picked()
  each_case(function(x, mask, holds, label)
    t.same(x[{mask:nonzero()}], kept(flat(x), holds), label)
  end)
end

function suite.test_storing_a_value_for_each()
  each_case(function(x, mask, holds, label)
    local before = flat(x)
    x[mask] = -x[mask]
    t.same(flat(x), t.list(#before, function(i) return holds[i] and -before[i] or before[i] end),
      label)
  end)
end

function suite.test_rows_and_columns()
  for name, pattern in pairs(patterns) do
    local mask, holds = mask_of({2600}, pattern)
    local ids = np.array(kept(flat(t.counting{2600}), holds), "int64")
    local x = np.flip(t.counting{2600, 3})
    lu.assertTrue(np.array_equal(x[mask], x[ids]), name)
    lu.assertTrue(np.array_equal(x.T[{{}, mask}], x[ids].T), name)
    local expected = x:copy()
    expected[ids] = x[ids] * 2
    x.T[{{}, mask}] = (x[mask] * 2).T
    lu.assertTrue(np.array_equal(x, expected), name)
  end
end

function suite.test_a_wrong_number_of_values_stores_nothing()
  local x, mask = t.counting{3100}, mask_of({3100}, patterns.sparse)
  for _, count in ipairs{0, 3, 4000} do
    t.fails(function()
      x[mask] = np.zeros({count}, "int64")
      np.sync()
    end, tostring(count))
    lu.assertTrue(np.array_equal(x, t.counting{3100}))
  end
end

function suite.test_a_few_rows_of_a_large_matrix_are_stored_with_no_wait()
  t.skip_on_standin()
  local w, labels = np.ones{1 << 15, 64}, t.counting{1 << 15} % 1000
  local row = np.range(1, 64)
  local cost = t.cost(function()
    w[labels:eq(3)] = 0
    w[labels:eq(4)] = row
    w[labels:eq(-1)] = 7
    w[labels:ge(500)] = 2
  end)
  lu.assertEquals(cost.syncs, 0)
  t.same(w:sum(2), t.list(1 << 15, function(i)
    return i % 1000 == 3 and 0.0 or i % 1000 == 4 and 2080.0 or i % 1000 >= 500 and 128.0 or 64.0
  end))
end

function suite.test_a_sparse_mask_needs_little_memory()
  local setup = [[
    local x, mask = np.ones{1 << 18}, np.zeros({1 << 18}, "bool")
    local w, rows = x:reshape{-1, 64}, mask["1:4096"]
    mask["1:-1:1000"] = true]]
  for _, body in ipairs{"np.sync(x[mask])", "np.sync(np.nonzero(mask))", "np.sync(w[rows])",
                        "x[mask] = np.range(1, 263) np.sync()"} do
    t.at_most(t.extra_peak(setup, body), 1 << 14, body)
  end
end

return suite
