-- The panels of a figure as they are to be drawn: with their axes, pens and legends settled.
local Axis = require "neap.plot.axis"
local check = require "neap.check"
local pens = require "neap.plot.pens"

local views = {}

---Fills go behind lines and markers, whatever the order in which they were added.
local DEPTHS = {
  {image = true}, {band = true, bars = true, boxes = true}, {rule = true},
  {contour = true, lines = true, points = true},
}

---@alias neap.LegendEntry {label: string, pen: neap.Pen?, layer: neap.Layer?}

---@class neap.View
---@field panel neap.PanelState
---@field options table the panel's
---@field x neap.Axis
---@field y neap.Axis
---@field draws neap.Draw[] by layer
---@field pens neap.Pen[][] by layer
---@field series integer
---@field has table<string, boolean> the styles of its layers
---@field entries neap.LegendEntry[]
---@field aspect? number the area's width over its height
---@field scale? neap.Axis what the colours of `map` stand for
---@field map? integer[]
---@field scale_label? string
---@field hides_x? boolean the panel below has the labels of the ticks
---@field hides_y? boolean the panel to the left has them

---An axis with room for every layer on it.
---@param name "x"|"y"
---@param settings neap.AxisSettings
---@param extents neap.Extent[]
---@return neap.Axis
local function axis_for(name, settings, extents)
  if settings.log and (settings.date or settings.names) then
    check.fail("an axis of %s cannot be logarithmic", settings.date and "dates" or "categories")
  end
  local low, high = math.huge, -math.huge
  local request = {name = name .. "lim", limits = settings.limits, log = settings.log,
    date = settings.date, names = settings.names, margin = 0, stops = {}, whole = #extents > 0}
  for _, extent in ipairs(extents) do
    low, high = math.min(low, extent.low), math.max(high, extent.high)
    request.margin = math.max(request.margin, extent.margin or 0)
    request.whole = request.whole and extent.whole == true
    request.reversed = request.reversed or extent.reversed
    for stop in pairs(extent.stops or {}) do request.stops[stop] = true end
  end
  if settings.names then low, high = math.min(low, 0.7), math.max(high, #settings.names + 0.3) end
  return Axis.new(low, high, request)
end

---The colour bar is an image's, if there is one, and then contours over it are plain lines.
---@param view neap.View
local function choose_scale(view)
  for _, layer in ipairs(view.panel.layers) do
    if layer.scale and (layer.style == "image" or not (view.scale or view.has.image)) then
      view.scale, view.map = layer.scale, layer.map
      view.scale_label = layer.options.labels and layer.options.labels[1]
    end
  end
end

---@param view neap.View
local function list_entries(view)
  for i, layer in ipairs(view.options.legend ~= false and view.panel.layers or {}) do
    local names_colours = layer.style == "image" or layer.scale and layer.scale == view.scale
    for series, label in ipairs(not names_colours and layer.options.labels or {}) do
      if label ~= "" then
        table.insert(view.entries, {label = label, pen = view.pens[i][series], layer = layer})
      end
    end
  end
end

---@param panel neap.PanelState
---@param extents table<neap.AxisSettings, neap.Extent[]> gets those of its layers
---@return neap.View
local function measure(panel, extents)
  local view = {panel = panel, options = panel.options, draws = {}, has = {}, entries = {}}
  view.pens, view.series = pens.for_layers(panel.layers)
  local across, up = extents[panel.x] or {}, extents[panel.y] or {}
  extents[panel.x], extents[panel.y] = across, up
  for i, layer in ipairs(panel.layers) do
    across[#across + 1], up[#up + 1], view.draws[i] = layer.measure(panel.x, panel.y)
    view.has[layer.style] = true
  end
  choose_scale(view)
  list_entries(view)
  return view
end

---@param view neap.View
---@return number?
local function aspect_of(view)
  local square = view.options.aspect == "equal"
  for _, layer in ipairs(view.options.aspect == nil and view.panel.layers or {}) do
    square = square or layer.square == true
  end
  return square and math.abs(view.x:half_span() / view.y:half_span()) or nil
end

---@param state neap.FigureState
---@return neap.View[] row by row
function views.of(state)
  local all, extents, axes = {}, {}, {}
  for i, panel in ipairs(state.panels) do all[i] = measure(panel, extents) end
  for i, view in ipairs(all) do
    local panel = view.panel
    for _, name in ipairs{"x", "y"} do
      local settings = panel[name]
      axes[settings] = axes[settings] or axis_for(name, settings, extents[settings])
      view[name] = axes[settings]
    end
    view.aspect = aspect_of(view)
    view.hides_x = panel.row < state.rows and state.panels[i + state.columns].x == panel.x
    view.hides_y = panel.column > 1 and state.panels[i - 1].y == panel.y
  end
  return all
end

---Adds the drawings of each layer to an area.
---@param view neap.View
---@param area neap.Area
function views.fill(view, area)
  for _, styles in ipairs(DEPTHS) do
    for i, layer in ipairs(view.panel.layers) do
      if styles[layer.style] then view.draws[i](view, area, view.pens[i]) end
    end
  end
end

return views
