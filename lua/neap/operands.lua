-- Lists of arrays as arguments, and new arrays to go with given ones.
local check = require "neap.check"
local native = require "neap.native"

local operands = {}

---Makes arrays of the first `count` values, in place. Lists and numbers go to the arrays' device.
---@param values any[]
---@param count integer
---@return neap.Array[]
function operands.arrays(values, count)
  local beside
  for i = 1, count do
    beside = beside or type(values[i]) == "userdata" and values[i] or nil
  end
  for i = 1, count do values[i] = native.array(values[i], beside) end
  return values
end

---`x`, or a view of it with up to three axes, added where NumPy's atleast_3d and its kin add them.
---@param x neap.Array
---@param ndim integer
---@return neap.Array
function operands.at_least(x, ndim)
  for axis = x.ndim + 1, ndim do x = x:expand_dims(axis == 3 and 3 or 1) end
  return x
end

---A view of all of `x`: a handle that can be freed while `x` lives on.
---@param x neap.Array
---@return neap.Array
function operands.view(x)
  return x.ndim == 0 and x:reshape{} or x[{{}}]
end

---`x` itself if it is a vector, whatever its stride, or else its elements as one.
---@param x neap.Array
---@return neap.Array
function operands.flat(x)
  return x.ndim == 1 and x or x:reshape(-1)
end

---Whether the last of several operands is a table of options, and not a list.
---@param value any
---@return boolean
function operands.is_options(value)
  return type(value) == "table" and value[1] == nil and next(value) ~= nil
end

---As `check.parameters`, where a bare string in any place is the option `dtype`.
---@param names string[]
---@param ... any
---@return any ... one value for each name
function operands.typed_parameters(names, ...)
  local given, dtype = table.pack(...), nil
  for i = 1, given.n do
    if type(given[i]) == "string" and dtype == nil then dtype, given[i] = given[i], nil end
  end
  local values = {check.parameters(names, table.unpack(given, 1, given.n))}
  for i, name in ipairs(names) do
    if name == "dtype" and dtype then
      if values[i] ~= nil then check.fail("dtype is given twice") end
      values[i] = dtype
    end
  end
  return table.unpack(values, 1, #names)
end

---An integer, or `otherwise` for nil.
---@param value any
---@param what string
---@param otherwise integer
---@return integer
function operands.integer_or(value, what, otherwise)
  return value == nil and otherwise or native.integer(value, what)
end

---The views of an array along an axis, which counts from 1 and is not negative.
---@param x neap.Array
---@param axis integer
---@return neap.Array[]
function operands.unstack(x, axis)
  local parts = {}
  check.pieces(x.shape[axis])
  for i = 1, x.shape[axis] do parts[i] = native.pick(x, axis, i) end
  return parts
end

---The arrays of a list, or the rows of an array, and then the optional parameters. Those may also
---be named in the list's own table.
---@param list any
---@param names string[]
---@param ... any
---@return neap.Array[] arrays a new list
---@return any ... one value for each name
function operands.list(list, names, ...)
  local after = ...
  if native.is_array(after) and after.ndim > 0 then
    check.fail("takes its arrays in one list, as in {a, b}")
  end
  if native.is_array(list) and list.ndim > 0 then
    return operands.unstack(list, 1), check.parameters(names, ...)
  end
  if type(list) ~= "table" then native.refuse(list, "the first argument", "a list of arrays") end
  local items, count, named = {}, #list, nil
  for key, value in next, list do
    if math.type(key) == "integer" and key >= 1 and key <= count then
      items[key] = value
    elseif type(key) == "number" then
      check.fail("the list of arrays has a hole before item %s", key)
    else
      named = named or {}
      named[key] = value
    end
  end
  if named and select("#", ...) > 0 and after ~= nil then
    check.fail("options go in the list or after it, not both")
  end
  operands.arrays(items, count)
  if named then return items, check.parameters(names, named) end
  return items, check.parameters(names, ...)
end

---An integer, or a list or array of them, as a new list. An array is read.
---@param value any
---@param what string names one of them in an error
---@return integer[]
function operands.integers(value, what)
  if native.is_array(value) and value.ndim == 1 then value = value:totable() end
  if type(value) ~= "table" then return {native.integer(value, what)} end
  local list, count = {}, 0
  for _ in next, value do count = count + 1 end
  if count ~= #value then check.fail("a list cannot have holes or named fields") end
  for i = 1, count do list[i] = native.integer(value[i], what) end
  return list
end

---An integer that is not negative.
---@param value any
---@param what string
---@return integer
function operands.size(value, what)
  local size = native.integer(value, what)
  if size < 0 then check.fail("%s is %d, but must not be negative", what, size) end
  return size
end

---As `integers`, where none may be negative.
---@param value any
---@param what string
---@return integer[]
function operands.sizes(value, what)
  local list = operands.integers(value, what)
  for i = 1, #list do operands.size(list[i], what) end
  return list
end

---Refuses a new array like `x`, with the bytes asked for and free.
---@param x neap.Array
---@param extents number[] Floats, since they may be too large for integers
---@param reason string
function operands.refuse_extents(x, extents, reason)
  local elements = 1.0
  for _, extent in ipairs(extents) do elements = elements * extent end
  native.refuse_size(x, elements, reason)
end

return operands
