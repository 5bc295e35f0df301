-- The layer of fill_between.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local Grid = require "neap.plot.grid"
local arguments = require "neap.plot.arguments"
local polygons = require "neap.plot.polygons"
local series = require "neap.plot.series"

---The lowest and highest that the edges come in each column of the picture.
---@param x neap.Array in units, as the edges are
---@param one neap.Array
---@param other neap.Array
---@param area neap.Area
---@return neap.Array x, neap.Array low, neap.Array high
local function envelope(x, one, other, area)
  local grid = Grid.new(Axis.UNITS.x, Axis.UNITS.y, 2 * area.width, 2 * area.height, x.device)
  grid.keeps_all = true
  grid:trace{x = x, y = one}
  grid:trace{x = x, y = other}
  local covered, last = grid:matrix(grid:covered()):to("cpu"), grid.rows - 1
  local columns = np.linspace(0, 1, grid.columns, {device = "cpu"})
  return np.where(covered:any(1), columns, np.nan), (covered:argmax(1) - 1) / last,
    1 - (covered:flip(1):argmax(1) - 1) / last
end

---A polygon for each run of points between gaps.
---@param x number[]
---@param one number[]
---@param other number[]
---@param pen neap.Pen
---@return neap.Drawing
local function between(x, one, other, pen)
  local drawing, corners = {style = "areas", pen = pen, x = {}, y = {}}, {}
  for i = 1, #x + 1 do
    if x[i] and x[i] == x[i] then
      corners[#corners + 1] = {x[i], one[i]}
    elseif #corners > 0 then
      for k = i - 1, i - #corners, -1 do corners[#corners + 1] = {x[k], other[k]} end
      polygons.add(drawing, corners)
      corners = {}
    end
  end
  return drawing
end

---@type neap.LayerReader
return function(data)
  local along = {y = arguments.vector(data[1], "x")}
  local list = series.pair({along.y}, {series.beside(along, arguments.vector(data[2], "y1"), "y1"),
    series.beside(along, arguments.vector(data[3] or 0, "y2"), "y2")})
  local function draw(view, area, with)
    local one, other = view.y:reach(list[1].y), view.y:reach(list[2].y)
    local x = view.x:place(series.whole(list[1], "x")) + 0 * (one + other) -- or NaN with them
    if not list.few then x, one, other = envelope(x, one, other, area) end
    table.insert(area.drawings, between(x:totable(), one:totable(), other:totable(), with[1]))
  end
  return {style = "band", series = 1, measure = function(x, y)
    local across, up = series.extents(list, x, y, list)
    return across, up, draw
  end}
end
