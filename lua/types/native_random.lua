---@meta
-- What the samplers that are written in Lua need of C.
-- luacheck: no unused

---@class neap.Native
local native = {}

---Queues a check that fails as an error found on the device, in its sampler's name.
---@param x neap.Array
---@param name "alpha"|"n"|"pvals"|"sum"|"cov" "sum" is that of `pvals` without the last, and "cov"
---a mask of what is wrong with one
function native.require_parameter(x, name) end

---From now until the running composite returns, a generator for some rows draws as a plain one.
function native.draw_whole() end

---The rows of each draw that a generator gives, or 0 and 0 for all. Nil for any other value.
---@param value any
---@return integer? first
---@return integer? last
function native.generator_rows(value) end
