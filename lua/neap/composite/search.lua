-- Where elements are: those that are not zero, the greatest, and each among bins.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"

---The indices of the elements that are not zero, as a matrix with a row for each. It waits.
---```lua
---print(np.argwhere{{0, 7}, {0, 0}}) --> [[1 2]]
---```
---@param x neap.Operand
---@return neap.Array
---@method
function np.argwhere(x)
  x = native.array(x)
  if x.ndim > 0 then return np.stack({x:nonzero()}, 2) end
  return np.flatnonzero(x):expand_dims(2)[{{}, {1, 0}}]
end

---The indices of the elements that are not zero, in `x` as a vector. It waits.
---```lua
---print(np.flatnonzero{{0, 7}, {8, 0}}) --> [2 3]
---```
---@param x neap.Operand
---@return neap.Array
---@method
function np.flatnonzero(x)
  x = native.array(x)
  return x:reshape{x.size}:nonzero()
end

---For each element, the index `i` with `bins[i - 1] <= x < bins[i]`: 1 below the first edge, and
---`#bins + 1` from the last on. With `right`, the other end is the closed one. `bins` may descend.
---```lua
---print(np.digitize({5, 10, 25}, {10, 20})) --> [1 2 3]
---```
---@param x neap.Operand
---@param bins neap.Operand
---@param right? boolean|{right: boolean}
---@return neap.Array
---@method
function np.digitize(x, bins, right)
  x = native.array(x, bins)
  bins = native.array(bins, x)
  local side = check.flag(check.parameters({"right"}, right), "right") and "left" or "right"
  if bins.ndim ~= 1 then
    check.fail("the bins must be a vector, not shape %s", check.shape_text(bins.shape))
  end
  if #bins < 2 or native.is_seen_to_ascend(bins) then return bins:searchsorted(x, side) end
  local descends = native.pick(bins, 1, 1):gt(native.pick(bins, 1, -1))
  local ascending = np.where(descends, np.flip(bins), bins)
  native.require_ascending(ascending, "digitize")
  local places = ascending:searchsorted(x, side)
  return np.where(descends, #bins + 2 - places, places)
end

local LEAST_WIDTH = 32

---The indices of the first `k` in each row's order. A long row is cut into blocks, and only the `k`
---with the best extremes, and the ragged end, are sorted: `k` elements beat any in the others.
---@param rows neap.Array
---@param k integer
---@param largest boolean
---@return neap.Array
local function leaders(rows, k, largest)
  local count, length = #rows, rows.shape[2]
  local width = math.floor(math.sqrt(length / math.max(k, 1)))
  if width < LEAST_WIDTH or k * count == 0 then
    return native.slice(rows:argsort{descending = largest}, 2, 1, k)
  end
  local whole, placed = length - length % width, {device = rows.device}
  local blocks = native.slice(rows, 2, 1, whole):reshape{count, -1, width}
  local chosen = leaders(largest and blocks:nanmax(3) or blocks:nanmin(3), k, largest):sort()
  local inside = (chosen:expand_dims(3) - 1) * width + np.range(1, width, 1, placed)
  local ragged = np.range(whole + 1, length, 1, placed):broadcast_to{count, length - whole}
  local candidates = np.concatenate({inside:reshape{count, -1}, ragged}, 2)
  local order = np.take_along_axis(rows, candidates):argsort{descending = largest}
  return np.take_along_axis(candidates, native.slice(order, 2, 1, k))
end

---The `k` greatest elements along an axis, greatest first, and their indices. Of equal elements the
---earlier comes first, and NaN is picked last.
---```lua
---print(np.topk({5, 9, 1, 7}, 2)) --> [9 7] [2 4]
---```
---@param x neap.Operand
---@param k neap.Integer
---@param axis? neap.Integer|{axis: neap.Integer?, largest: boolean?} the last by default
---@param largest? boolean|{largest: boolean} false picks the least
---@return neap.Array values
---@return neap.Array indices
---@method
function np.topk(x, k, axis, largest)
  x, k = native.array(x), native.integer(k, "k")
  axis, largest = check.parameters({"axis", "largest"}, axis, largest)
  axis = check.axis(axis == nil and -1 or axis, x.ndim)
  if k < 0 or k > x.shape[axis] then
    check.fail("k is %d, but must be from 0 to the axis's length, %d", k, x.shape[axis])
  end
  local lines = np.moveaxis(x, axis, -1)
  local shape, count = lines.shape, 1
  for i = 1, #shape - 1 do count = count * shape[i] end
  local rows = lines:reshape{count, shape[#shape]}
  shape[#shape] = k
  local indices = leaders(rows, k, check.flag(largest, "largest", true)):reshape(shape)
  indices = np.moveaxis(indices, -1, axis):copy()
  return np.take_along_axis(x, indices, axis), indices
end
