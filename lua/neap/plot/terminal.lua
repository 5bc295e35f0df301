-- Draws a figure as text: in colour with Unicode's dots and blocks, or in plain ASCII.
local Axis = require "neap.plot.axis"
local cells = require "neap.plot.cells"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local text = require "neap.text"

-- gnuplot's sheets of text have up to 1,024 dots each way.
local LEAST_COLUMNS, MOST_COLUMNS, LEAST_ROWS, MOST_ROWS = 20, 500, 8, 125
local USUAL_ROWS, LEAST_AREA, FRAME_COLOUR = 24, 2, 0x808080

local FRAMES = {
  plain = {side = "|", side_tick = "+", corner = "+", base = "-", base_tick = "+"},
  coloured = {side = "│", side_tick = "┤", corner = "└", base = "─", base_tick = "┬"},
}

---@class neap.Screen
---@field bits integer of colour: 0, 8 or 24
---@field size integer the columns that there are
---@field indent integer the columns before the frame
---@field columns integer inside the frame
---@field rows integer
---@field glyphs neap.Glyphs

---The whole number that is nearest to `value`, from `least` to `most`.
---@param value number
---@param least integer
---@param most integer
---@return integer
local function within(value, least, most)
  return math.floor(math.max(least, math.min(value + 0.5, most)))
end

