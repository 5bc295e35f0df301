-- Draws a figure to a PDF, PNG or SVG file. Lengths are in the pixels of its page.
local Canvas = require "neap.plot.canvas"
local colours = require "neap.plot.colours"
local layout = require "neap.plot.layout"
local legend = require "neap.plot.legend"
local letters = require "neap.plot.letters"
local native = require "neap.native"
local page_of = require "neap.plot.page"
local views = require "neap.plot.views"

local FRAME, GRID = {colour = 0x555555, width = 1}, {colour = 0xe8e8e8, width = 1}
local TITLE_SCALE, LEAST_SCALE, GAP = 1.2, 0.7, 0 / 0
local LINE, TICK, TICK_GAP, LABEL = layout.LINE, layout.TICK, layout.TICK_GAP, layout.LABEL

---@param drawing neap.Drawing
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
local function add_segment(drawing, x1, y1, x2, y2)
  table.move({x1, x2, GAP}, 1, 3, #drawing.x + 1, drawing.x)
  table.move({y1, y2, GAP}, 1, 3, #drawing.y + 1, drawing.y)
end

---@param frame neap.Frame
---@return neap.Drawing
local function grid_lines(frame)
  local grid, view = {style = "lines", pen = GRID, x = {}, y = {}}, frame.view
  for _, tick in ipairs(not view.x.names and frame.xticks or {}) do
    add_segment(grid, tick.at, 0, tick.at, 1)
  end
  for _, tick in ipairs(frame.yticks) do add_segment(grid, 0, tick.at, 1, tick.at) end
  return grid
end

---@param canvas neap.Canvas
---@param frame neap.Frame
local function draw_xticks(canvas, frame)
  local marks, y = {style = "lines", pen = FRAME, x = {}, y = {}}, frame.bottom
  for _, at in ipairs(frame.view.x:minor_ticks(frame.xticks)) do
    local x = frame.left + at * frame.width
    add_segment(marks, x, y, x, y - TICK / 2)
  end
  for _, tick in ipairs(frame.xticks) do
    local x = frame.left + tick.at * frame.width
    add_segment(marks, x, y, x, y - TICK)
    for i, line in ipairs(not frame.view.hides_x and {tick.label, tick.note} or {}) do
      canvas:write(line, x, y - TICK - (i - 0.45) * LINE,
        frame.slanted and {align = "right", angle = 45} or {})
    end
  end
  canvas:draw(marks)
end

---@param canvas neap.Canvas
---@param box neap.Box
---@param ticks neap.Tick[]
---@param side {x: number, outward: integer, hidden: boolean?, minor: number[]}
local function draw_upright_ticks(canvas, box, ticks, side)
  local marks, x, outward = {style = "lines", pen = FRAME, x = {}, y = {}}, side.x, side.outward
  local how = {align = outward > 0 and "left" or "right"}
  for _, at in ipairs(side.minor) do
    local y = box.bottom + at * box.height
    add_segment(marks, x, y, x + outward * TICK / 2, y)
  end
  for _, tick in ipairs(ticks) do
    local y = box.bottom + tick.at * box.height
    add_segment(marks, x, y, x + outward * TICK, y)
    if not side.hidden then canvas:write(tick.label, x + outward * TICK_GAP, y, how) end
  end
  canvas:draw(marks)
end

---Text about a middle. Where it is longer than `room`, it shrinks a little before it is cut short.
---@param canvas neap.Canvas
---@param line? string|false
---@param at number[] x and y
---@param room number
---@param how {angle: integer?, scale: number?}
local function write_fitted(canvas, line, at, room, how)
  if not line or line == "" then return end
  local along = how.angle and 2 or 1
  local length = how.angle and canvas.page.height or canvas.page.width
  room = math.min(room, length - 2 * TICK)
  local scale = math.max(LEAST_SCALE, math.min(how.scale or 1, room / (letters.width(line) + 1)))
  line = letters.fit(line, room / scale)
  local half = scale * letters.width(line) / 2 + TICK
  at[along] = math.max(half, math.min(at[along], length - half))
  canvas:write(line, at[1], at[2], {angle = how.angle, scale = scale})
end

---@param canvas neap.Canvas
---@param frame neap.Frame
---@param state neap.FigureState
local function draw_texts(canvas, frame, state)
  local options, x = frame.view.options, frame.left + frame.width / 2
  local across = state.columns == 1 and math.huge or frame.cell.width + 2 * LINE
  local up = state.rows == 1 and math.huge or frame.cell.height + 2 * TICK
  write_fitted(canvas, options.title, {x, frame.bottom + frame.height + layout.TITLE / 2 + 1},
    across, {scale = TITLE_SCALE})
  write_fitted(canvas, options.xlabel, {x, frame.bottom - frame.depth - LABEL / 2}, across, {})
  local y = frame.bottom + frame.height / 2
  write_fitted(canvas, options.ylabel, {frame.left - frame.indent - LABEL * 0.65, y}, up,
    {angle = 90})
  write_fitted(canvas, frame.view.scale_label,
    {frame.left + frame.width + frame.scale_width - LABEL * 0.35, y}, up, {angle = 90})
end

---@param canvas neap.Canvas
---@param frame neap.Frame
local function draw_colour_bar(canvas, frame)
  local box, levels = layout.scale_box(frame), {}
  for level = 1, 255 do levels[level] = string.char(level, level) end
  canvas:draw{style = "image", width = 2, height = #levels,
    x = {box.left, box.left + box.width}, y = {box.bottom, box.bottom + box.height},
    pixels = colours.paint(table.concat(levels), function(t)
      return colours.along(frame.view.map, t)
    end)}
  canvas:rectangle("lines", box, FRAME)
  draw_upright_ticks(canvas, box, frame.scale_ticks,
    {x = box.left + box.width, outward = 1, minor = {}})
end

---@param canvas neap.Canvas
---@param frame neap.Frame
local function draw_panel(canvas, frame)
  local view = frame.view
  local area = {width = frame.width, height = frame.height, smooth = true,
    detail = canvas.page.detail, drawings = {}}
  views.fill(view, area)
  local has_grid = view.options.grid or view.options.grid == nil and not view.has.image
  local drawings = has_grid and {grid_lines(frame)} or {}
  canvas:fill(frame, table.move(area.drawings, 1, #area.drawings, #drawings + 1, drawings))
  canvas:rectangle("lines", frame, FRAME)
  draw_xticks(canvas, frame)
  draw_upright_ticks(canvas, frame, frame.yticks,
    {x = frame.left, outward = -1, hidden = view.hides_y, minor = view.y:minor_ticks(frame.yticks)})
  if view.scale then draw_colour_bar(canvas, frame) end
  legend.draw(canvas, frame, area.drawings)
end

---@param state neap.FigureState
---@param options table
return function(state, options)
  local page = page_of.new(state, options)
  local canvas = Canvas.new(page)
  for _, frame in ipairs(layout.frames(views.of(state), state, page)) do
    draw_panel(canvas, frame)
    draw_texts(canvas, frame, state)
  end
  write_fitted(canvas, state.options.title, {page.width / 2, page.height - LABEL + 2}, math.huge,
    {scale = 1.3})
  native.write_picture(options.file, canvas:finish())
end
