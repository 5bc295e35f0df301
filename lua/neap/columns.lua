-- Puts the columns that np.write_csv is given in order, and says what each one holds.
local check = require "neap.check"
local native = require "neap.native"

---@class neap.ListedColumn
---@field name string
---@field kind "number"|"text"|"date"
---@field values neap.Array|string[]

---A name or a list of them, as a list with no repeats.
---@param given any
---@param what string
---@return string[]
local function read_names(given, what)
  if type(given) == "string" then return {given} end
  if type(given) ~= "table" then native.refuse(given, what, "a list of names") end
  local names, seen = {}, {}
  for key, name in pairs(given) do
    if math.type(key) ~= "integer" or key < 1 or key > #given then
      native.refuse(given, what, "a list of names")
    end
    if type(name) ~= "string" then native.refuse(name, "each of " .. what, "a string") end
    if seen[name] then check.fail("%s has '%s' twice", what, name) end
    names[key], seen[name] = name, true
  end
  return names
end

---@param columns table
---@return string[]
local function sorted_keys(columns)
  local names = {}
  for name in pairs(columns) do
    if type(name) ~= "string" then check.fail("a list of columns needs names = {...}") end
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---@param name string
---@param values any
---@return neap.ListedColumn
local function describe(name, values)
  if values == nil then check.fail("names has '%s', but there is no such column", name) end
  local is_list = type(values) == "table"
  if is_list and (values[1] == nil or type(values[1]) == "string") then
    return {name = name, kind = "text", values = values}
  end
  local x = (is_list or native.is_array(values)) and native.array(values)
  if not x or x.ndim ~= 1 then
    check.fail("column '%s' must be a vector or a list of strings", name)
  end
  return {name = name, kind = "number", values = x}
end

---@param columns any by name, or a list in the order of the names
---@param names any
---@param dates any
---@param known table<neap.Array, true> the dates that read_csv gave
---@return neap.ListedColumn[]
return function(columns, names, dates, known)
  if type(columns) ~= "table" then
    native.refuse(columns, "the columns", "a table of them (np.savetxt writes a matrix)")
  end
  names = names == nil and sorted_keys(columns) or read_names(names, "names")
  if #columns > 0 and #columns ~= #names then
    check.fail("names has %d names for %d columns", #names, #columns)
  end
  local list, by_name = {}, {}
  for i, name in ipairs(names) do
    list[i] = describe(name, columns[#columns > 0 and i or name])
    by_name[name] = list[i]
    if dates == nil and known[list[i].values] then list[i].kind = "date" end
  end
  for _, name in ipairs(dates == nil and {} or read_names(dates, "dates")) do
    local column = by_name[name]
    if not column or column.kind == "text" then
      check.fail("dates has '%s', but no column of numbers has that name", name)
    end
    column.kind = "date"
  end
  return list
end
