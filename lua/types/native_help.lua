---@meta
-- The functions in C that np.help reads from.
-- luacheck: no unused

---@class neap.Native
local native = {}

---The text of each embedded Lua file, by its path.
---@return table<string, string>
function native.sources() end

---The rows of the table of elementwise operations.
---@return {name: string, summary: string, example: string, arity: integer}[]
function native.operations() end

---The scans in the table of library calls.
---@return {name: string, summary: string, example: string}[]
function native.scans() end
