-- Integers beyond 2^53, which must not go through a float, and uint64 beside negative integers.
-- Lua compares integers with floats exactly, so it is the reference.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"

local same, refused, map = support.same, support.refused, support.map

local suite = {}

local BIG, MIN, MAX = 1 << 53, math.mininteger, math.maxinteger
local SIGNED = {MIN, MIN + 1, -BIG - 1, -BIG, -1, 0, 2, BIG, BIG + 1, BIG + 3, MAX - 1024, MAX}
local UNSIGNED = {0, 2, BIG, BIG + 1, MAX, MIN, MIN + 1, -2049, -1}
local FLOATS = {-np.inf, -2 ^ 64, -2 ^ 63, -2 ^ 53, -1 - 2 ^ -52, 0.0, 1.5, 2 ^ 53, 2 ^ 53 + 2,
                2 ^ 53 + 4, 2 ^ 63, 2 ^ 64, np.inf}
local VALUES = {int64 = SIGNED, uint64 = UNSIGNED, float64 = FLOATS}
local PAIRS = {{"int64", "float64"}, {"float64", "uint64"}, {"uint64", "int64"},
               {"float64", "int64"}, {"uint64", "float64"}, {"int64", "uint64"}}

-- -1, 0 or 1, as a is below, at or above b.
local function order(a, a_type, b, b_type)
  local a_high, b_high = a_type == "uint64" and a < 0, b_type == "uint64" and b < 0
  if b_high then return -order(b, b_type, a, a_type) end
  if a_high then -- take 2^63 from both
    if b < 2 ^ 63 then return 1 end
    a, b = a - MIN, b - 2 ^ 63
  end
  return a < b and -1 or a > b and 1 or 0
end

function suite.test_comparisons_between_types_are_exact()
  local holds = {lt = {[-1] = true}, le = {[-1] = true, [0] = true}, eq = {[0] = true},
                 ne = {[-1] = true, true}, gt = {true}, ge = {[0] = true, true}}
  for turn, pair in ipairs(support.cover(PAIRS, 1, 3)) do
    local left, right = table.unpack(pair)
    local column, row = np.array(VALUES[left], left):expand_dims(2), np.array(VALUES[right], right)
    for _, name in ipairs(support.cover({"lt", "le", "eq", "ne", "gt", "ge"}, turn)) do
      same(np[name](column, row), map(VALUES[left], function(a)
        return map(VALUES[right], function(b)
          return holds[name][order(a, left, b, right)] or false
        end)
      end), left .. name .. right)
    end
  end
  same(np.array{BIG + 1}:ne{np.nan}, {true})
end

function suite.test_comparisons_with_lua_numbers_are_exact()
  local integers, floats = np.array(SIGNED), np.array(FLOATS)
  for _, b in ipairs(FLOATS) do same(integers:le(b), map(SIGNED, function(a) return a <= b end)) end
  for _, b in ipairs(SIGNED) do same(floats:lt(b), map(FLOATS, function(a) return a < b end)) end
  lu.assertEquals(support.cost(function() integers:expand_dims(2):lt(floats):any() end).launches, 1)
end

function suite.test_closeness_is_judged_on_the_exact_difference()
  local times = np.array{1 << 62}
  same({np.allclose(times, times + 9, 0, 8), np.allclose(times, times + 9, 0, 9)}, {false, true})
  same(np.isclose(times, times + {0, -8, 9}, 0, 8), {true, true, false})
  same({np.isclose(BIG + 1, BIG, 0, 0), np.isclose(MIN, MAX, 0, 9), np.isclose(MIN, MIN + 9)},
       {false, false, true})
end

function suite.test_searchsorted_between_types_is_exact()
  for _, pair in ipairs(support.cover(PAIRS, 1, 3)) do
    local among, sought = table.unpack(pair)
    for side, most in pairs{left = -1, right = 0} do
      local sorted, values = np.array(VALUES[among], among), np.array(VALUES[sought], sought)
      same(sorted:searchsorted(values, side), map(VALUES[sought], function(b)
        local place = 1
        for _, a in ipairs(VALUES[among]) do
          if order(a, among, b, sought) <= most then place = place + 1 end
        end
        return place
      end), among .. side .. sought)
    end
  end
  for _, side in ipairs{"left", "right"} do same(np.searchsorted({1, MAX}, np.nan, side), 3) end
end

function suite.test_what_is_built_on_searching_is_exact()
  local first = 1 << 62
  local x = np.range(first, first + 99, "uint64")
  same(x:searchsorted(first + 25), 26)
  same(np.digitize({first + 25, -1}, x), {27, 1})
  same(np.isin(x["1:3"], {first + 1, -1}), {false, true, false})
  same(np.isin({BIG, BIG + 1}, {2 ^ 53}), {true, false})
  support.typed(np.histogram(x, {first + 1, first + 4, first + 9}), "int64", {3, 6})
  same(np.percentile(x, 26, {method = "inverted_cdf"}), first + 25)
