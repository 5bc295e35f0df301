-- Runs a generated program. Returns a line for each value that it saw, as reference.py writes them,
-- and what the program returned.
local np = require "neap"

local function as_number(value)
  if type(value) == "boolean" then return value and 1 or 0 end
  return value
end

local function hash(values)
  local total, weight = 0, 1
  for k = 1, #values do
    local bits = as_number(values[k])
    if math.type(bits) == "float" then
      bits = bits ~= bits and 1 or string.unpack("i8", string.pack("d", bits))
    end
    weight = weight * 0x9e3779b97f4a7c15
    total = total + (bits ~ bits >> 32) * weight
  end
  return ("#%x"):format(total)
end

local function flatten(list, flat)
  for _, item in ipairs(list) do
    if type(item) == "table" then flatten(item, flat) else flat[#flat + 1] = item end
  end
  return flat
end

local function describe(x)
  local words, values = {"plain"}, {x}
  if type(x) == "userdata" then
    words[1] = ("%s{%s}"):format(x.dtype, table.concat(x.shape, ","))
    values = x.size > 1000 and x:reshape{-1}:totable()
      or flatten({x.ndim == 0 and x:item() or x:totable()}, {})
  end
  if #values > 12 then return words[1] .. " " .. hash(values) end
  for k = 1, #values do
    local value = as_number(values[k])
    local format = math.type(value) == "float" and "%.17g" or "%d"
    words[k + 1] = value ~= value and "nan" or format:format(value)
  end
  return table.concat(words, " ")
end

return function(program)
  local seen = {}
  local function see(x)
    local hook = {debug.gethook()}
    debug.sethook() -- collecting all through a long list would take quadratic time
    seen[#seen + 1] = describe(x)
    debug.sethook(table.unpack(hook))
  end
  local returned = program(np, see, np.device())
  np.sync()
  return seen, returned
end
