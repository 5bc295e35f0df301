-- Views that drop, move or reverse axes.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"

---A view with the elements in reverse order, along some axes or all.
---```lua
---print(np.array{{1, 2}, {3, 4}}:flip(2):row(1)) --> [2 1]
---```
---@param x neap.Operand
---@param axis? neap.Axes|{axis: neap.Axes}
---@return neap.Array
function np.flip(x, axis)
  x = native.array(x)
  local key, shape = {}, x.shape
  for i = 1, x.ndim do key[i] = {} end
  for _, i in ipairs(check.axes(check.parameters({"axis"}, axis), x.ndim)) do
    if shape[i] > 0 then key[i] = {-1, 1, -1} end
  end
  return x.ndim == 0 and x:reshape{} or x[key]
end
