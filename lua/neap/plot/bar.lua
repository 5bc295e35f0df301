-- The layer of bar. The bars of several series stand side by side.
local np = ... ---@type neap
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local errors = require "neap.plot.errors"
local pens = require "neap.plot.pens"
local polygons = require "neap.plot.polygons"
local series = require "neap.plot.series"

local FILLED = 0.8 -- of the space between neighbours

---The least distance between two places that differ, or 1.
---@param list neap.SeriesList
---@return number
local function spacing(list)
  local least = np.inf
  for _, one in ipairs(list) do
    if one.y.size > 1 then
      least = math.min(least, series.bounds(series.whole(one, "x"):sort():diff(), true):item())
    end
  end
  return least < np.inf and least or 1
end

---For each series, the middles of the bars' tops, and two opposite corners.
---@param list neap.SeriesList
---@param options table
---@param named? boolean
---@return neap.SeriesList tops, neap.Series[] bases, neap.Series[] corners
local function stand(list, options, named)
  local tops, bases, corners = {few = true}, {}, {}
  local width = (options.width or FILLED * (named and 1 or spacing(list))) / #list
  for i, one in ipairs(list) do
    local x = series.whole(one, "x") + (i - (#list + 1) / 2) * width
    local base = series.beside(one, arguments.vector(options.bottom or 0, "bottom"), "bottom")
    tops[i] = {x = x, y = base + series.whole(one, "y")}
    bases[i], corners[i] = {x = x - width / 2, y = base}, {x = x + width / 2, y = tops[i].y}
  end
  return tops, bases, corners
end

---@param base neap.Series
---@param corner neap.Series
---@param axes neap.AxisPair
---@param pen neap.Pen
---@return neap.Drawing
local function boxes(base, corner, axes, pen)
  local drawing = {style = "areas", solid = true, pen = pen, x = {}, y = {}}
  local lefts, rights = axes.x:reach(base.x):totable(), axes.x:place(corner.x):totable()
  local bottoms, tops = axes.y:reach(base.y):totable(), axes.y:place(corner.y):totable()
  for i, left in ipairs(lefts) do
    local right, bottom, top = rights[i], bottoms[i], tops[i]
    if math.abs((right - left) * (top - bottom)) > 0 then
      polygons.add(drawing, {{left, bottom}, {left, top}, {right, top}, {right, bottom}})
    end
  end
  return drawing
end

---@type neap.LayerReader
return function(data, options, named)
  local list = series.read(data)
  if not list.few then check.fail("cannot draw over %d bars; use plot or hist", series.FEW) end
  local tops, bases, corners = stand(list, options, named)
  local bars = errors.read(tops, options)
  local function draw(view, area, with)
    local inks = {}
    for i, pen in ipairs(with) do
      table.insert(area.drawings, boxes(bases[i], corners[i], view, pen))
      inks[i] = pens.like(pen, {colour = colours.INK, opacity = 1})
    end
    errors.draw(bars, view, area, inks, options.capsize)
  end
  return {style = "boxes", series = #list, measure = function(x, y)
    local all = {} -- with every corner, as the limits of x may cut a bar
    for i, base in ipairs(bases) do
      local top = corners[i]
      table.move({base, top, {x = base.x, y = top.y}, {x = top.x, y = base.y}}, 1, 4, #all + 1, all)
    end
    local across, up = series.extents(errors.with_ends(all, bars), x, y)
    local lowest, highest = series.extent(bases, "y", y.log)
    if y.log and up.low < lowest then up.low, lowest = up.low / 2, up.low / 2 end
    up.stops = {[lowest] = true, [highest] = true}
    across.margin, across.whole = 0.03, true
    for _, one in ipairs(list) do
      across.whole = across.whole and (series.whole(one, "x") % 1):eq(0):all():item()
    end
    return across, up, draw
  end}
end
