-- How each series of a panel is drawn.
local colours = require "neap.plot.colours"

local pens = {POINT = 4 / 3} -- in pixels

---@class neap.Pen
---@field colour integer
---@field width? number of its lines, in pixels; with none, it draws only markers
---@field error_width? number of its error bars
---@field dash? string a linestyle
---@field marker? string
---@field size? number across a marker, in pixels
---@field opacity? number
---@field turn? integer its place among the pens of a panel
---@field chosen? boolean the script gave the colour
---@field glyph? string what stands for it in plain text

---Whether a style takes the next colour, and what it has unless options say otherwise.
---@type table<string, {in_turn: boolean?, opacity: number?, width: number?, marker: string?}>
local STYLES = {
  lines = {in_turn = true, width = 1.8},
  points = {in_turn = true, marker = "o"},
  bars = {in_turn = true, width = 1.3},
  boxes = {in_turn = true},
  band = {opacity = 0.25},
  rule = {width = 1.1},
  contour = {width = 1.5},
  image = {},
}

---@param layer neap.Layer
---@param series integer
---@return neap.Pen
local function pen_of(layer, series)
  local options, usual = layer.options, STYLES[layer.style]
  local colour = options.color and options.color[(series - 1) % #options.color + 1]
  local width = options.linewidth and options.linewidth * pens.POINT
  local joins = (usual.width or options.linestyle) and options.linestyle ~= "none"
  local marker = options.marker or usual.marker or options.linestyle == "none" and "o" or nil
  if layer.reduced then marker = not joins and "o" or nil end
  return {
    colour = colour or colours.INK, chosen = colour ~= nil,
    opacity = options.alpha or usual.opacity, dash = not layer.reduced and options.linestyle or nil,
    width = joins and (width or usual.width or STYLES.lines.width) or nil, error_width = width,
    marker = marker, size = options.markersize and options.markersize * pens.POINT or 6,
  }
end

---A pen like another, but for some fields.
---@param pen neap.Pen
---@param changes table
---@return neap.Pen
function pens.like(pen, changes)
  return setmetatable(changes, {__index = pen})
end

---@param pen neap.Pen
---@return neap.Pen
function pens.for_errors(pen)
  return pens.like(pen, {width = pen.error_width or 1.2, dash = "-", size = 0})
end

---A pen for each series of each layer. Series take the colours in turn, except that the nth band
---shares the colour of the nth line, whichever of them came first.
---@param layers neap.Layer[]
---@return neap.Pen[][] by layer
---@return integer series that take turns
function pens.for_layers(layers)
  local all, lines, bands, bars, turns, taken = {}, {}, {}, {}, 0, 0
  local function take_turn(pen)
    turns, taken = turns + 1, taken + (pen.chosen and 0 or 1)
    pen.turn, pen.colour = turns, pen.chosen and pen.colour or colours.of_series(taken)
  end
  for i, layer in ipairs(layers) do
    all[i] = {}
    for series = 1, layer.series do
      local pen = pen_of(layer, series)
      if STYLES[layer.style].in_turn then take_turn(pen) end
      if layer.style == "lines" then lines[#lines + 1] = pen end
      if layer.style == "bars" then bars[#bars + 1] = pen end
      if layer.style == "band" then bands[#bands + 1], pen.glyph = pen, "." end
      if layer.style == "rule" then pen.glyph = layer.across == "x" and "-" or "|" end
      all[i][series] = pen
    end
  end
  for i, pen in ipairs(bands) do
    if not pen.chosen and lines[i] then pen.colour = lines[i].colour else take_turn(pen) end
  end
  for _, pen in ipairs(bars) do pen.opacity = pen.opacity or turns == 1 and 0.6 or 0.3 end
  return all, turns
end

return pens
