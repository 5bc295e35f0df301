-- Large queued values that are read through a view, or by lstsq, are not stored first.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local rows, columns = 600, 480

local function inputs()
  local rng = np.random.generator(5)
  local a, b = rng:integers(-9, 9, {rows, columns}), rng:integers(-9, 9, {columns, rows})
  np.sync(a, b)
  return a, b
end

local views = {
  function(x) return x.T end,
  function(x) return x:reshape{-1} end,
  function(x) return x:reshape{columns, rows} end,
  function(x) return x:reshape{30, 20, 4, 120}:transpose{3, 1, 4, 2} end,
  function(x) return x["-1:1:-1, -1:1:-1"] end,
  function(x) return x["7:-3:5, -2:3:-2"] end,
  function(x) return x:reshape{-1}["400:2000:7"] end,
  function(x) return x[{{}, 17}]:expand_dims(2):broadcast_to{rows, 3} end,
}

function suite.test_a_view_of_a_queued_value_has_its_elements()
  local a, b = inputs()
  local values = {
    function() return a * 3 + 1 end,
    function() return a * b.T - a[1] end,
    function() return np.range(1, rows * columns):reshape{rows, columns} * 2 end,
    function() return np.random.generator(1):integers(1, 99, {rows, columns}) end,
  }
  for v, value in ipairs(values) do
    local stored = value()
    np.sync(stored)
    for _, view in ipairs(t.cover(views, v, 3)) do
      lu.assertTrue(np.array_equal(view(value()) + 1, view(stored) + 1))
    end
  end
end

function suite.test_a_view_of_a_queued_value_ignores_later_stores()
  local a = inputs()
  local expected = np.item((a * 2):sum())
  local stores = {
    function(x) x:set(0) end,
    function(x) x[1][1] = 1000 end,
    function(x) x:set((x * 5).T:reshape{rows, columns}) end,
  }
  for _, store in ipairs(stores) do
    local x = a:copy()
    np.sync(x)
    local doubled = x * 2
    store(x)
    lu.assertEquals(np.item(doubled.T:sum()), expected)
  end
end

function suite.test_a_transposed_or_reshaped_product_is_never_stored()
  local extra = t.extra_peak("local a, b = np.ones{1500, 800}, np.ones{1500, 800}", [[
    assert((a * b).T:sum() == 1200000)
    assert((a * b + 1):reshape{-1}:sum() == 2400000)
    assert(a:gt(0):all())
    assert((np.range(1, 800000):expand_dims(2) * np.ones{3}):max() == 800000)]])
  t.at_most(extra, 100000, "extra bytes")
end

local piecewise = [[
  local function system(n)
    local x = np.linspace(0, 10, n)
    local a = np.maximum(x:expand_dims(2) - np.array{-1, 0, 2, 4, 6, 8}, 0)
    return a, 3 * (x + 1) - 5 * np.maximum(x - 4, 0)
  end
]]

function suite.test_a_queued_design_matrix_is_never_stored()
  local n = t.size(t.gpu and 1000000000 or 100000000, 1500000)
  local extra = t.extra_peak(piecewise, ([[
    local fit = np.linalg.lstsq(system(%d))
    assert(np.allclose(fit, {3, 0, 0, -5, 0, 0}, {atol = 1e-7}))]]):format(n))
  t.at_most(extra, math.min(100e6, 40 * n), "extra bytes")
end

function suite.test_a_view_of_a_queued_design_matrix_is_never_stored()
  local n = t.size(5000000, 1500000)
  local setup = [[
    local function system(n)
      local x = np.linspace(0, 10, n)
      local a = np.maximum(x - np.array{{-1}, {0}, {2}, {4}, {6}, {8}}, 0).T
      local b = 3 * (x + 1) - 5 * np.maximum(x - 4, 0)
      return a[{{-1, 1, -1}}], b:reshape{n, 1}[{{-1, 1, -1}}]
    end
  ]]
  local extra = t.extra_peak(setup, ([[
    local fit = np.linalg.lstsq(system(%d))
    assert(np.allclose(fit:col(1), {3, 0, 0, -5, 0, 0}, {atol = 1e-7}))]]):format(n))
  t.at_most(extra, 40e6, "extra bytes")
end

function suite.test_a_queued_system_fits_as_a_stored_one_does()
  local n = t.size(3000001, 600001)
  local function system()
    local rng = np.random.generator(3)
    return rng:random{n, 5} + 1, rng:random{n} * 2
  end
  local a, b = system()
  np.sync(a, b)
  local expected, residual = np.linalg.lstsq(a, b)
  local fits = {
    function() return np.linalg.lstsq(system()) end,
    function() return np.linalg.lstsq((system()), b) end,
    function() return np.linalg.lstsq(a, select(2, system())) end,
  }
  for _, fit in ipairs(fits) do
    local x, sum_of_squares = fit()
    lu.assertTrue(np.allclose(x, expected, {rtol = 1e-10}))
    lu.assertTrue(np.allclose(sum_of_squares, residual, {rtol = 1e-10}))
  end
end

return suite
