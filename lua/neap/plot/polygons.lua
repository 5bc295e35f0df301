-- Filled shapes, as drawings of the style "areas".
local polygons = {}

---@alias neap.Corner number[] x and y, in units

---The part of a polygon on one side of a line: one stage of Sutherland and Hodgman's clipping.
---@param corners neap.Corner[]
---@param axis integer
---@param limit integer 0 keeps what is above it, and 1 what is below
---@return neap.Corner[]
local function cut(corners, axis, limit)
  local kept, sign, other, last = {}, 1 - 2 * limit, 3 - axis, corners[#corners]
  for _, corner in ipairs(corners) do
    local was, is = sign * (last[axis] - limit), sign * (corner[axis] - limit)
    if (was >= 0) ~= (is >= 0) then
      local across = last[other] + (corner[other] - last[other]) * (was / (was - is))
      kept[#kept + 1] = {[axis] = limit, [other] = across}
    end
    if is >= 0 then kept[#kept + 1] = corner end
    last = corner
  end
  return kept
end

---Adds what shows of a polygon to a drawing.
---@param drawing neap.Drawing
---@param corners neap.Corner[]
function polygons.add(drawing, corners)
  for axis = 1, 2 do corners = cut(cut(corners, axis, 0), axis, 1) end
  if #corners == 0 then return end
  corners[#corners + 1], corners[#corners + 2] = corners[1], {0 / 0, 0 / 0}
  for _, corner in ipairs(corners) do
    table.insert(drawing.x, corner[1])
    table.insert(drawing.y, corner[2])
  end
end

---The outline of a histogram's bars.
---@param bars neap.Drawing
---@return neap.Drawing
function polygons.outline(bars)
  local x, y = {}, {}
  for i, edge in ipairs(bars.x) do
    x[2 * i - 1], y[2 * i - 1] = edge, bars.y[i - 1] or bars.base
    x[2 * i], y[2 * i] = edge, bars.y[i] or bars.base
  end
  return {style = "lines", pen = bars.pen, x = x, y = y}
end

---Calls `visit` with the bottom and the top of each polygon in each column, from 0, whose middle it
---covers. One that is too narrow for that is given the column that it lies in.
---@param drawing neap.Drawing
---@param columns integer
---@param visit fun(column: integer, low: number, high: number)
function polygons.each_span(drawing, columns, visit)
  local x, y, spans, whole = drawing.x, drawing.y, {}, nil
  local function widened(span, level)
    return {math.min(span and span[1] or level, level), math.max(span and span[2] or level, level)}
  end
  for i = 1, #x do
    if x[i + 1] and x[i] == x[i] and x[i + 1] == x[i + 1] then
      local from, to = x[i] * columns - 0.5, x[i + 1] * columns - 0.5
      whole = widened(whole, y[i])
      for column = math.ceil(math.min(from, to)), math.ceil(math.max(from, to)) - 1 do
        local share = (column - from) / (to - from)
        spans[column] = widened(spans[column], y[i] + share * (y[i + 1] - y[i]))
      end
    elseif whole then
      if not next(spans) then spans[math.min(math.floor(x[i] * columns), columns - 1)] = whole end
      for column, span in pairs(spans) do visit(column, span[1], span[2]) end
      spans, whole = {}, nil
    end
  end
end

return polygons
