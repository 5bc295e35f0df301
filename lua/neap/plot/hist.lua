-- The layer of hist.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local convert = require "neap.convert"
local native = require "neap.native"
local series = require "neap.plot.series"

local MOST_BINS, MOST_DEFAULT_BINS, LEAST_PIXELS = 10000, 60, 3

---@param count integer
local function check_bins(count)
  if count < 1 or count > MOST_BINS then
    check.fail("there must be 1 to %d bins, not %d", MOST_BINS, count)
  end
end

---@param bins any
---@return number[]
local function given_edges(bins)
  local array = arguments.array(bins)
  if array.ndim ~= 1 then native.refuse(bins, "bins", "a number, or a list of edges") end
  check_bins(array.size - 1)
  local edges = array:astype("float64"):totable()
  for i, edge in ipairs(edges) do
    if edge - edge ~= 0 or (i > 1 and edge <= edges[i - 1]) then
      check.fail("the edges of bins must be finite and increase, unlike edge %d", i)
    end
  end
  return edges
end

---Rice's rule, up to what a picture can show.
---@param list neap.SeriesList
---@return integer count
---@return boolean whole every series holds whole numbers
local function default_bins(list)
  local size, whole = 0, #list > 0
  for _, one in ipairs(list) do
    size, whole = math.max(size, one.y.size), whole and not convert.is_float(one.y)
  end
  return math.max(1, math.min(math.ceil(2 * size ^ (1 / 3)), MOST_DEFAULT_BINS)), whole
end

---Edges that are evenly spaced on the axis. By default, each bin takes as many whole numbers as
---the next, lest some stand out for that alone.
---@param list neap.SeriesList
---@param bins? integer
---@param range? neap.Limits
---@param x neap.AxisSettings
---@return number[]
local function even_edges(list, bins, range, x)
  local count, whole = default_bins(list)
  if bins then count, whole = bins, false end
  local limits = range or x.limits
  local low, high = series.extent(list, "y", x.log)
  local span = Axis.new(low, high, {name = range and "range" or "xlim", limits = limits,
    log = x.log})
  local from, to = math.min(span.from, span.to), math.max(span.from, span.to)
  if whole and not limits and not x.log and low <= high and math.max(-low, high) < 1e15 then
    local width = math.ceil((high - low + 1) / math.max(count, MOST_DEFAULT_BINS // 2))
    count = math.ceil((high - low + 1) / width)
    from, to = low - 0.5, low - 0.5 + count * width
  end
  if x.log then to = math.min(to, math.log(Axis.HUGE, 10)) end
  local edges = (np.linspace(from / 2, to / 2, count + 1, {device = "cpu"}) * 2):totable()
  if not x.log then return edges end
  -- Rounding must not leave out the extremes.
  edges[1], edges[#edges] = edges[1] - 1e-12, edges[#edges] + 1e-12
  for i, edge in ipairs(edges) do edges[i] = math.max(Axis.TINY, math.min(10 ^ edge, Axis.HUGE)) end
  return edges
end

---@param one neap.Series
---@param edges number[]
---@return neap.Array counts on the host
local function counts_of(one, edges)
  local bins = np.array(edges, {device = one.y.device})
  local counts = np.zeros{#edges - 1, device = one.y.device}
  for first, last in series.pieces(one.y.size) do
    counts = counts + np.histogram(series.values(one, "y", first, last), bins)
  end
  return counts:to("cpu")
end

---@param one neap.Series
---@param edges number[]
---@param whole? number[] the range whose area is to be 1, if that is not the bins'
---@return neap.Array
local function densities_of(one, edges, whole)
  local counts = counts_of(one, edges)
  local total = (whole and counts_of(one, whole) or counts):sum():maximum(1)
  return counts / total / np.array(edges, {device = "cpu"}):diff()
end

---@param heights neap.Series[]
---@param log? boolean
---@param density? boolean
---@return neap.Extent
local function height_extent(heights, log, density)
  local low, high = series.extent(heights, "y", log)
  local floor = log and low / 2 or 0.0
  return {low = floor, high = high == 0 and 1.0 or high, stops = {[floor] = true},
    margin = series.MARGIN, whole = not density}
end

---@param axis neap.Axis
---@param values neap.Array
---@return number[] units from 0 to 1
local function clipped(axis, values)
  return axis:place(axis.log and values:maximum(Axis.TINY) or values):clip(0, 1):totable()
end

---@param edges number[]
---@param heights neap.Series[]
---@return neap.Draw
local function drawer(edges, heights)
  return function(view, area, with)
    local least = area.smooth and LEAST_PIXELS / area.height or 0 -- so that an outlier shows
    local places = clipped(view.x, np.array(edges, {device = "cpu"}))
    local base = clipped(view.y, np.zeros{1, device = "cpu"})[1]
    for i, one in ipairs(heights) do
      local tops = clipped(view.y, one.y)
      for k, top in ipairs(tops) do tops[k] = top > base and math.max(top, base + least) or top end
      table.insert(area.drawings, {style = "bars", pen = with[i], x = places, y = tops,
        base = base})
    end
  end
end

---@type neap.LayerReader
return function(data, options)
  if data[2] ~= nil and options.bins ~= nil then check.fail("bins is given twice") end
  local bins = data[2] == nil and options.bins or data[2]
  local by_column = options.labels and #options.labels > 1
  local list = series.pair(nil, arguments.vectors(data[1], not by_column))
  local given = arguments.is_list(bins) and given_edges(bins)
  local count = not given and bins ~= nil and native.integer(bins, "bins") or nil
  if count then check_bins(count) end
  return {style = "bars", series = #list, measure = function(x, y)
    local edges, heights = given or even_edges(list, count, options.range, x), {}
    local first, last = edges[1], edges[#edges]
    if x.log and first <= 0 then native.refuse(first, "an edge", "above 0 with logx") end
    -- xlim only narrows the view, so what lies beyond it still counts.
    local whole = x.limits and not (given or options.range)
      and {x.log and Axis.TINY or -Axis.HUGE, Axis.HUGE} or nil
    for i, one in ipairs(list) do
      heights[i] = {y = (options.density and densities_of or counts_of)(one, edges, whole)}
    end
    return {low = first, high = last, stops = {[first] = true, [last] = true}},
      height_extent(heights, y.log, options.density), drawer(edges, heights)
  end}
end
