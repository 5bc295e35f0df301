---@meta
-- Questions about types.
-- luacheck: no unused

---@class neap
local np = {}

---The type that arithmetic on all of these would give. A Lua number takes the type of the others
---where its kind allows.
---```lua
---print(np.result_type("int8", "uint8"), np.result_type("float32", 0.5)) --> int16 float32
---```
---@param ... neap.Dtype|neap.Array|number|boolean
---@return neap.Dtype
function np.result_type(...) end
