---@meta
-- Picking, storing and reading elements.
-- luacheck: no unused

---@class neap
local np = {}

---A copy of one element as a 0-d array, with no wait. Of a mask, a Lua boolean.
---```lua
---local x = np.array{2, 4, 8}
---print(x / x:at(1)) --> [1. 2. 4.]
---```
---@param x neap.Operand
---@param ... neap.Integer
---@return neap.Array
function np.at(x, ...) end

---Stores into the whole array. The value is read in full before anything is written.
---```lua
---local x = np.range(1, 4)
---x["2:3"]:set(0)
---print(x) --> [1 0 0 4]
---```
---@param x neap.Array
---@param value neap.Operand
function np.set(x, value) end

---A copy of the rows that integer ids of any shape pick; along axis 1 by default.
---```lua
---print(np.array{10, 20, 30}:gather{3, 1, 1}) --> [30 10 10]
---```
---@param x neap.Operand
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function np.gather(x, ids, axis, options) end

---As `gather`, but an array with several axes needs `axis`.
---```lua
---print(np.array{10, 20, 30}:take({2, 0}, {base = 0})) --> [30 10]
---```
---@param x neap.Operand
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function np.take(x, ids, axis, options) end

---Adds values into the rows that the ids pick, once for each time that an id appears.
---```lua
---local x = np.zeros(3)
---x:scatter_add({1, 3, 3}, 1)
---print(x) --> [1. 0. 2.]
---```
---@param x neap.Array
---@param ids neap.Operand
---@param values neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
function np.scatter_add(x, ids, values, axis, options) end

---Copies `height` rows of `width` elements between contiguous arrays whose rows start a pitch of
---elements apart.
---```lua
---local x = np.zeros(6, "int64")
---np.copy2d(x, 3, np.range(1, 4), 2, 2, 2)
---print(x) --> [1 2 0 3 4 0]
---```
---@param x neap.Array
---@param dst_pitch neap.Integer
---@param src neap.Array
---@param src_pitch neap.Integer
---@param width neap.Integer
---@param height neap.Integer
function np.copy2d(x, dst_pitch, src, src_pitch, width, height) end

---Waits, and gives the only element.
---```lua
---print(math.type(np.range(1, 4):sum():item())) --> integer
---```
---@param x neap.Operand
---@return number|boolean
function np.item(x) end

---Waits, and gives the elements as nested lists.
---```lua
---print(table.concat(np.range(1, 3):totable(), ", ")) --> 1, 2, 3
---```
---@param x neap.Operand
---@return any
function np.totable(x) end
