-- Reduces any number of points to a grid of the picture's size, on the device that holds them.
--
-- A line is traced as it would be drawn. In each column that it touches, a segment covers a span of
-- rows, which adds 1 at its start and takes 1 away after its end; a running sum then tells which
-- cells are covered. That keeps every spike and every gap, and assumes no order in x.
local np = ... ---@type neap
local series = require "neap.plot.series"

-- Segments that cross more columns than this between them, in one piece of a series, have all but
-- filled the region that they cross, and are thinned.
local MOST_CROSSINGS = 1 << 22
local TILES, GOLDEN_RATIO = 32, 0.6180339887498949

---@class neap.Grid
---@field x neap.Axis
---@field y neap.Axis
---@field columns integer
---@field rows integer
---@field sums neap.Array column after column, each with a spare cell on top
---@field keeps_all? boolean a line that is above or below the grid covers its nearest row
local Grid = {}
Grid.__index = Grid

---Segments in cells, with their left ends first.
---@alias neap.Segments {x1: neap.Array, y1: neap.Array, x2: neap.Array, y2: neap.Array}

---The centres of the first and last cells lie at the ends of each axis.
---@param x neap.Axis
---@param y neap.Axis
---@param columns integer
---@param rows integer
---@param device string
---@return neap.Grid
function Grid.new(x, y, columns, rows, device)
  local sums = np.zeros{columns * (rows + 1), dtype = "int64", device = device}
  return setmetatable({x = x, y = y, columns = columns, rows = rows, sums = sums}, Grid)
end

---Some points, measured in cells from 0.
---@param one neap.Series
---@param first integer
---@param last integer
---@return neap.Array x, neap.Array y
function Grid:locate(one, first, last)
  local x = self.x:place(series.values(one, "x", first, last)) * (self.columns - 1) + 0.5
  local y = self.y:place(series.values(one, "y", first, last)) * (self.rows - 1) + 0.5
  if x.device == self.sums.device then return x, y end
  return x:to(self.sums.device), y:to(self.sums.device)
end

---Positions in `sums`: that of a spare cell, wherever `inside` is false.
---@param inside neap.Array
---@param column neap.Array
---@param row neap.Array
---@return neap.Array
function Grid:ids(inside, column, row)
  inside = inside & column:ge(0) & column:lt(self.columns)
  return np.where(inside, column * (self.rows + 1) + row + 1, self.rows + 1):astype("int32")
end

---The cells as a matrix, bottom row first.
---@param cells neap.Array laid out as `sums` is
---@return neap.Array
function Grid:matrix(cells)
  return cells:reshape{self.columns, self.rows + 1}[{{}, {1, self.rows}}].T
end

---Counts the points in each cell.
---@param one neap.Series
function Grid:count(one)
  for first, last in series.pieces(one.y.size) do
    local x, y = self:locate(one, first, last)
    self.sums:scatter_add(self:ids(y:ge(0) & y:lt(self.rows), x:floor(), y:floor()), 1)
  end
end

---The segments from each point of `first` to `last` to the next. One with a missing end shrinks to
---its other end, so that a point between two gaps still shows.
---@param one neap.Series
---@param first integer
---@param last integer
---@return neap.Segments
function Grid:segments(one, first, last)
  local ahead = math.min(1, one.y.size - 1)
  local xa, ya = self:locate(one, first, last)
  local xb, yb = self:locate(one, first + ahead, last + ahead)
  local has_a, has_b = xa:eq(xa) & ya:eq(ya), xb:eq(xb) & yb:eq(yb)
  local a_is_left, a_is_right = ~has_b | has_a & xa:le(xb), ~has_b | has_a & xa:gt(xb)
  return {
    x1 = np.where(has_a | has_b, np.where(a_is_left, xa, xb), -1),
    x2 = np.where(has_a | has_b, np.where(a_is_right, xa, xb), -1),
    y1 = np.where(a_is_left, ya, yb),
    y2 = np.where(a_is_right, ya, yb),
  }
