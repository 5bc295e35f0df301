-- The layers of plot, scatter and errorbar, and the rules of axhline and axvline.
local check = require "neap.check"
local errors = require "neap.plot.errors"
local native = require "neap.native"
local series = require "neap.plot.series"
local strokes = require "neap.plot.strokes"

local points = {}

---@param style "lines"|"points"
---@return neap.LayerReader
local function reader(style)
  return function(data, options)
    local list = series.read(data)
    local bars = errors.read(list, options)
    local function draw(view, area, with)
      errors.draw(bars, view, area, with, options.capsize)
      local pen = with[1] or {}
      local axes = {x = view.x, y = view.y, alone = view.series == 1 and #bars == 0}
      if pen.width then strokes.lines(axes, area, list, with) end
      if pen.marker then strokes.points(axes, area, list, with) end
    end
    local joined = (options.linestyle or style == "lines") and options.linestyle ~= "none"
    return {style = style, series = #list, reduced = not list.few, measure = function(x, y)
      local across, up = series.extents(errors.with_ends(list, bars), x, y, joined and list or {})
      if style == "points" or options.marker and list.few or #bars > 0 then
        across.margin = up.margin
      end
      across.whole = list[1] and not list[1].x
      return across, up, draw
    end}
  end
end

points.plot = reader("lines")
points.scatter = reader("points")

---@type neap.LayerReader
function points.errorbar(data, options)
  if data[3] ~= nil then
    if options.yerr ~= nil then check.fail("yerr is given twice") end
    options.yerr = data[3]
  end
  if options.yerr == nil and options.xerr == nil then check.fail("needs yerr or xerr") end
  return points.scatter(data, options)
end

---@param across "x"|"y" the axis that the rule runs along
---@return neap.LayerReader
function points.rule(across)
  return function(data)
    local name = across == "x" and "y" or "x"
    local level = series.read{native.number(data[1] or 0, name) + 0.0}
    local function draw(view, area, with)
      local at = view[name]:place(level[1].y):item()
      if with[1].width and at >= 0 and at <= 1 then
        table.insert(area.drawings, {style = "lines", pen = with[1], [across] = {0, 1},
          [name] = {at, at}})
      end
    end
    return {style = "rule", series = 1, across = across, measure = function(x, y)
      local low, high = series.extent(level, "y", (name == "x" and x or y).log)
      local extents = {[name] = {low = low, high = high, margin = series.MARGIN}}
      return extents.x, extents.y, draw
    end}
  end
end

return points
