-- The arguments of the module's functions, and their description in messages.
local np = require "neap"
local native = require "src.dist.native"

local check = {}

---@param format string
---@param ... any
function check.fail(format, ...)
  error(format:format(...), 0)
end

---@param value any
---@param what string
---@param wanted string
function check.refuse(value, what, wanted)
  local shown = ({string = "'%s'", number = "%s", boolean = "%s", ["nil"] = "%s"})[type(value)]
  check.fail("%s must be %s, not %s", what, wanted, shown and shown:format(value)
    or native.is_array(value) and check.describe(value) or "a " .. type(value))
end

---@param dtype string
---@param shape (integer|string)[]
---@return string
function check.shape_text(dtype, shape)
  return ("%s {%s}"):format(dtype, table.concat(shape, ", "))
end

---@param x neap.Array
---@return string
function check.describe(x)
  return check.shape_text(x.dtype, x.shape)
end

---All but the number of rows, in which shares may differ.
---@param x neap.Array
---@return string
function check.describe_rows(x)
  return check.shape_text(x.dtype, {"*", table.unpack(x.shape, 2)})
end

---An integer, a whole float or a 0-d array, from `least` to `most`.
---@param value any
---@param what string
---@param least integer
---@param most? integer
---@return integer
function check.integer(value, what, least, most)
  if native.is_array(value) and value.ndim == 0 then value = value:item() end
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole or whole < least or whole > (most or whole) then
    local limit = most and "to " .. most or "up"
    check.refuse(value, what, ("an integer from %d %s"):format(least, limit))
  end
  return whole --[[@as integer]]
end

---@param value any
---@param what string
---@return string
function check.text(value, what)
  if type(value) ~= "string" then check.refuse(value, what, "a string") end
  return value
end

---An array as it is, or a list, a number or a boolean as an array on the CPU.
---@param value any
---@param what string
---@return neap.Array
function check.array(value, what)
  if native.is_array(value) then return value end
  if type(value) == "table" then return np.array(value) end
  if type(value) ~= "number" and type(value) ~= "boolean" then
    check.refuse(value, what, "an array, a list or a number")
  end
  return np.array({value}, {device = "cpu"})
end

---An array or a list that has rows.
---@param value any
---@param what string
---@return neap.Array
function check.rows(value, what)
  if type(value) ~= "table" and not (native.is_array(value) and value.ndim > 0) then
    check.refuse(value, what, "an array with rows")
  end
  return check.array(value, what)
end

---A last table of options with these names. The first may also come bare, in place of the table.
---@param options any
---@param ... string
---@return table<string, any>
function check.options(options, ...)
  if type(options) ~= "table" then return {[...] = options} end
  local names, known = {...}, {}
  for _, name in ipairs(names) do known[name] = true end
  for key in next, options do
    if not known[key] then
      check.fail("unknown option '%s'; it takes %s", key, table.concat(names, ", "))
    end
  end
  return options
end

return check
