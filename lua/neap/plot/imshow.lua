-- The layer of imshow. Each pixel stands for a block of the array, which is reduced on its device.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local convert = require "neap.convert"
local native = require "neap.native"
local series = require "neap.plot.series"

local WITHIN_BLOCKS, OUTLIER_SIGMAS = {axis = {2, 4}}, 6

---What shows of an image along one axis.
---@class neap.Window
---@field ends number[] in units
---@field first number the elements before it, and parts of one
---@field count number the elements in it
---@field pixels integer

---Shares the elements of a window among its pixels. Each gets at least one.
---@param window neap.Window
---@param length integer of the whole axis
---@param device string
---@return neap.Array ids a row for each pixel, padded to one length
---@return neap.Array own a mask of those that are not padding
local function blocks(window, length, device)
  local pixels, count = window.pixels, window.count
  local pixel = np.arange(0, pixels, 1, {device = "cpu"}):reshape{pixels, 1}
  local function before(at) return (window.first + at * count / pixels):astype("int64") end
  local first = (before(pixel + (count < pixels and 0.5 or 0)) + 1):minimum(length)
  local last = before(pixel + 1):maximum(first):minimum(length)
  local ids = first + np.arange(0, math.max(1, math.ceil(count / pixels)), 1, {device = "cpu"})
  return ids:minimum(last):to(device), ids:le(last):to(device)
end

---The values of each block along axes 2 and 4, from 0 to 1, and a mask of those that count.
---@param plane neap.Array
---@param scale neap.Axis
---@param across neap.Window
---@param up neap.Window
---@return neap.Array, neap.Array
local function block_values(plane, scale, across, up)
  local rows, own_rows = blocks(up, plane.shape[1], plane.device)
  local columns, own_columns = blocks(across, plane.shape[2], plane.device)
  local upright = {up.pixels, -1, 1, 1}
  local values = scale:place(plane[{rows:reshape(upright), columns}]:astype("float64"))
  return values:maximum(0):minimum(1), values:eq(values) & own_rows:reshape(upright) & own_columns
end

---NaN for a block in which nothing counts.
---@param values neap.Array
---@param counted neap.Array
---@return neap.Array
local function block_means(values, counted)
  return np.where(counted, values, 0):sum(WITHIN_BLOCKS) / counted:sum(WITHIN_BLOCKS)
end

---The mean of each block, unless it has a value that lies much further from that than values
---usually do in this image. So noise is smoothed, while a lone hot pixel stays.
---@param values neap.Array
---@param counted neap.Array
---@return neap.Array
local function means_or_outliers(values, counted)
  local means, squares = block_means(values, counted), block_means(values * values, counted)
  local least = np.where(counted, values, 1):min(WITHIN_BLOCKS)
  local greatest = np.where(counted, values, 0):max(WITHIN_BLOCKS)
  local furthest = np.where((greatest - means):ge(means - least), greatest, least)
  local filled = means:eq(means)
  local variance = np.where(filled, squares - means * means, 0):sum() / filled:sum()
  return np.where(((furthest - means) ^ 2):gt(OUTLIER_SIGMAS ^ 2 * variance), furthest, means)
end

---@param image neap.Array
---@return neap.Axis
local function full_scale(image)
  return Axis.new(0, convert.is_integer(image) and 255 or 1, {name = "clim"})
end

---@param image neap.Array
---@param limits? neap.Limits
---@return neap.Axis
local function colour_scale(image, limits)
  local low, high = np.inf, -np.inf
  if image.ndim == 3 then
    low, high = 0, full_scale(image).to
  elseif image.size > 0 then
    local least, greatest = series.bounds(image:astype("float64"))
    low, high = least:item(), greatest:item()
  end
  return Axis.new(low, high, {name = "clim", limits = limits})
end

