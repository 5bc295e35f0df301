---@meta
-- Reductions.
-- luacheck: no unused

---@class neap
local np = {}

---The sum, along some axes or all.
---```lua
---local x = np.array{{1, 2}, {3, 4}}
---print(x:sum(), x:sum(1)) --> 10 [4 6]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function np.sum(x, axis, options) end

---The mean, along some axes or all.
---```lua
---print(np.array{{1, 2}, {3, 4}}:mean{axis = 2}) --> [1.5 3.5]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function np.mean(x, axis, options) end

---The least element, along some axes or all.
---```lua
---print(np.array{3, 1, 2}:min()) --> 1
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function np.min(x, axis, options) end

---The greatest element, along some axes or all.
---```lua
---print(np.array{{1, 5}, {3, 4}}:max(1)) --> [3 5]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function np.max(x, axis, options) end

---The position of the least element, from 1. A Lua integer without an axis or `keepdims`.
---```lua
---print(np.array{3, 1, 2}:argmin()) --> 2
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.argmin(x, axis, options) end

---The position of the greatest element, from 1. A Lua integer without an axis or `keepdims`.
---```lua
---print(np.array{{1, 5}, {4, 3}}:argmax(2)) --> [2 1]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.argmax(x, axis, options) end

---How many elements are not zero. A Lua integer without an axis or `keepdims`.
---```lua
---print(np.range(1, 10):gt(7):count_nonzero()) --> 3
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.count_nonzero(x, axis, options) end

---Whether any element is non-zero. A Lua boolean if no axis remains.
---```lua
---print(np.array{1, -2, 3}:lt(0):any()) --> true
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function np.any(x, axis, options) end

---Whether every element is non-zero. A Lua boolean if no axis remains.
---```lua
---print(np.array{1, -2, 3}:gt(0):all()) --> false
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function np.all(x, axis, options) end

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
