-- Running totals, sorting and searching, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local support = require "support"
local samples = require "samples"

local matches, same, refused, cover = oracle.assert_matches, support.same, support.refused,
  support.cover
local tests = {}

-- ---- Running totals ----

local function check_totals(name, x, axis)
  local call = x.dtype:find("float") and "np.%s(x.astype(float), %s).astype(x.dtype)"
    or "np.%s(x, %s)"
  matches(np[name](x, axis), call:format(name, axis and axis - 1 or "None"), {x = x})
end

function tests.test_totals_of_every_type()
  for _, dtype in ipairs(cover(support.types, 4, 2)) do
    check_totals("cumsum", samples.small({3, 37}, dtype), 2)
    check_totals("cumprod", samples.small({6, 5}, dtype), 1)
  end
end

function tests.test_sums_along_every_axis_and_across_pieces()
  for _, shape in ipairs{{1}, {5000}, {300, 16}, {2, 4500}, {700, 3}, {3, 5, 7}, {2, 3, 1100}} do
    local x = samples.small(shape, "float32")
    check_totals("cumsum", x)
    for axis = 1, #shape do check_totals("cumsum", x, axis) end
  end
end

function tests.test_totals_of_views_empty_arrays_and_nan()
  local x = samples.small({8, 9}, "float32")
  check_totals("cumsum", x.T, 2)
  check_totals("cumsum", x:reshape(-1)["2:-1"])
  check_totals("cumsum", np.zeros({3, 0}, "float32"), 2)
  same(np.cumsum(5.0), {5.0})
  same(np.cumsum{-0.0, 1, np.inf, 1, -np.inf, 1}, {-0.0, 1, np.inf, np.inf, np.nan, np.nan})
  same(np.cumprod{1e-200, 1e200, 1e200, -0.0, np.inf}, {1e-200, 1.0, 1e200, -0.0, np.nan})
end

function tests.test_options_of_totals()
  support.typed(np.cumsum(np.array({100, 100}, "int8"), "int8"), "int8", {100, -56})
  same(np.cumulative_sum({{1, 2}, {3, 4}}, {axis = -1, include_initial = true}),
    {{0, 1, 3}, {0, 3, 7}})
  same(np.cumulative_prod(np.zeros{0}, {include_initial = true}), {1.0})
  refused(function() np.cumulative_sum{{1, 2}} end, "cumulative_sum", "2-d", "axis")
  refused(function() np.cumsum({1, 2}, 0) end, "cumsum", "axis")
  refused(function() np.cumsum({1, 2}, {dtype = "int"}) end, "cumsum", "int")
end

