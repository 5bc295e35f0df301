-- What each type and operation does to one value, in plain Lua: the reference for the suites.
-- A uint64 is the Lua integer with the same bits.
local scalar = {}

local inf, nan = math.huge, 0 / 0

local formats = {
  float16 = {digits = 11, least = -14, most = 15},
  bfloat16 = {digits = 8, least = -126, most = 127},
  float32 = {digits = 24, least = -126, most = 127},
  float64 = {digits = 53, least = -1022, most = 1023},
}
scalar.formats = formats

local function width(dtype) return tonumber(dtype:match("%d+")) end
local function is_unsigned(dtype) return dtype:sub(1, 1) == "u" end
local function is_negative(x) return x < 0 or 1 / x < 0 end
local function zero_like(x) return is_negative(x) and -0.0 or 0.0 end
local function exponent(x) return (("i8"):unpack(("d"):pack(x)) >> 52 & 0x7ff) - 1023 end

local function wrap(dtype, n)
  local size = 1 << width(dtype)
  if size == 0 then return n end
  n = n & (size - 1)
  return (is_unsigned(dtype) or n < size // 2) and n or n - size
end

function scalar.limits(dtype)
  if is_unsigned(dtype) then return 0, wrap(dtype, -1) end
  local half = 1 << (width(dtype) - 1)
  return -half, half - 1
end

-- The distance from `x` to the next value of the type.
function scalar.ulp(dtype, x)
  local format = formats[dtype]
  return 2.0 ^ (math.max(exponent(x), format.least) - format.digits + 1)
end

-- To nearest, ties to even.
function scalar.round(dtype, x)
  if dtype == "float64" or x ~= x or x == 0 or math.abs(x) == inf then return x end
  local ulp = scalar.ulp(dtype, x)
  local rounded = (math.abs(x) / ulp + 2.0 ^ 52 - 2.0 ^ 52) * ulp
  if exponent(rounded) > formats[dtype].most then rounded = inf end
  return x < 0 and -rounded or rounded
end

-- Rounds once, which a detour through float64 would not.
local function integer_to_float(from, to, n)
  local negative = n < 0 and not is_unsigned(from)
  local magnitude, dropped = negative and -n or n, 0
  while magnitude >> dropped >> formats[to].digits ~= 0 do dropped = dropped + 1 end
  local kept = magnitude >> dropped
  local rest, half = magnitude - (kept << dropped), 1 << dropped >> 1
  if rest > half or (dropped > 0 and rest == half and kept % 2 == 1) then kept = kept + 1 end
  return scalar.round(to, (negative and -kept or kept) * 2.0 ^ dropped)
end

local function float_to_integer(to, x)
  local low, high = scalar.limits(to)
  if x ~= x then return 0 end
  if x <= low then return low end
  if x >= 2.0 ^ (is_unsigned(to) and width(to) or width(to) - 1) then return high end
  if x >= 2.0 ^ 63 then return math.tointeger(x - 2.0 ^ 64) end
  return x < 0 and math.ceil(x) or math.floor(x)
end

function scalar.cast(from, to, x)
  if from == "bool" then from, x = "int8", x and 1 or 0 end
  if to == "bool" then return x ~= 0 end
  if formats[from] then return formats[to] and scalar.round(to, x) or float_to_integer(to, x) end
  return formats[to] and integer_to_float(from, to, x) or wrap(to, x)
end

-- Values of the type where mistakes gather.
function scalar.edges(dtype)
  if dtype == "bool" then return {false, true} end
  local format, edges = formats[dtype], {}
  if format then
    local largest = 2.0 ^ format.most * (2 - 2.0 ^ (1 - format.digits))
    for i, x in ipairs{0.0, -0.0, 1.0, -1.0, 0.1, 0.5, -0.75, 2.0, -2.5, 3.0, -7.0, 127.5, -129.0,
                       256.0, 1000.0, scalar.ulp(dtype, 0.0), 2.0 ^ format.least, largest, -largest,
                       inf, -inf, nan} do
      edges[i] = scalar.round(dtype, x)
    end
  else
    local low, high = scalar.limits(dtype)
    for i, n in ipairs{0, 1, 2, 3, 7, -1, -2, -7, 100, width(dtype) - 1, width(dtype), 65, low,
                       low + 1, high - 1, high, high >> 1, (high >> 1) + 1, 0x5a5a5a5a5a5a5a5b} do
      edges[i] = wrap(dtype, n)
    end
  end
  return edges
end

local function comparisons(less)
  return {
    eq = function(a, b) return a == b end,
    ne = function(a, b) return a ~= b end,
    lt = less,
    gt = function(a, b) return less(b, a) end,
    le = function(a, b) return less(a, b) or a == b end,
    ge = function(a, b) return less(b, a) or a == b end,
  }
end

local function signed_less(a, b) return a < b end

local function unsigned_quotient(a, b)
  if b < 0 then return math.ult(a, b) and 0 or 1 end
  local quotient = (a >> 1) // b << 1
  return math.ult(a - quotient * b, b) and quotient or quotient + 1
end

local function integer_operations(dtype)
  local unsigned = is_unsigned(dtype)
  local less = unsigned and math.ult or signed_less
  local function quotient(a, b) return unsigned and unsigned_quotient(a, b) or a // b end
  -- A count that is negative or too large shifts every bit out.
  local function count(b) return math.ult(b, width(dtype)) and b or 64 end
  local operations = comparisons(less)
  for name, operation in pairs{
    add = function(a, b) return a + b end,
    subtract = function(a, b) return a - b end,
    multiply = function(a, b) return a * b end,
    floor_divide = quotient,
    remainder = function(a, b) return a - quotient(a, b) * b end,
    bitwise_and = function(a, b) return a & b end,
    bitwise_or = function(a, b) return a | b end,
    bitwise_xor = function(a, b) return a ~ b end,
    left_shift = function(a, b) return a << count(b) end,
    right_shift = function(a, b) return less(a, 0) and ~(~a >> count(b)) or a >> count(b) end,
    minimum = function(a, b) return less(a, b) and a or b end,
    maximum = function(a, b) return less(a, b) and b or a end,
    negative = function(a) return -a end,
    invert = function(a) return ~a end,
    abs = function(a) return less(a, 0) and -a or a end,
    floor = function(a) return a end,
  } do
    operations[name] = function(a, b) return wrap(dtype, operation(a, b)) end
  end
  return operations
end

-- Python's divmod, which NumPy follows. It is not floor(a / b): 1 // 0.1 is 9.
local function divmod(dtype, a, b)
  local function round(x) return scalar.round(dtype == "float64" and dtype or "float32", x) end
  local rest = math.fmod(a, b)
  if b == 0 then return a / b, rest end
  local quotient = round(round(a - rest) / b)
  if rest == 0 then
    rest = zero_like(b)
  elseif (rest < 0) ~= (b < 0) then
    rest, quotient = round(rest + b), round(quotient - 1)
  end
  if quotient == 0 then return zero_like(a / b), rest end
  local floor = quotient // 1
  return quotient - floor > 0.5 and floor + 1 or floor, rest
end

-- Either zero may come of +0 and -0; the integer 0 stands for both.
local function extreme(choose)
  return function(a, b)
    if a ~= a or b ~= b then return nan end
    return (a == 0 and b == 0) and 0 or choose(a, b)
  end
end

local function float_operations(dtype)
  local operations = comparisons(signed_less)
  for name, operation in pairs{
    add = function(a, b) return a + b end,
    subtract = function(a, b) return a - b end,
    multiply = function(a, b) return a * b end,
    divide = function(a, b) return a / b end,
    floor_divide = function(a, b) return (divmod(dtype, a, b)) end,
    remainder = function(a, b) return select(2, divmod(dtype, a, b)) end,
    minimum = extreme(math.min),
    maximum = extreme(math.max),
    negative = function(a) return -a end,
    abs = math.abs,
    floor = function(a) return a // 1 end,
    sqrt = math.sqrt,
  } do
    operations[name] = function(a, b) return scalar.round(dtype, operation(a, b)) end
  end
  return operations
end

-- The operations on a number type that have one exact answer, by NumPy's names.
function scalar.operations(dtype)
  return formats[dtype] and float_operations(dtype) or integer_operations(dtype)
end

return scalar
