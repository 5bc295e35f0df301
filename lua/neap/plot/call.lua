-- np.plot and its kin, which draw a figure of one layer at once.
local figure = require "neap.plot.figure"

---@param kind string
---@param ... any
---@return string? text for the terminal, unless the picture went to a file
return function(kind, ...)
  local options, data = figure.read(kind, "file " .. figure.FILE_OPTIONS, ...)
  local state = figure.new(1, 1, {})
  figure.set(state.panels[1], {legend = "outside"})
  figure.add(state.panels[1], kind, options, data)
  return figure.draw(state, options)
end
