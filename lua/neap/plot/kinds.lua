-- The kinds of layer: how each is read, how many arguments it has, and its own options.
--
-- A layer is read when it is added, so that a mistake is an error at its own line. It is measured
-- when the figure is drawn, since the axes may change until then. A file or the terminal then lays
-- the figure out, and has each layer make drawings that are never much larger than its area.
local points = require "neap.plot.points"

---What a script has said of an axis, which panels may share.
---@class neap.AxisSettings
---@field limits? neap.Limits
---@field log? boolean
---@field date? boolean
---@field names? string[] of the categories at 1, 2, 3, ...

---What a layer needs of an axis.
---@class neap.Extent
---@field low number above `high` if there is nothing to show
---@field high number
---@field margin? number
---@field stops? table<number, boolean> values beyond which there is to be no margin
---@field whole? boolean
---@field reversed? boolean

---@class neap.Area
---@field width integer in pixels, or in the dots of a terminal's characters
---@field height integer
---@field drawings neap.Drawing[] what fills it so far, from the back
---@field smooth? boolean a file, which can show parts of a pixel
---@field detail? number the dots each way that an image should have for each pixel
---@field plain? boolean text with no colour

---@class neap.Drawing
---@field style "lines"|"points"|"areas"|"bars"|"image"
---@field pen? neap.Pen
---@field x number[] in units, with NaN for a gap; of bars, their edges; of an image, its ends
---@field y number[]
---@field base? number where bars stand
---@field solid? boolean areas that a terminal fills, too
---@field pixels? string RGBA, bottom row first
---@field width? integer
---@field height? integer

---@alias neap.Draw fun(view: neap.View, area: neap.Area, with: neap.Pen[])

---@class neap.Layer
---@field style "lines"|"points"|"bars"|"boxes"|"band"|"rule"|"contour"|"image"
---@field series integer
---@field measure fun(x: neap.AxisSettings, y: neap.AxisSettings): neap.Extent?, neap.Extent?, any
---@field options table set when it is added
---@field scale? neap.Axis what the colours of `map` stand for
---@field map? integer[]
---@field reduced? boolean it has too many points for dashes, or for markers of any shape but dots
---@field square? boolean a unit is to be as long in x as in y
---@field across? "x"|"y" the way that a rule runs

---`named` says that x was given as categories, and is now their places.
---@alias neap.LayerReader fun(data: any[], options: table, named?: boolean): neap.Layer

local FILL = "label labels color alpha "
local LINE, ERRORS = FILL .. "linestyle linewidth ", "yerr xerr capsize "
local POINTS = LINE .. "marker markersize " .. ERRORS

---@class neap.LayerKind
---@field read neap.LayerReader
---@field data integer the most arguments, besides the options
---@field optional? boolean it may have none
---@field named? boolean it takes categories for x
---@field options string

---@type table<string, neap.LayerKind>
return {
  plot = {read = points.plot, data = 2, options = POINTS, named = true},
  scatter = {read = points.scatter, data = 2, options = POINTS, named = true},
  errorbar = {read = points.errorbar, data = 3, options = POINTS, named = true},
  bar = {read = require "neap.plot.bar", data = 2, options = FILL .. ERRORS .. "width bottom",
    named = true},
  fill_between = {read = require "neap.plot.band", data = 3, options = FILL, named = true},
  axhline = {read = points.rule("x"), data = 1, optional = true, options = LINE},
  axvline = {read = points.rule("y"), data = 1, optional = true, options = LINE},
  hist = {read = require "neap.plot.hist", data = 2, options = FILL .. "bins range density"},
  contour = {read = require "neap.plot.contour", data = 3, options = LINE .. "levels cmap clim"},
  imshow = {read = require "neap.plot.imshow", data = 1, options = "label clim cmap origin extent"},
}