end

---Where the span of each segment in its given column starts and stops.
---@param s neap.Segments
---@param column neap.Array
---@return neap.Array, neap.Array
function Grid:span(s, column)
  local slope = (s.y2 - s.y1) / (s.x2 - s.x1)
  local enters = np.where(column:le(s.x1), s.y1, s.y1 + slope * (column - s.x1))
  local leaves = np.where((column + 1):gt(s.x2), s.y2, s.y1 + slope * (column + 1 - s.x1))
  local low, high = enters:minimum(leaves):floor(), enters:maximum(leaves):floor()
  if self.keeps_all then low, high = low:clip(0, self.rows - 1), high:clip(0, self.rows - 1) end
  local inside = high:ge(0) & low:lt(self.rows)
  return self:ids(inside, column, low:maximum(0)),
    self:ids(inside, column, (high + 1):minimum(self.rows))
end

---@param s neap.Segments
---@param column neap.Array
function Grid:cover(s, column)
  local starts, stops = self:span(s, column)
  self.sums:scatter_add(starts, 1)
  self.sums:scatter_add(stops, -1)
end

---A mask of one segment for each tile of the picture in which any has the given end.
---@param x neap.Array
---@param y neap.Array
---@param positions neap.Array
---@return neap.Array
function Grid:one_for_each_tile(x, y, positions)
  local function tile(cell, cells)
    return (cell * (TILES / cells)):maximum(0):minimum(TILES - 1):astype("int32")
  end
  local tiles = tile(x, self.columns) * TILES + tile(y, self.rows) + 1
  local chosen = np.zeros{TILES * TILES, dtype = "int64", device = x.device}
  chosen[tiles] = positions
  return chosen[tiles]:eq(positions)
end

---A mask of an even `share` of the segments, and of those that lead where few others do.
---@param s neap.Segments
---@param share number
---@return neap.Array
function Grid:thin(s, share)
  local positions = np.range(1, s.x1.size, 1, {device = s.x1.device})
  return (positions * GOLDEN_RATIO % 1):lt(share) | self:one_for_each_tile(s.x1, s.y1, positions)
    | self:one_for_each_tile(s.x2, s.y2, positions)
end

---Covers the columns after the first of each segment.
---@param s neap.Segments
function Grid:cross(s)
  local last = s.x2:floor():minimum(self.columns - 1)
  local counts = (last - s.x1:floor():maximum(-1)):maximum(0):astype("int64")
  local total = counts:sum():item()
  if total > MOST_CROSSINGS then
    self:cover(s, s.x2:floor())
    counts = counts * self:thin(s, MOST_CROSSINGS / total)
    total = counts:sum():item()
  end
  local ends = counts:cumsum()
  for from, to in series.pieces(total) do
    local crossing = np.range(from, to, 1, {device = ends.device})
    local ids = ends:searchsorted(crossing)
    self:cover({x1 = s.x1[ids], y1 = s.y1[ids], x2 = s.x2[ids], y2 = s.y2[ids]},
      last[ids] - (ends[ids] - crossing))
  end
end

---Adds the line through the points.
---@param one neap.Series
function Grid:trace(one)
  for first, last in series.pieces(one.y.size == 1 and 1 or one.y.size - 1) do
    local segments = self:segments(one, first, last)
    self:cover(segments, segments.x1:floor())
    self:cross(segments)
  end
end

---A mask, laid out as `sums` is, of the cells that lines cover.
---@return neap.Array
function Grid:covered()
  return self.sums:cumsum():gt(0)
end

---Where each upright run of covered cells starts and stops, as offsets in `sums`.
---@return neap.Array
function Grid:runs()
  local after = self.sums:cumsum()
  local offsets = np.arange(0, after.size, 1, {dtype = "int32", device = after.device})
  return offsets[after:gt(0) ~ after:gt(self.sums)]
end

return Grid
