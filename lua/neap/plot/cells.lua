-- The data of a figure as characters. gnuplot draws on a sheet with several dots for each one.
local Script = require "neap.plot.script"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local polygons = require "neap.plot.polygons"

local cells = {}

cells.SHADES = ".:-=+*#%@" -- from dark to bright; a space is for no value
local MARKS = "*o+x#%@&=~"
-- In plain text, the colours that stand for the glyphs of error bars, rules and bands.
local GUIDES = {["|"] = 0x868a91, ["-"] = 0x868a92, ["."] = 0x868a93}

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
  for glyph, own in pairs(GUIDES) do
    if own == colour then return glyph end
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
  lines = braille, mixed = braille, blocks = halves,
  bars = by_weight({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, {1, 1, 1, 1, 1, 1, 1, 1}),
}
local plain = {
  lines = by_weight({"'", "-", "'", ".", ":", ".", "|"}, {1, 2, 4}),
  mixed = shaded, blocks = shaded,
  bars = by_weight({".", ":", "#"}, {1, 1, 1}),
}

---A lone line or histogram has glyphs of its own, since nothing must be told apart from it.
---@param view neap.View
---@param has_colour boolean
---@return neap.Glyphs
function cells.glyphs(view, has_colour)
  local layers, style = view.panel.layers, "mixed"
  local lone = #layers == 1 and layers[1].series == 1 and layers[1]
  if view.has.image or view.has.boxes then
    style = "blocks"
  elseif lone and lone.options.yerr == nil and lone.options.xerr == nil and plain[lone.style] then
    style = lone.style
  end
  return (has_colour and coloured or plain)[style]
end

---@param script neap.Script
---@param image neap.Drawing
local function draw_image(script, image)
  local rows, x, y, width = {}, image.x, image.y, image.width
  for i = 0, width * image.height - 1 do
    local colour, opacity = (">I3B"):unpack(image.pixels, 4 * i + 1)
    if opacity > 63 then
      rows[#rows + 1] = Script.point(x[1] + (x[2] - x[1]) * (i % width / (width - 1)),
        y[1] + (y[2] - y[1]) * (i // width / (image.height - 1))) .. " " .. colour
    end
  end
  script:data(rows, "using 1:2:3 with dots linecolor rgb variable")
end

---Areas as a stroke in each column.
---@param areas neap.Drawing
---@param area neap.Area
---@return neap.Drawing
local function hatched(areas, area)
  local x, y = {}, {}
  polygons.each_span(areas, area.width, function(column, low, high)
    local at, n = column / (area.width - 1), #x
    x[n + 1], y[n + 1], x[n + 2], y[n + 2], x[n + 3], y[n + 3] = at, low, at, high, 0 / 0, 0 / 0
  end)
  return {style = "lines", pen = areas.pen, x = x, y = y}
end

---Bars as a stroke in each column, as high as the highest bar that has its middle there, or else as
---the bar that the column's own middle lies in.
---@param bars neap.Drawing
---@param area neap.Area
---@return neap.Drawing
local function filled(bars, area)
  local tops, x, y = {}, {}, {}
  for i, top in ipairs(bars.y) do
    local from, to = bars.x[i] * area.width, bars.x[i + 1] * area.width
    local first, last = math.ceil(math.min(from, to) - 0.5), math.ceil(math.max(from, to) - 0.5) - 1
    if first > last and from ~= to then first, last = (from + to) // 2, (from + to) // 2 end
    for column = first, last do tops[column] = math.max(tops[column] or 0, top) end
  end
  for column = 0, area.width - 1 do
    if (tops[column] or bars.base) ~= bars.base then
      local at, n = column / (area.width - 1), #x
      x[n + 1], x[n + 2], x[n + 3] = at, at, 0 / 0
      local dots = math.max(1, math.floor(tops[column] * area.height + 0.5))
      y[n + 1], y[n + 2], y[n + 3] = bars.base, (dots - 1) / (area.height - 1), 0 / 0
    end
  end
  return {style = "lines", pen = bars.pen, x = x, y = y}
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

---@param script neap.Script
---@param drawing neap.Drawing
---@param area neap.Area
local function draw(script, drawing, area)
  local pen = drawing.pen
  if not pen then
    draw_image(script, drawing)
    return
  end
  if drawing.style == "bars" then
    drawing = #area.drawings > 1 and polygons.outline(drawing) or filled(drawing, area)
  elseif drawing.solid then
    drawing = hatched(drawing, area)
  end
  local tint = (" linecolor rgb 0x%06x"):format(area.plain and GUIDES[pen.glyph] or pen.colour)
  script:marks(drawing, drawing.style ~= "points" and "lines" .. tint or nil, "dots" .. tint)
end

---Sparse points go over lines, which are as wide as they are here, and would hide them.
---@param area neap.Area with its drawings
---@return integer[][]
function cells.draw(area)
  local script = Script.new(("dumb size %d,%d ansirgb nofeed"):format(area.width, area.height))
  script:add("set margins at screen 0, at screen 1, at screen 0, at screen 1")
  local late = {}
  for _, drawing in ipairs(area.drawings) do
    if drawing.style == "points" and (#drawing.x <= area.width or #late > 0) then
      late[#late + 1] = drawing
    else
      draw(script, drawing, area)
    end
  end
  for _, drawing in ipairs(late) do draw(script, drawing, area) end
  script:flush()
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
