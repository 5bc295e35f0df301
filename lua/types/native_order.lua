---@meta
-- Statistics and checks that neap's own Lua can queue. Checks fail as errors found on the device.
-- luacheck: no unused

---@class neap.Native
local native = {}

---@param x neap.Array a vector
---@param name "digitize"|"interp" the function that the error names
function native.require_ascending(x, name) end

---Whether the host can see that a vector ascends, with no wait. False tells nothing.
---@param x neap.Array
---@return boolean
function native.is_seen_to_ascend(x) end

---Requires values from 0 to 1.
---@param x neap.Array
---@param name string the function that the error names: `quantile` or one of its kin
function native.require_fractions(x, name) end

---Requires that a search which skips NaN has found something.
---@param extremes neap.Array
---@param name string the function that the error names: `nanargmin` or `nanargmax`
function native.require_found(extremes, name) end

---@param x neap.Array
---@param ddof neap.Number
---@param root boolean for the standard deviation
---@param skip_nan boolean
---@param options neap.SumOptions
---@return neap.Array
function native.variance(x, ddof, root, skip_nan, options) end
