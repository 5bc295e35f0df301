---@meta
-- Linear algebra.
-- luacheck: no unused

---@class neap.Linalg
local linalg = {}

---The minimum-norm least-squares solution of `a x = b`. All four results queue. Without `rcond`,
---rank is judged after scaling the columns to equal length.
---@param a neap.Operand
---@param b neap.Operand
---@param options? {rcond: number?}
---@return neap.Array x
---@return neap.Array residuals the sum of their squares, for each column of `b`
---@return neap.Array rank
---@return neap.Array singular_values
function linalg.lstsq(a, b, options) end
