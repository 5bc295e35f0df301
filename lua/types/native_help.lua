---@meta
-- The functions in C that np.help reads from.
-- luacheck: no unused

---@class neap.Native
local native = {}

---The text of each embedded Lua file, by its path.
---@return table<string, string>
function native.sources() end

---A row of one of the .def tables.
---@class neap.help.Row
---@field name string
---@field summary string
---@field example string

---@class neap.help.Operation: neap.help.Row
---@field arity integer

---@class neap.help.Reduction: neap.help.Row
---@field takes_dtype boolean
---@field gives "ARRAY"|"INTEGER"|"BOOLEAN" with no axis left

---@class neap.help.Distribution: neap.help.Row
---@field parameters string each with its default: "k=REQUIRED scale=1 "
---@field dtype neap.Dtype

---The rows of kernels/ops.def.
---@return neap.help.Operation[]
function native.operations() end

---The scans in the table of library calls.
---@return neap.help.Row[]
function native.scans() end

---The rows of kernels/reductions.def.
---@return neap.help.Reduction[]
function native.reductions() end

---The distributions of kernels/samplers.def.
---@return neap.help.Distribution[]
function native.distributions() end
