---@meta
-- luacheck: no unused

---@class neap
local np = {}

---The product, along some axes or all. Floats never overflow on the way to a result that fits.
---```lua
---print(np.prod{2, 3, 4}) --> 24
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.SumOptions
---@param options? neap.SumOptions
---@return neap.Array
function np.prod(x, axis, options) end
