-- Ticks for times, which are seconds since 1970 UTC, in the Gregorian calendar.
--
-- A label names only the part that changes from tick to tick. The rest is a note, which goes under
-- the first tick and wherever it changes: "18:00" over "5 Mar 2024".
local dates = {}

local DAY = 86400
local YEAR = 365.2425 * DAY
local MONTHS = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

dates.FURTHEST = 10000 * YEAR

---The day, from 1970, on which a month starts. Counting from March puts the leap day last.
---@param month integer from January of the year 0
---@return integer
local function first_day(month)
  local year, since_march = (month - 2) // 12, (month - 2) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * since_march + 2) // 5 - 719468
end

---@param time number
---@return integer
local function month_of(time)
  local month = 12 * 1970 + math.floor(time / (YEAR / 12)) + 1
  while first_day(month) * DAY > time do month = month - 1 end
  return month
end

---@param month integer
---@param day integer
---@return string
local function day_text(month, day)
  return day .. " " .. MONTHS[month % 12 + 1]
end

---@alias neap.DateRule fun(low: number, high: number, count: integer, digits: integer): table

---Steps of `count` seconds, or of so many of their decimal places.
---@type neap.DateRule
local function by_clock(low, high, count, digits)
  local values, midnight, parts = {}, math.floor(low / DAY) * DAY, math.floor(10 ^ digits)
  local first, last = (low - midnight) * parts / count, (high - midnight) * parts / count
  for step = math.ceil(first) * count, math.floor(last) * count, count do
    local time, fraction = midnight + step // parts, step % parts
    local month = month_of(time)
    local label = ("%02d:%02d"):format(time % DAY // 3600, time % 3600 // 60)
    if count < 60 then label = label .. (":%02d"):format(time % 60) end
    if digits > 0 then label = label .. (".%0" .. digits .. "d"):format(fraction) end
    values[#values + 1] = {time + fraction / parts, label,
      day_text(month, time // DAY - first_day(month) + 1) .. " " .. month // 12}
  end
  return values
end

---Each month starts afresh, so a tick that would crowd the next month's first is left out.
---@type neap.DateRule
local function by_days(low, high, count)
  local values = {}
  for month = month_of(low), month_of(high) do
    local start = first_day(month)
    for day = start, first_day(month + 1) - math.ceil(0.75 * count), count do
      if day * DAY >= low and day * DAY <= high then
        values[#values + 1] = {day * DAY, day_text(month, day - start + 1), month // 12 .. ""}
      end
    end
  end
  return values
end

---@type neap.DateRule
local function by_months(low, high, count)
  local values = {}
  for month = month_of(low) // count * count, month_of(high), count do
    local time, year = first_day(month) * DAY, month // 12 .. ""
    if time >= low then
      values[#values + 1] = count < 12 and {time, MONTHS[month % 12 + 1], year} or {time, year}
    end
  end
  return values
end

---From the shortest to the longest.
---@type {seconds: number, rule: neap.DateRule, count: integer, digits: integer}[]
local steps = {}

---@param rule neap.DateRule
---@param seconds number in what the rule counts
---@param counts integer[]
---@param digits? integer
local function add_steps(rule, seconds, counts, digits)
  for _, count in ipairs(counts) do
    steps[#steps + 1] = {seconds = count * seconds, rule = rule, count = count,
      digits = digits or 0}
  end
end

for digits = 6, 1, -1 do add_steps(by_clock, 10 ^ -digits, {1, 2, 5}, digits) end
add_steps(by_clock, 1, {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800})
add_steps(by_clock, 1, {3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600})
add_steps(by_days, DAY, {1, 2, 4, 7, 14})
add_steps(by_months, YEAR / 12, {1, 2, 3, 6})
for _, year in ipairs{12, 120, 1200, 12000} do
  add_steps(by_months, YEAR / 12, {year, 2 * year, 5 * year})
end

---Round times from `low` to `high`: two or more, with about `most` steps between them at most.
---@param low number
---@param high number
---@param most integer
---@return neap.Round[]
function dates.round(low, high, most)
  local chosen, values, note = 1, {}, nil
  while chosen < #steps and steps[chosen].seconds * most < high - low do chosen = chosen + 1 end
  for i = chosen, 1, -1 do
    values = steps[i].rule(low, high, steps[i].count, steps[i].digits)
    if #values >= 2 then break end
  end
  -- Times with no date are seconds since midnight, and would be noted as 1 Jan 1970.
  local is_clock = values[1] and values[1][1] >= 0 and values[#values][1] <= DAY
    and values[1][2]:find(":")
  for _, value in ipairs(values) do
    note, value[3] = value[3], not is_clock and value[3] ~= note and value[3] or nil
  end
  return values
end

return dates
