-- Draws one panel as text: in colour with Unicode's dots and blocks, or in plain ASCII.
local Axis = require "neap.plot.axis"
local cells = require "neap.plot.cells"
local colours = require "neap.plot.colours"
local text = require "neap.text"
local views = require "neap.plot.views"

local screens = {}

local LEAST_AREA, FRAME_COLOUR = 2, 0x808080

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
---@field ticks neap.Tick[] at its side
---@field keys {[1]: string, width: integer}[] the lines of its legend

---@alias neap.Room {size: integer, rows: integer, bits: integer, indent: integer, column: integer}

---The whole number that is nearest to `value`, from `least` to `most`.
---@param value number
---@param least integer
---@param most integer
---@return integer
local function within(value, least, most)
  return math.floor(math.max(least, math.min(value + 0.5, most)))
end
screens.within = within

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

---Gives each series a colour that has a character of its own, or else keeps colours from being lost
---on a black or a white background.
---@param view neap.View
---@param bits integer
local function adapt_colours(view, bits)
  for _, list in ipairs(view.pens) do
    for _, one in ipairs(list) do
      local brightness = colours.brightness(one.colour)
      if bits == 0 and one.turn then
        one.colour = colours.of_series(one.turn)
      elseif brightness < 60 or brightness > 235 then
        one.colour = FRAME_COLOUR
      end
    end
  end
end

