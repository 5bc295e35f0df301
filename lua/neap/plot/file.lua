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
local LINE, TICK, TICK_GAP, GAP = letters.LINE, layout.TICK, layout.TICK_GAP, 0 / 0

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

---Writes a caption about a middle, or as near to that as keeps it on the page.
---@param canvas neap.Canvas
---@param caption neap.Caption
---@param middle number along its lines
---@param top number where its first line starts: its top, or its left if it is upright
---@param upright? boolean
local function write_caption(canvas, caption, middle, top, upright)
  local half = caption.width / 2 + TICK
  middle = math.max(half, math.min(middle, canvas.page[upright and "height" or "width"] - half))
  for i, line in ipairs(caption.lines) do
    local down = (i - 0.5) * caption.scale * LINE
    canvas:write(line, upright and top + down or middle, upright and middle or top - down,
      {angle = upright and 90 or 0, scale = caption.scale})
  end
end

---@param canvas neap.Canvas
---@param frame neap.Frame
local function draw_captions(canvas, frame)
  local captions = frame.captions
  local left, right = frame.left - frame.indent, frame.left + frame.width + frame.scale_width
  local x, y = frame.left + frame.width / 2, frame.bottom + frame.height / 2
  write_caption(canvas, captions.title, x, frame.bottom + frame.height + captions.title.height)
  write_caption(canvas, captions.xlabel, x, frame.bottom - frame.depth - TICK / 2)
  write_caption(canvas, captions.ylabel, y, left - captions.ylabel.height, true)
  write_caption(canvas, captions.scale, y, right - captions.scale.height + TICK, true)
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
  draw_captions(canvas, frame)
  legend.draw(canvas, frame, area.drawings)
end

---@param state neap.FigureState
---@param options table
return function(state, options)
  local page = page_of.new(state, options)
  local canvas = Canvas.new(page)
  local frames, title = layout.frames(views.of(state), state, page)
  for _, frame in ipairs(frames) do draw_panel(canvas, frame) end
  write_caption(canvas, title, page.width / 2, page.height - 2 * TICK)
  native.write_picture(options.file, canvas:finish())
end
