-- The arguments of a plot: its options, and its data as arrays.
local np = ... ---@type neap
local check = require "neap.check"
local native = require "neap.native"
local options = require "neap.plot.options"

local arguments = {}

local MOST_SERIES = 1000

---@param value any
---@return boolean
local function has_names(value)
  for key in next, type(value) == "table" and value or {} do
    if type(key) == "string" then return true end
  end
  return false
end

---Parts the options, in a last table, from the data. A list in that table is the last of the data.
---@param names string the options that there may be, with spaces between
---@param least integer the arguments that there must be besides: 0 or 1
---@param most integer
---@param ... any
---@return table options
---@return any[] data
function arguments.split(names, least, most, ...)
  local data, count, given = {...}, select("#", ...), {}
  while count > 0 and data[count] == nil do count = count - 1 end
  local last = data[count]
  if has_names(last) or (count > least and type(last) == "table" and next(last) == nil) then
    given = last
    data[count] = last[1] ~= nil and table.move(last, 1, #last, 1, {}) or nil
    if data[count] == nil then count = count - 1 end
  end
  if count > most then native.refuse(data[count], "the options", "a table of them by name") end
  if least > 0 and data[1] == nil then native.refuse(nil, "the data", "an array or a list") end
  return options.read(given, names), data
end

---An array as it is. Lists are on the host already, and stay there.
---@param value any
---@return neap.Array
function arguments.array(value)
  if type(value) == "table" or type(value) == "number" then
    value = np.array(value, {device = "cpu"})
  end
  if not native.is_array(value) then native.refuse(value, "the data", "an array or a list") end
  if np.iscomplexobj(value) then
    check.fail("takes real numbers, not %s; use z.real, z.imag or np.abs(z)", value.dtype)
  end
  return value
end

---@param value any
---@return boolean
function arguments.lists_arrays(value)
  for _, item in ipairs(type(value) == "table" and value or {}) do
    if native.is_array(item) and item.ndim > 0 then return true end
  end
  return false
end

---Whether a value is a list of numbers, or an array of them, rather than one number.
---@param value any
---@return boolean
function arguments.is_list(value)
  return type(value) == "table" or (native.is_array(value) and value.ndim > 0)
end

---One vector, or a number as a vector of one.
---@param value any
---@param name string
---@return neap.Array
function arguments.vector(value, name)
  if value == nil then native.refuse(nil, name, "a vector") end
  local array = arguments.array(value)
  if array.ndim > 1 then
    check.fail("%s must be a vector, not of shape %s", name, check.shape_text(array.shape))
  end
  return array:reshape{array.size}
end

---The vectors in a vector, in a matrix (its columns) or in a list of arrays.
---@param value any
---@param flatten? boolean take an array of any shape, unless it is a matrix with labels, as one
---@return neap.Array[]
function arguments.vectors(value, flatten)
  local vectors = {}
  for _, item in ipairs(arguments.lists_arrays(value) and value or {value}) do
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
