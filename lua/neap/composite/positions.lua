-- Arrays of indices: making them, converting them and picking by them.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"
local operands = require "neap.operands"

---Positions from 0, for those from 1 or from the end. Any out of range is found on the device.
---@param positions neap.Array
---@param size integer
---@return neap.Array
local function from_zero(positions, size)
  local ones = np.ones(1, {dtype = "int64", device = positions.device}):broadcast_to{size}
  local wide = positions:astype("int64")
  return np.where(wide:gt(0), wide - 1, wide + size) * ones:gather(positions)
end

---A copy of the elements that `indices` picks along an axis, as `argsort` gives them. It has as
---many axes as `x`, and the two broadcast on the others.
---```lua
---print(np.take_along_axis({{10, 20}, {30, 40}}, {{2}, {1}}, 2):ravel()) --> [20 30]
---```
---@param x neap.Operand
---@param indices neap.Operand
---@param axis? neap.Integer|{axis: neap.Integer} the last by default
---@return neap.Array
---@method
function np.take_along_axis(x, indices, axis)
  indices = native.integer_array(indices, "the indices", x)
  axis = check.parameters({"axis"}, axis)
  return native.take_along_axis(native.array(x, indices), indices, axis == nil and -1 or axis)
end

---For an array of some shape, the index of each element along each axis: the result's `[i]` has
---that shape, and holds the indices along axis `i`, from 1.
---```lua
---print(np.indices{2, 3}[2]:row(1)) --> [1 2 3]
---```
---@param shape neap.Shape
---@param options? neap.Dtype|{dtype: neap.Dtype?, device: neap.Device?}
---@return neap.Array
function np.indices(shape, options)
  local dtype, device = check.parameters({"dtype", "device"}, options)
  local extents, layers = operands.sizes(shape, "a size"), {}
  if #extents == 0 then return np.zeros(0, {dtype = dtype or "int64", device = device}) end
  for axis = 1, #extents do
    local steps = {0, 0, 0, 0, 0, 0, 0, 0}
    steps[axis] = 1
    layers[axis] = native.ramp(extents, steps, 1, {dtype = dtype, device = device})
  end
  return native.stack(layers, 1)
end

---The indices along each axis of `shape` that stand for a row-major position, as `argmax` gives it.
---A Lua number gives Lua integers. All count from 1.
---```lua
---local x = np.array{{1, 2, 3}, {9, 5, 6}}
---print(np.unravel_index(x:argmax(), x.shape)) --> 2 1
---```
---@param position integer|neap.Operand
---@param shape neap.Shape
---@return integer|neap.Array ...
function np.unravel_index(position, shape)
  local extents, size, indices = operands.sizes(shape, "a size"), 1.0, {}
  for _, extent in ipairs(extents) do size = size * extent end
  if size > 2 ^ 53 then check.fail("shape %s is too large", check.shape_text(extents)) end
  size = math.floor(size)
  local rest
  if type(position) == "number" then
    position = native.integer(position, "the position")
    if position == 0 or position > size or position < -size then
      check.fail("position %d is out of range for shape %s", position, check.shape_text(extents))
    end
    rest = position < 0 and position + size or position - 1
  else
    rest = from_zero(native.integer_array(position, "the positions"), size)
  end
  for axis = #extents, 1, -1 do
    local extent = math.max(extents[axis], 1)
    indices[axis], rest = rest % extent + 1, rest // extent
  end
  return native.give_indices(table.unpack(indices))
end
