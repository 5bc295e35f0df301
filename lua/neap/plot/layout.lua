-- Where the panels go on a page. Lengths are in its pixels.
--
-- The panels of a column have the same margins left and right, and those of a row above and below,
-- so their edges line up. Margins depend on the ticks, and ticks on the room that margins leave, so
-- this goes round a few times.
local legend = require "neap.plot.legend"
local letters = require "neap.plot.letters"

local layout = {TICK = 4, TICK_GAP = 8}

local EDGE, LEAST_AREA, ROUNDS, BAR, BAR_GAP = 10, 16, 3, 14, 12
local PANEL_TITLE, FIGURE_TITLE = 1.2, 1.3 -- as large as other text
local COLUMN, SPACING = 7, 38 -- what counts as a column of text, and the height between ticks
local SLANT = math.sqrt(0.5)

---@class neap.Frame: neap.Box
---@field view neap.View
---@field xticks neap.Tick[]
---@field yticks neap.Tick[]
---@field scale_ticks neap.Tick[]
---@field slanted boolean the labels of xticks are
---@field depth number what those labels take, below the panel
---@field indent number what those of yticks take, in the widest case in this column
---@field scale_width number what the colour bar takes, with its text
---@field captions table<"title"|"xlabel"|"ylabel"|"scale", neap.Caption>
---@field legend? neap.Legend
---@field cell {width: number, height: number} the panel's share of the page, before any aspect

---@param ticks neap.Tick[]
---@return number
local function widest(ticks)
  local width = 0
  for _, tick in ipairs(ticks) do width = math.max(width, letters.width(tick.label)) end
  return width
end

---@param axis neap.Axis
---@param ticks neap.Tick[]
---@return neap.Tick[]
local function typeset(axis, ticks)
  for _, tick in ipairs(not axis.date and ticks or {}) do
    tick.label = letters.number(tick.label, axis.log)
  end
  return ticks
end

---@param axis neap.Axis
---@param height number
---@return neap.Tick[]
local function upright_ticks(axis, height)
  local most = math.max(height / SPACING, math.min(5, height / (letters.LINE + 4)))
  return typeset(axis, axis:ticks(math.min(10, most)))
end

