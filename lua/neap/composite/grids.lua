-- Geometric progressions and grids of coordinates.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"
local operands = require "neap.operands"

---@class neap.LogspaceOptions: neap.LinspaceOptions
---@field base? neap.Number 10 by default

---@class neap.MeshOptions
---@field indexing? "xy"|"ij" with "xy", the default, the first two axes are exchanged
---@field sparse? boolean leaves each grid with extent 1 on the axes of the others
---@field copy? boolean false gives views, which are read-only

local DEFAULT_COUNT = 50
local POWER_ERROR = 2 ^ -46 -- relative; allows for the rounding of the exponent too

---@param value any
---@param what string
---@return number|neap.Array real a Lua float, or a 0-d float64 array that has not been read
local function real(value, what)
  if native.is_array(value) and value.ndim == 0 then return value:astype("float64") end
  return native.number(value, what) + 0.0
end

---@param value number|neap.Array
---@return number|neap.Array
local function log_of_magnitude(value)
  return type(value) == "number" and math.log(math.abs(value), 10) or np.log10(np.abs(value))
end

---@param powers neap.Array in float64
---@param dtype? neap.Dtype
---@param pinned? boolean
---@return neap.Array
local function powers_as(powers, dtype, pinned)
  if dtype == nil and pinned == nil then return powers end
  if dtype ~= nil and np.isdtype(dtype, "integral") then
    -- A power that falls just short of a whole number must not be truncated to the one below.
    local whole = np.rint(powers)
    powers = np.where(np.abs(powers - whole):le(np.abs(whole) * POWER_ERROR), whole, powers)
  end
  return np.array(powers, {dtype = dtype, pinned = pinned})
end

---`base` to the power of each value that `linspace` gives. An integer type truncates them, but
---unlike NumPy takes a power that is whole to within rounding as whole.
---```lua
---print(np.logspace(0, 3, 4, {base = 2, dtype = "int64"})) --> [1 2 4 8]
---```
---@param start neap.Number
---@param stop neap.Number
---@param ... neap.Integer|neap.Dtype|neap.LogspaceOptions the count, 50 by default, and options
---@return neap.Array
function np.logspace(start, stop, ...)
  local count, endpoint, base, dtype, device, pinned =
      operands.typed_parameters({"num", "endpoint", "base", "dtype", "device", "pinned"}, ...)
  base = real(base == nil and 10 or base, "the base")
  device = device or native.is_array(base) and base.device or nil
  count = operands.integer_or(count, "the count", DEFAULT_COUNT)
  local exponents <close> = np.linspace(start, stop, count, {endpoint = endpoint, device = device})
  return powers_as(np.power(base, exponents), dtype, pinned)
end

---Whether an end that `dtype` holds has lost digits on its way through a float.
---@param value any
---@param dtype? neap.Dtype
---@return boolean
local function is_rounded(value, dtype)
  return (dtype == "int64" or dtype == "uint64") and math.type(value) == "integer"
    and value ~= value + 0.0
end

---Values from `start` to `stop`, each a constant multiple of the one before. The ends are exact,
---and an integer type is treated as in `logspace`.
---```lua
---print(np.geomspace(1, 256, 5, "int64")) --> [  1   4  16  64 256]
---```
---@param start neap.Number
---@param stop neap.Number
---@param ... neap.Integer|neap.Dtype|neap.LinspaceOptions the count, 50 by default, and options
---@return neap.Array
function np.geomspace(start, stop, ...)
  local count, endpoint, dtype, device, pinned =
      operands.typed_parameters({"num", "endpoint", "dtype", "device", "pinned"}, ...)
  local first, last = start, stop
  start, stop = real(start, "the start"), real(stop, "the stop")
  local plain = type(start) == "number" and type(stop) == "number"
  if plain and (start == 0 or stop == 0 or (start < 0) ~= (stop < 0)) then
    check.fail("the ends are %s and %s, but must have one sign and not be 0", start, stop)
  end
  count = operands.integer_or(count, "the count", DEFAULT_COUNT)
  local exponents <close> = np.linspace(log_of_magnitude(start), log_of_magnitude(stop), count,
                                        {endpoint = endpoint, device = device})
  local places <close> = np.range(1, count, {device = exponents.device})
  local values = np.copysign(np.power(10, exponents), start)
  if not plain then values = np.where((start / stop):gt(0), values, np.nan) end
  if endpoint ~= false then values = np.where(places:eq(count), stop, values) end
  values = powers_as(np.where(places:eq(1), start, values), dtype, pinned)
  if count > 0 and is_rounded(first, dtype) then values[1] = first end
  if count > 1 and endpoint ~= false and is_rounded(last, dtype) then values[count] = last end
  return values
end

---The coordinates of each point of the grid that some vectors span, as one array for each vector.
---```lua
---local x, y = np.meshgrid({1, 2, 3}, {7, 8})
---print(x:row(2), y:row(2)) --> [1 2 3] [8 8 8]
---```
---@param ... neap.Operand|neap.MeshOptions
---@return neap.Array ...
function np.meshgrid(...)
  local vectors, count = {...}, select("#", ...)
  local options = operands.is_options(vectors[count]) and table.remove(vectors, count) or nil
  local indexing, sparse, copy = check.parameters({"indexing", "sparse", "copy"}, options)
  count = options and count - 1 or count
  local swaps = check.choice(indexing, "indexing", {"xy", "ij"}) == "xy" and count > 1
  sparse, copy = check.flag(sparse, "sparse"), check.flag(copy, "copy", true)
  local grids, shape = operands.arrays(vectors, count), {}
  for i = 1, count do
    local axis, grid = swaps and i <= 2 and 3 - i or i, operands.flat(grids[i])
    shape[axis] = grid.size
    for other = 1, count do
      if other ~= axis then grid = grid:expand_dims(other) end
    end
    grids[i] = grid
  end
  for i = 1, count do
    local view = grids[i]:broadcast_to(sparse and grids[i].shape or shape)
    grids[i] = copy and view:copy() or view
  end
  return table.unpack(grids, 1, count)
end
