---@meta
-- Lets neap's own Lua call the elementwise functions, which kernels/ops.def alone describes.

---@class neap
---@field [string] fun(a: neap.Operand, b?: any, c?: any, options?: any): neap.Array
