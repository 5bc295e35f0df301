-- The data and options of a plot.
local np = ... ---@type neap
local check = require "neap.check"
local colours = require "neap.plot.colours"
local native = require "neap.native"
local text = require "neap.text"

local arguments = {}

local MOST_SERIES, LONGEST_TEXT = 1000, 200

---@alias neap.Reader fun(value: any, name: string): any

---@type neap.Reader
local function read_text(value, name)
  local line = text.fit(text.printable(value, name), LONGEST_TEXT)
  return line ~= "" and line or nil
end

---@type neap.Reader
local function read_labels(value, name)
  if type(value) == "string" then value = {value} end
  if type(value) ~= "table" then native.refuse(value, name, "a list of strings") end
  local labels = {}
  for i = 1, #value do labels[i] = read_text(value[i], "a label") or "" end
  return labels
end

---@type neap.Reader
local function read_file(value, name)
  if type(value) ~= "string" then native.refuse(value, name, "a string") end
  if value:find("\0", 1, true) then check.fail("the file's name has a zero byte in it") end
  if not (value:find("%.[pP][nN][gG]$") or value:find("%.[sS][vV][gG]$")) then
    check.fail("the file's name must end in .png or .svg, unlike '%s'",
      read_text(value, name) or "")
  end
  return value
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
local function read_size(value, name)
  if type(value) ~= "table" or #value ~= 2 then native.refuse(value, name, "{width, height}") end
  return {native.integer(value[1], "the width"), native.integer(value[2], "the height")}
end

---@param choices string[]
---@return neap.Reader
local function one_of(choices)
  return function(value, name) return check.choice(value, name, choices) end
end

---@type table<string, neap.Reader>
local readers = {
  title = read_text, xlabel = read_text, ylabel = read_text, labels = read_labels,
  file = read_file, size = read_size,
  xlim = read_limits, ylim = read_limits, clim = read_limits, range = read_limits,
  logx = check.flag, logy = check.flag, density = check.flag,
  cmap = one_of(colours.map_names), origin = one_of{"upper", "lower"},
  aspect = one_of{"equal", "auto"},
  bins = function(value) return value end,
}

---@param value any
---@return boolean
local function has_names(value)
  for key in next, type(value) == "table" and value or {} do
    if type(key) == "string" then return true end
  end
  return false
end

---@param given table
---@param names string[]
---@return table
local function read_options(given, names)
  local options, known = {}, {}
  for _, name in ipairs(names) do
    known[name] = true
    if given[name] ~= nil then options[name] = readers[name](given[name], name) end
  end
  for key in next, given do
    if not known[key] and math.type(key) ~= "integer" then
      check.fail("unknown option '%s'; it takes %s", text.printable(tostring(key), "it"),
        table.concat(names, ", "))
    end
  end
  for limits, log in pairs{xlim = "logx", range = "logx", ylim = "logy"} do
    for _, limit in pairs(options[log] and options[limits] or {}) do
      if limit <= 0 then native.refuse(limit, "an end of " .. limits, "above 0 with " .. log) end
    end
  end
  return options
end

---Parts the options, in a last table, from the data. A list in that table is the last of the data.
---@param names string[] the options that there may be
---@param most integer the arguments that there may be besides
---@param ... any
---@return table options
---@return any[] data
function arguments.read(names, most, ...)
  local data, count, given = {...}, select("#", ...), {}
  while count > 0 and data[count] == nil do count = count - 1 end
  local last = data[count]
  if has_names(last) or (count > 1 and type(last) == "table" and next(last) == nil) then
    given = last
    data[count] = last[1] ~= nil and table.move(last, 1, #last, 1, {}) or nil
    if data[count] == nil then count = count - 1 end
  end
  if count > most then native.refuse(data[count], "the options", "a table of them by name") end
  if data[1] == nil then native.refuse(nil, "the data", "an array or a list") end
  return read_options(given, names), data
end

---An array as it is. Lists are on the host already, and stay there.
---@param value any
---@return neap.Array
function arguments.array(value)
  if native.is_array(value) then return value end
  if type(value) ~= "table" and type(value) ~= "number" then
    native.refuse(value, "the data", "an array or a list")
  end
  return np.array(value, {device = "cpu"})
end

---@param value any
---@return boolean
local function lists_arrays(value)
  for _, item in ipairs(type(value) == "table" and value or {}) do
    if native.is_array(item) and item.ndim > 0 then return true end
  end
  return false
end

---The vectors in a vector, in a matrix (its columns) or in a list of arrays.
---@param value any
---@param flatten? boolean take an array of any shape, unless it is a matrix with labels, as one
---@return neap.Array[]
function arguments.vectors(value, flatten)
  local vectors = {}
  for _, item in ipairs(lists_arrays(value) and value or {value}) do
    local array = arguments.array(item)
    if array.ndim > 2 and not flatten then
      check.fail("the data must be a vector or a matrix, not of shape %s",
        check.shape_text(array.shape))
    end
    local columns = array.ndim == 2 and not flatten and array.shape[2]
    if #vectors + (columns or 1) > MOST_SERIES then
      check.fail("cannot draw %d series, only %d; each column of a matrix is one",
        #vectors + (columns or 1), MOST_SERIES)
    end
    for j = 1, columns or 1 do
      vectors[#vectors + 1] = columns and array:col(j) or array.ndim == 1 and array
        or array:reshape{array.size}
    end
  end
  return vectors
end

return arguments
