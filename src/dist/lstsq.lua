-- Least squares over shares of rows. The triangle of the QR factorisation of [A b] has the same
-- solution, residuals and singular values as the rows that it stands for, and the triangle of
-- stacked triangles stands for all their rows. So they are merged in a tree, and rank 1 solves.
local np = require "neap"
local check = require "src.dist.check"
local collectives = require "src.dist.collectives"
local native = require "src.dist.native"
local shares = require "src.dist.shares"

local EPSILON = 0x1p-52
local BLOCK_ELEMENTS = {cpu = 1 << 17, cuda = 1 << 24} -- to fit a cache, or to fill a GPU
local FEW_SIDES = 16

---The most rows that a triangle has. Many columns of b share one row, for their residuals.
---@param n integer the columns of A
---@param columns integer those of [A b]
---@return integer
local function height_for(n, columns)
  return columns - n <= math.max(n, FEW_SIDES) and columns or n + 1
end

---@param x neap.Array
---@return neap.Array x with each column divided by its peak, unless that is 0
---@return neap.Array peaks
local function without_peaks(x)
  local peaks = np.abs(x):max(1)
  return x / np.where(peaks:gt(0), peaks, 1), peaks
end

---@param block neap.Array rows of [A b]
---@param n integer
---@return neap.Array triangle
local function factor(block, n)
  local columns = block.shape[2]
  if height_for(n, columns) == columns then return (np.linalg.qr(block, "r")) end
  if #block <= n + 1 then return block:copy() end
  local of_a, of_b = {1, n}, {n + 1, columns}
  local b, q, r = block[{{}, of_b}], np.linalg.qr(block[{{}, of_a}])
  local projected = q.T:matmul(b)
  local rest, peaks = without_peaks(b - q:matmul(projected))
  local triangle = np.zeros({n + 1, columns}, {device = block.device})
  triangle[{of_a, of_a}], triangle[{of_a, of_b}] = r, projected
  triangle[{n + 1, of_b}] = peaks * np.sqrt((rest * rest):sum(1))
  return triangle
end

---@param above neap.Array
---@param below neap.Array
---@param n integer
---@return neap.Array
local function merge(above, below, n)
  if #above == 0 or #below == 0 then return #above == 0 and below or above end
  local stacked <close> = np.concatenate{above, below}
  return factor(stacked, n)
end