---Names of categories slant if they do not fit side by side.
---@param frame neap.Frame
---@param longest number for a name
local function choose_xticks(frame, longest)
  local axis = frame.view.x
  frame.xticks = axis.names and axis:ticks(frame.width / letters.LINE)
    or typeset(axis, axis:ticks_across(frame.width / COLUMN))
  frame.slanted = axis.names ~= nil
    and widest(frame.xticks) + COLUMN > frame.width / (#frame.xticks + 0.5)
  local lines = 1
  for _, tick in ipairs(frame.xticks) do
    if frame.slanted then tick.label = letters.fit(tick.label, longest) end
    if tick.note then lines = 2 end
  end
  frame.depth = layout.TICK + (frame.view.hides_x and -layout.TICK
    or frame.slanted and SLANT * widest(frame.xticks) + letters.LINE or lines * letters.LINE)
end

---How far the labels of xticks stick out at each side.
---@param frame neap.Frame
---@return number left, number right
local function overhangs(frame)
  local left, right = 0, 0
  for _, tick in ipairs(not frame.view.hides_x and frame.xticks or {}) do
    local width = math.max(letters.width(tick.label), letters.width(tick.note or ""))
    left = math.max(left, width * (frame.slanted and SLANT or 0.5) - tick.at * frame.width)
    right = math.max(right, (frame.slanted and 0 or width / 2) - (1 - tick.at) * frame.width)
  end
  return left, right
end

---Text may be as long as its panel, or as the page where no other panel is in the way.
---@param frame neap.Frame
---@param share neap.Box
---@param state neap.FigureState
local function fit_captions(frame, share, state)
  local options = frame.view.options
  local across = state.columns == 1 and share.width - EDGE or frame.cell.width + 2 * EDGE
  local up = state.rows == 1 and share.height - EDGE or frame.cell.height + EDGE
  frame.captions = {
    title = letters.caption(options.title, across, PANEL_TITLE),
    xlabel = letters.caption(options.xlabel, across, 1),
    ylabel = letters.caption(options.ylabel, up, 1),
    scale = letters.caption(frame.view.scale_label, up, 1),
  }
end

---Chooses the ticks and the legend for the size that a frame has now.
---@param frame neap.Frame
---@param share {width: number, height: number} of the page, for each panel
---@return {left: number, right: number, top: number, bottom: number} margins
local function furnish(frame, share)
  local view, captions = frame.view, frame.captions
  choose_xticks(frame, 0.45 * share.height)
  frame.yticks = upright_ticks(view.y, frame.height)
  frame.indent = view.hides_y and 0 or layout.TICK_GAP + widest(frame.yticks) + layout.TICK
  frame.scale_ticks = view.scale and upright_ticks(view.scale, layout.scale_box(frame).height) or {}
  frame.scale_width = not view.scale and 0 or BAR_GAP + BAR + layout.TICK_GAP
    + widest(frame.scale_ticks) + captions.scale.height
  frame.legend = legend.measure(view, frame, share.width)
  local outside = frame.legend and frame.legend.place == "outside" and frame.legend.width or 0
  local left, right = overhangs(frame)
  return {
    left = math.max(left, frame.indent + captions.ylabel.height),
    right = math.max(right, frame.scale_width + outside, layout.TICK),
    top = math.max(captions.title.height, layout.TICK),
    bottom = frame.depth + captions.xlabel.height,
  }
end

---Where the colour bar of a panel goes.
---@param frame neap.Frame
---@return neap.Box
function layout.scale_box(frame)
  local height = math.max(frame.height, math.min(frame.cell.height, 2 * SPACING))
  return {left = frame.left + frame.width + BAR_GAP, width = BAR,
    bottom = frame.bottom + (frame.height - height) // 2, height = height}
end

---Shares a length among rows or columns. Margins shrink if they would leave no room.
---@param total number
---@param before number[] the margin of each
---@param after number[]
---@param ratios? number[]
---@return {start: integer, length: integer}[]
local function share_out(total, before, after, ratios)
  local margins, sum, spans = EDGE, 0, {}
  for i = 1, #before do
    margins, sum = margins + before[i] + after[i] + EDGE, sum + (ratios and ratios[i] or 1)
  end
  local squeeze = math.max(0, math.min(1, (total - #before * LEAST_AREA) / margins))
  local at, free = 0, total - squeeze * margins
  for i = 1, #before do
    local length = free * ((ratios and ratios[i] or 1) / sum)
    at = at + squeeze * (EDGE + before[i])
    spans[i] = {start = math.floor(at + 0.5), length = math.max(4, math.floor(length + 0.5))}
    at = at + length + squeeze * after[i]
  end
  return spans
end

---@param frame neap.Frame
---@param cell neap.Box
local function place(frame, cell)
  local aspect, width, height = frame.view.aspect, cell.width, cell.height
  if aspect then
    width = math.floor(math.min(width, math.max(LEAST_AREA, cell.height * aspect)))
    height = math.floor(math.min(height, math.max(LEAST_AREA, cell.width / aspect)))
  end
  frame.cell, frame.width, frame.height = cell, width, height
  frame.left = cell.left + (cell.width - width) // 2
  frame.bottom = cell.bottom + (cell.height - height) // 2
end

---Furnishes each frame, and then gives it what the margins leave.
---@param frames neap.Frame[]
---@param state neap.FigureState
---@param room neap.Box
---@param share neap.Box
local function go_round(frames, state, room, share)
  local most = {left = {}, right = {}, top = {}, bottom = {}}
  for _, frame in ipairs(frames) do
    fit_captions(frame, share, state)
    for side, margin in pairs(furnish(frame, share)) do
      local at = frame.view.panel[(side == "left" or side == "right") and "column" or "row"]
      most[side][at] = math.max(most[side][at] or 0, margin)
    end
  end
  local columns = share_out(room.width, most.left, most.right, state.options.width_ratios)
  local rows = share_out(room.height, most.top, most.bottom, state.options.height_ratios)
  for _, frame in ipairs(frames) do
    local column, row = columns[frame.view.panel.column], rows[frame.view.panel.row]
    place(frame, {left = column.start, width = column.length,
      bottom = room.height - row.start - row.length, height = row.length})
  end
end

---@param views neap.View[]
---@param state neap.FigureState
---@param page neap.Page
---@return neap.Frame[] frames
---@return neap.Caption title of the figure
function layout.frames(views, state, page)
  local title = letters.caption(state.options.title, page.width - EDGE, FIGURE_TITLE)
  local room = {left = 0, bottom = 0, width = page.width,
    height = page.height - math.ceil(title.height)}
  local share = {left = 0, bottom = 0, width = room.width // state.columns,
    height = room.height // state.rows}
  local frames, indents = {}, {}
  for i, view in ipairs(views) do
    frames[i] = {view = view}
    place(frames[i], share)
  end
  for _ = 1, ROUNDS do go_round(frames, state, room, share) end
  -- Labels of y line up, as their panels do.
  for _, frame in ipairs(frames) do
    local key = frame.view.options.ylabel and frame.left or 0
    indents[key] = math.max(indents[key] or 0, frame.indent)
  end
  for _, frame in ipairs(frames) do frame.indent = indents[frame.left] or frame.indent end
  return frames, title
end

return layout
