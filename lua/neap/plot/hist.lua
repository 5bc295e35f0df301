-- np.hist.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local colours = require "neap.plot.colours"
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
---@param bins any
---@param options table
---@return number[]
local function even_edges(list, bins, options)
  local count, whole = default_bins(list)
  if bins ~= nil then count, whole = native.integer(bins, "bins"), false end
  check_bins(count)
  local limits = options.range or options.xlim
  local low, high = series.extent(list, "y", options.logx)
  local span = Axis.new(low, high, {name = options.range and "range" or "xlim", limits = limits,
    log = options.logx})
  local from, to = math.min(span.from, span.to), math.max(span.from, span.to)
  if whole and not limits and not options.logx and low <= high and math.max(-low, high) < 1e15 then
    local width = math.ceil((high - low + 1) / math.max(count, MOST_DEFAULT_BINS // 2))
    count = math.ceil((high - low + 1) / width)
    from, to = low - 0.5, low - 0.5 + count * width
  end
  if options.logx then to = math.min(to, math.log(Axis.HUGE, 10)) end
  local edges = (np.linspace(from / 2, to / 2, count + 1, {device = "cpu"}) * 2):totable()
  if not options.logx then return edges end
  -- Rounding must not leave out the extremes.
  edges[1], edges[#edges] = edges[1] - 1e-12, edges[#edges] + 1e-12
  for i, edge in ipairs(edges) do edges[i] = math.max(Axis.TINY, math.min(10 ^ edge, Axis.HUGE)) end
  return edges
end

---@param one neap.Series
---@param edges number[]
---@param density? boolean
---@return neap.Array heights on the host
local function heights_of(one, edges, density)
  local bins = np.array(edges, {device = one.y.device})
  local counts = np.zeros{#edges - 1, device = one.y.device}
  for first, last in series.pieces(one.y.size) do
    counts = counts + np.histogram(series.values(one, "y", first, last), bins)
  end
  counts = counts:to("cpu")
  if not density then return counts end
  bins = np.array(edges, {device = "cpu"})
  return counts / counts:sum():maximum(1) / (bins["2:-1"] - bins["1:-2"])
end

---@param heights neap.Series[]
---@param options table
---@return neap.Axis
local function height_axis(heights, options)
  local low, high = series.extent(heights, "y", options.logy)
  local limits = options.ylim or {}
  local floor = not options.logy and 0.0 or low <= high and low / 2 or nil
  if floor and limits[2] and limits[2] <= floor then floor = nil end
  if high == 0 then high = 1.0 end
  return Axis.new(low, high, {name = "ylim", limits = {limits[1] or floor, limits[2]},
    log = options.logy, margin = 0.04, whole = not options.density})
end

---@param axis neap.Axis
---@param values neap.Array
---@return number[] units from 0 to 1
local function clipped(axis, values)
  return axis:place(axis.log and values:maximum(Axis.TINY) or values):clip(0, 1):totable()
end

---@type neap.Describer
return function(data, options)
  if data[2] ~= nil and options.bins ~= nil then check.fail("bins is given twice") end
  local bins = data[2] == nil and options.bins or data[2]
  local by_column = options.labels and #options.labels > 1
  local list = series.pair(nil, arguments.vectors(data[1], not by_column))
  local listed = type(bins) == "table" or (native.is_array(bins) and bins.ndim > 0)
  local edges = listed and given_edges(bins) or even_edges(list, bins, options)
  if options.logx and edges[1] <= 0 then native.refuse(edges[1], "an edge", "above 0 with logx") end
  local heights = {}
  for i, one in ipairs(list) do heights[i] = {y = heights_of(one, edges, options.density)} end
  local x = Axis.new(edges[1], edges[#edges], {name = "xlim", limits = options.xlim,
    log = options.logx})
  local figure = {x = x, y = height_axis(heights, options), style = "bars", series = #list}
  return figure, function(area)
    local least = area.smooth and LEAST_PIXELS / area.height or 0 -- so that an outlier shows
    local layers, places = {}, clipped(x, np.array(edges, {device = "cpu"}))
    for i, one in ipairs(heights) do
      local tops = clipped(figure.y, one.y)
      for k, top in ipairs(tops) do tops[k] = top > 0 and math.max(top, least) or 0 end
      layers[i] = {style = "bars", colour = colours.of_series(i), x = places, y = tops}
    end
    return layers
  end
end
