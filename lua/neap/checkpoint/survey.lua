-- Tells how a value is best kept. Tables are read raw, as `next` reads them.
local kinds = require "neap.checkpoint.members"
local matrix = require "neap.sparse.matrix"
local native = require "neap.native"

local math_type, type = math.type, type -- for lists of millions

local MOST_AXES = 8
local LARGEST_EXACT = 1 << 53 -- of the integers in a float
-- NumPy gives each string of a list the room of the longest, at four bytes a character.
local MOST_PADDING, FREE_CHARACTERS, LONGEST_TEXT = 8, 1 << 16, 1 << 24

local survey = {}

---@param value table
---@return integer? length nil unless its keys are just 1 to that
local function length_of(value)
  local count, last = 0, 0
  for key in next, value do
    count = count + 1
    if key ~= count and (math_type(key) ~= "integer" or key < 1) then return nil end
    if key > last then last = key end
  end
  return count == last and count or nil
end

---@param value any
---@return boolean is_array
---@return boolean is_freed
function survey.test_array(value)
  if type(value) ~= "userdata" then return false, false end
  local is_usable, is_array = pcall(native.is_array, value)
  return is_usable and is_array, not is_usable
end

---The shape of the array that np.array would make of it, as text, if there is one.
---@param value any
---@param axes integer that it may have
---@return string?
local function shape_of(value, axes)
  local kind = type(value)
  if kind == "number" or kind == "boolean" then return "" end
  if survey.test_array(value) then
    if value.ndim > axes then return nil end
    return value.ndim == 0 and "" or table.concat(value.shape, ",") .. ","
  end
  local length = kind == "table" and axes > 0 and length_of(value)
  if not length then return nil end
  local shape = length == 0 and "" or shape_of(value[1], axes - 1)
  for i = 2, length do
    local item = value[i]
    if not shape or (type(item) == "number" and "" or shape_of(item, axes - 1)) ~= shape then
      return nil
    end
  end
  return shape and length .. "," .. shape
end

---@param value any
---@return boolean
function survey.serves_as_array(value)
  return shape_of(value, MOST_AXES) ~= nil
end

---@param value table
---@return boolean is_arrays_by_name
---@return any key of an entry that is not
function survey.serves_as_arrays(value)
  for key, item in next, value do
    local is_name = type(key) == "string" and utf8.len(key) and not key:find("\0", 1, true)
    if not (is_name and survey.serves_as_array(item)) then return false, key end
  end
  return true
end

---@param text string
---@return integer? characters nil unless NumPy's strings can hold it, which lose their last NULs
local function width_of(text)
  return #text <= LONGEST_TEXT and text:byte(-1) ~= 0 and utf8.len(text) or nil
end

---@param list any[]
---@param length integer
---@return neap.checkpoint.Kind?
local function kind_of_strings(list, length)
  local widest, total = 0, length
  for i = 1, length do
    if type(list[i]) ~= "string" then return nil end
    local width = width_of(list[i]) or math.huge
    if width > widest then widest = width end
    total = total + width
  end
  local is_text = widest < math.huge and widest * length <= MOST_PADDING * total + FREE_CHARACTERS
  return is_text and kinds.list or kinds.list_of_bytes
end

---@param list any[]
---@param length integer
---@return neap.checkpoint.Kind?
local function kind_of_numbers(list, length)
  local integers, is_exact = 0, true
  for i = 1, length do
    local item = list[i]
    local kind = math_type(item)
    if not kind then return nil end
    if kind == "integer" then
      integers = integers + 1
      is_exact = is_exact and -LARGEST_EXACT <= item and item <= LARGEST_EXACT
    end
  end
  if integers == 0 or integers == length then return kinds.list end
  return is_exact and kinds.mixed_numbers or nil
end

---@param list any[]
---@param length integer
---@return neap.checkpoint.Kind?
local function kind_of_booleans(list, length)
  for i = 1, length do
    if type(list[i]) ~= "boolean" then return nil end
  end
  return kinds.list
end

local KIND_OF_LIST = {string = kind_of_strings, number = kind_of_numbers,
                      boolean = kind_of_booleans}

---How the value is kept in members of its own, if it can be.
---@param value any
---@return neap.checkpoint.Kind? kind
---@return integer? length of a Lua list, or 1 for a number, a boolean or a string
function survey.kind_of(value)
  local kind = type(value)
  if kind == "string" then return width_of(value) and kinds.scalar or kinds.bytes, 1 end
  if kind == "number" or kind == "boolean" then return kinds.scalar, 1 end
  if survey.test_array(value) then return kinds.array end
  if matrix.is_sparse(value) then return kinds.sparse end
  if kind ~= "table" then return native.generator_rows(value) and kinds.generator end
  local length = length_of(value)
  local kind_of_list = length and length > 0 and KIND_OF_LIST[type(value[1])]
  return kind_of_list and kind_of_list(value, length --[[@as integer]]) or nil, length
end

return survey
