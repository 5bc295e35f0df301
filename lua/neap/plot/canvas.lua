-- Has gnuplot put drawings and text on a page, alike in every format.
--
-- Each panel's data is one plot, which clips it. All else is placed in the page's pixels, from its
-- bottom left, and makes one last plot over the whole page.
local Script = require "neap.plot.script"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local fonts = require "neap.plot.fonts"
local page_of = require "neap.plot.page"
local polygons = require "neap.plot.polygons"

local decimal = Script.decimal

local MARKERS = { -- gnuplot's number, and the size at which it looks as large as a dot
  o = {7, 1}, s = {5, 0.9}, ["^"] = {9, 1.15}, v = {11, 1.15}, D = {13, 1.2},
  x = {2, 0.9, stroked = true}, ["+"] = {1, 1.2, stroked = true},
}
local DASHES = {["--"] = {3, 2.8}, [":"] = {0.4, 2.4}, ["-."] = {4.5, 2.4, 0.4, 2.4}} -- in widths
local MARKER_DOTS = 6 -- across one of size 1; in SVG, if the terminal's font is of size 8

---@param bytes string
---@return integer
local function crc32(bytes)
  local crc = 0xffffffff
  for i = 1, #bytes do
    crc = crc ~ bytes:byte(i)
    for _ = 1, 8 do crc = crc >> 1 ~ 0xedb88320 & -(crc & 1) end
  end
  return crc ~ 0xffffffff
end

---Says how many dots make a metre, in a chunk after the header.
---@param picture string
---@param page neap.Page
---@return string
local function finish_png(picture, page)
  if not page.physical then return picture end
  local per_metre = math.floor(page.dots[1] / page.inches[1] / 0.0254 + 0.5)
  local chunk = (">c4I4I4B"):pack("pHYs", per_metre, per_metre, 1)
  return picture:sub(1, 33) .. (">I4c13I4"):pack(9, chunk, crc32(chunk)) .. picture:sub(34)
end

---@param picture string
---@param page neap.Page
---@return string
local function finish_svg(picture, page)
  local function length(inches)
    return page.physical and decimal(72 * inches) .. "pt" or math.floor(96 * inches + 0.5)
  end
  for pattern, repair in pairs{["\u{202a}"] = "&amp;", ["\u{202b}"] = "&gt;", ["\u{202c}"] = "\\",
    ["<image "] = "%0style='image-rendering:pixelated' "} do
    picture = picture:gsub(pattern, repair)
  end
  local size = ('width="%s" height="%s"'):format(length(page.inches[1]), length(page.inches[2]))
  return (picture:gsub('width="[0-9]+" height="[0-9]+"', size, 1))
end

---How each of gnuplot's terminals measures things, in the format's own dots.
---@class neap.Format
---@field terminal string takes the width and the height
---@field font number the height of a font of size 1
---@field line number the width of a line of width 1
---@field dash fun(width: number): number the length of a dash of length 1
---@field ending string a pattern
---@field stand_ins table<string, string> for characters that gnuplot would not keep as text
---@field finish? fun(picture: string, page: neap.Page): string

-- gnuplot 6 reads "\U+" as an escape, unless an invisible joiner parts it.
local CAIRO_STAND_INS = {["\\"] = "\\\u{2060}"}

---@type table<string, neap.Format>
local FORMATS = {
  png = {terminal = "pngcairo size %d,%d", font = 4 / 3, line = 1, ending = "IEND....$",
    dash = function(width) return 0.25 * math.max(1, width) end,
    stand_ins = CAIRO_STAND_INS, finish = finish_png},
  -- It rounds the size down to whole points.
  pdf = {terminal = "pdfcairo size %d.25/72 in,%d.25/72 in", font = 4 / 3, line = 0.5,
    dash = function(width) return 0.275 * math.max(1, width) end,
    ending = "%%%%EOF[\r\n]*$", stand_ins = CAIRO_STAND_INS},
  -- It also lets "&#x" and "]]>" into its XML. Printable text has none of these stand-ins.
  svg = {terminal = "svg size %d,%d", font = 1, line = 1, ending = "</svg>[\r\n]*$",
    dash = function(width) return 0.5 * width end,
    stand_ins = {["&"] = "\u{202a}", [">"] = "\u{202b}", ["\\"] = "\u{202c}"}, finish = finish_svg},
}

---@class neap.Box
---@field left number
---@field bottom number
---@field width number
---@field height number

---@class neap.Canvas
---@field page neap.Page
---@field private format neap.Format
---@field private zoom number dots for each pixel
---@field private script neap.Script
---@field private overlay neap.Drawing[]
---@field private texts string[]
---@field private placings string[] where and how each is written
local Canvas = {}
Canvas.__index = Canvas