function tests.test_a_long_sum_of_integers()
  local n = support.size(1000003, 20003)
  local steps = np.range(1, n)
  lu.assertTrue(np.array_equal(steps:cumsum(), steps * (steps + 1) // 2))
end

function tests.test_sums_of_weights_never_fall_and_zeros_repeat_them()
  local n = support.size(1000000, 20000)
  local draws = np.random.generator(5):random{n}
  local weights = np.where(draws:lt(0.5), 0, draws)
  local sums = weights:cumsum()
  local rises = sums["2:-1"] - sums["1:-2"]
  lu.assertTrue(np.array_equal(np.sign(rises), np.sign(weights["2:-1"])))
end

-- ---- Sorting ----

local ORDER = [[(lambda k: np.argsort(k, axis, stable=True))(
  (-x.astype(float) if "float" in x.dtype.name else ~x) if down
  else x.astype(float) if "float" in x.dtype.name else x)]]

local function check_sort(x, axis, down)
  local names, options = {x = x, axis = axis - 1, down = down or false}, {descending = down}
  matches(x:argsort(axis, options), ORDER .. " + 1", names)
  names.sorted = x:sort(axis, options)
  oracle.run(("e = np.take_along_axis(x, %s, axis); match(sorted, e); "):format(ORDER)
    .. "assert (np.signbit(sorted[e == 0] * 1.0) == np.signbit(e[e == 0] * 1.0)).all()", names)
end

function tests.test_sort_every_type()
  for _, dtype in ipairs(cover(support.types, 2, 3)) do
    for _, down in ipairs{false, true} do
      check_sort(samples.awkward({3, 20}, dtype), 2, down)
      check_sort(samples.awkward({down and 4100 or 500}, dtype), 1, down)
    end
  end
end

function tests.test_sort_along_every_axis_and_across_tiles()
  for _, shape in ipairs{{1}, {25}, {4096}, {13000}, {70, 16}, {4200, 2}, {3, 5, 7}, {0, 3}} do
    local x = samples.awkward(shape, "float32")
    for axis = 1, #shape do check_sort(x, axis) end
  end
  local x = samples.awkward({9, 40}, "float32")
  check_sort(x.T, 2)
  check_sort(x["-1:1:-2, 2:-1:3"], 1, true)
end

-- Too long to send to NumPy, so the order is checked by its definition.
local function check_long_sort(x)
  local order, sorted = x:argsort(), x:sort()
  lu.assertTrue(np.array_equal(x[order], sorted))
  lu.assertTrue(np.bincount(order, {length = #x}):eq(1):all())
  local before, after = sorted["1:-2"], sorted["2:-1"]
  lu.assertTrue((before:lt(after) | before:eq(after) & order["1:-2"]:lt(order["2:-1"])):all())
end

function tests.test_long_lines_of_each_spread()
  support.skip_on_standin()
  local n, random = support.gpu and 3000017 or 300017, np.random.generator(2)
  local normal = random:normal(0, 1, {n})
  for _, dtype in ipairs(support.float_types) do check_long_sort(normal:astype(dtype)) end
  check_long_sort(np.exp(normal * 100))
  check_long_sort(np.where(normal:gt(3), math.mininteger, random:integers(1, 3, {n})))
  check_long_sort(1 << random:integers(0, 62, {n}))
  check_long_sort(normal:gt(0):astype("uint8"))
  check_long_sort(random:integers(-1000000, 1000000, {n}):astype("int32"))
  check_long_sort(np.range(1, n))
  check_long_sort(np.range(n, 1, -1))
  check_long_sort(np.range(1, n) % (n // 2 + 2))
end

function tests.test_sort_refuses_bad_arguments()
  refused(function() np.sort(5) end, "sort", "axis")
  refused(function() np.argsort({1, 2}, 2) end, "argsort", "axis 2")
  refused(function() np.sort({1, 2}, {reverse = true}) end, "reverse", "descending")
  refused(function() np.sort({1, 2}, {descending = 1}) end, "descending", "true or false")
end

-- ---- Searching ----

function tests.test_searchsorted_every_type()
  for _, dtype in ipairs(cover(support.types, 2, 3)) do
    local x, values = samples.awkward({45}, dtype):sort(), samples.awkward({3, 30}, dtype)
    local wide = dtype == "bfloat16" and "x.astype(float), v.astype(float)" or "x, v"
    for _, side in ipairs{"left", "right"} do
      matches(x:searchsorted(values, side), ("np.searchsorted(%s, side) + 1"):format(wide),
        {x = x, v = values, side = side})
    end
  end
end

function tests.test_searchsorted_mixes_types_and_takes_a_sorter()
  same(np.searchsorted({1, 2, 3}, 2.5), 3)
  same(np.searchsorted(np.zeros{0}, {1.5}), {1})
  lu.assertEquals(np.searchsorted({1.5}, np.zeros{2, 0}).shape, {2, 0})
  same(np.searchsorted({3.0, 1, 2}, {2.0}, {side = "right", sorter = {2, 3, 1}}), {3})
  refused(function() np.searchsorted({{1}}, 1) end, "searchsorted", "{1, 1}")
  refused(function() np.searchsorted({1, 2}, 1, "up") end, "side", "left")
  refused(function() np.searchsorted({1, 2}, 1, {sorter = {1}}) end, "sorter", "{1}", "{2}")
end

function tests.test_nonzero()
  for _, shape in ipairs{{5000}, {4, 5, 6}, {3, 0}} do
    local x = samples.awkward(shape, "float32").T
    for axis, indices in ipairs{x:nonzero()} do
      matches(indices, "x.nonzero()[axis - 1] + 1", {x = x, axis = axis})
    end
  end
  support.typed(np.nonzero{0, 0}, "int64", {})
  refused(function() np.nonzero(1) end, "nonzero", "0-d")
  refused(function() np.where{true, false} end, "where", "np.nonzero(mask)")
end

function tests.test_all_queue_and_obey_a_branch()
  local x, out = np.array({3, 1, 2}, "float32"), np.zeros({2, 3}, "float32")
  local cost = support.cost(function()
    for row = 1, 2 do
      np.when(x:at(1), ">", row * 2, function()
        out[row] = x:sort():cumsum() + x:argsort():astype("float32")
      end)
    end
  end)
  lu.assertEquals(cost.syncs, 0)
  same(out, {{3, 6, 7}, {0, 0, 0}})
end

return tests
