-- The layer of contour, by marching squares.
--
-- Going round a cell, the values rise through a level on one side and fall through it on another,
-- and a piece of the contour runs from the first to the second. The next cell goes along that side
-- the other way, so there it rises, and the pieces link up into lines.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local pens = require "neap.plot.pens"
local series = require "neap.plot.series"
local strokes = require "neap.plot.strokes"

local MOST_LINES, USUAL_LEVELS, MOST_LEVELS = 500, 10, 100

---Matrices of one shape, on the host.
---@alias neap.Surface {x: neap.Array, y: neap.Array, z: neap.Array}

---@param value any
---@param z neap.Array
---@param axis integer along which a vector runs
---@return neap.Array
local function coordinates(value, z, axis)
  local length = z.shape[axis]
  local given = value == nil and np.arange(1, length + 1, 1, {device = "cpu"})
    or arguments.array(value)
  if given.ndim == 1 and given.size == length then
    return given:expand_dims(3 - axis):broadcast_to(z.shape)
  end
  if given.shape ~= z.shape then
    check.fail("%s must have a value for each %s of z, or its shape %s, not the shape %s",
      axis == 1 and "y" or "x", axis == 1 and "row" or "column", check.shape_text(z.shape),
      check.shape_text(given.shape))
  end
  return given
end

---Evenly spaced rows and columns of a matrix, or all of them if they are few.
---@param matrix neap.Array
---@return neap.Array
local function sampled(matrix)
  local ids = {}
  for axis = 1, 2 do
    local length = matrix.shape[axis]
    ids[axis] = np.linspace(1, length, math.min(length, MOST_LINES), {device = "cpu"}):rint()
      :astype("int64"):expand_dims(3 - axis):to(matrix.device)
  end
  return matrix[ids]:to("cpu"):astype("float64")
end

---@param data any[]
---@return neap.Surface
local function read_surface(data)
  if data[2] ~= nil and data[3] == nil then check.fail("takes z, or x, y and z") end
  local x, y, z = data[3] and data[1], data[2], arguments.array(data[3] or data[1])
  if z.ndim ~= 2 or z.shape[1] < 2 or z.shape[2] < 2 then
    check.fail("z must be a matrix of at least 2 by 2, not of shape %s", check.shape_text(z.shape))
  end
  return {x = sampled(coordinates(x, z, 2)), y = sampled(coordinates(y, z, 1)), z = sampled(z)}
end

---@param given any a count, or the levels
---@param z neap.Array
---@return number[]
local function read_levels(given, z)
  local listed = arguments.is_list(given)
  local levels = listed and arguments.vector(given, "levels"):astype("float64"):totable() or {}
  local count = listed and #levels or native.integer(given or USUAL_LEVELS, "levels")
  if count < 1 or count > MOST_LEVELS then
    check.fail("there must be 1 to %d levels, not %d", MOST_LEVELS, count)
  end
  for _, level in ipairs(levels) do
    if level - level ~= 0 then native.refuse(level, "a level", "finite") end
  end
  if listed then return levels end
  local low, high = series.extent({{y = z:ravel()}}, "y")
  for _, tick in ipairs(Axis.new(low, high, {name = "levels"}):ticks(count)) do
    if tick.value > low and tick.value < high then levels[#levels + 1] = tick.value end
  end
  return levels
end

---The cells that a level crosses, by the position in `z` of their first corner.
---@param z neap.Array
---@param level number
---@return integer[]
local function crossed_cells(z, level)
  local above = np.where(z:isfinite(), z:ge(level):astype("float64"), np.nan)
  local pairs_above = above["1:-2"] + above["2:-1"]
  local corners = np.zeros_like(z)
  corners[{{1, -2}, {1, -2}}] = pairs_above[{{}, {1, -2}}] + pairs_above[{{}, {2, -1}}]
  return (corners:gt(0) & corners:lt(4)):flatnonzero():totable()
end

---The pieces at a level. The side from position p is 2p along its row, and 2p + 1 down its column.
---@param z neap.Array
---@param values number[] its elements
---@param level number
---@return integer[] sides at which pieces start
---@return table<integer, integer> ends the side at which each ends
local function find_pieces(z, values, level)
  local starts, ends, width = {}, {}, z.shape[2]
  for _, p in ipairs(crossed_cells(z, level)) do
    local corners = {[0] = values[p], values[p + 1], values[p + width + 1], values[p + width]}
    local sides = {[0] = 2 * p, 2 * p + 3, 2 * (p + width), 2 * p + 1}
    local function above(k) return corners[k % 4] >= level end
    -- At a saddle, the middle decides which corners are joined.
    local turn = (corners[0] + corners[1] + corners[2] + corners[3]) / 4 >= level and -1 or 1
    for k = 0, 3 do
      if above(k + 1) and not above(k) then
        local out = k + turn
        while above(out) == above(out + 1) do out = out + turn end
        starts[#starts + 1], ends[sides[k]] = sides[k], sides[out % 4]
      end
    end
  end
  return starts, ends
end

---The contour at a level, with a gap after each of its lines.
---@param z neap.Array
---@param flat table<string, number[]> the elements of the surface
---@param level number
---@return neap.SeriesList
local function trace(z, flat, level)
  local starts, ends = find_pieces(z, flat.z, level)
  local x, y, is_end, width = {}, {}, {}, z.shape[2]
  local function follow(side)
    while side do
      local p, q = side // 2, side // 2 + (side % 2 == 0 and 1 or width)
      local share = (level - flat.z[p]) / (flat.z[q] - flat.z[p])
      x[#x + 1] = flat.x[p] + share * (flat.x[q] - flat.x[p])
      y[#y + 1] = flat.y[p] + share * (flat.y[q] - flat.y[p])
      ends[side], side = nil, ends[side]
    end
    x[#x + 1], y[#y + 1] = np.nan, np.nan
  end
  for _, side in pairs(ends) do is_end[side] = true end
  for _, closed in ipairs{false, true} do
    for _, side in ipairs(starts) do
      if ends[side] and (closed or not is_end[side]) then follow(side) end
    end
  end
  return series.read{x, y}
end

---@type neap.LayerReader
return function(data, options)
  local surface, flat = read_surface(data), {}
  local levels = read_levels(options.levels, surface.z)
  local layer = {style = "contour", series = 1}
  if not options.color and #levels > 0 then
    layer.map = colours.maps[options.cmap or "viridis"]
    layer.scale = Axis.new(math.min(table.unpack(levels)), math.max(table.unpack(levels)),
      {name = "clim", limits = options.clim})
  end
  local function draw(view, area, with)
    for name, matrix in pairs(surface) do flat[name] = matrix:ravel():totable() end
    for _, level in ipairs(with[1].width and levels or {}) do
      local pen = pens.like(with[1], {size = 0})
      if layer.scale and (view.scale == layer.scale or options.cmap) then
        local shade = math.max(0, math.min(layer.scale:unit(level), 1))
        pen.colour = colours.along(area.plain and colours.maps.gray or layer.map, shade)
      end
      strokes.lines(view, area, trace(surface.z, flat, level), {pen})
    end
  end
  function layer.measure(x, y)
    local across, up = series.extents({{x = surface.x:ravel(), y = surface.y:ravel()}},
      {log = x.log}, y)
    for _, extent in ipairs{across, up} do
      extent.stops, extent.whole = {[extent.low] = true, [extent.high] = true}, data[3] == nil
    end
    return across, up, draw
  end
  return layer
end
