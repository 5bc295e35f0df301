-- An axis: its range, its ticks, and where values fall on it.
--
-- Everything is drawn in units that run from 0 to 1 along an axis. So gnuplot meets no number that
-- it could find too large or too close to its neighbour, and none that a locale could misspell.
local np = ... ---@type neap
local check = require "neap.check"
local dates = require "neap.plot.dates"
local native = require "neap.native"
local text = require "neap.text"

local HUGE, FAR = 1.7976931348623157e308, 1e12

---@class neap.Axis
---@field from number the value at 0, or its logarithm
---@field to number the value at 1, or its logarithm
---@field log? boolean
---@field whole? boolean only whole numbers get ticks
---@field date? boolean the values are seconds since 1970
---@field names? string[] of the categories at 1, 2, 3, ...
local Axis = {TINY = 5e-324, HUGE = HUGE}
Axis.__index = Axis

---@alias neap.Tick {at: number, value: number, label: string, note: string?}
---@alias neap.Round {[1]: number, [2]: string, [3]: string?} a value, its label and its note
---@alias neap.Limits {[1]: number?, [2]: number?}

---@class neap.AxisRequest: neap.AxisSettings
---@field name string of the option that gives `limits`
---@field margin? number the share of the data's range to leave free at an end that has no limit
---@field stops? table<number, boolean> values beyond which there is no margin
---@field whole? boolean
---@field reversed? boolean it runs from high to low, unless the limits say otherwise

---@param from number
---@param to number
---@return boolean
local function too_close(from, to)
  return math.abs(to / 2 - from / 2) <= math.max(1e-15 * math.abs(from), 1e-300)
end

---The limits on the axis's own scale.
---@param request neap.AxisRequest
---@return number?, number?
local function limits_of(request)
  local limits = {table.unpack(request.limits or {}, 1, 2)}
  for i, limit in pairs(request.log and limits or {}) do
    if limit <= 0 then
      native.refuse(limit, "an end of " .. request.name, "above 0 on a logarithmic axis")
    end
    limits[i] = math.log(limit, 10)
  end
  if limits[1] and limits[2] and too_close(limits[1], limits[2]) then
    check.fail("the ends of %s must differ", request.name)
  end
  return limits[1], limits[2]
end

---An axis for data from `low` to `high`, which are infinite if there are none.
---@param low number
---@param high number
---@param request neap.AxisRequest
---@return neap.Axis
function Axis.new(low, high, request)
  local from, to = limits_of(request)
  local stops = low <= high and request.stops or {}
  local stops_low, stops_high = stops[low], stops[high]
  if request.reversed then from, to = to, from end
  if low > high then
    low, high = 0.0, 1.0
  elseif request.log then
    low, high = math.log(low, 10), math.log(high, 10)
  end
  low, high = from or math.min(low, to or low), to or math.max(high, from or high)
  local margin = (high / 2 - low / 2) * (2 * (request.margin or 0))
  if too_close(low, high) then
    margin, stops_low, stops_high = math.max(0.5, 1e-6 * math.abs(low)), false, false
  end
  from = from or stops_low and low or math.max(low - margin, -HUGE)
  to = to or stops_high and high or math.min(high + margin, HUGE)
  if request.date and math.max(math.abs(from), math.abs(to)) > dates.FURTHEST then
    check.fail("dates are seconds since 1970, but these are over 10,000 years from it; "
      .. "divide milliseconds by 1000")
  end
  if request.reversed then from, to = to, from end
  return setmetatable({from = from, to = to, log = request.log, whole = request.whole,
    date = request.date, names = request.names}, Axis)
end

---Axes for what is in units already.
Axis.UNITS = {x = Axis.new(0, 1, {name = "xlim"}), y = Axis.new(0, 1, {name = "ylim"})}

---@return number
function Axis:half_span()
  return self.to * 0.5 - self.from * 0.5
end

---Numbers or float64 arrays, from the axis's own scale to units. Halves cannot overflow.
---@param scaled any
---@return any
function Axis:unit(scaled)
  return (scaled * 0.5 - self.from * 0.5) / self:half_span()
end

---Float64 values in units, with NaN for those that have no place.
---@param values neap.Array
---@return neap.Array
function Axis:place(values)
  local scaled = self.log and values:log() / math.log(10) or values
  return np.where(scaled:abs():lt(np.inf), self:unit(scaled):maximum(-FAR):minimum(FAR), np.nan)
end

---The same for the end of a bar or the edge of a band, which may run off the axis: to infinity, or
---to 0 and below if that is logarithmic.
---@param values neap.Array
---@return neap.Array
function Axis:reach(values)
  local scaled = self.log and values:maximum(0):log() / math.log(10) or values
  return self:unit(scaled):maximum(-FAR):minimum(FAR)
end

---@param format string
---@param value number
---@return string
local function spell(format, value)
  return (format:format(value):gsub("[^0-9e+-]+", "."):gsub("e%+?(-?)0*", "e%1"))
end

