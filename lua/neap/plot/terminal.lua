-- Draws a figure as text, by sharing the terminal among its panels.
local check = require "neap.check"
local native = require "neap.native"
local screens = require "neap.plot.screen"
local text = require "neap.text"
local views = require "neap.plot.views"

local within = screens.within

-- gnuplot's sheets of text have up to 1,024 dots each way.
local LEAST_COLUMNS, MOST_COLUMNS, LEAST_ROWS, MOST_ROWS = 20, 500, 8, 125
local USUAL_ROWS, PANEL_COLUMNS, PANEL_ROWS, BETWEEN_PANELS = 24, 30, 12, 2

---A size with a unit is for files, and means nothing here.
---@param all neap.View[]
---@param options table
---@return integer columns, integer rows, integer bits
local function measure(all, options)
  local columns, rows, bits = native.screen()
  if options.size and not options.size.physical then
    columns, rows = table.unpack(options.size)
    if columns ~= within(columns, LEAST_COLUMNS, MOST_COLUMNS)
      or rows ~= within(rows, LEAST_ROWS, MOST_ROWS) then
      check.fail("in the terminal, size is in characters, from {%d, %d} to {%d, %d}, not %s",
        LEAST_COLUMNS, LEAST_ROWS, MOST_COLUMNS, MOST_ROWS, check.shape_text(options.size))
    end
    return columns, rows, bits
  end
  rows = within(rows - 2, LEAST_ROWS, #all == 1 and all[1].has.image and MOST_ROWS or USUAL_ROWS)
  return within(columns, LEAST_COLUMNS, MOST_COLUMNS), rows, bits
end

---@param count integer
---@param ratios? number[]
---@param place integer
---@return number
local function share_of(count, ratios, place)
  local sum = 0
  for _, ratio in ipairs(ratios or {}) do sum = sum + ratio end
  return ratios and ratios[place] / sum or 1 / count
end

---The room for each panel. Where they are too many to stand side by side, each has a row to itself.
---@param all neap.View[]
---@param state neap.FigureState
---@param size integer
---@param rows integer
---@param bits integer
---@return neap.Room[]
local function share_out(all, state, size, rows, bits)
  local stacked, rooms = state.columns > 1 and size < state.columns * PANEL_COLUMNS, {}
  local free = size - BETWEEN_PANELS * (state.columns - 1)
  for i, view in ipairs(all) do
    local panel = view.panel
    local columns = free * share_of(state.columns, state.options.width_ratios, panel.column)
    local height = rows * share_of(state.rows, state.options.height_ratios, panel.row)
    rooms[i] = {size = stacked and size or within(columns - 0.49, LEAST_COLUMNS, size),
      rows = within(height, LEAST_ROWS, MOST_ROWS), column = stacked and 1 or panel.column,
      bits = bits, indent = 0}
    view.hides_x = view.hides_x and not stacked
  end
  return rooms
end

---Puts a panel's lines beside those that there are from `first` on.
---@param lines string[]
---@param first integer
---@param left integer
---@param panel string[]
local function paste(lines, first, left, panel)
  for i, line in ipairs(panel) do
    local before = lines[first + i - 1] or ""
    local width = text.width((before:gsub("\27.-m", "")))
    lines[first + i - 1] = before .. (" "):rep(left - width) .. line
  end
end

---@param state neap.FigureState
---@param options table
---@return string
return function(state, options)
  local all, title = views.of(state), state.options.title or ""
  local size, rows, bits = measure(all, options)
  if not options.size and #all > 1 then rows = math.max(rows, state.rows * PANEL_ROWS) end
  local rooms, indents = share_out(all, state, size, rows, bits), {}
  for i, room in ipairs(rooms) do
    indents[room.column] = math.max(indents[room.column] or 0, screens.new(all[i], room).indent)
  end
  local lines, first, left = {title ~= "" and screens.title(title, size, bits) or nil}, 1, 0
  for i, room in ipairs(rooms) do
    if room.column == 1 then first, left = #lines + 1, 0 end
    room.indent = indents[room.column]
    paste(lines, first, left, screens.lines(screens.new(all[i], room), all[i]))
    left = left + room.size + BETWEEN_PANELS
  end
  return table.concat(lines, "\n")
end
