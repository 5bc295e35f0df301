-- Arrays made after the model of another.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"

---@class neap.LikeOptions: neap.CreateOptions
---@field shape? neap.Shape

local LIKE = {"dtype", "shape", "device", "pinned"}

---The arguments for np.empty that take from `x` whatever `options` leaves out.
---@param x neap.Operand
---@param options? neap.Dtype|neap.LikeOptions
---@return neap.Shape shape
---@return neap.CreateOptions options
local function like(x, options)
  x = native.array(x)
  if options == nil then return x.shape, {dtype = x.dtype, device = x.device} end
  local dtype, shape, device, pinned = check.parameters(LIKE, options)
  if device == nil and not pinned then device = x.device end
  if dtype == nil then dtype = x.dtype end
  return shape or x.shape, {dtype = dtype, device = device, pinned = pinned}
end

---An array with the shape, type and device of `x`, whose elements are not set.
---```lua
---print(np.empty_like(np.zeros({2, 3}, "int8")).dtype) --> int8
---```
---@param x neap.Operand
---@param options? neap.Dtype|neap.LikeOptions
---@return neap.Array
---@method
function np.empty_like(x, options)
  return np.empty(like(x, options))
end

---Zeros, with the shape, type and device of `x`.
---```lua
---print(np.zeros_like{4, 5, 6}) --> [0 0 0]
---```
---@param x neap.Operand
---@param options? neap.Dtype|neap.LikeOptions
---@return neap.Array
---@method
function np.zeros_like(x, options)
  return np.zeros(like(x, options))
end

---Ones, with the shape, type and device of `x`.
---```lua
---print(np.ones_like({4, 5, 6}, {shape = 2})) --> [1 1]
---```
---@param x neap.Operand
---@param options? neap.Dtype|neap.LikeOptions
---@return neap.Array
---@method
function np.ones_like(x, options)
  return np.ones(like(x, options))
end

---An array filled with a value, with the shape, type and device of `x`.
---```lua
---print(np.full_like({4, 5, 6}, 7)) --> [7 7 7]
---```
---@param x neap.Operand
---@param value neap.Operand
---@param options? neap.Dtype|neap.LikeOptions
---@return neap.Array
---@method
function np.full_like(x, value, options)
  local shape, placement = like(x, options)
  return np.full(shape, value, placement)
end

---An array as it is, unless it needs another type or device; a list or number as a new array. With
---`copy = true` the result is always new, and with `copy = false` a need to copy is an error.
---```lua
---local x = np.arange(3)
---print(rawequal(np.asarray(x), x), np.asarray(x, "int8").dtype) --> true int8
---```
---@param values neap.Operand
---@param options? neap.Dtype|{dtype: neap.Dtype?, device: neap.Device?, copy: boolean?}
---@return neap.Array
function np.asarray(values, options)
  if options == nil then return native.array(values) end
  local dtype, device, copy = check.parameters({"dtype", "device", "copy"}, options)
  local array = native.is_array(values) and native.array(values)
  local serves = array and (dtype == nil or dtype == array.dtype)
    and (device == nil or device == array.device)
  if array and serves and not check.flag(copy, "copy") then return array end
  if not check.flag(copy, "copy", true) then check.fail("needs a copy, but copy is false") end
  return np.array(values, {dtype = dtype, device = device})
end

---A view of `x` if its elements lie in row-major order with no gaps, else such a copy. A 0-d array
---becomes a vector.
---```lua
---print(np.ascontiguousarray(np.arange(6)["1:-1:2"])) --> [0 2 4]
---```
---@param x neap.Operand
---@param dtype? neap.Dtype|{dtype: neap.Dtype}
---@return neap.Array
---@method
function np.ascontiguousarray(x, dtype)
  x = np.asarray(x, {dtype = check.parameters({"dtype"}, dtype)})
  return x:reshape(x.ndim == 0 and 1 or x.shape)
end
