---@meta
-- The functions in C that only the module's own Lua can see. Ranks count from 1.
-- luacheck: no unused

---The memory of a contiguous array. It holds until that array is next used.
---@class neap.dist.Span

---@class neap.dist.Message
---@field rank integer the other end
---@field span neap.dist.Span
---@field offset integer in bytes
---@field bytes integer

---@class neap.dist.Reader
---@field describe fun(self: self, name?: string): neap.Dtype, integer[]
---@field load fun(self: self, name?: string, first: integer, last: integer, on: string): neap.Array

---@class neap.dist.Writer
---@field append fun(self: self, rows: neap.Array)
---@field commit fun(self: self)

---@class neap.dist.Native
---@field rank integer
---@field size integer
---@field cuda_aware boolean
local native = {}

---Waits for all ranks. Gives the count of each if they claim the same, and else the objection.
---@param claim string what this rank is about to do; with no count, why it has failed
---@param count? integer
---@return integer[]|string
function native.agree(claim, count) end

---"file:line: " of the script.
---@return string
function native.where() end

---Wraps `fn` so that its 0-d results pass through `settle`, called as if by the script.
---@param fn function
---@param settle function
---@return function
function native.publish(fn, settle) end

---@param value any
---@return boolean
function native.is_array(value) end

---@param x neap.Array
---@return boolean
function native.is_contiguous(x) end

---@param x neap.Array
---@return integer
function native.itemsize(x) end

---Waits for queued work.
---@param x neap.Array
---@return neap.dist.Span
function native.span(x) end

---@param sends neap.dist.Message[]
---@param receipts neap.dist.Message[]
function native.transfer(sends, receipts) end

---@param span neap.dist.Span
---@param root integer
function native.broadcast(span, root) end

---@param text? string the root's
---@param length integer
---@param root integer
---@return string
function native.broadcast_text(text, length, root) end

---Each rank has filled its own part of the span, and gets the others'.
---@param span neap.dist.Span
---@param counts integer[] of each rank's part
---@param unit integer the bytes that a count of 1 stands for
function native.complete(span, counts, unit) end

---@param path string
---@return neap.dist.Reader
function native.reader(path) end

---@param path string
---@param like neap.Array gives the type, and the shape of a row
---@param rows integer
---@return neap.dist.Writer
function native.writer(path, like, rows) end

return native
