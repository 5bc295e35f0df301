-- Sums of exponentials, taken from the greatest value so that none overflows.
---@class neap
local np = ...
local convert = require "neap.convert"
local native = require "neap.native"
local reduction = require "neap.reduction"

local as = convert.as

---@param x neap.Operand
---@param given neap.Reduction
---@return neap.Array shifted the values less `top`, in at least float32
---@return neap.Array top their greatest, or 0 if that is not finite
---@return neap.Dtype dtype of the result
local function shift(x, given)
  x = native.array(x)
  local dtype = reduction.float_type(x)
  local wide = dtype == "float64" and dtype or "float32"
  local top = as(x.size > 0 and x:max(given.kept) or x:sum(given.kept), wide)
  top = np.where(np.isfinite(top), top, 0)
  return as(x, wide) - top, top, dtype
end

---`log(sum(exp(x)))`, along some axes or all, with no overflow.
---```lua
---print(np.logsumexp({{1000, 1000}}, 2)) --> [1000.69314718]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
---@method
function np.logsumexp(x, axis, options)
  local given = reduction.read({}, axis, options)
  local shifted, top, dtype = shift(x, given)
  -- The greatest term is 1, and stays out of the sum so that the others keep their digits.
  local is_top = shifted:eq(0)
  local rest = np.where(is_top, 0, np.exp(shifted)):sum(given.along)
  local ones = as(is_top:sum(given.along) - 1, rest.dtype)
  return as(np.log1p(rest + ones) + top:reshape(rest.shape), dtype)
end

---`exp(x)`, scaled to sum to 1 along some axes; as in SciPy, over all of them by default.
---```lua
---print(np.softmax{1000, 1000}) --> [0.5 0.5]
---```
---@param x neap.Operand
---@param axis? neap.Axes|{axis: neap.Axes}
---@return neap.Array
---@method
function np.softmax(x, axis)
  local given = reduction.read({}, axis)
  local shifted, _, dtype = shift(x, given)
  local terms = np.exp(shifted)
  local total = terms:sum(given.kept)
  return as(terms / np.where(np.isinf(total), np.nan, total), dtype)
end

---The logarithm of `softmax`, which keeps its digits where that underflows.
---```lua
---print(np.log_softmax{0, -1000}) --> [    0. -1000.]
---```
---@param x neap.Operand
---@param axis? neap.Axes|{axis: neap.Axes}
---@return neap.Array
---@method
function np.log_softmax(x, axis)
  local given = reduction.read({}, axis)
  local shifted, _, dtype = shift(x, given)
  return as(shifted - np.log(np.exp(shifted):sum(given.kept)), dtype)
end
