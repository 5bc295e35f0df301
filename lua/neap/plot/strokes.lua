-- Series as lines or as markers: point for point if they are few, and else reduced to the picture.
local np = ... ---@type neap
local Grid = require "neap.plot.grid"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local pens = require "neap.plot.pens"
local series = require "neap.plot.series"

local strokes = {}

local MOST_RUNS = 8000
local WITHIN_REACH = 100 -- in units; gnuplot drops a segment whose end overflows its integers

---@alias neap.AxisPair {x: neap.Axis, y: neap.Axis, alone: boolean?} alone if there is one series

---A drawing with every point, unless a line has one that is out of reach.
---@param axes neap.AxisPair
---@param one neap.Series
---@param pen neap.Pen
---@param style string
---@return neap.Drawing?
local function whole(axes, one, pen, style)
  local x = axes.x:place(series.whole(one, "x")):totable()
  local y = axes.y:place(series.whole(one, "y")):totable()
  for i = 1, #x do
    if math.abs(x[i]) > WITHIN_REACH or math.abs(y[i]) > WITHIN_REACH then
      if style == "lines" then return nil end
      x[i] = np.nan
    end
  end
  return {style = style, pen = pen, x = x, y = y}
end

---An upright stroke for each run.
---@param grid neap.Grid
---@param runs integer[]
---@param pen neap.Pen
---@return neap.Drawing
local function uprights(grid, runs, pen)
  local x, y, height = {}, {}, grid.rows + 1
  for i = 1, #runs, 2 do
    local at, n = runs[i] // height / (grid.columns - 1), #x
    x[n + 1], y[n + 1] = at, math.max(0, runs[i] % height - 0.3) / (grid.rows - 1)
    x[n + 2], y[n + 2] = at, math.min(1, (runs[i + 1] % height - 0.7) / (grid.rows - 1))
    x[n + 3], y[n + 3] = np.nan, np.nan
  end
  return {style = "lines", pen = pens.like(pen, {dash = "-"}), x = x, y = y}
end

---@param levels neap.Array a matrix of 0 to 255
---@param paint fun(t: number): integer, number?
---@return neap.Drawing
local function image(levels, paint)
  return {style = "image", width = levels.shape[2], height = levels.shape[1], x = {0, 1},
    y = {0, 1}, pixels = colours.paint(native.read_bytes(levels:astype("uint8")), paint)}
end

---@alias neap.Reducer fun(axes: neap.AxisPair, area: neap.Area, group: table, pen: neap.Pen): table

---@type neap.Reducer
local function traced(axes, area, group, pen)
  local fine = area.smooth and 2 or 1
  local grid = Grid.new(axes.x, axes.y, fine * area.width, fine * area.height, group[1].y.device)
  for _, one in ipairs(group) do grid:trace(one) end
  local runs = grid:runs()
  if runs.size <= 2 * MOST_RUNS then return uprights(grid, runs:totable(), pen) end
  local blocks = grid:matrix(grid:covered()):reshape{area.height, fine, area.width, fine}
  local levels = blocks:sum{axis = {2, 4}} * (255 // fine ^ 2)
  return image(levels, function(t) return pen.colour, t ^ 0.7 * (pen.opacity or 1) end)
end

---A lone series shows its density by colour, and several by opacity, to tell them apart.
---@type neap.Reducer
local function density(axes, area, group, pen)
  local coarse = area.smooth and 2 or 1
  local grid = Grid.new(axes.x, axes.y, area.width // coarse, area.height // coarse,
    group[1].y.device)
  for _, one in ipairs(group) do grid:count(one) end
  local counts = grid:matrix(grid.sums)
  local levels = 1.5 + counts:log() * (254 / counts:max():maximum(16):log())
  return image(levels:maximum(0), function(t)
    if not axes.alone or pen.chosen then return pen.colour, 0.45 + 0.5 * t end
    return colours.along(area.plain and colours.maps.gray or colours.maps.density, t)
  end)
end

---Draws each series if there are few points, or else all those of one colour together.
---@param style "lines"|"points"
---@param reduce neap.Reducer
---@return fun(axes: neap.AxisPair, area: neap.Area, list: neap.SeriesList, with: neap.Pen[])
local function drawer(style, reduce)
  return function(axes, area, list, with)
    local groups, by_colour = {}, {}
    for i, one in ipairs(list) do
      local pen = with[i]
      local drawing = list.few and one.y.size > 0 and whole(axes, one, pen, style)
      if drawing then
        table.insert(area.drawings, drawing)
      elseif by_colour[pen.colour] and one.y.size > 0 then
        table.insert(by_colour[pen.colour], one)
      elseif one.y.size > 0 then
        by_colour[pen.colour] = {one, pen = pen}
        groups[#groups + 1] = by_colour[pen.colour]
      end
    end
    for _, group in ipairs(groups) do
      table.insert(area.drawings, reduce(axes, area, group, group.pen))
    end
  end
end

strokes.lines = drawer("lines", traced)
strokes.points = drawer("points", density)

return strokes
