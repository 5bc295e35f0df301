-- The 13 types: promotion, conversion and rounding.
local lu = require "luaunit"
local np = require "neap"
local scalar = require "scalar"
local t = require "support"

local suite = {}

local names = {
  b = "bool", i1 = "int8", i2 = "int16", i4 = "int32", i8 = "int64", u1 = "uint8", u2 = "uint16",
  u4 = "uint32", u8 = "uint64", f2 = "float16", bf = "bfloat16", f4 = "float32", f8 = "float64",
}

-- Each row has an entry for each of t.types.
local function row(text)
  local dtypes = {}
  for code in text:gmatch("%S+") do dtypes[#dtypes + 1] = names[code] end
  return dtypes
end

-- numpy.result_type. bfloat16 holds the same integers as float16, and float32 holds them both.
local promotions = t.map({
  "b  i1 i2 i4 i8 u1 u2 u4 u8 f2 bf f4 f8",
  "i1 i1 i2 i4 i8 i2 i4 i8 f8 f2 bf f4 f8",
  "i2 i2 i2 i4 i8 i2 i4 i8 f8 f4 f4 f4 f8",
  "i4 i4 i4 i4 i8 i4 i4 i8 f8 f8 f8 f8 f8",
  "i8 i8 i8 i8 i8 i8 i8 i8 f8 f8 f8 f8 f8",
  "u1 i2 i2 i4 i8 u1 u2 u4 u8 f2 bf f4 f8",
  "u2 i4 i4 i4 i8 u2 u2 u4 u8 f4 f4 f4 f8",
  "u4 i8 i8 i8 i8 u4 u4 u4 u8 f8 f8 f8 f8",
  "u8 f8 f8 f8 f8 u8 u8 u8 u8 f8 f8 f8 f8",
  "f2 f2 f4 f8 f8 f2 f4 f8 f8 f2 f4 f4 f8",
  "bf bf f4 f8 f8 bf f4 f8 f8 f4 bf f4 f8",
  "f4 f4 f4 f8 f8 f4 f4 f8 f8 f4 f4 f4 f8",
  "f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8 f8",
}, row)

-- The type of f(x) for each type of x. The arrays are empty, so nothing runs.
local function result_types(f)
  return t.map(t.types, function(dtype) return f(np.zeros({0}, dtype)).dtype end)
end

function suite.test_promotion_of_two_arrays()
  for i, dtype in ipairs(t.types) do
    local a = np.zeros({0}, dtype)
    lu.assertEquals(result_types(function(b) return a * b end), promotions[i], dtype)
    lu.assertEquals(result_types(function(b) return np.maximum(a, b) end), promotions[i], dtype)
    lu.assertEquals(result_types(function(b) return np.where(a, a, b) end), promotions[i], dtype)
  end
end

function suite.test_a_zero_dimensional_array_promotes_like_any_other()
  lu.assertEquals((np.zeros({0}, "float32") + np.array(1.0)).dtype, "float64")
  lu.assertEquals((np.zeros({0}, "int8") + np.array(1)).dtype, "int64")
end

function suite.test_mixed_operands_are_converted_before_the_operation()
  for i, left in ipairs(t.number_types) do
    for _, j in ipairs(t.cover(t.list(12, function(k) return k end), i + 5)) do
      local right, common = t.number_types[j], promotions[i + 1][j + 1]
      local a, b = scalar.edges(left), scalar.edges(right)
      local n, add = math.min(#a, #b), scalar.operations(common).add
      a, b = t.list(n, function(k) return a[k] end), t.list(n, function(k) return b[n + 1 - k] end)
      t.typed(t.array(a, left) + t.array(b, right), common, t.list(n, function(k)
        return add(scalar.cast(left, common, a[k]), scalar.cast(right, common, b[k]))
      end), left .. " + " .. right)
    end
  end
end

function suite.test_a_lua_number_adopts_the_arrays_type()
  lu.assertEquals(result_types(function(x) return x * true end), t.types)
  lu.assertEquals(result_types(function(x) return 2 * x end),
    row "i8 i1 i2 i4 i8 u1 u2 u4 u8 f2 bf f4 f8")
  lu.assertEquals(result_types(function(x) return x + 2.0 end),
    row "f8 f8 f8 f8 f8 f8 f8 f8 f8 f2 bf f4 f8")
end

function suite.test_a_lua_number_is_rounded_to_the_arrays_type_first()
  t.same(np.array({0.1}, "float32"):eq(0.1), {true})
  t.same(np.array({1}, "float16") * 1e6, {math.huge})
end

function suite.test_a_lua_integer_that_does_not_fit_is_an_error()
  local bytes, shorts = np.array({1}, "uint8"), np.array({1}, "int16")
  t.refused(function() return bytes + 256 end, "256", "uint8")
  t.refused(function() return bytes * -1 end, "-1", "uint8")
  t.refused(function() return 32768 - shorts end, "32768", "int16")
  t.refused(function() bytes[1] = 256 end, "256", "uint8")
  t.refused(function() shorts:set(-32769) end, "-32769", "int16")
  t.same(bytes + 255, {0})
end

function suite.test_division_and_powers_give_floats()
  local floats = row "f8 f8 f8 f8 f8 f8 f8 f8 f8 f2 bf f4 f8"
  lu.assertEquals(result_types(function(x) return x / x end), floats)
  lu.assertEquals(result_types(function(x) return x / 2 end), floats)
  lu.assertEquals(result_types(function(x) return x ^ 2 end), floats)
  t.same(np.array({1, 2}, "uint8") / 1000, {0.001, 0.002})
end

function suite.test_types_of_functions_and_reductions()
  lu.assertEquals(result_types(np.sqrt), row "f2 f2 f4 f8 f8 f2 f4 f8 f8 f2 bf f4 f8")
  lu.assertEquals(result_types(np.abs), t.types)
  lu.assertEquals(result_types(np.floor), t.types)
  local function along_an_empty_axis(reduce)
    return result_types(function(x) return reduce(x:reshape{0, 1}, 2) end)
  end
  lu.assertEquals(along_an_empty_axis(np.sum), row "i8 i8 i8 i8 i8 u8 u8 u8 u8 f2 bf f4 f8")
  lu.assertEquals(along_an_empty_axis(np.mean), row "f8 f8 f8 f8 f8 f8 f8 f8 f8 f2 bf f4 f8")
  lu.assertEquals(along_an_empty_axis(np.max), t.types)
  lu.assertEquals(along_an_empty_axis(np.argmax), row(("i8 "):rep(13)))
end

function suite.test_each_type_keeps_its_edge_values()
  for _, dtype in ipairs(t.types) do
    t.typed(t.array(scalar.edges(dtype), dtype), dtype, scalar.edges(dtype), dtype)
  end
end

local function check_astype(from, values, targets)
  local x = t.array(values, from)
  local results = t.map(targets, function(to) return x:astype(to) end)
  np.sync()
  for i, to in ipairs(targets) do
    t.typed(results[i], to, t.map(values, function(v) return scalar.cast(from, to, v) end),
      from .. " to " .. to)
  end
end

function suite.test_astype_between_all_types()
  for _, from in ipairs(t.types) do check_astype(from, scalar.edges(from), t.types) end
end

function suite.test_astype_truncates_and_saturates()
  local x = np.array{-1e300, -128.9, -0.9, 0 / 0, 0.9, 127.9, 128, 255.9, 256, math.huge}
  local signed, unsigned = x:astype("int8"), x:astype("uint8")
  t.same(signed, {-128, -128, 0, 0, 0, 127, 127, 127, 127, 127})
  t.same(unsigned, {0, 0, 0, 0, 0, 127, 128, 255, 255, 255})
  for _, from in ipairs{"float32", "float64"} do
    local values = {}
    for _, power in ipairs{15, 16, 31, 32, 63, 64} do
      local limit = 2.0 ^ power
      local ulp = scalar.ulp(from, limit)
      for _, v in ipairs{limit - ulp / 2, limit, limit + ulp} do
        table.move({v, -v}, 1, 2, #values + 1, values)
      end
    end
    check_astype(from, values, t.types)
  end
end

-- Ties, and values so near a tie that a detour through float32 would round them twice.
local function near_ties(dtype)
  local format, values = scalar.formats[dtype], {}
  local largest = 2.0 ^ format.most * (2 - 2.0 ^ (1 - format.digits))
  for _, base in ipairs{0.0, 2.0 ^ format.least, 1.0, 100.0, largest} do
    local ulp = scalar.ulp(dtype, base)
    for _, offset in ipairs{0.5, 0.5 + 2.0 ^ -28, 0.5 - 2.0 ^ -28, 1.5, 1.5 - 2.0 ^ -28, -0.25} do
      table.move({base + offset * ulp, -base - offset * ulp}, 1, 2, #values + 1, values)
    end
  end
  return values
end

function suite.test_narrow_floats_round_once_to_nearest_even()
  t.same(np.array({2049, 2051, 65519, 65520}, "float16"), {2048, 2052, 65504, math.huge})
  t.same(np.array({257, 259, 1 / 3}, "bfloat16"), {256, 260, 0.333984375})
  for _, dtype in ipairs{"float16", "bfloat16", "float32"} do
    local values = near_ties(dtype)
    check_astype("float64", values, t.types)
    t.same(np.array(values, dtype), t.map(values, function(v) return scalar.round(dtype, v) end))
  end
end

function suite.test_large_integers_round_once()
  local values = {0x1000001000000001, 0x1010000000000001, (1 << 53) + 1, -(1 << 24) - 1}
  check_astype("int64", values, t.types)
  check_astype("uint64", values, t.types)
end

function suite.test_every_float16_survives_a_round_trip()
  local values = t.list(0x7c00, function(i)
    local exponent, fraction = (i - 1) >> 10, (i - 1) & 0x3ff
    return exponent == 0 and fraction * 2.0 ^ -24 or (1024 + fraction) * 2.0 ^ (exponent - 25)
  end)
  local halves = np.array(values):astype("float16")
  t.same(halves, values)
  t.same(halves:astype("float32"), values)
end

function suite.test_fused_intermediates_are_rounded_as_if_stored()
  for dtype, large in pairs{float16 = 2048, bfloat16 = 256, float32 = 1 << 24} do
    local x = np.array({large}, dtype)
    t.same(x + 1 + 1 - large, {0}, dtype)
  end
  t.same((np.array({127}, "int8") + 1) // 2, {-64})
end

function suite.test_uint64_crosses_to_lua_as_its_bits()
  local x = np.array({0, 1}, "uint64") - 1
  lu.assertEquals({x[1], x[2]}, {-1, 0})
  t.same(x:astype("float64"), {2.0 ^ 64, 0})
end

function suite.test_signed_and_unsigned_64_bit_integers_compare_exactly()
  local signed = np.array{-1, math.maxinteger, math.maxinteger}
  local unsigned = t.array({-1, math.mininteger, math.maxinteger}, "uint64")
  local less, equal = signed:lt(unsigned), signed:eq(unsigned)
  t.same(less, {true, true, false})
  t.same(equal, {false, false, true})
end

function suite.test_astype_always_copies()
  local x = np.array{1, 2}
  x:astype("int64")[1] = 9
  t.same(x, {1, 2})
  t.refused(function() x:astype("int128") end, "int128")
end

return suite
