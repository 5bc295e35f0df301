-- Fills the ghost rows at both ends of a share. They usually come from the two neighbours, but
-- shares with fewer rows than that pass the question on.
local check = require "src.dist.check"
local native = require "src.dist.native"
local shares = require "src.dist.shares"

local UP, DOWN = -1, 1

---@class neap.dist.Stencil
---@field width integer
---@field periodic boolean
---@field counts integer[] each rank's own rows

---The ranks within reach in one direction, nearest first, each with the rows that lie between.
---@param stencil neap.dist.Stencil
---@param direction integer
---@return fun(): integer?, integer
local function neighbours(stencil, direction)
  local rank, between = native.rank, 0
  local wraps = stencil.periodic and shares.total(stencil.counts) > 0
  return function()
    rank = wraps and (rank + direction - 1) % native.size + 1 or rank + direction
    local gap = between
    if gap >= stencil.width or not stencil.counts[rank] then return nil, gap end
    between = gap + stencil.counts[rank]
    return rank, gap
  end
end

---Both lists run through the directions of travel in one order, and then by distance, so the
---messages between any two ranks pair up. Offsets and lengths are in rows, of two blocks each: the
---first and last `edge` own rows, and the upper and lower ghosts.
---@param stencil neap.dist.Stencil
---@param edge integer
---@return table[] sends
---@return table[] receipts
---@return table<integer, integer> filled how many ghosts get a value, by side
local function plan(stencil, edge)
  local width, sends, receipts, filled = stencil.width, {}, {}, {[UP] = 0, [DOWN] = 0}
  for _, travel in ipairs{UP, DOWN} do
    for rank, gap in neighbours(stencil, travel) do
      local rows = math.min(width - gap, edge)
      sends[#sends + 1] = {rank = rank, rows = rows,
                           skipped = travel == UP and 0 or 2 * edge - rows}
    end
    for rank, gap in neighbours(stencil, -travel) do
      local rows = math.min(width - gap, stencil.counts[rank])
      receipts[#receipts + 1] = {rank = rank, rows = rows,
                                 skipped = travel == UP and width + gap or width - gap - rows}
      filled[-travel] = gap + rows
    end
  end
  return sends, receipts, filled
end

---@param messages table[]
---@param span neap.dist.Span
---@param row_bytes integer
---@return neap.dist.Message[]
local function in_bytes(messages, span, row_bytes)
  for _, message in ipairs(messages) do
    message.span, message.offset = span, message.skipped * row_bytes
    message.bytes = message.rows * row_bytes
  end
  return messages
end

---@param call neap.dist.Call
---@param x any
---@param options any
return function(call, x, options)
  options = check.options(options, "width", "periodic")
  local width, periodic = check.integer(options.width or 1, "width", 0), options.periodic or false
  if type(periodic) ~= "boolean" then check.refuse(periodic, "periodic", "true or false") end
  if not native.is_array(x) or x.ndim == 0 or #x // 2 < width then
    check.refuse(x, "x", ("an array with %d ghost rows at each end"):format(width))
  end
  local own, row_bytes = #x - 2 * width, shares.row_bytes(x)
  local edge = math.min(width, own)
  local edges = call:buffer(shares.shape(x, 2 * edge), x.dtype, x.device)
  local ghosts = call:buffer(shares.shape(x, 2 * width), x.dtype, x.device)
  shares.rows(edges, 0, edge):set(shares.rows(x, width, edge))
  shares.rows(edges, edge, edge):set(shares.rows(x, width + own - edge, edge))
  local from, into = native.span(edges), native.span(ghosts)

  local counts = call:conclude(("of %s with width %d%s"):format(check.describe_rows(x), width,
    periodic and ", periodic" or ""), own)
  local sends, receipts, filled = plan({width = width, periodic = periodic, counts = counts}, edge)
  native.transfer(in_bytes(sends, from, row_bytes), in_bytes(receipts, into, row_bytes))
  local above, below = filled[UP], filled[DOWN]
  shares.rows(x, width - above, above):set(shares.rows(ghosts, width - above, above))
  shares.rows(x, width + own, below):set(shares.rows(ghosts, width, below))
end
