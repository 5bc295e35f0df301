-- Histograms, counts of values and bins, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local samples = require "samples"
local support = require "support"

local matches, same, cover = oracle.assert_matches, support.same, support.cover
local fails, refused = support.fails, support.refused
local tests = {}

-- For tests that only combine, in many small kernels, what the others have checked there.
local function skip_on_standin()
  if not support.thorough then support.skip_on_standin() end
end

local function check_histogram(x, options, tolerance)
  local counts, edges = x:histogram(options)
  local names = {x = x, o = options}
  matches(edges, "np.histogram(x, **o)[1]", names)
  matches(counts, "np.histogram(x, **o)[0]", names, {rtol = tolerance})
end

function tests.test_equal_bins_of_every_type()
  for _, dtype in ipairs(cover({"float32", "float64", "float16", "int8", "uint16", "int64"}, 1)) do
    local x = dtype:find("float") and samples.spread({7, 90}, dtype) or samples.small({600}, dtype)
    check_histogram(x.T, {bins = 7})
    check_histogram(x.T, {bins = 30, range = {-1, 2}})
  end
end

function tests.test_values_on_the_edges_fall_as_in_numpy()
  skip_on_standin()
  for _, dtype in ipairs(cover({"float32", "float64"}, 1)) do
    local edges = np.histogram_bin_edges(np.zeros({0}, dtype), 49, {0.1, 0.8})
    local x = np.concatenate{edges, np.nextafter(edges, 1), np.nextafter(edges, 0)}
    check_histogram(x, {bins = 49, range = {0.1, 0.8}})
  end
end

function tests.test_given_edges_of_any_type()
  for _, dtype in ipairs(cover(support.types, 12, 2)) do
    local x = samples.awkward({500}, dtype)
    local values = dtype == "bfloat16" and "x.astype(float)" or "x * 1"
    for _, edges in ipairs{{-100, 0, 0, 1, 3, 200}, {-np.inf, -0.5, 1, np.inf}} do
      matches(x:histogram(edges), ("np.histogram(%s, e)[0]"):format(values), {x = x, e = edges})
    end
  end
  same(np.histogram({(1 << 60) + 1}, {0, (1 << 60) + 2, 1 << 61}), {1, 0})
end

function tests.test_many_values_and_many_bins()
  local n = support.size(1000003, 40003)
  local x = np.range(0, n - 1):astype("float32")["2:-1"]
  for _, bins in ipairs{1, 100, 5000} do
    local width = n // bins + 1
    same(x:histogram(bins, {0, bins * width}), support.list(bins, function(k)
      return math.max(0, math.min(k * width, n) - math.max((k - 1) * width, 1))
    end))
  end
end

function tests.test_weights_and_density()
  skip_on_standin()
  local x, weights = samples.spread({300}, "float64"), samples.small({300}, "float64")
  check_histogram(x, {bins = 5, range = {-2, 3}, weights = weights})
  check_histogram(x, {bins = {-3.0, 0, 1, 4}, density = true}, 1e-15)
  same(np.histogram({np.nan, 1, 2, 3}, {bins = {1.0, 2.0}, weights = {1.0, 2, 4, 8}}), {6.0})
end

function tests.test_no_values_and_one_value()
  skip_on_standin()
  check_histogram(np.zeros({0}, "float32"), {bins = 2})
  check_histogram(np.full({3}, 5, "float32"), {bins = 2})
end

function tests.test_histogram_refuses_bad_bins()
  refused(function() np.histogram({1}, 0) end, "histogram", "0 bins")
  refused(function() np.histogram({1}, "auto") end, "histogram", "bins")
  refused(function() np.histogram({1}, {1}) end, "edges", "{1}")
  refused(function() np.histogram({1}, 2, {2, 1}) end, "range", "{2")
  refused(function() np.histogram({1}, {weights = {1, 2}}) end, "weights", "{2}", "{1}")
  refused(function() np.sync(np.histogram({1.0}, {2.0, 1.0})) end, "histogram", "not decrease")
  refused(function() np.sync(np.histogram{1, np.nan}) end, "histogram", "NaN")
  np.sync()
end

function tests.test_bincount()
  for _, dtype in ipairs(cover(support.integer_types, 3)) do
    local x = (samples.small({2000}, "int64") + 4):astype(dtype)["-1:1:-3"]
    local names = {x = x, w = samples.small({#x}, "float64")}
    matches(x:bincount(), "np.bincount(x.astype(int))[1:]", names)
    matches(x:bincount(names.w, 12), "np.bincount(x.astype(int), w, 13)[1:]", names)
  end
  support.typed(np.zeros({0}, "int64"):bincount(), "int64", {})
  same(np.bincount(np.zeros({0}, "int64"), {length = 2}), {0, 0})
  same(np.bincount({5000, 5000, 1})[5000], 2)
end

function tests.test_bincount_refuses_values_with_no_bin()
  refused(function() np.bincount{1.5} end, "bincount", "float64")
  refused(function() np.bincount{{1}} end, "bincount", "{1, 1}")
  refused(function() np.bincount({1}, {length = -1}) end, "length", "-1")
  refused(function() np.sync(np.bincount{0, 2}) end, "bincount", "value 0", "1 to 2")
  local counts = np.bincount({1, 3, 2}, {length = 2})
  fails(np.sync, "value 3")
  fails(function() return counts[1] end, "value 3")
end

function tests.test_digitize()
  skip_on_standin()
  local x = np.array{-1, 0, 0.5, 1, 3, 4, np.nan}
  for _, bins in ipairs{{0.0, 1, 1, 3}, {3.0, 1, 1, 0}, {1.0}} do
    for _, right in ipairs{false, true} do
      matches(x:digitize(bins, right), "np.digitize(x, b, r) + 1", {x = x, b = bins, r = right})
    end
  end
  refused(function() np.sync(x:digitize{1.0, 3, 2}) end, "digitize", "3", "2")
end

function tests.test_the_range_is_found_in_one_pass()
  local x = np.random.random({1 << 20}, "float32")
  np.sync(x)
  local plan = np.explain(function() return (x:histogram(4)) end)
  lu.assertEquals(select(2, plan:gsub("over {1048576}", "")), 1, plan)
end

function tests.test_counts_queue()
  skip_on_standin()
  local x, ids = np.array({1, 2, 4}, "float32"), np.array{1, 2, 2}
  local cost = support.cost(function()
    x:histogram(2)
    ids:bincount{length = 2}
    x:digitize{1, 2}
  end)
  lu.assertEquals(cost.syncs, 0)
end

return tests
