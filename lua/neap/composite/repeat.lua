-- Copies that repeat an array's elements.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"
local operands = require "neap.operands"

local AXIS, MOST_AXES = {"axis"}, 8

---Repeats along each axis with one pass, by broadcasting along a new axis beside it.
---@param x neap.Array
---@param counts integer[] one for each axis
---@param whole boolean whether the axis repeats as a whole, or each element in its place
---@return neap.Array
local function repeated(x, counts, whole)
  local shape, spread, extents, size = x.shape, x.shape, {}, 1
  for axis, extent in ipairs(shape) do
    extents[axis] = extent * (counts[axis] + 0.0)
    size = size * math.max(extents[axis], 1)
  end
  if size > 2 ^ 56 then
    operands.refuse_extents(x, extents, "the result is too large: it may have 2^56 elements")
  end
  for axis = #shape, 1, -1 do
    local extent, count = shape[axis], counts[axis]
    shape[axis] = extent * count
    if extent == 1 then
      spread[axis] = count
    elseif count ~= 1 and #spread < MOST_AXES then
      x = x:expand_dims(whole and axis or axis + 1)
      table.insert(spread, whole and axis or axis + 1, count)
    elseif count ~= 1 then
      local places = np.arange(shape[axis], {device = x.device})
      x = x:gather(whole and places % extent or places // count, axis, {base = 0})
      spread[axis] = shape[axis]
    end
  end
  return x:broadcast_to(spread):copy():reshape(shape)
end

---A new array of whole copies of `x`, so many along each of its last axes. More counts than axes
---add axes in front.
---```lua
---print(np.tile({1, 2}, 3), np.tile({1, 2}, {1, 2})) --> [1 2 1 2 1 2] [[1 2 1 2]]
---```
---@param x neap.Operand
---@param counts neap.Integer|neap.Integer[]
---@return neap.Array
---@method
function np.tile(x, counts)
  x, counts = native.array(x), operands.sizes(counts, "a count")
  while x.ndim < #counts do x = x:expand_dims(1) end
  while #counts < x.ndim do table.insert(counts, 1, 1) end
  return repeated(x, counts, true)
end

---@param x neap.Array
---@param counts any a list or a vector, with more or fewer than one item
---@param axis integer
---@return neap.Array
local function repeated_unevenly(x, counts, axis)
  local vector, total = native.integer_array(counts, "the counts", x), 0
  if vector.ndim ~= 1 or vector.size ~= x.shape[axis] then
    check.fail("the counts have shape %s, but axis %d has extent %d",
               check.shape_text(vector.shape), axis, x.shape[axis])
  end
  if type(counts) == "table" then
    for _, count in ipairs(operands.sizes(counts, "a count")) do total = total + (count + 0.0) end
  elseif vector.size > 0 then
    local least, sum = vector:min(), vector:sum("float64")
    operands.size(least, "a count")
    total = native.number(sum, "a count")
  end
  if total > 2 ^ 53 then
    local extents = x.shape --[=[@as number[]]=]
    extents[axis] = total
    local reason = ("the counts add up to %g, which is too large"):format(total)
    operands.refuse_extents(x, extents, reason)
  end
  local places = np.range(1, math.floor(total), {device = x.device})
  return x:gather(np.searchsorted(np.cumsum(vector, {dtype = "int64"}), places), axis)
end

---NumPy's `repeat`, which is a keyword in Lua: a new array with each element along an axis so many
---times in a row. With no axis, `x` is flattened. An array of counts waits; a list does not.
---```lua
---print(np.repeat_interleave({1, 2}, 2)) --> [1 1 2 2]
---print(np.repeat_interleave({1, 2, 3}, {2, 0, 1})) --> [1 1 3]
---```
---@param x neap.Operand
---@param counts neap.Integer|neap.Integer[] one for all the elements, or one for each
---@param axis? neap.Integer|{axis: neap.Integer}
---@return neap.Array
---@method
function np.repeat_interleave(x, counts, axis)
  x, axis = native.array(x), check.parameters(AXIS, axis)
  if axis == nil then x = operands.flat(x) end
  axis = check.axis(axis == nil and 1 or axis, x.ndim)
  if type(counts) == "table" and #counts ~= 1 or native.is_array(counts) and counts.size ~= 1 then
    return repeated_unevenly(x, counts, axis)
  end
  local each = {1, 1, 1, 1, 1, 1, 1, 1}
  each[axis] = operands.sizes(counts, "the count")[1]
  return repeated(x, each, false)
end
