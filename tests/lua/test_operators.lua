-- Operators and elementwise functions, against the plain-Lua reference.
local lu = require "luaunit"
local np = require "neap"
local scalar = require "scalar"
local t = require "support"

local suite = {}

local spellings = {
  add = function(a, b) return a + b end,
  subtract = function(a, b) return a - b end,
  multiply = function(a, b) return a * b end,
  divide = function(a, b) return a / b end,
  floor_divide = function(a, b) return a // b end,
  remainder = function(a, b) return a % b end,
  bitwise_and = function(a, b) return a & b end,
  bitwise_or = function(a, b) return a | b end,
  bitwise_xor = function(a, b) return a ~ b end,
  left_shift = function(a, b) return a << b end,
  right_shift = function(a, b) return a >> b end,
  negative = function(a) return -a end,
  invert = function(a) return ~a end,
}
local unary = {negative = true, invert = true, abs = true, floor = true, sqrt = true}

local function apply(name, a, b)
  if unary[name] then return (spellings[name] or np[name])(a) end
  return (spellings[name] or np[name])(a, b)
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

local function all_pairs(values)
  local n = #values
  return t.list(n * n, function(i) return values[(i - 1) // n + 1] end),
    t.list(n * n, function(i) return values[(i - 1) % n + 1] end)
end

local function divides_integers(name, dtype)
  return not scalar.formats[dtype] and (name == "floor_divide" or name == "remainder")
end

local function check_results(name, dtype, result, a, b)
  local reference, got = scalar.operations(dtype)[name], result:totable()
  lu.assertEquals(result.dtype, type(got[1]) == "boolean" and "bool" or dtype, name)
  for i = 1, #a do
    local wanted = reference(a[i], b[i])
    if not t.identical(got[i], wanted) then
      t.same(got[i], wanted, ("%s %s(%s, %s)"):format(dtype, name, t.show(a[i]), t.show(b[i])))
    end
  end
end

-- All of a type's operations queue before any is read, so that they share a few kernels.
local function check_edges(dtype)
  local a, b = all_pairs(scalar.edges(dtype))
  local divisors = t.map(b, function(v) return v == 0 and 5 or v end)
  local x, y, z = t.array(a, dtype), t.array(b, dtype), t.array(divisors, dtype)
  local names = sorted_keys(scalar.operations(dtype))
  local results = t.map(names, function(name)
    return apply(name, x, divides_integers(name, dtype) and z or y)
  end)
  np.sync()
  for i, name in ipairs(names) do
    check_results(name, dtype, results[i], a, divides_integers(name, dtype) and divisors or b)
  end
end

for _, dtype in ipairs(t.number_types) do
  suite["test_edge_values_of_" .. dtype] = function() check_edges(dtype) end
end

-- A Lua number takes other paths than an array does, and invites shortcuts such as x * 0 = 0.
local function check_lua_operand(dtype, names, number)
  local edges = scalar.edges(dtype)
  local nonzero = t.map(edges, function(v) return v == 0 and 5 or v end)
  local x, z = t.array(edges, dtype), t.array(nonzero, dtype)
  local numbers, checks = t.list(#edges, function() return number end), {}
  for _, name in ipairs(names) do
    if divides_integers(name, dtype) then
      checks[#checks + 1] = {name, dtype, apply(name, number, z), numbers, nonzero}
      local divisor = number == 0 and 5 or number
      checks[#checks + 1] = {name, dtype, apply(name, x, divisor), edges,
                             t.map(edges, function() return divisor end)}
    elseif not unary[name] then
      checks[#checks + 1] = {name, dtype, apply(name, number, x), numbers, edges}
      checks[#checks + 1] = {name, dtype, apply(name, x, number), edges, numbers}
    end
  end
  np.sync()
  for _, check in ipairs(checks) do check_results(table.unpack(check)) end
end

function suite.test_a_lua_number_on_either_side()
  for _, dtype in ipairs(t.cover(t.number_types, 5, 2)) do
    local names = sorted_keys(scalar.operations(dtype))
    for _, number in ipairs(scalar.edges(dtype)) do
      if dtype ~= "uint64" or number >= 0 then check_lua_operand(dtype, names, number) end
    end
  end
end

function suite.test_division_floors_as_in_numpy()
  local a, b = np.array{7, -7, 7, -7, math.mininteger}, np.array{2, 2, -2, -2, -1}
  local quotient, rest = a // b, a % b
  t.same(quotient, {3, -4, -4, 3, math.mininteger})
  t.same(rest, {1, 1, -1, -1, 0})
  t.same(np.array{1.0, -1.0, 0.0} // 0.1, {9, -10, 0.0})
  t.same(np.array{1, -1, 0} / 0, {math.huge, -math.huge, 0 / 0})
end

function suite.test_shifts_keep_the_sign_and_never_wrap_the_count()
  local x, counts = np.array({-8, -8, 8, 1}, "int8"), np.array({1, 100, 8, 7}, "int8")
  local right, left = x >> counts, x << counts
  t.same(right, {-4, -1, 0, 0})
  t.same(left, {-16, 0, 0, -128})
end

function suite.test_masks()
  local a, b = np.array{false, false, true, true}, np.array{false, true, false, true}
  local results = {a & b, a | b, a ~ b, ~a, a + b, a * b, a:lt(b), a:eq(b), a & true, a + 1}
  np.sync()
  t.same(t.map(results, np.totable), {
    {false, false, false, true}, {false, true, true, true}, {false, true, true, false},
    {true, true, false, false}, {false, true, true, true}, {false, false, false, true},
    {false, true, false, false}, {true, false, false, true}, {false, false, true, true},
    {1, 1, 2, 2},
  })
  t.refused(function() return a ^ b end, "~")
  t.refused(function() return a - b end)
  t.refused(function() return -a end)
end

function suite.test_bitwise_operators_refuse_floats()
  local x = np.array{1.0}
  t.refused(function() return x & 1 end, "float64")
  t.refused(function() return ~x end, "float64")
  t.refused(function() return np.array{1} << x end, "float64")
end

local function check_ulps(label, dtype, result, inputs, reference, ulps)
  lu.assertEquals(result.dtype, dtype, label)
  for i, got in ipairs(result:totable()) do
    local wanted = scalar.round(dtype, reference(i))
    local exact = wanted ~= wanted or wanted == 0 or math.abs(wanted) == math.huge
    if not t.identical(got, wanted)
      and (exact or got ~= got or math.abs(got - wanted) > ulps * scalar.ulp(dtype, wanted)) then
      t.same(got, wanted, ("%s %s(%s)"):format(dtype, label, t.show(inputs(i))))
    end
  end
end

local function tanh(x)
  if x == 0 then return x end
  if x < 0 then return -tanh(-x) end
  if x > 0.5 then return 1 - 2 / (math.exp(2 * x) + 1) end
  local fraction = 21 -- Lambert's continued fraction, which does not cancel near 0
  for odd = 19, 1, -2 do fraction = odd + x * x / fraction end
  return x / fraction
end

function suite.test_elementary_functions()
  local references = {exp = math.exp, log = math.log, sin = math.sin, cos = math.cos, tanh = tanh}
  local names = sorted_keys(references)
  for _, dtype in ipairs(t.float_types) do
    local values = scalar.edges(dtype)
    for k = -500, 500 do values[#values + 1] = scalar.round(dtype, k * math.abs(k) / 3001) end
    local x = np.array(values, dtype)
    local results = t.map(names, function(name) return x[name](x) end)
    np.sync()
    for k, name in ipairs(names) do
      check_ulps(name, dtype, results[k], function(i) return values[i] end,
        function(i) return references[name](values[i]) end, dtype:find("16") and 1 or 4)
    end
  end
end

function suite.test_powers()
  for _, dtype in ipairs(t.cover(t.float_types, 2, 2)) do
    local a, b = all_pairs(scalar.edges(dtype))
    check_ulps("power", dtype, np.array(a, dtype) ^ np.array(b, dtype),
      function(i) return {a[i], b[i]} end, function(i) return a[i] ^ b[i] end, 4)
  end
  t.same(np.array{2, -3, 10} ^ 2, {4, 9, 100})
  t.close(2 ^ np.array{-1, 0, 62}, {0.5, 1, 2.0 ^ 62}, 1e-15)
end

function suite.test_exp_overflows_no_sooner_than_it_must()
  local last = 709.782712893384 -- the largest float64 whose exponential is finite
  t.close(np.exp(np.array{last, last + 1e-12}), {math.exp(last), math.huge}, 1e-15)
end

function suite.test_functions_of_integers_give_floats()
  t.typed(np.sqrt(np.array{4, 9, -1}), "float64", {2, 3, 0 / 0})
end

-- Catches a loop whose tail runs a scalar form that differs from the vector form in the last bit.
function suite.test_a_result_does_not_depend_on_the_elements_position()
  for _, dtype in ipairs(t.cover({"float32", "float64"}, 1)) do
    local function f(x) return np.exp(np.sin(x)) + np.log(x) * np.tanh(x) end
    local x = np.array(t.list(1100, function(i) return i / 97 end), dtype)
    local whole = f(x):totable()
    for _, span in ipairs{{2, 4}, {6, 22}, {30, 550}, {1000, 1100}} do
      t.same(f(x[{span}]), {table.unpack(whole, span[1], span[2])})
    end
  end
end

function suite.test_where()
  local mask, x = np.array{true, false, true}, np.array{1.5, 0 / 0, -0.0}
  t.typed(np.where(mask, x, 7), "float64", {1.5, 7, -0.0})
  t.typed(np.where(mask, 1, 0), "int64", {1, 0, 1})
  t.same(np.where(x, 1, 0), {1, 1, 0})
  t.same(np.where(false, x, 2), {2, 2, 2})
end

function suite.test_a_list_serves_as_an_operand()
  local x = np.array{1, 2}
  t.same(x + {10, 20}, {11, 22})
  t.same({10, 20} + x, {11, 22})
  t.same(np.maximum({1, 5}, {3, 4}), {3, 5})
  t.same(np.item(np.sqrt(9.0)), 3)
end

function suite.test_operands_are_left_alone()
  local x = np.array{1, 2}
  local y = x + 0
  y[1] = 9
  t.same(x, {1, 2})
end

return suite
