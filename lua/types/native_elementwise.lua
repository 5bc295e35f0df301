---@meta
-- Lets neap's own Lua call the functions that the tables in kernels/ alone describe.

---@class neap
---@field [string] fun(a: neap.Operand, b?: any, c?: any, options?: any): neap.Array

---@class neap.Random
---@field [string] fun(...: any): neap.Array
