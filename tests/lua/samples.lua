-- Arrays to sort and count. They are made in Lua, so that a GPU compiles nothing for them.
local np = require "neap"
local support = require "support"

local samples = {}

local state = 1
local function next_bits()
  state = state * 6364136223846793005 + 1442695040888963407
  return state ~ state >> 29
end

local function filled(shape, dtype, value)
  local size = 1
  for _, extent in ipairs(shape) do size = size * extent end
  local wide = dtype:find("float") and "float64" or "int64"
  local x = np.array(support.list(size, value), {dtype = wide, device = "cpu"})
  return x:astype(dtype):reshape(shape):to(np.device())
end

-- Whole numbers from -3 to 4, which wrap in an unsigned type.
function samples.small(shape, dtype)
  return filled(shape, dtype, function() return next_bits() % 8 - 3 end)
end

-- Floats from -4 to 4.
function samples.spread(shape, dtype)
  return filled(shape, dtype, function() return next_bits() / 2 ^ 61 end)
end

local FLOATS = {0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1, -1, 5e-324, -1e-45, 6e-8, 1e308}
local INTEGERS = {0, 0, 1, -1, 127, 128, 32767, 32768, 1 << 31, math.maxinteger, math.mininteger}

-- Any values of the type, with many ties among its extremes.
function samples.awkward(shape, dtype)
  local is_float = dtype:find("float")
  local special = is_float and FLOATS or INTEGERS
  return filled(shape, dtype, function()
    local bits = next_bits()
    if bits % 3 == 0 then return special[next_bits() % #special + 1] end
    return is_float and bits / 2 ^ (56 + next_bits() % 12) or bits
  end)
end

return samples
