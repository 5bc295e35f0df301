-- Writes random Lua programs over three n-by-n matrices and three vectors, which soon alias.
-- Every value stays a whole number that float32 holds, so any order of summation is exact.
local program = {}

local STORED = 60 -- the largest magnitude in a variable
local OPERAND = 4000 -- the largest in an operand, so that products stay under 2^24

local Writer = {}
Writer.__index = Writer

-- SplitMix-style, so that a seed names the same program on any Lua.
function Writer:integer(low, high)
  self.state = self.state + 0x9e3779b97f4a7c15
  local z = (self.state ~ self.state >> 31) * 0xbf58476d1ce4e5b9
  return low + (z >> 33) % (high - low + 1)
end

function Writer:choose(list) return list[self:integer(1, #list)] end
function Writer:chance(percent) return self:integer(1, 100) <= percent end
function Writer:matrix() return "m" .. self:integer(1, 3) end
function Writer:vector() return "v" .. self:integer(1, 3) end
function Writer:extent() return self:chance(40) and self.n or self:integer(1, self.n) end

function Writer:shape()
  return self:chance(50) and {self:extent()} or {self:extent(), self:extent()}
end

-- Inside a loop, i runs from 1 to self.turns, which is under n.
function Writer:position()
  if self.turns and self:chance(70) then return self:choose{"i", "i + 1", "-i"} end
  return tostring(self:integer(1, self.n) * self:choose{1, 1, -1})
end

function Writer:range(length)
  if length == self.n and self:chance(70) then return "{}" end
  if self.turns and length + self.turns - 1 <= self.n and self:chance(50) then
    return ("{i, i + %d}"):format(length - 1)
  end
  local step = (2 * length - 1 <= self.n and self:chance(30)) and 2 or 1
  local first = self:integer(1, self.n - (length - 1) * step)
  local last = first + (length - 1) * step
  if self:chance(25) then first, last, step = last, first, -step end
  return ("{%d, %d, %d}"):format(first, last, step)
end

function Writer:view(shape)
  local range = self:range(shape[1])
  if #shape == 2 then
    return ("%s%s[{%s, %s}]"):format(self:matrix(), self:choose{"", "", ".T"}, range,
      self:range(shape[2]))
  end
  if self:chance(40) then return ("%s[{%s}]"):format(self:vector(), range) end
  return self:choose{"%s[{%s, %s}]", "%s.T[{%s, %s}]"}:format(self:matrix(), self:position(), range)
end

function Writer:element()
  if self:chance(30) then return ("%s[%s]"):format(self:vector(), self:position()) end
  return self:choose{"%s[%s][%s]", "%s[{%s, %s}]"}:format(self:matrix(), self:position(),
    self:position())
end

function Writer:ids(length) return ("ids[{%s}]"):format(self:range(length)) end

-- Expressions come with a bound on their magnitude.
local function within(limit, text, bound)
  if bound <= limit then return text, bound end
  return ("(%s %% %d)"):format(text, STORED + 1), STORED
end

function Writer:stored(shape, depth) return (within(STORED, self:expression(shape, depth))) end

function Writer:scalar(depth)
  local kind = self:integer(1, 5)
  if kind == 1 then return ("%s:at(%s)"):format(self:vector(), self:position()), STORED end
  if kind == 2 then
    local operand = self:stored(self:shape(), depth - 1)
    return within(OPERAND, operand .. self:choose{":sum()", ":max()"}, STORED * self.n ^ 2)
  end
  if kind == 3 and self.turns then return "(i % 7)", 6 end
  return ("(%d)"):format(self:integer(-3, 3)), 3
end

-- Anything that broadcasts to `shape`.
function Writer:operand(shape, depth)
  local kind = self:integer(1, 6)
  if kind <= 2 then return self:scalar(depth) end
  return self:expression(kind == 3 and {shape[#shape]} or shape, depth)
end

local expressions = {}

function expressions.arithmetic(self, shape, depth)
  local a, a_bound = self:expression(shape, depth)
  local b, b_bound = self:operand(shape, depth)
  local operator = self:choose{"+", "+", "-", "*"}
  if self:chance(30) then a, b = b, a end
  return ("(%s %s %s)"):format(a, operator, b),
    operator == "*" and a_bound * b_bound or a_bound + b_bound
end

function expressions.choice(self, shape, depth)
  local a, a_bound = self:expression(shape, depth)
  local b, b_bound = self:operand(shape, depth)
  local text = self:chance(50) and ("np.maximum(%s, %s)"):format(a, b)
    or ("np.where(%s:gt(20), %s, %s)"):format(self:view(shape), a, b)
  return text, math.max(a_bound, b_bound)
end

function expressions.unary(self, shape, depth)
  local a, bound = self:expression(shape, depth)
  return self:choose{"(-%s)", "%s:copy()"}:format(a), bound
end

function expressions.gather(self, shape, depth)
  local axis, source = self:integer(1, #shape), {table.unpack(shape)}
  source[axis] = self.n
  local a, bound = self:expression(source, depth)
  return (axis == 1 and "%s[%s]" or "%s[{{}, %s}]"):format(a, self:ids(shape[axis])), bound
end

-- A view of a value that is still queued.
function expressions.slice(self, shape, depth)
  local a, bound = self:expression(#shape == 1 and {self.n} or {shape[2], self.n}, depth)
  return (#shape == 1 and "%s[{%s}]" or "%s.T[{%s}]"):format(a, self:range(shape[1])), bound
end

function expressions.reduction(self, shape, depth)
  if #shape == 2 then return expressions.arithmetic(self, shape, depth) end
  local axis, source = self:integer(1, 2), {shape[1], shape[1]}
  source[axis] = self:extent()
  return ("%s:%s(%d)"):format(self:stored(source, depth), self:choose{"sum", "min"}, axis),
    STORED * self.n
end

function Writer:expression(shape, depth)
  if depth <= 0 or self:chance(25) then return self:view(shape), STORED end
  local kind = self:choose{"arithmetic", "arithmetic", "arithmetic", "choice", "unary", "gather",
                           "slice", "reduction"}
  return within(OPERAND, expressions[kind](self, shape, depth - 1))
end

local statements = {}

function statements.store(self)
  local shape = self:shape()
  return ("%s:set(%s)"):format(self:view(shape), (within(STORED, self:operand(shape, 2))))
end

function statements.write(self)
  return ("%s = %s"):format(self:element(), (within(STORED, self:scalar(1))))
end

function statements.scatter(self)
  local length = self:extent()
  local target, shape = self:vector(), {length}
  if self:chance(50) then target, shape = self:matrix(), {length, self.n} end
  local ids, value = self:ids(length), self:stored(shape, 1)
  if self:chance(50) then return ("%s[%s] = %s"):format(target, ids, value) end
  return ("np.scatter_add(%s, %s, %s); %s:set(%s %% %d)"):format(target, ids, value, target, target,
    STORED + 1)
end

function statements.mask(self)
  return ("%s[%s:gt(40)] = %d"):format(self:matrix(), self:stored({self.n, self.n}, 1),
    self:integer(0, 9))
end

function statements.bind(self)
  if self:chance(50) then return ("%s = %s"):format(self:vector(), self:stored({self.n}, 2)) end
  return ("%s = %s"):format(self:matrix(), self:stored({self.n, self.n}, 2))
end

function statements.swap(self)
  return self:choose{"m1, m2 = m2, m1", "v1, v3 = v3, v1", "m3 = m2 % 59", "collectgarbage('step')"}
end

function statements.read(self)
  if self:chance(50) then return ("see(%s)"):format(self:element()) end
  return ("see(np.item(%s:sum()))"):format(self:stored(self:shape(), 2))
end

function statements.update(self)
  return ("%s = (%s + 2 * %s) %% %d"):format(self:element(), self:element(), self:element(),
    STORED + 1)
end

function statements.sweep(self)
  return ("for k = 1, %d do %s[%s][k] = %s[-k] end"):format(self.n, self:matrix(), self:position(),
    self:vector())
end

local stores = {"store", "store", "store", "write", "scatter", "mask"}
local simple = {"bind", "bind", "swap", "read", "update", "sweep", "branch", table.unpack(stores)}
local every = {"loop", "loop", table.unpack(simple)}

function statements.branch(self)
  local function body()
    return ("function() %s; %s end"):format(statements[self:choose(stores)](self),
      statements[self:choose(stores)](self))
  end
  return ("np.when(%s:at(%s), '>', 25, %s%s)"):format(self:vector(), self:position(), body(),
    self:chance(40) and ", " .. body() or "")
end

function Writer:block(kinds, length, indent)
  local lines = {}
  for k = 1, length do
    lines[k] = ("%s%s; step()"):format(indent, statements[self:choose(kinds)](self))
  end
  return table.concat(lines, "\n")
end

function statements.loop(self)
  self.turns = self:integer(2, math.min(self.n - 1, 12))
  local text = ("for i = 1, %d do\n%s\nend"):format(self.turns,
    self:block(simple, self:integer(1, 3), "  "))
  self.turns = nil
  return text
end

local frame = [[
local np, see, step = ...
local function data(shape, dtype, modulus, salt)
  local values = {}
  for k = 1, shape[1] * (shape[2] or 1) do
    values[k] = (k * k + salt) * 7919 % 10007 % modulus + 1
  end
  return np.array(values, dtype):reshape(shape)
end
local n, dtype = @n, "@dtype"
local m1, m2 = data({n, n}, dtype, 60, 1), data({n, n}, dtype, 60, 2)
local m3 = data({n, n}, dtype, 60, 3)
local v1, v2, v3 = data({n}, dtype, 60, 4), data({n}, dtype, 60, 5), data({n}, dtype, 60, 6)
local ids = data({n}, "int64", n, 7)
@body
for _, x in ipairs{m1, m2, m3, v1, v2, v3} do see(x:totable()) end
]]

-- The source of a chunk that takes np, see(value) for what it reads, and step(), which it calls
-- after each statement.
function program.write(seed, n, dtype, length)
  local writer = setmetatable({state = seed * 0x2545f4914f6cdd1d, n = n}, Writer)
  return (frame:gsub("@(%a+)", {n = n, dtype = dtype, body = writer:block(every, length, "")}))
end

return program