---@param image neap.Array
---@param scale neap.Axis
---@param across neap.Window
---@param up neap.Window
---@return string
local function true_colours(image, scale, across, up)
  local pixels = np.full({up.pixels, across.pixels, 4, dtype = "uint8", device = image.device}, 255)
  local opacity = pixels[{{}, {}, 4}]
  for channel = image.shape[3], 1, -1 do
    local range = channel == 4 and full_scale(image) or scale
    local means = block_means(block_values(image[{{}, {}, channel}], range, across, up))
    pixels[{{}, {}, channel}] = (means * 255 + 0.5):astype("uint8")
    opacity:set(opacity * means:eq(means))
  end
  return native.read_bytes(pixels)
end

---@param from number where the image starts, in units
---@param to number where it ends, which is further on
---@param length integer its elements
---@param pixels integer of the whole area
---@param area neap.Area
---@return neap.Window? window nil if nothing shows
local function window_of(from, to, length, pixels, area)
  local low, high = math.max(from, 0), math.min(to, 1)
  if not (low < high and to - from < math.huge) then return nil end
  local window = {ends = {low, high}, first = (low - from) / (to - from) * length,
    count = (high - low) / (to - from) * length,
    pixels = math.ceil((high - low) * pixels * (area.detail or 1))}
  if area.smooth and window.count == length then window.pixels = math.min(length, window.pixels) end
  -- gnuplot enlarges an image, if it has two pixels each way.
  window.pixels = math.max(2, window.pixels)
  return window
end

---@param image neap.Array
---@param edges number[] x before its first column and after its last, and y likewise for its rows
---@param scale neap.Axis
---@param map? integer[]
---@return neap.Draw
local function drawer(image, edges, scale, map)
  return function(view, area)
    if image.size == 0 then return end
    local x1, x2 = view.x:unit(edges[1]), view.x:unit(edges[2])
    local y1, y2 = view.y:unit(edges[3]), view.y:unit(edges[4])
    local across = window_of(math.min(x1, x2), math.max(x1, x2), image.shape[2], area.width, area)
    local up = window_of(math.min(y1, y2), math.max(y1, y2), image.shape[1], area.height, area)
    if not (across and up) then return end
    local turned = image[{y1 > y2 and {-1, 1, -1} or {}, x1 > x2 and {-1, 1, -1} or {}}]
    local drawing = {style = "image", x = across.ends, y = up.ends, width = across.pixels,
      height = up.pixels}
    if map then
      local levels = means_or_outliers(block_values(turned, scale, across, up)) * 254 + 1.5
      drawing.pixels = colours.paint(native.read_bytes(levels:astype("uint8")), function(t)
        return colours.along(area.plain and colours.maps.gray or map, t)
      end)
    else
      drawing.pixels = true_colours(turned, scale, across, up)
    end
    table.insert(area.drawings, drawing)
  end
end

---@param from number the value at the left or the bottom
---@param to number
---@param whole boolean
---@return neap.Extent
local function extent_of(from, to, whole)
  return {low = math.min(from, to), high = math.max(from, to), reversed = from > to, whole = whole,
    stops = {[from] = true, [to] = true}}
end

---@type neap.LayerReader
return function(data, options)
  local image = arguments.array(data[1])
  local rows, columns, channels = image.shape[1], image.shape[2], image.shape[3]
  if image.ndim ~= 2 and (image.ndim ~= 3 or channels < 3 or channels > 4) then
    check.fail("the image must be a matrix, or have a last axis of 3 or 4 colours, not shape %s",
      check.shape_text(image.shape))
  end
  local scale, downward = colour_scale(image, options.clim), options.origin ~= "lower"
  local map = not channels and colours.maps[options.cmap or "viridis"] or nil
  local last = math.max(rows, 1) + 0.5
  local left, right, bottom, top = table.unpack(options.extent
    or {0.5, math.max(columns, 1) + 0.5, downward and last or 0.5, downward and 0.5 or last})
  local draw = drawer(image, {left, right, downward and top or bottom, downward and bottom or top},
    scale, map)
  local function measure(x, y)
    if x.log or y.log then check.fail("an image cannot be drawn on a logarithmic axis") end
    local whole = not options.extent
    return extent_of(left, right, whole), extent_of(bottom, top, whole), draw
  end
  return {style = "image", series = 1, square = image.size > 0, scale = map and scale, map = map,
    measure = measure}
end
