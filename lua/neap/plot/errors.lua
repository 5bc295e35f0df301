-- Error bars, for the options xerr and yerr.
local np = ... ---@type neap
local Axis = require "neap.plot.axis"
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local pens = require "neap.plot.pens"
local series = require "neap.plot.series"
local strokes = require "neap.plot.strokes"

local errors = {}

---The bars of one series along one axis, by the series of their two ends.
---@class neap.ErrorBars
---@field along "x"|"y"
---@field series integer
---@field low neap.Series
---@field high neap.Series

---For a lone series, two rows are the lengths below and above; otherwise each series has its own.
---@param value any
---@param name string
---@param list neap.SeriesList
---@return neap.Array[] below, neap.Array[] above
local function read_lengths(value, name, list)
  if not arguments.lists_arrays(value) then value = arguments.array(value) end
  if #list == 1 and not arguments.lists_arrays(value) and value.ndim == 2 then
    if value.shape[1] ~= 2 then
      check.fail("%s must be a number, a vector, or two rows for below and above, not of shape %s",
        name, check.shape_text(value.shape))
    end
    value = value.T
  end
  local vectors = arguments.vectors(value)
  if #list == 1 and #vectors == 2 then return {vectors[1]}, {vectors[2]} end
  if #vectors ~= 1 and #vectors ~= #list then
    check.fail("%s has %d series, but y has %d", name, #vectors, #list)
  end
  return vectors, vectors
end

---@param one neap.Series
---@param along "x"|"y"
---@param lengths neap.Array
---@param sign integer
---@return neap.Series
local function moved(one, along, lengths, sign)
  lengths = series.beside(one, lengths, along .. "err")
  if lengths:lt(0):any():item() then check.fail("%serr must not be negative", along) end
  local ends = {x = series.whole(one, "x"), y = series.whole(one, "y")}
  ends[along] = ends[along] + sign * lengths
  return ends
end

---@param list neap.SeriesList
---@param options table
---@return neap.ErrorBars[]
function errors.read(list, options)
  local all = {}
  for _, along in ipairs{"x", "y"} do
    local name = along .. "err"
    if options[name] ~= nil then
      local below, above = read_lengths(options[name], name, list)
      for i, one in ipairs(list) do
        all[#all + 1] = {along = along, series = i,
          low = moved(one, along, below[i] or below[1], -1),
          high = moved(one, along, above[i] or above[1], 1)}
      end
    end
  end
  return all
end

---Some series, and after them the ends of their bars.
---@param list neap.Series[]
---@param all neap.ErrorBars[]
---@return neap.Series[]
function errors.with_ends(list, all)
  local joined = table.move(list, 1, #list, 1, {})
  for _, bars in ipairs(all) do table.move({bars.low, bars.high}, 1, 2, #joined + 1, joined) end
  return joined
end

---The bars as one line in units, with a gap after each. One that leaves the axes is cut short.
---@param bars neap.ErrorBars
---@param axes neap.AxisPair
---@param cap number half its width, in units
---@return neap.SeriesList
local function line_of(bars, axes, cap)
  local along, across = bars.along, bars.along == "y" and "x" or "y"
  local low = axes[along]:reach(bars.low[along]):clip(-1, 2)
  local high = axes[along]:reach(bars.high[along]):clip(-1, 2)
  local at = axes[across]:place(bars.low[across]):clip(-1, 2) + 0 * (low + high) -- or NaN with them
  local gap = at * np.nan
  local path = {[along] = {low, high, gap}, [across] = {at, at, gap}}
  if cap > 0 then
    path[along] = {low, low, low, high, high, high, gap}
    path[across] = {at - cap, at + cap, at, at, at - cap, at + cap, gap}
  end
  return series.pair({np.stack(path.x, 2):ravel()}, {np.stack(path.y, 2):ravel()})
end

---@param all neap.ErrorBars[]
---@param axes neap.AxisPair
---@param area neap.Area
---@param with neap.Pen[] of the series
---@param capsize? number
function errors.draw(all, axes, area, with, capsize)
  for _, bars in ipairs(all) do
    local upright = bars.along == "y"
    local cap = area.smooth and capsize and capsize * pens.POINT or 0
    local pen = pens.for_errors(with[bars.series])
    pen.glyph, cap = upright and "|" or "-", cap / (upright and area.width or area.height)
    strokes.lines(Axis.UNITS, area, line_of(bars, axes, cap), {pen})
  end
end

return errors
