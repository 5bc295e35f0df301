---@meta
-- Views in another shape.
-- luacheck: no unused

---@class neap
local np = {}

---A view of a row-major contiguous array, else a copy. One size may be -1.
---```lua
---print(np.range(1, 6):reshape(2, -1):row(2)) --> [4 5 6]
---```
---@param x neap.Operand
---@param shape neap.Shape
---@param ... neap.Integer
---@return neap.Array
function np.reshape(x, shape, ...) end

---A view with the axes in the given order, or else reversed.
---```lua
---print(np.array{{1, 2}, {3, 4}}:transpose():row(1)) --> [1 3]
---```
---@param x neap.Operand
---@param axes? neap.Axes
---@param ... neap.Integer
---@return neap.Array
function np.transpose(x, axes, ...) end

---A view with a new axis of length 1, or with several. They are counted in the result.
---```lua
---print(np.array{1, 2}:expand_dims(1)) --> [[1 2]]
---```
---@param x neap.Operand
---@param axis neap.Axes
---@return neap.Array
function np.expand_dims(x, axis) end

---A read-only view of a larger shape.
---```lua
---print(np.array{1, 2}:broadcast_to{3, 2}:sum(1)) --> [3 6]
---```
---@param x neap.Operand
---@param shape neap.Shape
---@return neap.Array
function np.broadcast_to(x, shape) end

---A view of a matrix's row.
---```lua
---print(np.array{{1, 2}, {3, 4}}:row(2)) --> [3 4]
---```
---@param x neap.Operand
---@param i neap.Integer
---@return neap.Array
function np.row(x, i) end

---A view of a matrix's column.
---```lua
---print(np.array{{1, 2}, {3, 4}}:col(-1)) --> [2 4]
---```
---@param x neap.Operand
---@param j neap.Integer
---@return neap.Array
function np.col(x, j) end