---@param page neap.Page
---@return neap.Canvas
function Canvas.new(page)
  local format = FORMATS[page.format]
  local script = Script.new(format.terminal:format(table.unpack(page.dots))
    .. " font 'sans-serif,8' fontscale 1 rounded background '#ffffff'")
  script:add("set multiplot")
  return setmetatable({page = page, format = format, zoom = page.dots[1] / page.width,
    script = script, overlay = {}, texts = {}, placings = {}}, Canvas)
end

---@param pen neap.Pen
---@return string
local function colour_of(pen)
  local clearness = math.floor(255 * (1 - (pen.opacity or 1)) + 0.5)
  return ("linecolor rgb '#%02x%06x'"):format(clearness, pen.colour)
end

---@private
---@param pen neap.Pen
---@return string
function Canvas:line_style(pen)
  local width, lengths = (pen.width or 1) * self.zoom, {}
  for i, length in ipairs(DASHES[pen.dash] or {}) do
    lengths[i] = decimal(length * width / self.format.dash(width))
  end
  return ("lines linewidth %s dashtype %s %s"):format(decimal(width / self.format.line),
    #lengths > 0 and "(" .. table.concat(lengths, ",") .. ")" or "solid", colour_of(pen))
end

---@private
---@param pen neap.Pen
---@return string?
function Canvas:marker_style(pen)
  if (pen.size or 0) == 0 then return nil end
  local marker = MARKERS[pen.marker or "o"]
  return ("points pointtype %d pointsize %s linewidth %s %s"):format(marker[1],
    decimal(marker[2] * pen.size * self.zoom / MARKER_DOTS),
    decimal((marker.stroked and 1.4 or 0.01) * self.zoom / self.format.line), colour_of(pen))
end

---@private
---@param drawing neap.Drawing
function Canvas:plot(drawing)
  local script, pen = self.script, drawing.pen or {}
  if drawing.style == "image" then
    script:image(drawing)
  elseif drawing.style == "areas" or drawing.style == "bars" then
    local outline = drawing.style == "bars" and polygons.outline(drawing) or drawing
    local fill = ("filledcurves closed fill transparent solid %s noborder linecolor rgb 0x%06x")
      :format(decimal(pen.opacity or 1), pen.colour)
    script:marks(outline, fill)
    if drawing.style == "bars" then
      script:marks(outline, self:line_style{colour = pen.colour, width = pen.width})
    end
  else
    script:marks(drawing, drawing.style == "lines" and self:line_style(pen) or nil,
      self:marker_style(pen))
  end
end

---Draws in a box, whose sides are 0 and 1 to the drawings.
---@param box neap.Box
---@param drawings neap.Drawing[]
function Canvas:fill(box, drawings)
  local function side(pixels, whole) return ("at screen %s/%d"):format(decimal(pixels), whole) end
  local width, height = self.page.width, self.page.height
  self.script:add("set margins %s, %s, %s, %s",
    side(box.left, width), side(box.left + box.width, width),
    side(box.bottom, height), side(box.bottom + box.height, height))
  for _, drawing in ipairs(drawings) do self:plot(drawing) end
  self.script:flush()
end

---Draws over the panels.
---@param drawing neap.Drawing in pixels; it is changed
function Canvas:draw(drawing)
  for i = 1, #drawing.x do
    drawing.x[i], drawing.y[i] = drawing.x[i] / self.page.width, drawing.y[i] / self.page.height
  end
  table.insert(self.overlay, drawing)
end

---@param style "lines"|"areas"
---@param box neap.Box
---@param pen neap.Pen
function Canvas:rectangle(style, box, pen)
  local left, bottom = box.left, box.bottom
  local right, top = left + box.width, bottom + box.height
  self:draw{style = style, pen = pen, x = {left, right, right, left, left},
    y = {bottom, bottom, top, top, bottom}}
end

---Writes a line of text, whose middle is at the height `y`.
---@param line string printable
---@param x number
---@param y number
---@param how {align: "left"|"center"|"right"|nil, angle: integer?, scale: number?}
function Canvas:write(line, x, y, how)
  table.insert(self.texts, line)
  table.insert(self.placings,
    ("at screen %s/%d, screen %s/%d %s rotate by %d font ',%s' front textcolor rgb %d"):format(
      decimal(x), self.page.width, decimal(y), self.page.height,
      how.align or "center", how.angle or 0,
      decimal((how.scale or 1) * page_of.FONT * self.zoom / self.format.font), colours.TEXT))
end

---@return string picture
function Canvas:finish()
  local script, format, page = self.script, self.format, self.page
  if page.format ~= "svg" then fonts.replace_missing(self.texts) end
  for i, line in ipairs(self.texts) do
    local quoted = Script.quote((line:gsub(".", format.stand_ins)))
    script:add("set label %s %s", quoted, self.placings[i])
  end
  self:fill({left = 0, bottom = 0, width = page.width, height = page.height}, self.overlay)
  script:add("unset multiplot")
  local picture = script:run()
  if not picture:find(format.ending, -16) then check.fail("gnuplot did not finish the picture") end
  return format.finish and format.finish(picture, page) or picture
end

return Canvas
