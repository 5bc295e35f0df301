-- Draws a figure to a PNG or SVG file. Lengths are in pixels.
local Axis = require "neap.plot.axis"
local Script = require "neap.plot.script"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local text = require "neap.text"

local LEAST_SIZE, MOST_SIZE, LEAST_AREA = 200, 4096, 16
local LETTER, LINE, EDGE, BAR = 9, 22, 16, 16
local INK, GRID = "rgb 0x333333", "rgb 0xe6e6e6"

---@class neap.Format
---@field terminal string
---@field font integer
---@field line string
---@field mark string
---@field ending string a pattern
---@field stand_ins table<string, string> for characters that gnuplot would not keep as text
---@field repairs table<string, string> patterns in the picture, and what takes their place

---@type table<string, neap.Format>
local formats = {
  png = {terminal = "pngcairo", font = 10, line = "lines linewidth 1.6",
    mark = "points pointtype 7 pointsize 0.7", ending = "IEND....$",
    -- gnuplot 6 reads "\U+" as an escape, unless an invisible joiner parts it.
    stand_ins = {["\\"] = "\\\u{2060}"}, repairs = {}},
  svg = {terminal = "svg", font = 13, line = "lines linewidth 1.6",
    mark = "points pointtype 7 pointsize 0.55", ending = "</svg>[\r\n]*$",
    -- It also lets "&#x" and "]]>" into its XML. Printable text has none of these stand-ins.
    stand_ins = {["&"] = "\u{202a}", [">"] = "\u{202b}", ["\\"] = "\u{202c}"},
    repairs = {["\u{202a}"] = "&amp;", ["\u{202b}"] = "&gt;", ["\u{202c}"] = "\\",
      ["<image "] = "%0style='image-rendering:pixelated' "}},
}

---@class neap.Page: neap.Area
---@field size integer[] of the whole picture
---@field left integer
---@field bottom integer
---@field labels string[] cut to fit

---@param options table
---@return integer[]
local function size_of(options)
  local size = options.size or {800, 560}
  if math.min(size[1], size[2]) < LEAST_SIZE or math.max(size[1], size[2]) > MOST_SIZE then
    check.fail("a file's size is in pixels, from %d to %d each way, not %s", LEAST_SIZE, MOST_SIZE,
      check.shape_text(size))
  end
  return size
end

---@param axis neap.Axis
---@param height integer
---@return neap.Tick[]
local function upright_ticks(axis, height)
  return axis:ticks(math.min(10, height / (2.5 * LINE)))
end

