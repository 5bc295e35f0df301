-- The way from the arguments of np.plot, np.scatter, np.hist or np.imshow to a picture.
--
-- Each kind describes a figure, with its axes. A file or the terminal then lays that out, and asks
-- for the layers that fill the area left for data, which are never much larger than that area.
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local points = require "neap.plot.points"

---@class neap.Figure
---@field x neap.Axis
---@field y neap.Axis
---@field style "lines"|"points"|"bars"|"image"
---@field series integer
---@field aspect? number the area's width over its height
---@field scale? neap.Axis what the colours of `map` stand for
---@field map? integer[]

---@class neap.Area
---@field width integer in pixels, or in the dots of a terminal's characters
---@field height integer
---@field smooth? boolean a file, which can show parts of a pixel
---@field plain? boolean text with no colour

---@class neap.Layer
---@field style "lines"|"points"|"bars"|"image"
---@field colour? integer
---@field x? number[] in units, with NaN for a gap; of bars, their edges
---@field y? number[]
---@field pixels? string RGBA, bottom row first
---@field width? integer
---@field height? integer

---@alias neap.Filler fun(area: neap.Area): neap.Layer[]
---@alias neap.Describer fun(data: any[], options: table): neap.Figure, neap.Filler

local COMMON, AXES = "title xlabel ylabel file size ", "labels xlim ylim logx logy "

local kinds = {
  plot = {describe = points.plot, data = 2, options = AXES},
  scatter = {describe = points.scatter, data = 2, options = AXES},
  hist = {describe = require "neap.plot.hist", data = 2, options = AXES .. "bins range density"},
  imshow = {describe = require "neap.plot.imshow", data = 1, options = "clim cmap origin aspect"},
}

---@param name string
---@param ... any
---@return string? text for the terminal, unless the picture went to a file
return function(name, ...)
  local kind, names = kinds[name], {}
  for option in (COMMON .. kind.options):gmatch("[a-z]+") do names[#names + 1] = option end
  local options, data = arguments.read(names, kind.data, ...)
  local figure, fill = kind.describe(data, options)
  if options.labels and #options.labels ~= figure.series then
    check.fail("there are %d labels for %d series", #options.labels, figure.series)
  end
  return require(options.file and "neap.plot.file" or "neap.plot.terminal")(figure, fill, options)
end
