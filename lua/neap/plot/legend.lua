-- The legend of a panel in a file: its size, its place and its drawing. Lengths are in pixels.
local letters = require "neap.plot.letters"
local pens = require "neap.plot.pens"
local polygons = require "neap.plot.polygons"

local legend = {}

local ROW, SAMPLE, GAP, PADDING, INSET = 19, 24, 7, 4, 7
local CELLS = 64 -- each way, in the map of what a legend would hide
local BACKING, EDGE = {colour = 0xffffff, opacity = 0.85}, {colour = 0xcccccc, width = 1}

---Shares of the free width and height, in the order in which "best" prefers them.
local PLACES = {
  {"upper right", 1, 1}, {"upper left", 0, 1}, {"lower left", 0, 0}, {"lower right", 1, 0},
  {"upper center", 0.5, 1}, {"lower center", 0.5, 0}, {"center left", 0, 0.5},
  {"center right", 1, 0.5}, {"center", 0.5, 0.5},
}

---@class neap.Legend
---@field entries neap.LegendEntry[] column by column, with labels that fit
---@field rows integer
---@field column_width number
---@field width number
---@field height number
---@field place string

---Entries that are too many for one column take more, and the last says how many still do not fit.
---@param view neap.View
---@param box neap.Box the panel's
---@param cell_width number what the panel and its margins have
---@return neap.Legend?
function legend.measure(view, box, cell_width)
  local count, place = #view.entries, view.options.legend or "best"
  if count == 0 then return nil end
  local most_rows = math.max(1, math.floor((box.height - 2 * (INSET + PADDING)) / ROW))
  if place == "best" and count > most_rows then place = "outside" end
  if place == "outside" then most_rows = math.max(1, math.floor(box.height / ROW)) end
  local room = place == "outside" and 0.4 * cell_width or box.width - 2 * INSET
  local entries, widest = {}, 0
  for i = 1, math.min(count, most_rows * math.ceil(room / SAMPLE)) do
    local entry = view.entries[i]
    local label = letters.fit(entry.label, room - SAMPLE - 3 * GAP)
    entries[i] = {label = label, pen = entry.pen, layer = entry.layer}
    widest = math.max(widest, letters.width(label))
  end
  local column_width = SAMPLE + 2 * GAP + widest
  local columns = math.min(math.ceil(count / most_rows), math.max(1, room // column_width))
  local rows = math.min(most_rows, math.ceil(count / columns))
  local shown = math.floor(math.min(count, rows * columns))
  if shown < count then entries[shown] = {label = ("and %d more"):format(count - shown + 1)} end
  return {entries = table.move(entries, 1, shown, 1, {}), rows = rows, column_width = column_width,
    width = columns * column_width + GAP, height = rows * ROW + 2 * PADDING, place = place}
end

---Calls `mark` with points all over a drawing.
---@param drawing neap.Drawing
---@param mark fun(x: number, y: number)
local function sample(drawing, mark)
  local x, y = drawing.x, drawing.y
  if drawing.style == "image" then
    local count = drawing.width * drawing.height
    for i = 0, count - 1, count // (4 * CELLS * CELLS) | 1 do
      if drawing.pixels:byte(4 * i + 4) > 0 then
        mark(x[1] + (x[2] - x[1]) * (i % drawing.width + 0.5) / drawing.width,
          y[1] + (y[2] - y[1]) * (i // drawing.width + 0.5) / drawing.height)
      end
    end
  elseif drawing.style == "areas" or drawing.style == "bars" then
    local outline = drawing.style == "bars" and polygons.outline(drawing) or drawing
    polygons.each_span(outline, CELLS, function(column, low, high)
      for level = high, low, -1 / CELLS do mark((column + 0.5) / CELLS, level) end
    end)
  else
    for i = 1, #x do
      mark(x[i], y[i])
      local dx, dy = (x[i + 1] or x[i]) - x[i], (y[i + 1] or y[i]) - y[i]
      local steps = drawing.style == "lines" and CELLS * math.sqrt(dx * dx + dy * dy) or 0
      steps = steps > 1 and math.min(steps, 2 * CELLS) or 0
      for step = 1, steps do mark(x[i] + dx * step / steps, y[i] + dy * step / steps) end
    end
  end
end

---The place that hides the least of the drawings.
---@param drawings neap.Drawing[]
---@param share number[] of the panel's width and height that the legend takes, with its inset
---@return table
local function best_place(drawings, share)
  local taken, best, least = {}, PLACES[1], math.huge
  local function mark(x, y)
    if x >= 0 and x < 1 and y >= 0 and y < 1 then
      taken[math.floor(y * CELLS) * CELLS + math.floor(x * CELLS)] = 1
    end
  end
  for _, drawing in ipairs(drawings) do sample(drawing, mark) end
  for _, place in ipairs(PLACES) do
    local hidden, left, bottom = 0, place[2] * (1 - share[1]), place[3] * (1 - share[2])
    for row = math.floor(bottom * CELLS), math.ceil((bottom + share[2]) * CELLS) - 1 do
      for column = math.floor(left * CELLS), math.ceil((left + share[1]) * CELLS) - 1 do
        hidden = hidden + (taken[row * CELLS + column] or 0)
      end
    end
    if hidden < least then best, least = place, hidden end
  end
  return best
end

---@param measured neap.Legend
---@param frame neap.Frame
---@param drawings neap.Drawing[]
---@return neap.Box
local function find_box(measured, frame, drawings)
  local box = {width = measured.width, height = measured.height}
  if measured.place == "outside" then
    box.left = frame.left + frame.width + frame.scale_width
    box.bottom = frame.bottom + frame.height + PADDING - box.height
    return box
  end
  local width, height, chosen = box.width + 2 * INSET, box.height + 2 * INSET, nil
  for _, place in ipairs(PLACES) do
    if place[1] == measured.place then chosen = place end
  end
  chosen = chosen or best_place(drawings, {width / frame.width, height / frame.height})
  box.left = frame.left + INSET + chosen[2] * (frame.width - width)
  box.bottom = frame.bottom + INSET + chosen[3] * (frame.height - height)
  return box
end

---@param canvas neap.Canvas
---@param entry neap.LegendEntry
---@param left number
---@param y number
local function draw_sample(canvas, entry, left, y)
  local pen, layer, middle = entry.pen, entry.layer, left + SAMPLE / 2
  if not (pen and layer) then return end
  if layer.style == "band" or layer.style == "bars" or layer.style == "boxes" then
    local box = {left = left, bottom = y - 5, width = SAMPLE, height = 10}
    canvas:rectangle("areas", box, pen)
    if pen.width then canvas:rectangle("lines", box, pens.like(pen, {opacity = 1})) end
    return
  end
  local function stroke(with, x1, y1, x2, y2)
    canvas:draw{style = "lines", pen = with, x = {x1, x2}, y = {y1, y2}}
  end
  local thin = pens.for_errors(pen)
  if layer.options.yerr ~= nil then stroke(thin, middle, y - 7, middle, y + 7) end
  if layer.options.xerr ~= nil then stroke(thin, middle - 7, y, middle + 7, y) end
  if pen.width then stroke(pen, left, y, left + SAMPLE, y) end
  if pen.marker then canvas:draw{style = "points", pen = pen, x = {middle}, y = {y}} end
end

---@param canvas neap.Canvas
---@param frame neap.Frame
---@param drawings neap.Drawing[] of the panel's data
function legend.draw(canvas, frame, drawings)
  local measured = frame.legend
  if not measured then return end
  local box = find_box(measured, frame, drawings)
  if measured.place ~= "outside" then
    canvas:rectangle("areas", box, BACKING)
    canvas:rectangle("lines", box, EDGE)
  end
  for i, entry in ipairs(measured.entries) do
    local left = box.left + GAP + (i - 1) // measured.rows * measured.column_width
    local y = box.bottom + box.height - PADDING - ((i - 1) % measured.rows + 0.5) * ROW
    draw_sample(canvas, entry, left, y)
    canvas:write(entry.label, left + (entry.pen and SAMPLE + GAP or 0), y, {align = "left"})
  end
end

return legend