---The nearest of xterm's 256 colours, which are a cube and a ramp of greys.
---@param colour integer
---@return integer
local function nearest_of_256(colour)
  local channels, index, cube_error, grey_error = {colours.channels(colour)}, 0, 0, 0
  local grey = math.max(0, math.min((channels[1] + channels[2] + channels[3] - 9) // 30, 23))
  for _, channel in ipairs(channels) do
    local step = channel < 48 and 0 or math.max(1, (channel - 35) // 40)
    index = 6 * index + step
    cube_error = cube_error + (channel - (step > 0 and 55 + 40 * step or 0)) ^ 2
    grey_error = grey_error + (channel - 8 - 10 * grey) ^ 2
  end
  return grey_error < cube_error and 232 + grey or 16 + index
end

---The escape code that sets these colours, or the usual ones.
---@param screen neap.Screen
---@param colour? integer
---@param backing? integer
---@return string
local function pen(screen, colour, backing)
  local function part(target, value)
    if not value then return "" end
    if screen.bits == 8 then return (";%d;5;%d"):format(target, nearest_of_256(value)) end
    return (";%d;2;%d;%d;%d"):format(target, colours.channels(value))
  end
  return screen.bits == 0 and "" or "\27[0" .. part(38, colour) .. part(48, backing) .. "m"
end

---@param screen neap.Screen
---@param line string
---@param colour integer
---@return string
local function tinted(screen, line, colour)
  return pen(screen, colour) .. line .. pen(screen)
end

---@param figure neap.Figure
---@param options table
---@return integer columns, integer rows, integer bits
local function measure(figure, options)
  local columns, rows, bits = native.screen()
  if options.size then
    columns, rows = table.unpack(options.size)
    if columns ~= within(columns, LEAST_COLUMNS, MOST_COLUMNS)
      or rows ~= within(rows, LEAST_ROWS, MOST_ROWS) then
      check.fail("in the terminal, size is in characters, from {%d, %d} to {%d, %d}, not %s",
        LEAST_COLUMNS, LEAST_ROWS, MOST_COLUMNS, MOST_ROWS, check.shape_text(options.size))
    end
    return columns, rows, bits
  end
  rows = within(rows - 2, LEAST_ROWS, figure.style == "image" and MOST_ROWS or USUAL_ROWS)
  return within(columns, LEAST_COLUMNS, MOST_COLUMNS), rows, bits
end

---The lines that name the series, or the one that shows what the colours stand for.
---@param screen neap.Screen
---@param figure neap.Figure
---@param labels? string[]
---@return {[1]: string, width: integer}[]
local function legend(screen, figure, labels)
  if figure.scale then
    local low, high = figure.scale:ends()
    local bar, steps = {}, math.max(2, math.min(24, screen.size - #low - #high - 2))
    for i = 1, steps do
      bar[i] = pen(screen, colours.along(figure.map, (i - 1) / (steps - 1))) .. "█"
    end
    if screen.bits == 0 then bar, steps = {"[", cells.SHADES, "]"}, #cells.SHADES + 2 end
    return {{low .. " " .. table.concat(bar) .. pen(screen) .. " " .. high,
      width = #low + steps + #high + 2}}
  end
  local lines = {}
  for i, label in ipairs(labels or {}) do
    local colour, line = colours.of_series(i), lines[#lines]
    local sample = screen.bits > 0 and "■" or #labels > 1 and cells.mark(colour) or "-"
    label = text.fit(label, screen.size - 2)
    local entry, width = tinted(screen, sample, colour) .. " " .. label, text.width(label) + 2
    if line and line.width + 3 + width <= screen.size then
      line[1], line.width = line[1] .. "   " .. entry, line.width + 3 + width
    else
      lines[#lines + 1] = {entry, width = width}
    end
  end
  return lines
end

---@param figure neap.Figure
---@param rows integer
---@return neap.Tick[]
local function side_ticks(figure, rows)
  return figure.y:ticks(math.min(10, rows / 2.5))
end

---Gives the frame the `rows` that text leaves, and what columns its ticks leave.
---@param screen neap.Screen
---@param figure neap.Figure
---@param rows integer
---@return neap.Tick[]
local function fit_frame(screen, figure, rows)
  local function fit_columns(ticks)
    screen.indent = Axis.widest(ticks) + 1
    screen.columns = math.max(LEAST_AREA, screen.size - screen.indent - 2)
    return ticks
  end
  screen.rows = math.max(LEAST_AREA, rows)
  local ticks = fit_columns(side_ticks(figure, screen.rows))
  if not figure.aspect then return ticks end
  local wide = 2 * figure.aspect -- a character is about twice as high as it is wide
  screen.rows = within(screen.columns / wide, LEAST_AREA, screen.rows)
  ticks = fit_columns(side_ticks(figure, screen.rows))
  screen.columns = within(screen.rows * wide, LEAST_AREA, screen.columns)
  return ticks
end

---The character, from 1, in which a tick lies. The dots of lines and points have their centres at
---the ends of an axis, while those of an image fill it.
---@param figure neap.Figure
---@param at number
---@param count integer characters
---@param dots integer for each
---@return integer
local function cell_of(figure, at, count, dots)
  local dot = figure.style == "image" and at * count * dots or at * (count * dots - 1) + 0.5
  return math.min(math.floor(dot) // dots + 1, count)
end

---@param screen neap.Screen
---@param sheet integer[][]
---@param row integer
---@return string
local function row_text(screen, sheet, row)
  local parts, current = {}, pen(screen)
  for column = 1, screen.columns do
    local character, colour, backing = cells.at(sheet, screen.glyphs, row, column)
    local wanted = pen(screen, colour, backing)
    parts[column], current = wanted == current and character or wanted .. character, wanted
  end
  return (table.concat(parts):gsub(" +$", "")) .. pen(screen)
end

---The frame's base, and the labels of its ticks, leaving out any that would touch the last.
---@param screen neap.Screen
---@param figure neap.Figure
---@param frame table<string, string>
---@return string, string
local function base_lines(screen, figure, frame)
  local base, labels, ticks = {}, "", figure.x:ticks_across(screen.columns)
  for column = 1, screen.columns do base[column] = frame.base end
  table.sort(ticks, function(a, b) return a.at < b.at end)
  for _, tick in ipairs(ticks) do
    local column = cell_of(figure, tick.at, screen.columns, screen.glyphs.across)
    local start = math.min(screen.indent + column - #tick.label // 2, screen.size - #tick.label)
    if start > #labels then
      base[column], labels = frame.base_tick, labels .. (" "):rep(start - #labels) .. tick.label
    end
  end
  local line = tinted(screen, frame.corner .. table.concat(base), FRAME_COLOUR)
  return (" "):rep(screen.indent) .. line, labels
end

---@param screen neap.Screen
---@param line string
---@param width integer
---@return string
local function centred(screen, line, width)
  local start = screen.indent + 1 + (screen.columns - width) // 2
  return (" "):rep(math.min(start, screen.size - width)) .. line
end

---@param screen neap.Screen
---@param figure neap.Figure
---@param fill neap.Filler
---@param ticks neap.Tick[]
---@return string
local function framed(screen, figure, fill, ticks)
  local glyphs, frame = screen.glyphs, screen.bits > 0 and FRAMES.coloured or FRAMES.plain
  local area = {width = screen.columns * glyphs.across, height = screen.rows * glyphs.down,
    plain = screen.bits == 0}
  local sheet, labels, lines = cells.draw(fill(area), area), {}, {}
  for _, tick in ipairs(ticks) do
    labels[screen.rows + 1 - cell_of(figure, tick.at, screen.rows, glyphs.down)] = tick.label
  end
  for row = 1, screen.rows do
    lines[row] = ("%" .. screen.indent .. "s"):format((labels[row] or "") .. " ")
      .. tinted(screen, labels[row] and frame.side_tick or frame.side, FRAME_COLOUR)
      .. row_text(screen, sheet, row)
  end
  lines[#lines + 1], lines[#lines + 2] = base_lines(screen, figure, frame)
  return table.concat(lines, "\n")
end

---@param figure neap.Figure
---@param fill neap.Filler
---@param options table
---@return string
return function(figure, fill, options)
  local size, rows, bits = measure(figure, options)
  local glyphs = cells.glyphs(figure.style, figure.series > 1, bits > 0)
  local screen = {size = size, bits = bits, glyphs = glyphs}
  local keys, lines = legend(screen, figure, options.labels), {}
  for _, name in ipairs{"title", "xlabel", "ylabel"} do
    if options[name] then rows = rows - 1 end
  end
  local ticks = fit_frame(screen, figure, rows - #keys - 2)
  local function add_centred(line, style)
    if not line then return end
    line = text.fit(line, size)
    local styled = style and style .. line .. pen(screen) or line
    lines[#lines + 1] = centred(screen, styled, text.width(line))
  end
  add_centred(options.title, bits > 0 and "\27[1m")
  lines[#lines + 1] = options.ylabel and text.fit(options.ylabel, size)
  lines[#lines + 1] = framed(screen, figure, fill, ticks)
  add_centred(options.xlabel)
  for _, key in ipairs(keys) do lines[#lines + 1] = centred(screen, key[1], key.width) end
  return table.concat(lines, "\n")
end
