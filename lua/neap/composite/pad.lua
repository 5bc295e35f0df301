-- Borders round an array. The array is stored once, and each border from what lies inside it.
---@class neap
local np = ...
local check = require "neap.check"
local convert = require "neap.convert"
local native = require "neap.native"
local operands = require "neap.operands"

---@alias neap.ComputedPadMode "linear_ramp"|"maximum"|"minimum"|"mean"|"median"
---@alias neap.PadMode "constant"|"edge"|"reflect"|"symmetric"|"wrap"|neap.ComputedPadMode

---@class neap.PadOptions
---@field mode? neap.PadMode
---@field constant_values? neap.Number|boolean|table 0 by default
---@field end_values? neap.Number|table where a ramp ends; 0 by default

local MODES = {"constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum",
               "minimum", "mean", "median"}
local STATISTICS = {maximum = np.max, minimum = np.min, mean = np.mean, median = np.median}

---Spreads one value, a pair or a list of pairs to a pair for each axis.
---@param value any
---@param ndim integer
---@param what string
---@return any[][]
local function pairs_for_axes(value, ndim, what)
  if native.is_array(value) and value.ndim > 0 then value = value:totable() end
  local rows = type(value) == "table" and value or {value}
  for key in next, rows do
    if type(key) ~= "number" then check.fail("%s cannot hold options", what) end
  end
  if type(rows[1]) ~= "table" then rows = {rows} end
  local fits, spread = #rows == 1 or #rows == ndim, {}
  for axis = 1, ndim do
    local row = rows[axis] or rows[1]
    if not fits or type(row) ~= "table" or #row < 1 or #row > 2 then
      check.fail("%s must be one number, {before, after}, or such a pair for each of %d axes",
                 what, ndim)
    end
    spread[axis] = {row[1], row[#row]}
  end
  return spread
end

---Fills `band` after its first `filled` places along an axis, from the last `length` of those.
---@param band neap.Array
---@param axis integer
---@param filled integer
---@param length integer
---@param mode neap.PadMode
local function extend(band, axis, filled, length, mode)
  local extent, first = band.shape[axis], filled - length + 1
  if mode == "edge" or length == 1 then
    native.slice(band, axis, filled + 1, extent):set(native.slice(band, axis, filled, filled))
    return
  end
  local period = length
  if mode ~= "wrap" then
    local skipped = mode == "reflect" and 1 or 0
    local count, from = math.min(length - skipped, extent - filled), filled - skipped
    local mirrored = native.slice(band, axis, from, from - count + 1, -1)
    native.slice(band, axis, filled + 1, filled + count):set(mirrored)
    filled, period = filled + count, 2 * (length - skipped)
  end
  while filled < extent do
    local back = (filled - first + 1) // period * period
    local count = math.min(back, extent - filled)
    local earlier = native.slice(band, axis, filled + 1 - back, filled + count - back)
    native.slice(band, axis, filled + 1, filled + count):set(earlier)
    filled = filled + count
  end
end

---The next `width` places along an axis after `edge`, on the way to `last`.
---@param edge neap.Array
---@param axis integer
---@param width integer
---@param last neap.Number
---@return neap.Array
local function ramp(edge, axis, width, last)
  local steps = np.range(width - 1, 0, -1, {device = edge.device})
  for _ = axis + 1, edge.ndim do steps = steps:expand_dims(-1) end
  local values = steps * ((edge:astype("float64") - last) / width) + last
  return convert.is_integer(edge) and np.floor(values) or values
end

---What a ramp or a statistic puts after `inside`.
---@param inside neap.Array
---@param axis integer
---@param width integer
---@param mode neap.PadMode
---@param last neap.Number
---@return neap.Array
local function computed_border(inside, axis, width, mode, last)
  local length, dtype = inside.shape[axis], inside.dtype
  local border = mode == "linear_ramp"
      and ramp(native.slice(inside, axis, length, length), axis, width, last)
      or STATISTICS[mode](inside, {axis = axis, keepdims = true})
  if border.dtype == dtype then return border end
  return (convert.is_integer(inside) and np.rint(border) or border):astype(dtype)
end

---Fills both ends of `band` along an axis. Each mode is the same backwards.
---@param band neap.Array
---@param axis integer
---@param widths integer[]
---@param mode neap.PadMode
---@param values any[]
local function fill_ends(band, axis, widths, mode, values)
  local extent = band.shape[axis]
  local length = extent - widths[1] - widths[2]
  for side, width in ipairs(widths) do
    if width > 0 and mode == "constant" then
      local first = side == 1 and 1 or extent - width + 1
      native.slice(band, axis, first, first + width - 1):set(values[side])
    elseif width > 0 then
      if length == 0 then check.fail('axis %d is empty, so only "constant" can pad it', axis) end
      local outwards = side == 1 and native.slice(band, axis, extent, 1, -1) or band
      local filled = extent - width
      if mode == "linear_ramp" or STATISTICS[mode] then
        local inside = native.slice(outwards, axis, filled - length + 1, filled)
        local border = computed_border(inside, axis, width, mode, values[side] or 0)
        native.slice(outwards, axis, filled + 1, extent):set(border)
      else
        extend(outwards, axis, filled, length, mode)
      end
    end
  end
end

---A new array with borders round `x`: one width, `{before, after}`, or such a pair for each axis.
---They hold `constant_values`, which are given in the same way, or repeat the `"edge"`, `"reflect"`
---about it, mirror it too (`"symmetric"`) or `"wrap"` round. They may also be a `"linear_ramp"` to
---`end_values`, or the axis's `"maximum"`, `"minimum"`, `"mean"` or `"median"`.
---```lua
---print(np.pad({1, 2, 3}, {1, 2}), np.pad({1, 2, 3}, 1, "reflect")) --> [0 1 2 3 0 0] [2 1 2 3 2]
---```
---@param x neap.Operand
---@param widths neap.Integer|table
---@param mode? neap.PadMode|neap.PadOptions "constant" by default
---@param options? neap.PadOptions
---@return neap.Array
---@method
function np.pad(x, widths, mode, options)
  x = native.array(x)
  local values, ends
  mode, values, ends = check.parameters({"mode", "constant_values", "end_values"}, mode, options)
  mode = check.choice(mode, "the mode", MODES)
  if values ~= nil and mode ~= "constant" then
    check.fail('constant_values is for mode "constant", not "%s"', mode)
  end
  if ends ~= nil and mode ~= "linear_ramp" then
    check.fail('end_values is for mode "linear_ramp", not "%s"', mode)
  end
  if widths == nil then native.refuse(widths, "the widths", "an integer or a list") end
  local shape = x.shape
  widths = pairs_for_axes(widths, #shape, "the widths")
  values = pairs_for_axes(values or ends or false, #shape,
                          ends and "end_values" or "constant_values")
  local extents, widest = {}, 0
  for axis, pair in ipairs(widths) do
    pair[1], pair[2] = operands.size(pair[1], "a width"), operands.size(pair[2], "a width")
    widest = math.max(widest, pair[1], pair[2])
    extents[axis] = shape[axis] + 0.0 + pair[1] + pair[2]
    shape[axis] = shape[axis] + pair[1] + pair[2]
  end
  if widest > 1 << 56 then
    operands.refuse_extents(x, extents, ("a width of %d is too large"):format(widest))
  end
  -- Band i is padded on the first i axes, so later axes decide the corners, as in NumPy.
  local bands = {[#shape] = np.empty(shape, {dtype = x.dtype, device = x.device})}
  for axis = #shape, 1, -1 do
    local pair = widths[axis]
    bands[axis - 1] = native.slice(bands[axis], axis, pair[1] + 1, shape[axis] - pair[2])
  end
  bands[0]:set(x)
  for axis = 1, #shape do fill_ends(bands[axis], axis, widths[axis], mode, values[axis]) end
  return bands[#shape]
end