---Text for a multiple of 10^`power`, among others of up to `largest`.
---@param value number
---@param power integer
---@param largest number
---@return string
local function label(value, power, largest)
  if value == 0 then return "0" end
  local magnitude = math.floor(math.log(largest, 10))
  if magnitude >= -4 and (magnitude < 6 or power < 3) then
    return spell("%." .. math.max(0, -power) .. "f", value)
  end
  return (spell("%." .. math.min(16, math.max(1, magnitude - power)) .. "e", value)
    :gsub("%.?0*e", "e"))
end

---The least of 1, 2 or 5 times a power of ten that is at least `least`, and that power.
---@param least number
---@return number, integer
local function round_step(least)
  local power = math.floor(math.log(least, 10))
  for _, digit in ipairs{1, 2, 5} do
    if digit * 10.0 ^ power >= least then return digit * 10.0 ^ power, power end
  end
  return 10.0 ^ (power + 1), power + 1
end

---Round values from `low` to `high`, with their labels.
---@param low number
---@param high number
---@param most integer steps
---@param least_step number
---@return neap.Round[]
local function round_values(low, high, most, least_step)
  local step, power = round_step(math.max(high / most - low / most, least_step))
  local values, largest = {}, math.max(math.abs(low), math.abs(high))
  for k = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) do
    values[#values + 1] = {k * step, label(k * step, power, largest)}
  end
  if #values < 2 and step > least_step then return round_values(low, high, most + 1, least_step) end
  return values
end

---The same for logarithms: powers of ten, with steps between them where the range is short.
---@param low number
---@param high number
---@param most integer
---@return neap.Round[]
local function round_logarithms(low, high, most)
  local values = {}
  if high - low < 1 then
    values = round_values(math.max(10 ^ low, 1e-307), math.min(10 ^ high, HUGE), most, 1e-307)
    for _, value in ipairs(values) do value[1] = math.log(value[1], 10) end
    return values
  end
  local step = math.max(1, (round_step((high - low) / most)))
  local digits = high - low < math.max(2, most / 3) and {1, 2, 5} or {1}
  for k = math.floor(low / step), math.floor(high / step + 1e-9) do
    local power = math.floor(k * step)
    for _, digit in ipairs(digits) do
      local plain = low > -4 and high < 6 and label(digit * 10.0 ^ power, power, 1)
      values[#values + 1] = {power + math.log(digit, 10), plain or digit .. "e" .. power}
    end
  end
  return values
end

---Each of the categories from `low` to `high`, or every second, third, ... if they are too many.
---@param names string[]
---@param low number
---@param high number
---@param most integer
---@return neap.Round[]
local function some_names(names, low, high, most)
  local values, first, last = {}, math.ceil(math.max(1, low)), math.floor(math.min(#names, high))
  for place = first, last, math.max(1, math.ceil((last - first + 1) / most)) do
    values[#values + 1] = {place, names[place]}
  end
  return values
end

---Ticks at round values, with about `most` steps between them at most.
---@param most number
---@return neap.Tick[]
function Axis:ticks(most)
  local low, high = math.min(self.from, self.to), math.max(self.from, self.to)
  most = math.max(3, math.floor(most))
  local values = self.names and some_names(self.names, low, high, most)
    or self.date and dates.round(low, high, most)
    or self.log and round_logarithms(low, high, most)
    or round_values(low, high, most, self.whole and 1 or 0)
  local ticks = {}
  for _, value in ipairs(values) do
    local at = self:unit(value[1])
    if at > -1e-6 and at < 1 + 1e-6 then
      ticks[#ticks + 1] = {at = math.max(0, math.min(at, 1)), value = value[1], label = value[2],
        note = value[3]}
    end
  end
  return ticks
end

---Where the multiples of each power of ten lie, if every power has a tick.
---@param ticks neap.Tick[]
---@return number[]
function Axis:minor_ticks(ticks)
  local places, low, high = {}, math.min(self.from, self.to), math.max(self.from, self.to)
  if not self.log or high - low < 1 or high - low > #ticks + 1 then return places end
  for power = math.floor(low), math.floor(high) do
    for digit = 2, 9 do
      local at = self:unit(power + math.log(digit, 10))
      if at >= 0 and at <= 1 then places[#places + 1] = at end
    end
  end
  return places
end

---Ticks whose labels fit side by side in so many columns of text.
---@param columns number
---@return neap.Tick[]
function Axis:ticks_across(columns)
  return self:ticks(math.min(10, columns / (Axis.widest(self:ticks(10)) + 5)))
end

---@param ticks neap.Tick[]
---@return integer
function Axis.widest(ticks)
  local width = 0
  for _, tick in ipairs(ticks) do width = math.max(width, text.width(tick.label)) end
  return width
end

---Short text for the two ends of a linear axis.
---@return string, string
function Axis:ends()
  local largest = math.max(math.abs(self.from), math.abs(self.to))
  local digits = 3 + math.log(largest / 2 / math.abs(self:half_span()), 10)
  local format = "%." .. math.min(17, math.max(4, math.ceil(digits))) .. "g"
  return spell(format, self.from), spell(format, self.to)
end

return Axis
