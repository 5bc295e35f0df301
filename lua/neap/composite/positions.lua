-- Arrays of indices: making them, converting them and picking by them.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"

---A copy of the elements that `indices` picks along an axis, as `argsort` gives them. It has as
---many axes as `x`, and the two broadcast on the others.
---```lua
---print(np.take_along_axis({{10, 20}, {30, 40}}, {{2}, {1}}, 2):ravel()) --> [20 30]
---```
---@param x neap.Operand
---@param indices neap.Operand
---@param axis? neap.Integer|{axis: neap.Integer} the last by default
---@return neap.Array
function np.take_along_axis(x, indices, axis)
  indices = native.integer_array(indices, "the indices", x)
  axis = check.parameters({"axis"}, axis)
  return native.take_along_axis(native.array(x, indices), indices, axis == nil and -1 or axis)
end
