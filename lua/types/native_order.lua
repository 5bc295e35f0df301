---@meta
-- The checks of values that neap's own Lua can queue. They fail as errors found on the device.
-- luacheck: no unused

---@class neap.Native
local native = {}

---@param x neap.Array a vector
---@param name "digitize" the function that the error names
function native.require_ascending(x, name) end

---Requires values from 0 to 1.
---@param x neap.Array
---@param name string the function that the error names: `quantile` or one of its kin
function native.require_fractions(x, name) end
