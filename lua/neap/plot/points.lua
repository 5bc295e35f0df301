-- np.plot and np.scatter.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local Grid = require "neap.plot.grid"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local series = require "neap.plot.series"

local points = {}

local MARGIN, MOST_RUNS = 0.04, 8000
local WITHIN_REACH = 100 -- in units; gnuplot drops a segment whose end overflows its integers

---@param list neap.SeriesList
---@param options table
---@param style string
---@return neap.Figure
local function new_figure(list, options, style)
  local low, high = series.extent(list, "x", options.logx)
  local x = Axis.new(low, high, {name = "xlim", limits = options.xlim, log = options.logx,
    margin = style == "points" and MARGIN or MARGIN / 4, whole = list[1] and not list[1].x})
  low, high = series.extent(list, "y", options.logy, options.xlim)
  local y = Axis.new(low, high, {name = "ylim", limits = options.ylim, log = options.logy,
    margin = MARGIN})
  return {x = x, y = y, style = style, series = #list}
end

---A layer with every point, unless one is out of reach.
---@param figure neap.Figure
---@param one neap.Series
---@param colour integer
---@return neap.Layer?
local function whole_layer(figure, one, colour)
  local x = figure.x:place(series.values(one, "x", 1, one.y.size)):totable()
  local y = figure.y:place(series.values(one, "y", 1, one.y.size)):totable()
  for i = 1, #x do
    if math.abs(x[i]) > WITHIN_REACH or math.abs(y[i]) > WITHIN_REACH then
      if figure.style == "lines" then return nil end
      x[i] = np.nan
    end
  end
  return {style = figure.style, colour = colour, x = x, y = y}
end

---A layer for each series if there are few points, or else one for each colour.
---@param figure neap.Figure
---@param list neap.SeriesList
---@param reduce fun(group: neap.Series[], colour: integer): neap.Layer
---@return neap.Layer[]
local function layers_of(figure, list, reduce)
  local layers, groups = {}, {}
  for i, one in ipairs(list) do
    local turn = (i - 1) % #colours.series + 1
    local layer = list.few and one.y.size > 0 and whole_layer(figure, one, colours.series[turn])
    if layer then
      layers[#layers + 1] = layer
    elseif one.y.size > 0 then
      groups[turn] = groups[turn] or {}
      table.insert(groups[turn], one)
    end
  end
  for turn, colour in ipairs(colours.series) do
    if groups[turn] then layers[#layers + 1] = reduce(groups[turn], colour) end
  end
  return layers
end

---An upright stroke for each run.
---@param grid neap.Grid
---@param runs integer[]
---@param colour integer
---@return neap.Layer
local function strokes(grid, runs, colour)
  local x, y, height = {}, {}, grid.rows + 1
  for i = 1, #runs, 2 do
    local at, n = runs[i] // height / (grid.columns - 1), #x
    x[n + 1], y[n + 1] = at, math.max(0, runs[i] % height - 0.3) / (grid.rows - 1)
    x[n + 2], y[n + 2] = at, math.min(1, (runs[i + 1] % height - 0.7) / (grid.rows - 1))
    x[n + 3], y[n + 3] = np.nan, np.nan
  end
  return {style = "lines", colour = colour, x = x, y = y}
end

---@param levels neap.Array a matrix of 0 to 255
---@param paint fun(t: number): integer, number?
---@return neap.Layer
local function image(levels, paint)
  return {style = "image", width = levels.shape[2], height = levels.shape[1],
    pixels = colours.paint(native.read_bytes(levels:astype("uint8")), paint)}
end

---@param figure neap.Figure
---@param area neap.Area
---@param group neap.Series[]
---@param colour integer
---@return neap.Layer
local function traced_layer(figure, area, group, colour)
  local fine = area.smooth and 2 or 1
  local grid = Grid.new(figure.x, figure.y, fine * area.width, fine * area.height,
    group[1].y.device)
  for _, one in ipairs(group) do grid:trace(one) end
  local runs = grid:runs()
  if runs.size <= 2 * MOST_RUNS then return strokes(grid, runs:totable(), colour) end
  local blocks = grid:matrix(grid:covered()):reshape{area.height, fine, area.width, fine}
  local levels = blocks:sum{axis = {2, 4}} * (255 // fine ^ 2)
  return image(levels, function(t) return colour, t ^ 0.7 end)
end

---A lone series shows its density by colour, and several by opacity, to tell them apart.
---@param figure neap.Figure
---@param area neap.Area
---@param group neap.Series[]
---@param colour integer
---@return neap.Layer
local function density_layer(figure, area, group, colour)
  local coarse = area.smooth and 2 or 1
  local grid = Grid.new(figure.x, figure.y, area.width // coarse, area.height // coarse,
    group[1].y.device)
  for _, one in ipairs(group) do grid:count(one) end
  local counts = grid:matrix(grid.sums)
  local levels = 1.5 + counts:log() * (254 / counts:max():maximum(16):log())
  return image(levels:maximum(0), function(t)
    if figure.series > 1 then return colour, 0.45 + 0.5 * t end
    return colours.along(area.plain and colours.maps.gray or colours.maps.density, t)
  end)
end

---@param style string
---@param reduce fun(figure: neap.Figure, area: neap.Area, ...): neap.Layer
---@return neap.Describer
local function describer(style, reduce)
  return function(data, options)
    local list = series.read(data)
    local figure = new_figure(list, options, style)
    return figure, function(area)
      return layers_of(figure, list, function(...) return reduce(figure, area, ...) end)
    end
  end
end

points.plot = describer("lines", traced_layer)
points.scatter = describer("points", density_layer)

return points