end

function suite.test_a_negative_integer_beside_uint64_is_refused_where_its_sign_matters()
  local x = np.array({0, 1, -1}, "uint64")
  for _, name in ipairs{"lt", "le", "gt", "ge", "minimum", "maximum", "fmin", "fmax",
                        "floor_divide", "remainder", "fmod", "searchsorted", "clip"} do
    refused(function() return np[name](x, -1) end, name, "uint64", "-1")
  end
  refused(function() return np.lt(-1, x) end, "uint64", "18446744073709551615")
  same(x:gt(np.array(-1, "int64")), {true, true, true})
  same(x:lt(np.array(-1, "uint64")), {true, true, false})
end

function suite.test_elsewhere_it_stands_for_its_bits()
  local x = np.array({0, 1, -1}, "uint64")
  same(x:eq(x[3]), {false, false, true})
  same(x * -1 & -2, {0, -2, 0})
  same(x:clip(1, np.iinfo("uint64").max), {1, 1, -1})
  same(x:clip(-5, 5), {0, 1, 5})
end

function suite.test_linspace_of_integers_is_exact()
  same(np.linspace(BIG + 1, BIG + 3, 3, "int64"), {BIG + 1, BIG + 2, BIG + 3})
  same(np.linspace(MIN, MAX, 3, "int64"), {MIN, -1, MAX})
  same(np.linspace(MAX, MAX - 7, 3, {dtype = "uint64", endpoint = false}), {MAX, MAX - 3, MAX - 5})
  same(np.linspace(np.array(BIG + 1), np.array(-1, "uint64"), 2, "uint64"), {BIG + 1, -1})
  same(np.linspace(np.array(-3, "int8"), 1000.0, 3, "int16"), {-3, 498, 1000})
  same(np.linspace(0, 30, 23, "int64"), support.list(23, function(i) return (i - 1) * 30 // 22 end))
  same(np.linspace(BIG + 1, 0, 1, "int64"), {BIG + 1})
  refused(function() return np.linspace(-1, 5, 3, "uint64") end, "-1", "uint64")
end

function suite.test_other_progressions_of_integers_are_exact()
  same(np.range(BIG + 1, BIG + 3, 1.0, "int64"), {BIG + 1, BIG + 2, BIG + 3})
  same(np.arange(1, 1e18, 499999999999999999, "int64"), {1, 500000000000000000, 999999999999999999})
  same(np.geomspace(BIG + 1, MAX, 2, "int64"), {BIG + 1, MAX})
  same(np.range(-2, -1, "uint64"), {-2, -1})
  refused(function() return np.range(-1, 1, "uint64") end, "range", "uint64")
end

function suite.test_a_power_in_an_integer_type_is_exact()
  support.typed(np.power(np.array{3, -3, 0}, {39, 3, 0}, "int64"), "int64",
                {4052555153018976267, -27, 1})
  support.typed(np.power(np.array({2, 3}, "uint8"), 7, {dtype = "uint8"}), "uint8", {128, 139})
  refused(function() return np.power({2}, -1, "int64") end, "power", "exponent", "-1")
  support.fails(function() np.sync(np.power(2, {1, -2}, "int64")) end, "power", "exponent", "-2")
end

function suite.test_an_elementwise_dtype_is_honoured_or_refused()
  local bytes = np.array({100, 127}, "int8")
  support.typed(np.multiply(bytes, bytes, "int32"), "int32", {10000, 16129})
  support.typed(np.sqrt({4, 9}, {dtype = "float32"}), "float32", {2, 3})
  support.typed(np.where({true, false}, 1, 2, "uint8"), "uint8", {1, 2})
  support.typed(np.lt(bytes, 101, "bool"), "bool", {true, false})
  refused(function() return np.sqrt(bytes, "int64") end, "sqrt", "int64")
  refused(function() return np.lt(bytes, 1, "int8") end, "lt", "int8")
  refused(function() return np.add({1.5}, 1, "int64") end, "add", "float64", "astype")
  refused(function() return np.power({4}, 0.5, "int64") end, "power", "float64")
  refused(function() return np.add(bytes, 300, "int8") end, "add", "300")
end

function suite.test_gaps_between_large_coordinates_are_exact()
  local times = np.array{0, 1, 3} + (1 << 62)
  same(np.trapezoid({1, 2, 3}, times), 6.5)
  support.close(np.gradient({0, 2, 6}, times), {2, 2, 2}, 1e-15)
  same(np.gradient(times), {1, 1.5, 2})
  same(np.gradient{MAX, 0, 1, 3}[-1], 2)
  same(np.interp(times + 1, times, {0, 10, 30}), {10, 20, 30})
end

return suite
