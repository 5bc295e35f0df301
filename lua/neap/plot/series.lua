-- Series of points, which are taken a piece at a time so that working memory stays small.
local np = ... ---@type neap
local arguments = require "neap.plot.arguments"
local check = require "neap.check"

local series = {FEW = 10000, MARGIN = 0.04}

local PIECE = 1 << 21

---@class neap.Series
---@field x? neap.Array a vector; by default 1, 2, 3, ...
---@field y neap.Array a vector, on the same device

---@class neap.SeriesList
---@field [integer] neap.Series
---@field few boolean there are few enough points to draw each one, and they are on the host

---Pairs the vectors of `ys` with those of `xs`. A lone vector on either side serves for all.
---@param xs? neap.Array[]
---@param ys neap.Array[]
---@return neap.SeriesList
function series.pair(xs, ys)
  if xs and #xs ~= #ys and #xs ~= 1 and #ys ~= 1 then
    check.fail("x has %d series, but y has %d", #xs, #ys)
  end
  local list, total = {}, 0
  for i = 1, xs and #ys == 1 and #xs or #ys do
    local x, y = xs and (xs[i] or xs[1]), ys[i] or ys[1]
    if x and x.size ~= y.size then check.fail("x has %d points, but y has %d", x.size, y.size) end
    list[i], total = {x = x, y = y}, total + y.size
  end
  list.few = total <= series.FEW
  for _, one in ipairs(list) do
    if list.few and one.y.device ~= "cpu" then one.y = one.y:to("cpu") end
    if one.x and one.x.device ~= one.y.device then one.x = one.x:to(one.y.device) end
  end
  return list
end

---The series of `(y)` or `(x, y)`.
---@param data any[]
---@return neap.SeriesList
function series.read(data)
  local first = arguments.vectors(data[1])
  if data[2] == nil then return series.pair(nil, first) end
  return series.pair(first, arguments.vectors(data[2]))
end

---Iterates over the first and last positions of the pieces of `count` things.
---@param count integer
---@return fun(): integer?, integer?
function series.pieces(count)
  local last = 0
  return function()
    if last >= count then return end
    local first = last + 1
    last = math.min(last + PIECE, count)
    return first, last
  end
end

---Some of the coordinates, as float64.
---@param one neap.Series
---@param name "x"|"y"
---@param first integer
---@param last integer
---@return neap.Array
function series.values(one, name, first, last)
  if one[name] then return one[name][{{first, last}}]:astype("float64") end
  return np.range(first, last, 1, {dtype = "float64", device = one.y.device})
end

---All of the coordinates, as float64.
---@param one neap.Series
---@param name "x"|"y"
---@return neap.Array
function series.whole(one, name)
  return series.values(one, name, 1, one.y.size)
end

---A float64 for each point of a series, on its device. One value stands for all.
---@param one neap.Series
---@param values neap.Array a vector
---@param name string
---@return neap.Array
function series.beside(one, values, name)
  if values.size ~= 1 and values.size ~= one.y.size then
    check.fail("%s has %d values, but there are %d points", name, values.size, one.y.size)
  end
  return values:to(one.y.device):astype("float64"):broadcast_to{one.y.size}
end

---The least and greatest of the float64 values that an axis can show, as 0-d arrays.
---@param values neap.Array
---@param log? boolean
---@return neap.Array, neap.Array
function series.bounds(values, log)
  local shown = values:lt(np.inf) & values:gt(log and 0 or -np.inf)
  return np.where(shown, values, np.inf):min(), np.where(shown, values, -np.inf):max()
end

---@param one neap.Series
---@param name "x"|"y"
---@param first integer
---@param last integer
---@param window? neap.Limits
---@return neap.Array
local function values_within(one, name, first, last, window)
  local values = series.values(one, name, first, last)
  if not window then return values end
  local x = series.values(one, "x", first, last)
  local from, to = window[1] or -np.inf, window[2] or np.inf
  return np.where(x:ge(math.min(from, to)) & x:le(math.max(from, to)), values, np.nan)
end

---The least and greatest coordinates that an axis can show; with none, the least is the greater.
---@param list neap.Series[]
---@param name "x"|"y"
---@param log? boolean
---@param window? neap.Limits leaves out the points whose x is beyond these
---@return number, number
function series.extent(list, name, log, window)
  local low, high, bounds = np.inf, -np.inf, {}
  for _, one in ipairs(list) do
    for first, last in series.pieces(one.y.size) do
      bounds[#bounds + 1] = {series.bounds(values_within(one, name, first, last, window), log)}
    end
  end
  for _, pair in ipairs(bounds) do
    low, high = math.min(low, pair[1]:item()), math.max(high, pair[2]:item())
  end
  return low, high
end

---Widens an extent to the heights at which a line crosses the limits of x.
---@param up neap.Extent
---@param one neap.Series
---@param x neap.AxisSettings
---@param y neap.AxisSettings
local function add_crossings(up, one, x, y)
  for first, last in series.pieces(x.limits and one.y.size - 1 or 0) do
    local xs = series.values(one, "x", first, last + 1)
    local ys = series.values(one, "y", first, last + 1)
    xs, ys = x.log and xs:log() or xs, y.log and ys:log() or ys
    for _, limit in pairs(x.limits) do
      local share = ((x.log and math.log(limit) or limit) - xs["1:-2"]) / xs:diff()
      local heights = np.where(share:gt(0) & share:lt(1), ys["1:-2"] + share * ys:diff(), np.nan)
      local low, high = series.bounds(y.log and heights:exp() or heights, y.log)
      up.low, up.high = math.min(up.low, low:item()), math.max(up.high, high:item())
    end
  end
end

---What series need of the two axes. That of y is for what lies within the limits of x.
---@param list neap.Series[]
---@param x neap.AxisSettings
---@param y neap.AxisSettings
---@param lines? neap.Series[] those whose points are joined
---@return neap.Extent, neap.Extent
function series.extents(list, x, y, lines)
  local across, up = {margin = series.MARGIN / 4}, {margin = series.MARGIN}
  across.low, across.high = series.extent(list, "x", x.log)
  up.low, up.high = series.extent(list, "y", y.log, x.limits)
  for _, one in ipairs(lines or {}) do add_crossings(up, one, x, y) end
  return across, up
end

return series
