-- A figure is a grid of panels, and a panel has layers. This is what a script has said of them.
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local kinds = require "neap.plot.kinds"
local text = require "neap.text"

local LONGEST_FORMAT = #"C0o--" -- of matplotlib's

local figure = {
  PANEL_OPTIONS = "title xlabel ylabel xlim ylim logx logy xdate legend grid aspect",
  FILE_OPTIONS = "size fontsize dpi",
}

---@class neap.PanelState
---@field row integer
---@field column integer
---@field x neap.AxisSettings the same table for panels that share the axis
---@field y neap.AxisSettings
---@field options table
---@field layers neap.Layer[]

---@class neap.FigureState
---@field rows integer
---@field columns integer
---@field panels neap.PanelState[] row by row
---@field options table

---The options that belong to an axis, and their fields there.
local OF_AXES = {
  xlim = {"x", "limits"}, logx = {"x", "log"}, xdate = {"x", "date"},
  ylim = {"y", "limits"}, logy = {"y", "log"},
}

---@param rows integer
---@param columns integer
---@param options table
---@return neap.FigureState
function figure.new(rows, columns, options)
  local panels, shared = {}, {}
  for i = 1, rows * columns do
    local row, column = (i - 1) // columns + 1, (i - 1) % columns + 1
    panels[i] = {row = row, column = column, options = {}, layers = {}}
    for _, axis in ipairs{"x", "y"} do
      local group = axis .. (({all = 0, row = row, col = column})[options["share" .. axis]] or -i)
      shared[group] = shared[group] or {}
      panels[i][axis] = shared[group]
    end
  end
  return {rows = rows, columns = columns, panels = panels, options = options}
end

---@param panel neap.PanelState
---@param options table of which those of panels are taken
function figure.set(panel, options)
  for name in figure.PANEL_OPTIONS:gmatch("%S+") do
    local value, place = options[name], OF_AXES[name]
    if value ~= nil and place then
      panel[place[1]][place[2]] = value
    elseif value ~= nil then
      panel.options[name] = value ~= "" and value
    end
  end
end

---Categories take the places 1, 2, 3, ... in the order in which an axis first meets them.
---@param given any[]
---@param known string[]
---@return integer[] places, string[] names
local function place_names(given, known)
  local places, names, place_of = {}, table.move(known, 1, #known, 1, {}), {}
  for place, name in ipairs(names) do place_of[name] = place end
  for i = 1, #given do
    local name = text.printable(given[i], "a category")
    if not place_of[name] then names[#names + 1], place_of[name] = name, #names + 1 end
    places[i] = place_of[name]
  end
  return places, names
end

---Reads the arguments of a kind of layer.
---@param kind string
---@param more string options that it takes, besides its own and those of panels
---@param ... any
---@return table options, any[] data
function figure.read(kind, more, ...)
  for _, given in ipairs(kind == "plot" and {...} or {}) do
    if type(given) == "string" and #given <= LONGEST_FORMAT then
      check.fail('takes no format string; write {color = "red", linestyle = "--", marker = "o"}, '
        .. "or call scatter for dots alone")
    end
  end
  local names = ("%s %s %s"):format(kinds[kind].options, figure.PANEL_OPTIONS, more)
  return arguments.split(names, kinds[kind].optional and 0 or 1, kinds[kind].data, ...)
end

---Adds a layer. After an error, the panel is as it was.
---@param panel neap.PanelState
---@param kind string
---@param options table
---@param data any[]
function figure.add(panel, kind, options, data)
  local names, x = panel.x.names, data[1]
  local named = kinds[kind].named and data[2] and type(x) == "table" and type(x[1]) == "string"
  if named then data[1], names = place_names(x, names or {}) end
  if options.label and options.labels then check.fail("takes label or labels, but not both") end
  options.labels = options.labels or options.label
  local layer = kinds[kind].read(data, options, named)
  if options.labels and #options.labels ~= layer.series then
    check.fail("there are %d labels for %d series", #options.labels, layer.series)
  end
  if options.color and #options.color ~= 1 and #options.color ~= layer.series then
    check.fail("there are %d colours for %d series", #options.color, layer.series)
  end
  layer.options, panel.x.names = options, names
  table.insert(panel.layers, layer)
  figure.set(panel, options)
end

---@param state neap.FigureState
---@param options table
---@return string? text for the terminal, unless the picture went to a file
function figure.draw(state, options)
  return require(options.file and "neap.plot.file" or "neap.plot.terminal")(state, options)
end

return figure
