-- np.imshow. Each pixel stands for a block of the array, which is reduced on its device.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local colours = require "neap.plot.colours"
local convert = require "neap.convert"
local native = require "neap.native"
local series = require "neap.plot.series"

local WITHIN_BLOCKS, OUTLIER_SIGMAS = {axis = {2, 4}}, 6

---Shares `length` elements among `pixels`. Each gets at least one.
---@param length integer
---@param pixels integer
---@param device string
---@return neap.Array ids a row for each pixel, padded to one length
---@return neap.Array own a mask of those that are not padding
local function blocks(length, pixels, device)
  local pixel = np.arange(0, pixels, 1, {device = device}):reshape{pixels, 1}
  local first = (2 * pixel + (length < pixels and 1 or 0)) * length // (2 * pixels) + 1
  local last = ((pixel + 1) * length // pixels):maximum(first)
  local ids = first + np.arange(0, (length + pixels - 1) // pixels, 1, {device = device})
  return ids:minimum(last), ids:le(last)
end

---The values of each block along axes 2 and 4, from 0 to 1, and a mask of those that count.
---@param plane neap.Array
---@param scale neap.Axis
---@param width integer
---@param height integer
---@return neap.Array, neap.Array
local function block_values(plane, scale, width, height)
  local rows, own_rows = blocks(plane.shape[1], height, plane.device)
  local columns, own_columns = blocks(plane.shape[2], width, plane.device)
  local upright = {height, -1, 1, 1}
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
---@param width integer
---@param height integer
---@return string
local function true_colours(image, scale, width, height)
  local pixels = np.full({height, width, 4, dtype = "uint8", device = image.device}, 255)
  local opacity = pixels[{{}, {}, 4}]
  for channel = image.shape[3], 1, -1 do
    local range = channel == 4 and full_scale(image) or scale
    local means = block_means(block_values(image[{{}, {}, channel}], range, width, height))
    pixels[{{}, {}, channel}] = (means * 255 + 0.5):astype("uint8")
    opacity:set(opacity * means:eq(means))
  end
  return native.read_bytes(pixels)
end

---@param image neap.Array bottom row first
---@param figure neap.Figure
---@param scale neap.Axis
---@param area neap.Area
---@return neap.Layer
local function layer_of(image, figure, scale, area)
  local layer = {style = "image", width = area.width, height = area.height}
  if area.smooth then -- gnuplot enlarges an image, if it has two pixels each way
    layer.width = math.max(2, math.min(image.shape[2], area.width))
    layer.height = math.max(2, math.min(image.shape[1], area.height))
  end
  if image.ndim == 3 then
    layer.pixels = true_colours(image, scale, layer.width, layer.height)
  else
    local shades = means_or_outliers(block_values(image, scale, layer.width, layer.height))
    local levels = (shades * 254 + 1.5):astype("uint8")
    local map = not area.plain and figure.map or colours.maps.gray
    layer.pixels = colours.paint(native.read_bytes(levels), function(t)
      return colours.along(map, t)
    end)
  end
  return layer
end

---@param length integer
---@param reversed? boolean
---@return neap.Axis
local function index_axis(length, reversed)
  local last = math.max(length, 1) + 0.5
  return Axis.new(0, 0, {name = "the shape", limits = reversed and {last, 0.5} or {0.5, last},
    whole = true})
end

---@type neap.Describer
return function(data, options)
  local image = arguments.array(data[1])
  local rows, columns, channels = image.shape[1], image.shape[2], image.shape[3]
  if image.ndim ~= 2 and (image.ndim ~= 3 or channels < 3 or channels > 4) then
    check.fail("the image must be a matrix, or have a last axis of 3 or 4 colours, not shape %s",
      check.shape_text(image.shape))
  end
  local scale, downward = colour_scale(image, options.clim), options.origin ~= "lower"
  local figure = {x = index_axis(columns), y = index_axis(rows, downward), style = "image",
    series = 0, aspect = options.aspect ~= "auto" and image.size > 0 and columns / rows or nil}
  if not channels then figure.scale, figure.map = scale, colours.maps[options.cmap or "viridis"] end
  return figure, function(area)
    if image.size == 0 then return {} end
    return {layer_of(downward and image[{{-1, 1, -1}}] or image, figure, scale, area)}
  end
end
