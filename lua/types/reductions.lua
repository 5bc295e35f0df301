---@meta
-- The reductions that are not rows of kernels/reductions.def.
-- luacheck: no unused

---@class neap
local np = {}

---Whether `abs(x - y) <= atol + rtol * abs(y)` everywhere.
---```lua
---print(np.allclose({0.1 + 0.2}, {0.3})) --> true
---```
---@param x neap.Operand
---@param y neap.Operand
---@param options? neap.CloseOptions
---@return boolean|neap.Array
function np.allclose(x, y, options) end

---Whether the shapes and all the elements are equal.
---```lua
---print(np.range(1, 3):array_equal{1, 2, 3}) --> true
---```
---@param x neap.Operand
---@param y neap.Operand
---@param options? neap.EqualOptions
---@return boolean|neap.Array
function np.array_equal(x, y, options) end
