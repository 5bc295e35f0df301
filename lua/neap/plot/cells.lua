-- The data of a figure as characters. gnuplot draws on a sheet with several dots for each one.
local Script = require "neap.plot.script"
local check = require "neap.check"
local colours = require "neap.plot.colours"

local cells = {}

cells.SHADES = ".:-=+*#%@" -- from dark to bright; a space is for no value
local MARKS = "*o+x#%@&=~"

---The dots of one character, row by row from the top: each a colour, or false.
---@alias neap.Dots (integer|false)[]

---@class neap.Glyphs
---@field across integer dots
---@field down integer
---@field pick fun(dots: neap.Dots): string, integer?, integer? a character, its colour and backing

---The sum of the weights of the dots that are lit, and the brightest of them.
---@param dots neap.Dots
---@param weights integer[]
---@return integer, integer?
local function weigh(dots, weights)
  local sum, brightest = 0, nil
  for i, colour in ipairs(dots) do
    if colour then
      sum = sum + weights[i]
      if not brightest or colours.brightness(colour) > colours.brightness(brightest) then
        brightest = colour
      end
    end
  end
  return sum, brightest
end

---The character of the series that has a colour.
---@param colour integer|false
---@return string?
function cells.mark(colour)
  for i, own in ipairs(colours.series) do
    if own == colour then return MARKS:sub(i, i) end
  end
end

---@param characters string[] for each sum of weights, from 1
---@param weights integer[] for a column of dots
---@return neap.Glyphs
local function by_weight(characters, weights)
  return {across = 1, down = #weights, pick = function(dots)
    local sum, colour = weigh(dots, weights)
    return characters[sum] or " ", colour
  end}
end

local BRAILLE_BITS = {1, 8, 2, 16, 4, 32, 64, 128}
local braille = {across = 2, down = 4, pick = function(dots)
  local bits, colour = weigh(dots, BRAILLE_BITS)
  return colour and string.char(0xe2, 0xa0 | bits >> 6, 0x80 | bits & 63) or " ", colour
end}

local halves = {across = 1, down = 2, pick = function(dots)
  if dots[1] then return "▀", dots[1], dots[2] or nil end
  return dots[2] and "▄" or " ", dots[2] or nil
end}

local shaded = {across = 1, down = 1, pick = function(dots)
  local at = dots[1] and colours.brightness(dots[1]) * #cells.SHADES // 256 + 1
  return cells.mark(dots[1]) or at and cells.SHADES:sub(at, at) or " "
end}

local coloured = {
  lines = braille, points = braille, image = halves,
  bars = by_weight({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, {1, 1, 1, 1, 1, 1, 1, 1}),
}
local plain = {
  lines = by_weight({"'", "-", "'", ".", ":", ".", "|"}, {1, 2, 4}),
  points = shaded, image = shaded,
  bars = by_weight({".", ":", "#"}, {1, 1, 1}),
}

---@param style string
---@param several boolean there are series to tell apart
---@param has_colour boolean
---@return neap.Glyphs
function cells.glyphs(style, several, has_colour)
  if several then return has_colour and braille or plain.points end
  return (has_colour and coloured or plain)[style]
end

---@param script neap.Script
---@param layer neap.Layer
local function draw_image(script, layer)
  local rows = {}
  for i = 0, layer.width * layer.height - 1 do
    local colour, opacity = (">I3B"):unpack(layer.pixels, 4 * i + 1)
    if opacity > 63 then
      rows[#rows + 1] = Script.point(i % layer.width / (layer.width - 1),
        i // layer.width / (layer.height - 1)) .. " " .. colour
    end
  end
  script:data(rows, "using 1:2:3 with dots linecolor rgb variable")
end

---Bars as a stroke in each column, as high as the highest bar that has its middle there, or else as
---the bar that the column's own middle lies in.
---@param bars neap.Layer
---@param area neap.Area
---@return neap.Layer
local function filled(bars, area)
  local tops, x, y = {}, {}, {}
  for i, top in ipairs(bars.y) do
    local from, to = bars.x[i] * area.width, bars.x[i + 1] * area.width
    local first, last = math.ceil(math.min(from, to) - 0.5), math.ceil(math.max(from, to) - 0.5) - 1
    if first > last and from ~= to then first, last = (from + to) // 2, (from + to) // 2 end
    for column = first, last do tops[column] = math.max(tops[column] or 0, top) end
  end
  for column = 0, area.width - 1 do
    if (tops[column] or 0) > 0 then
      local at, n = column / (area.width - 1), #x
      x[n + 1], x[n + 2], x[n + 3] = at, at, 0 / 0
      local dots = math.max(1, math.floor(tops[column] * area.height + 0.5))
      y[n + 1], y[n + 2], y[n + 3] = 0, (dots - 1) / (area.height - 1), 0 / 0
    end
  end
  return {style = "lines", colour = bars.colour, x = x, y = y}
end

---The colour of each dot of gnuplot's text, by row from the top and then by column.
---@param picture string
---@param area neap.Area
---@return integer[][]
local function read_sheet(picture, area)
  local sheet, colour = {}, 0
  for line in (picture:gsub("\f", "") .. "\n"):gmatch("(.-)\n") do
    local row, column = {}, 0
    for code, run in ("\27[m" .. line):gmatch("\27%[([0-9;]*)m([^\27]*)") do
      local red, green, blue = code:match("38;2;([0-9]+);([0-9]+);([0-9]+)")
      if red then colour = tonumber(red) << 16 | tonumber(green) << 8 | tonumber(blue) end
      for at in run:gmatch("()[^ ]") do row[column + at] = colour end
      column = column + #run
    end
    sheet[#sheet + 1] = row
  end
  if #sheet < area.height then check.fail("gnuplot did not finish the picture") end
  return sheet
end

---@param layers neap.Layer[]
---@param area neap.Area
---@return integer[][]
function cells.draw(layers, area)
  local script = Script.new(("dumb size %d,%d ansirgb nofeed"):format(area.width, area.height))
  script:add("unset border\nunset tics")
  script:add("set margins at screen 0, at screen 1, at screen 0, at screen 1")
  for _, layer in ipairs(layers) do
    if layer.style == "bars" then
      layer = #layers > 1 and Script.outline(layer) or filled(layer, area)
    end
    if layer.style == "image" then
      draw_image(script, layer)
    else
      script:marks(layer, "lines", "dots")
    end
  end
  return read_sheet(script:run(), area)
end

---The character in a row and column of a sheet, with its colours.
---@param sheet integer[][]
---@param glyphs neap.Glyphs
---@param row integer
---@param column integer
---@return string, integer?, integer?
function cells.at(sheet, glyphs, row, column)
  local dots = {}
  for y = (row - 1) * glyphs.down + 1, row * glyphs.down do
    for x = (column - 1) * glyphs.across + 1, column * glyphs.across do
      dots[#dots + 1] = sheet[y][x] or false
    end
  end
  return glyphs.pick(dots)
end

return cells
