-- Who has which rows.
local native = require "src.dist.native"

local shares = {}

---The earlier ranks have one row more, if they cannot all have as many.
---@param rows integer
---@param rank integer
---@return integer first
---@return integer last
function shares.range(rows, rank)
  local each, more = rows // native.size, rows % native.size
  return (rank - 1) * each + math.min(rank - 1, more) + 1, rank * each + math.min(rank, more)
end

---The rows of the ranks `from` to `to`: all of them by default.
---@param counts integer[]
---@param from? integer
---@param to? integer
---@return integer
function shares.total(counts, from, to)
  local total = 0
  for rank = from or 1, math.min(to or #counts, #counts) do total = total + counts[rank] end
  return total
end

---@param x neap.Array
---@return integer
function shares.row_bytes(x)
  local bytes, shape = native.itemsize(x), x.shape
  for axis = 2, #shape do bytes = bytes * shape[axis] end
  return bytes
end

---The shape of so many of x's rows.
---@param x neap.Array
---@param rows integer
---@return integer[]
function shares.shape(x, rows)
  return {rows, table.unpack(x.shape, 2)}
end

---A view of `count` rows, after the first `skipped`.
---@param x neap.Array
---@param skipped integer
---@param count integer
---@return neap.Array
function shares.rows(x, skipped, count)
  return x[{{skipped + 1, skipped + count}}]
end

return shares