---The line that shows what the colours stand for.
---@param screen neap.Screen
---@param view neap.View
---@return {[1]: string, width: integer}
local function colour_bar(screen, view)
  local low, high = view.scale:ends()
  if view.scale_label then high = high .. " " .. text.fit(view.scale_label, screen.size // 3) end
  local bar, steps = {}, math.max(2, math.min(24, screen.size - #low - text.width(high) - 2))
  for i = 1, steps do
    bar[i] = pen(screen, colours.along(view.map, (i - 1) / (steps - 1))) .. "█"
  end
  if screen.bits == 0 then bar, steps = {"[", cells.SHADES, "]"}, #cells.SHADES + 2 end
  return {low .. " " .. table.concat(bar) .. pen(screen) .. " " .. high,
    width = #low + steps + text.width(high) + 2}
end

---The lines that name the series, and any colour bar.
---@param screen neap.Screen
---@param view neap.View
---@return {[1]: string, width: integer}[]
local function legend(screen, view)
  local lines = {}
  for _, entry in ipairs(view.entries) do
    local colour, line = entry.pen.colour, lines[#lines]
    local sample = screen.bits > 0 and "■" or entry.pen.glyph
      or (view.series > 1 or #view.pens > 1) and cells.mark(colour) or "-"
    local label = text.fit(entry.label, screen.size - 2)
    local key, width = tinted(screen, sample, colour) .. " " .. label, text.width(label) + 2
    if line and line.width + 3 + width <= screen.size then
      line[1], line.width = line[1] .. "   " .. key, line.width + 3 + width
    else
      lines[#lines + 1] = {key, width = width}
    end
  end
  lines[#lines + 1] = view.scale and colour_bar(screen, view)
  return lines
end

---@param view neap.View
---@param rows integer
---@return neap.Tick[]
local function side_ticks(view, rows)
  return view.y:ticks(math.min(10, rows / 2.5))
end

---Gives the frame the `rows` that text leaves, and what columns its ticks leave.
---@param screen neap.Screen
---@param view neap.View
---@param rows integer
---@param indent integer the least, so as to line up with other panels
---@return neap.Tick[]
local function fit_frame(screen, view, rows, indent)
  local function fit_columns(ticks)
    screen.indent = math.max(indent, Axis.widest(ticks) + 1)
    screen.columns = math.max(LEAST_AREA, screen.size - screen.indent - 2)
    return ticks
  end
  screen.rows = math.max(LEAST_AREA, rows)
  local ticks = fit_columns(side_ticks(view, screen.rows))
  if not view.aspect then return ticks end
  local wide = 2 * view.aspect -- a character is about twice as high as it is wide
  screen.rows = within(screen.columns / wide, LEAST_AREA, screen.rows)
  ticks = fit_columns(side_ticks(view, screen.rows))
  screen.columns = within(screen.rows * wide, LEAST_AREA, screen.columns)
  return ticks
end

---The character, from 1, in which a tick lies. The dots of lines and points have their centres at
---the ends of an axis, while those of an image fill it.
---@param view neap.View
---@param at number
---@param count integer characters
---@param dots integer for each
---@return integer
local function cell_of(view, at, count, dots)
  local dot = view.has.image and at * count * dots or at * (count * dots - 1) + 0.5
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

---@param screen neap.Screen
---@param view neap.View
---@return neap.Tick[] from left to right
local function base_ticks(screen, view)
  local ticks = view.x.names and view.x:ticks(screen.columns / 8)
    or view.x:ticks_across(screen.columns)
  for _, tick in ipairs(view.x.names and ticks or {}) do
    tick.label = text.fit(tick.label, math.max(4, screen.columns // (#ticks + 1) - 1))
  end
  table.sort(ticks, function(a, b) return a.at < b.at end)
  return ticks
end

---The frame's base, and the labels of its ticks, leaving out any that would touch the last.
---@param screen neap.Screen
---@param view neap.View
---@param frame table<string, string>
---@return string[]
local function base_lines(screen, view, frame)
  local base, labels, notes = {}, "", ""
  local function start_of(label, column)
    local width = text.width(label)
    return math.min(screen.indent + column - width // 2, screen.size - width)
  end
  for column = 1, screen.columns do base[column] = frame.base end
  for _, tick in ipairs(base_ticks(screen, view)) do
    local column = cell_of(view, tick.at, screen.columns, screen.glyphs.across)
    local gap = start_of(tick.label, column) - text.width(labels)
    if gap > 0 or (tick.note and labels == "") then
      base[column], labels = frame.base_tick, labels .. (" "):rep(gap) .. tick.label
    end
    if tick.note then
      notes = notes .. (" "):rep(math.max(1, start_of(tick.note, column) - #notes)) .. tick.note
    end
  end
  local line = tinted(screen, frame.corner .. table.concat(base), FRAME_COLOUR)
  line = (" "):rep(screen.indent) .. line
  return view.hides_x and {line} or {line, labels, notes ~= "" and notes or nil}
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
---@param view neap.View
---@param lines string[] gets the frame and all that is in it
local function add_frame(screen, view, lines)
  local glyphs, frame = screen.glyphs, screen.bits > 0 and FRAMES.coloured or FRAMES.plain
  local area = {width = screen.columns * glyphs.across, height = screen.rows * glyphs.down,
    plain = screen.bits == 0, drawings = {}}
  views.fill(view, area)
  local sheet, labels = cells.draw(area), {}
  for _, tick in ipairs(screen.ticks) do
    labels[screen.rows + 1 - cell_of(view, tick.at, screen.rows, glyphs.down)] = tick.label
  end
  for row = 1, screen.rows do
    lines[#lines + 1] = ("%" .. screen.indent .. "s"):format((labels[row] or "") .. " ")
      .. tinted(screen, labels[row] and frame.side_tick or frame.side, FRAME_COLOUR)
      .. row_text(screen, sheet, row)
  end
  for _, line in ipairs(base_lines(screen, view, frame)) do lines[#lines + 1] = line end
end

---@param view neap.View
---@param room neap.Room
---@return neap.Screen
function screens.new(view, room)
  adapt_colours(view, room.bits)
  local screen = {size = room.size, bits = room.bits, glyphs = cells.glyphs(view, room.bits > 0)}
  screen.keys = legend(screen, view)
  local rows = room.rows - #screen.keys - (view.hides_x and 1 or view.x.date and 3 or 2)
  for _, name in ipairs{"title", "xlabel", "ylabel"} do
    if view.options[name] then rows = rows - 1 end
  end
  screen.ticks = fit_frame(screen, view, rows, room.indent)
  return screen
end

---@param screen neap.Screen
---@param line string
---@param bold? boolean
---@return string
local function heading(screen, line, bold)
  line = text.fit(line, screen.size)
  local styled = bold and screen.bits > 0 and "\27[1m" .. line .. pen(screen) or line
  return centred(screen, styled, text.width(line))
end

---@param screen neap.Screen
---@param view neap.View
---@return string[]
function screens.lines(screen, view)
  local options, lines = view.options, {}
  if options.title then lines[#lines + 1] = heading(screen, options.title, true) end
  if options.ylabel then lines[#lines + 1] = text.fit(options.ylabel, screen.size) end
  add_frame(screen, view, lines)
  if options.xlabel then lines[#lines + 1] = heading(screen, options.xlabel) end
  for _, key in ipairs(screen.keys) do lines[#lines + 1] = centred(screen, key[1], key.width) end
  return lines
end

---A title over the whole figure.
---@param line string
---@param size integer
---@param bits integer
---@return string
function screens.title(line, size, bits)
  local screen = {size = size, bits = bits, indent = -1, columns = size}
  return heading(screen --[[@as neap.Screen]], line, true)
end

return screens
