-- The type of an array or a Lua number, and conversion to another.
local np = ... ---@type neap
local native = require "neap.native"

local convert = {}

---@param x neap.Array|number
---@return neap.Dtype
local function type_of(x)
  if type(x) ~= "number" then return x.dtype end
  return math.type(x) == "integer" and "int64" or "float64"
end
convert.type_of = type_of

---@param x neap.Array|number
---@return boolean
function convert.is_float(x)
  if type(x) == "number" then return math.type(x) == "float" end
  return native.describe_type(x) == "FLOAT"
end

---@param x neap.Array
---@return boolean
function convert.is_integer(x)
  local kind = native.describe_type(x)
  return kind == "SIGNED" or kind == "UNSIGNED"
end

---`x` itself if it has that type.
---@generic T
---@param x T an array or a number
---@param dtype neap.Dtype for a number, its own or float64
---@return T
function convert.as(x, dtype)
  if type_of(x) == dtype then return x end
  return type(x) == "number" and x + 0.0 or np.astype(x, dtype)
end

return convert