---@param figure neap.Figure
---@param options table
---@return neap.Page
local function lay_out(figure, options)
  local size, labels = size_of(options), {}
  local bottom = EDGE + LINE + (options.xlabel and LINE or 0)
  local height = size[2] - bottom - EDGE - (options.title and LINE + 4 or 0)
  local left = EDGE + LETTER * (Axis.widest(upright_ticks(figure.y, height)) + 1)
    + (options.ylabel and LINE or 0)
  local right = math.max(2 * EDGE, LETTER * Axis.widest(figure.x:ticks(10)) // 2)
  for i = 1, math.min(#(options.labels or {}), height // LINE) do
    labels[i] = text.fit(options.labels[i], size[1] // (4 * LETTER))
    right = math.max(right, EDGE + LETTER * (text.width(labels[i]) + 5))
  end
  if figure.scale then
    right = 2 * EDGE + BAR + LETTER * (Axis.widest(upright_ticks(figure.scale, height)) + 1)
  end
  local width = math.max(LEAST_AREA, size[1] - left - right)
  local page = {size = size, labels = labels, smooth = true, width = width, height = height}
  if figure.aspect then
    page.width = math.floor(math.max(LEAST_AREA, math.min(width, height * figure.aspect)))
    page.height = math.floor(math.max(LEAST_AREA, math.min(height, width / figure.aspect)))
  end
  page.left = math.min(left + (width - page.width) // 2, size[1] - 2 * LEAST_AREA)
  page.bottom = bottom + (height - page.height) // 2
  return page
end

---@param format neap.Format
---@param line string printable
---@return string
local function quote(format, line)
  return Script.quote((line:gsub(".", format.stand_ins)))
end

---@param page neap.Page
---@param x integer
---@param y integer
---@return string
local function screen(page, x, y)
  return ("screen %d./%d, screen %d./%d"):format(x, page.size[1], y, page.size[2])
end

---@param script neap.Script
---@param axis string
---@param ticks neap.Tick[]
local function set_ticks(script, axis, ticks)
  local list = {}
  for i, tick in ipairs(ticks) do
    list[i] = ("'%s' %d"):format(tick.label, Script.position(tick.at))
  end
  script:add("set %stics out nomirror scale 0.6 textcolor %s (%s)", axis, INK,
    #list > 0 and table.concat(list, ", ") or "'' 0")
end

---@param script neap.Script
---@param figure neap.Figure
---@param page neap.Page
local function draw_frame(script, figure, page)
  local width, height = table.unpack(page.size)
  script:add("set margins at screen %d./%d, at screen %d./%d, at screen %d./%d, at screen %d./%d",
    page.left, width, page.left + page.width, width, page.bottom, height,
    page.bottom + page.height, height)
  script:add("set border linecolor rgb 0x777777")
  set_ticks(script, "x", figure.x:ticks_across(page.width / LETTER))
  set_ticks(script, "y", upright_ticks(figure.y, page.height))
  if figure.style ~= "image" then script:add("set grid back linetype 1 linecolor %s", GRID) end
end

---@param script neap.Script
---@param figure neap.Figure
---@param page neap.Page
---@param options table
---@param format neap.Format
local function draw_texts(script, figure, page, options, format)
  local function write(line, x, y, room, style)
    if not line then return end
    script:add("set label %s at %s center front textcolor %s %s",
      quote(format, text.fit(line, room // (LETTER - 1))), screen(page, x, y), INK, style)
  end
  local middle, ticks = page.left + page.width // 2, upright_ticks(figure.y, page.height)
  write(options.title, middle, page.bottom + page.height + LINE - 2, page.size[1] * 5 // 6,
    ("font ',%d'"):format(format.font * 5 // 4))
  write(options.xlabel, middle, page.bottom - 2 * LINE, page.size[1], "")
  write(options.ylabel, page.left - LETTER * (Axis.widest(ticks) + 1) - LINE + 2,
    page.bottom + page.height // 2, page.size[2], "rotate by 90")
end

---@param script neap.Script
---@param figure neap.Figure
---@param page neap.Page
---@param format neap.Format
local function draw_legend(script, figure, page, format)
  if #page.labels == 0 then return end
  script:add("set key at %s left top Left reverse samplen 1.5 spacing 1.2 textcolor %s",
    screen(page, page.left + page.width + 4, page.bottom + page.height), INK)
  local styles = {lines = format.line, points = format.mark, bars = "boxes fill solid 0.6"}
  for i, label in ipairs(page.labels) do
    script:plot("keyentry with %s linecolor rgb 0x%06x title %s", styles[figure.style],
      colours.of_series(i), quote(format, label))
  end
end

---@param script neap.Script
---@param figure neap.Figure
---@param page neap.Page
local function draw_colour_bar(script, figure, page)
  local stops, height = {}, math.max(page.height, 4 * LINE)
  for i, colour in ipairs(figure.map) do stops[i] = ("%d '#%06x'"):format(i, colour) end
  script:add("set palette defined (%s)", table.concat(stops, ", "))
  script:add("set colorbox user noborder origin %s size %s",
    screen(page, page.left + page.width + EDGE, page.bottom + (page.height - height) // 2),
    screen(page, BAR, height))
  set_ticks(script, "cb", upright_ticks(figure.scale, height))
  script:plot("%d linecolor palette frac 0 notitle", Script.position(-1)) -- or no bar is drawn
end

---@param script neap.Script
---@param layer neap.Layer
---@param alone boolean
local function draw_bars(script, layer, alone)
  local outline, rows = Script.outline(layer), {}
  for i, x in ipairs(outline.x) do rows[i] = Script.point(x, outline.y[i]) end
  local style = "with filledcurves closed fill transparent solid %s noborder linecolor rgb 0x%06x"
  script:data(rows, style:format(alone and "0.6" or "0.3", layer.colour))
  script:marks(outline, "lines linewidth 1.3", "dots")
end

---@param figure neap.Figure
---@param fill neap.Filler
---@param options table
return function(figure, fill, options)
  local format = options.file:find("[pP]..$") and formats.png or formats.svg
  local page = lay_out(figure, options)
  local script = Script.new(("%s size %d,%d font 'sans-serif,%d' rounded background '#ffffff'")
    :format(format.terminal, page.size[1], page.size[2], format.font))
  draw_frame(script, figure, page)
  draw_texts(script, figure, page, options, format)
  for _, layer in ipairs(fill(page)) do
    if layer.style == "image" then
      script:image(layer)
    elseif layer.style == "bars" then
      draw_bars(script, layer, figure.series == 1)
    else
      script:marks(layer, format.line, format.mark)
    end
  end
  draw_legend(script, figure, page, format)
  if figure.scale then draw_colour_bar(script, figure, page) end
  local picture = script:run()
  if not picture:find(format.ending, -16) then check.fail("gnuplot did not finish the picture") end
  for pattern, repair in pairs(format.repairs) do picture = picture:gsub(pattern, repair) end
  native.write_picture(options.file, picture)
end
