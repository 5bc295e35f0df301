-- The options of plots: a reader for each, which checks it and gives it in the form that is used.
local check = require "neap.check"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local text = require "neap.text"

local options = {}

local LONGEST_TEXT = 200
local INCHES = {["in"] = 1, cm = 1 / 2.54, mm = 1 / 25.4}
local PLACES = {
  "best", "upper right", "upper left", "lower left", "lower right", "upper center", "lower center",
  "center left", "center right", "center", "outside",
}

---@alias neap.Reader fun(value: any, name: string): any

---@type neap.Reader
local function read_text(value, name)
  return text.fit(text.printable(value, name), LONGEST_TEXT)
end

---@param read neap.Reader
---@param item string
---@return neap.Reader reader of a list, or of one item
local function list_of(read, item)
  return function(value)
    if type(value) ~= "table" then value = {value} end
    local list = {}
    for i = 1, #value do list[i] = read(value[i], item) end
    return list
  end
end

---@type neap.Reader
local function read_file(value, name)
  if type(value) ~= "string" then native.refuse(value, name, "a string") end
  if value:find("\0", 1, true) then check.fail("the file's name has a zero byte in it") end
  if not (value:find("%.[pP][nN][gG]$") or value:find("%.[sS][vV][gG]$")
    or value:find("%.[pP][dD][fF]$")) then
    check.fail("the file's name must end in .pdf, .png or .svg, unlike '%s'",
      read_text(value, name))
  end
  return value
end

---@param least number
---@param most number
---@return neap.Reader
local function number_from(least, most)
  return function(value, name)
    local number = native.number(value, name)
    if number ~= number or number < least or number > most then
      native.refuse(number, name, ("from %s to %s"):format(least, most))
    end
    return number
  end
end

---@type neap.Reader
local function read_positive(value, name)
  local number = native.number(value, name)
  if number - number ~= 0 or number <= 0 then native.refuse(number, name, "finite and above 0") end
  return number
end

---@type neap.Reader
local function read_limits(value, name)
  if type(value) ~= "table" or #value > 2 then native.refuse(value, name, "{low, high}") end
  local limits = {}
  for i = 1, 2 do
    limits[i] = value[i] ~= nil and native.number(value[i], "an end of " .. name) + 0.0 or nil
    if limits[i] and limits[i] - limits[i] ~= 0 then
      native.refuse(limits[i], "an end of " .. name, "finite, or nil to follow the data")
    end
  end
  return limits
end

---@type neap.Reader
local function read_extent(value, name)
  local edges = {}
  for i = 1, type(value) == "table" and #value == 4 and 4 or 0 do
    edges[i] = native.number(value[i], "an edge of " .. name) + 0.0
  end
  local area = edges[1] and math.abs((edges[2] - edges[1]) * (edges[4] - edges[3])) or 0
  if area - area ~= 0 or area == 0 then
    native.refuse(value, name, "{left, right, bottom, top}, with a finite width and height")
  end
  return edges
end

---@class neap.Size
---@field [integer] number the width and the height, in pixels or characters, or else in inches
---@field physical? boolean

---@type neap.Reader
local function read_size(value, name)
  if type(value) ~= "table" or #value < 2 or #value > 3 then
    native.refuse(value, name, '{width, height}, or with a unit, as in {8.5, 6, "cm"}')
  end
  local unit = value[3] ~= nil and INCHES[check.choice(value[3], "the unit", {"in", "cm", "mm"})]
  local size = {physical = unit and true}
  for i, side in ipairs{"the width", "the height"} do
    local length = native.number(value[i], side)
    size[i] = unit and length * unit or math.tointeger(length)
    if not size[i] then
      native.refuse(length, side, 'an integer, unless a unit follows, as in {6.4, 4.8, "in"}')
    end
  end
  return size
end

---@type neap.Reader
local function read_colour(value, name)
  local colour = type(value) == "string" and colours.named(value)
  if not colour then
    native.refuse(value, name, '"#rrggbb", "C0" to "C9", or one of ' .. colours.NAMES)
  end
  return colour
end

---@param choices string[]
---@return neap.Reader
local function one_of(choices)
  return function(value, name) return check.choice(value, name, choices) end
end

---@param choices string[]
---@return neap.Reader reader for which true is the first of them, and false is false
local function flag_or_one_of(choices)
  return function(value, name)
    if type(value) == "boolean" then return value and choices[1] end
    return check.choice(value, name, choices)
  end
end

---For data, which the layer reads.
---@type neap.Reader
local function as_given(value)
  return value
end

local read_labels = list_of(read_text, "a label")
local read_ratios = list_of(read_positive, "a ratio")
local read_sharing = flag_or_one_of{"all", "col", "row"}

---@type table<string, neap.Reader>
options.readers = {
  file = read_file, size = read_size, fontsize = number_from(2, 200), dpi = number_from(10, 2400),
  sharex = read_sharing, sharey = read_sharing,
  height_ratios = read_ratios, width_ratios = read_ratios,

  title = read_text, xlabel = read_text, ylabel = read_text, xlim = read_limits, ylim = read_limits,
  logx = check.flag, logy = check.flag, xdate = check.flag, grid = check.flag,
  legend = flag_or_one_of(PLACES), aspect = one_of{"equal", "auto"},

  label = read_labels, labels = read_labels, alpha = number_from(0, 1),
  color = list_of(read_colour, "color"),
  linestyle = one_of{"-", "--", ":", "-.", "none"}, linewidth = number_from(0.1, 100),
  marker = one_of{"o", "s", "^", "v", "D", "x", "+"}, markersize = number_from(0.1, 100),
  xerr = as_given, yerr = as_given, capsize = number_from(0, 100),
  width = read_positive, bottom = as_given,
  bins = as_given, range = read_limits, density = check.flag,
  levels = as_given, cmap = one_of(colours.map_names), clim = read_limits,
  origin = one_of{"upper", "lower"}, extent = read_extent,
}

---@param given table
---@param names string those that there may be, with spaces between
---@return table
function options.read(given, names)
  local read, known, list = {}, {}, {}
  for name in names:gmatch("%S+") do
    known[name], list[#list + 1] = true, name
    if given[name] ~= nil then read[name] = options.readers[name](given[name], name) end
  end
  for key in next, given do
    if not known[key] and math.type(key) ~= "integer" then
      check.fail("unknown option '%s'; it takes %s", text.printable(tostring(key), "it"),
        table.concat(list, ", "))
    end
  end
  return read
end

return options
