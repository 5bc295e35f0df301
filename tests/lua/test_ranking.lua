-- Distinct values, the greatest, medians and quantiles, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local samples = require "samples"
local support = require "support"

local matches, same, cover = oracle.assert_matches, support.same, support.cover
local refused = support.refused
local tests = {}

-- For tests that only combine, in many small kernels, what the others have checked there.
local function skip_on_standin()
  if not support.thorough then support.skip_on_standin() end
end

local ALL = {return_index = true, return_inverse = true, return_counts = true}

local function check_unique(results, call, x)
  lu.assertEquals(#results, 4)
  for i, result in ipairs(results) do
    matches(result, ("%s[%d]%s"):format(call, i - 1, (i == 2 or i == 3) and " + 1" or ""), {x = x})
  end
end

function tests.test_unique_of_every_type()
  for _, dtype in ipairs(cover({"float64", "float16", "bool", "int8", "uint64"}, 1)) do
    local x = samples.awkward({9, 20}, dtype).T
    check_unique({x:unique(ALL)}, "np.unique(x, True, True, True)", x)
    check_unique({x:unique_all()}, "np.unique_all(x)", x)
    matches(x:unique_values(), "np.unique_all(x)[0]", {x = x})
  end
  same(select(2, np.unique_counts{2.5, 1, 2.5}), {1, 2})
end

function tests.test_unique_of_few_elements()
  skip_on_standin()
  for _, x in ipairs{np.zeros{0}, np.array(2.0)} do
    local values, inverse = x:unique_inverse()
    matches(values, "np.unique(x)", {x = x})
    matches(np.asarray(inverse), "np.ones(np.shape(x), int)", {x = x})
  end
end

function tests.test_unique_slices()
  skip_on_standin()
  local x = samples.small({90, 2}, "float64")
  check_unique({x:unique(true, true, true, 1)}, "np.unique(x, True, True, True, 0)", x)
  matches(x.T:unique{axis = -1}, "np.unique(x.T, axis=-1)", {x = x})
  lu.assertEquals(np.zeros{0, 3}:unique{axis = 1}.shape, {0, 3})
  lu.assertEquals(np.zeros{3, 0}:unique{axis = 1}.shape, {1, 0})
end

function tests.test_isin()
  for _, dtype in ipairs(cover({"float64", "int16", "bool"}, 1)) do
    local x, among = samples.awkward({8, 9}, dtype).T, samples.awkward({4, 5}, dtype)
    matches(x:isin(among), "np.isin(x, a)", {x = x, a = among})
  end
  same(np.isin({1.0, 2.5}, {1, 2}, {invert = true}), {false, true})
  same(np.isin({1.0}, {}), {false})
  lu.assertIs(np.isin(2.0, {1.0, 2.0}), true)
end

function tests.test_argwhere_and_flatnonzero()
  skip_on_standin()
  for _, x in ipairs{samples.small({3, 4, 5}, "float64").T, np.zeros{2, 2}, np.array(1.0)} do
    matches(x:argwhere(), "np.argwhere(x) + 1", {x = x})
    matches(x:flatnonzero(), "np.flatnonzero(x) + 1", {x = x})
  end
end

function tests.test_topk()
  local values, indices = np.topk({{1, np.nan, 7, 7}, {4, 3, 2, 5}}, 3)
  same(values, {{7, 7, 1}, {5, 4, 3}})
  same(indices, {{3, 4, 1}, {4, 1, 2}})
  same(np.topk({{1.0, 5}, {4, 3}}, 1, {axis = 1, largest = false}), {{1, 3}})
  same(np.topk({1.0}, 0), {})
  refused(function() np.topk({1, 2}, 3) end, "topk", "3", "2")
end

function tests.test_topk_of_long_lines_is_the_start_of_their_order()
  skip_on_standin()
  for _, dtype in ipairs(cover({"float64", "int8", "bool", "float16"}, 1)) do
    local x = (dtype == "float64" and samples.spread or samples.awkward)({9001, 2}, dtype)
    if dtype == "float64" then x["1:8995, 1"], x[{9001, 2}] = np.nan, 5 end
    for _, largest in ipairs(cover({true, false}, 1)) do
      local order = x:argsort(1, {descending = largest})
      for _, k in ipairs{1, 8} do same(select(2, x:topk(k, 1, largest)), order[{{1, k}}]) end
    end
  end
end

local function with_gaps(dtype)
  local x = samples.spread({4, 6, 5}, dtype)
  if dtype:find("float") then x["2, 2, :"], x[{4, 1, 3}] = np.nan, np.nan end
  return x["-1:1:-1"]
end

function tests.test_medians_and_quantiles_over_types_and_axes()
  for _, dtype in ipairs(cover({"float64", "float32", "int8"}, 1)) do
    local x, near = with_gaps(dtype), dtype == "float32" and 1e-6 or 1e-15
    local tolerance = {rtol = near, atol = near}
    for turn, axis in ipairs(cover({{2}, {3}, {1, 3}, {1, 2, 3}}, 3)) do
      local options = {axis = axis, keepdims = turn % 2 == 0}
      local from_zero = support.map(axis, function(a) return a - 1 end)
      local names = {x = x, q = {0, 35.5, 100}, o = {axis = from_zero, keepdims = options.keepdims}}
      for _, nan in ipairs{"", "nan"} do
        matches(np[nan .. "median"](x, options), "np." .. nan .. "median(x, **o)", names, tolerance)
        matches(np[nan .. "percentile"](x, names.q, options),
          "np." .. nan .. "percentile(x * 1.0, q, **o).astype(float)", names, tolerance)
      end
    end
    lu.assertEquals(x:quantile(0.3, 1).dtype, dtype == "int8" and "float64" or dtype)
  end
end

function tests.test_every_method()
  skip_on_standin()
  local q = np.array(support.list(17, function(i) return (i - 1) / 16 end))
  for _, method in ipairs(cover({"lower", "higher", "nearest", "midpoint", "linear", "inverted_cdf",
    "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull",
    "median_unbiased", "normal_unbiased"}, 3)) do
    for _, length in ipairs{1, 8, 9} do
      local x = np.array(support.list(length, function(i) return (-2) ^ i // 1 | 0 end))
      matches(x:quantile(q, {method = method}), "np.quantile(x, q, method=m)",
        {x = x, q = q, m = method}, {rtol = 1e-13, atol = 1e-13})
    end
  end
end

function tests.test_extremes_and_nothing()
  skip_on_standin()
  same(np.median{1e308, 1.5e308}, 1.25e308)
  same(np.median{1, np.inf}, np.inf)
  same(np.quantile({1, np.inf, np.inf}, {0, 0.25, 1}), {1, np.inf, np.inf})
  same(np.median(np.zeros{2, 0}, 2), {np.nan, np.nan})
  same(np.median(np.zeros{0, 2}, 2), {})
  same(np.median(4.0), 4)
end

function tests.test_quantile_refuses_bad_fractions()
  skip_on_standin()
  refused(function() np.quantile({1.0}, 50) end, "quantile", "50", "0 to 1")
  refused(function() np.percentile({1.0}, {5, np.nan}) end, "percentile", "0 to 100")
  refused(function() np.quantile({1.0}, 0.5, {method = "best"}) end, "method", "linear")
  refused(function() np.sync(np.quantile({1.0}, np.array{1.5})) end, "quantile", "1.5")
  np.sync()
end

function tests.test_all_but_unique_queue()
  skip_on_standin()
  local x, q = np.array{3.0, 1, 2}, np.array{0.5}
  lu.assertEquals(support.cost(function()
    x:median()
    x:nanquantile(q)
    x:topk(2)
    x:isin(q)
  end).syncs, 0)
end

return tests