---The triangle of `count` rows, on the CPU. Halving keeps the rounding from building up.
---@param a neap.Array
---@param b neap.Array a matrix
---@param skipped integer
---@param count integer
---@return neap.Array
local function triangle_of(a, b, skipped, count)
  local n, columns = a.shape[2], a.shape[2] + b.shape[2]
  if count * columns == 0 then return np.empty({0, columns}, {device = "cpu"}) end
  if count > math.max(BLOCK_ELEMENTS[a.device] // columns, 8 * height_for(n, columns)) then
    local half = count // 2
    return merge(triangle_of(a, b, skipped, half),
      triangle_of(a, b, skipped + half, count - half), n)
  end
  local block <close> = np.empty({count, columns}, {device = a.device})
  block[{{}, {1, n}}] = shares.rows(a, skipped, count)
  block[{{}, {n + 1, columns}}] = shares.rows(b, skipped, count)
  return factor(block, n):to("cpu")
end

---Leaves the triangle of all rows on rank 1. Each other rank sends one triangle.
---@param call neap.dist.Call
---@param triangle neap.Array
---@param n integer
---@param rows integer of all ranks
---@return neap.Array
local function merge_ranks(call, triangle, n, rows)
  local columns, distance = triangle.shape[2], 1
  local largest = {math.min(rows, height_for(n, columns)), columns}
  while distance < native.size do
    local place, other = (native.rank - 1) % (2 * distance), native.rank + distance
    local received = call:buffer(largest, "float64", "cpu")
    local from, into = native.span(call:sendable(triangle)), native.span(received)
    local heights, row_bytes = call:agree(nil, #triangle), shares.row_bytes(triangle)
    if place == distance then
      native.transfer({{rank = native.rank - distance, span = from, offset = 0,
                        bytes = #triangle * row_bytes}}, {})
    elseif place == 0 and heights[other] then
      native.transfer({}, {{rank = other, span = into, offset = 0,
                            bytes = heights[other] * row_bytes}})
      triangle = merge(triangle, shares.rows(received, 0, heights[other]), n)
    end
    distance = 2 * distance
  end
  return triangle
end

---np.linalg.lstsq judges rank with equal columns, to a tolerance that grows with the rows, and the
---triangle has few. Gives the directions that all the rows would keep, as rows of a matrix.
---@param a neap.Array
---@param rows integer
---@return neap.Array
local function kept_directions(a, rows)
  local scaled = without_peaks(a)
  local left, values = np.linalg.svd(scaled / np.maximum(np.sqrt((scaled * scaled):sum(1)), 1),
    {full_matrices = false})
  local rank = np.count_nonzero(values:gt(EPSILON * math.max(rows, a.shape[2]) * values[1]))
  return shares.rows(left.T, 0, rank --[[@as integer]])
end

---The four results in one vector.
---@param triangle neap.Array
---@param n integer the columns of A
---@param rows integer
---@param rcond? number
---@return neap.Array
local function solve(triangle, n, rows, rcond)
  local a, b = triangle[{{}, {1, n}}], triangle[{{}, {n + 1, triangle.shape[2]}}]
  local x, residuals, rank, singular = np.linalg.lstsq(a, b, {rcond = rcond})
  local kept = not rcond and np.item(rank) > 0 and kept_directions(a, rows)
  if kept and #kept < np.item(rank) then
    local _, lost = nil, b - kept.T:matmul(kept:matmul(b))
    x, _, rank = np.linalg.lstsq(kept:matmul(a), kept:matmul(b))
    residuals = (lost * lost):sum(1)
  end
  rank = np.full({1}, rank, {device = x.device})
  return np.concatenate{x:reshape{x.size}, residuals, rank, singular}
end

---@param a neap.Array
---@param b neap.Array
local function check_system(a, b)
  if a.ndim ~= 2 then check.refuse(a, "A", "a matrix") end
  if b.ndim > 2 or #b ~= #a then
    check.refuse(b, "b", ("a vector or a matrix with A's %d rows"):format(#a))
  end
  if a.device ~= b.device then
    check.fail("A and b are on different devices; move one with :to()")
  end
end

---@param call neap.dist.Call
---@param a any
---@param b any
---@param options any
---@return neap.Array solution
---@return neap.Array residuals
---@return neap.Array rank
---@return neap.Array singular_values
return function(call, a, b, options)
  a, b = check.rows(a, "A"), check.rows(b, "b")
  check_system(a, b)
  local rcond = check.options(options, "rcond").rcond
  if native.is_array(rcond) then rcond = np.item(rcond) end
  if rcond ~= nil and type(rcond) ~= "number" then check.refuse(rcond, "rcond", "a number") end
  local rows = shares.total(call:agree(("of %s and %s%s"):format(check.describe_rows(a),
    check.describe_rows(b), rcond and (" with rcond %.17g"):format(rcond) or ""), #a))

  local n, k, is_vector = a.shape[2], b.shape[2] or 1, b.ndim == 1
  local own = triangle_of(a, is_vector and b:expand_dims(2) or b, 0, #a)
  local triangle = merge_ranks(call, own, n, rows)
  local results = native.rank == 1 and solve(triangle, n, rows, rcond) or nil
  results = collectives.spread(call, results, 1, "cpu", true):to(a.device)

  local dtype = a.dtype == "float32" and b.dtype == "float32" and "float32" or "float64"
  return shares.rows(results, 0, n * k):reshape(shares.shape(b, n)):astype(dtype),
    shares.rows(results, n * k, k):astype(dtype):reshape(is_vector and {} or {k}),
    shares.rows(results, n * k + k, 1):astype("int64"):reshape{},
    shares.rows(results, n * k + k + 1, math.min(rows, n)):astype(dtype)
end
