-- From a column of text to numbers.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"

---@class neap.FactorizeOptions
---@field sort? boolean puts the labels in the order of Lua's `<`
---@field labels? string[] all that may occur, in the order that they are to have
---@field device? neap.Device of the ids

---@param list any
---@param what string
---@return string[] distinct in the order in which they first occur
local function distinct_strings(list, what)
  if type(list) ~= "table" then
    native.refuse(list, what, "a list of strings (np.unique_inverse takes arrays)")
  end
  local distinct, seen = {}, {}
  for i = 1, #list do
    local item = list[i]
    if type(item) ~= "string" then
      native.refuse(item, ("item %d of %s"):format(i, what), "a string")
    end
    if not seen[item] then distinct[#distinct + 1], seen[item] = item, true end
  end
  if #list == 0 and next(list) ~= nil then native.refuse(list, what, "a list of strings") end
  return distinct
end

---Numbers the different strings of a list from 1, in the order in which they first occur. The ids
---suit `bincount`, and comparing them with one id gives a mask.
---```lua
---local ids, labels, id = np.factorize{"north", "south", "north"}
---print(labels[2], np.bincount(ids), ids:eq(id.north):sum():item()) --> south [2 1] 2
---```
---@param strings string[]
---@param options? neap.FactorizeOptions
---@return neap.Array ids such that `labels[ids[i]]` is `strings[i]`
---@return string[] labels
---@return table<string, integer> id of each label
function np.factorize(strings, options)
  local sort, given, device = check.parameters({"sort", "labels", "device"}, options)
  local labels = distinct_strings(strings, "the text")
  if given ~= nil then
    labels = distinct_strings(given, "labels")
    if #labels < #given then check.fail("labels has a string twice") end
  end
  if check.flag(sort, "sort") then table.sort(labels) end
  local id, ids = {}, {}
  for i, label in ipairs(labels) do id[label] = i end
  for i = 1, #strings do
    ids[i] = id[strings[i]] or check.fail("item %d, '%s', is not among the labels", i, strings[i])
  end
  return np.array(ids, {dtype = "int64", device = device}), labels, id
end
