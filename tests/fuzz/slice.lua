-- The manual's rules for slice strings, in plain Lua. Returns the check of one string.
local np = require "neap"

local shape, strides = {3, 2, 11}, {22, 11, 1}
local x = np.range(1, 66):reshape(shape)
local space = "[ \t\n]*"

local function integer(text)
  local sign, digits = text:gsub("(%d)%.0(" .. space .. ")$", "%1%2")
    :match("^" .. space .. "(%-?)" .. space .. "(%d+)" .. space .. "$")
  local value = digits and tonumber(digits)
  assert(math.type(value) == "integer")
  return sign == "-" and -value or value
end

local function split(text, separator)
  local parts = {}
  for part in (text .. separator):gmatch("(.-)" .. separator) do
    parts[#parts + 1] = part:match("^" .. space .. "(.-)" .. space .. "$")
  end
  return parts
end

local function counted(index, length) return index < 0 and index + length + 1 or index end

-- The positions that one index picks, and whether its axis stays.
local function positions(item, length)
  local parts = split(item == ":" and "1:-1" or item, ":")
  local first = counted(integer(parts[1]), length)
  local last, step = counted(integer(parts[2] or parts[1]), length), integer(parts[3] or "1")
  assert(#parts <= 3 and step ~= 0 and integer(parts[1]) ~= 0)
  local low, high, picked = first, last, {}
  if step < 0 then low, high = last, first end
  if high ~= low - 1 or low < 1 or low > length + 1 then
    assert(math.min(first, last) >= 1 and math.max(first, last) <= length)
    for i = first, last, step do picked[#picked + 1] = i end
  end
  return picked, #parts > 1
end

local function without_ellipsis(items)
  local left, at = #shape, nil
  for i, item in ipairs(items) do
    if item == "..." then at = assert(not at) and i elseif item ~= "None" then left = left - 1 end
  end
  assert(left >= 0)
  if at then table.remove(items, at) end
  for _ = 1, left do table.insert(items, at or #items + 1, ":") end
  return items
end

-- The shape and the elements of x[text], or an error.
local function model(text)
  local extents, elements, axis = {}, {1}, 0
  for _, item in ipairs(without_ellipsis(split(text, ","))) do
    if item == "None" then
      extents[#extents + 1] = 1
    else
      axis = axis + 1
      local moved, picked, stays = {}, positions(item, shape[axis])
      if stays then extents[#extents + 1] = #picked end
      for _, element in ipairs(elements) do
        for _, i in ipairs(picked) do moved[#moved + 1] = element + (i - 1) * strides[axis] end
      end
      elements = moved
    end
  end
  assert(#extents <= 8)
  return extents, elements
end

local function describe(extents, elements)
  return table.concat(extents, "x") .. ": " .. table.concat(elements, " ")
end

local function read(text)
  local picked = x[text]
  if type(picked) == "number" then return describe({}, {picked}) end
  return describe(picked.shape, picked:reshape{picked.size}:totable())
end

return function(text)
  if text:find("^[%a_][%w_]*$") and text ~= "None" then return end -- a field's name
  local valid, extents, elements = pcall(model, text)
  local accepted, result = pcall(read, text)
  assert(accepted == valid, ("%q: %s"):format(text, result))
  local stored = np.zeros(shape, "bool")
  assert(pcall(function() stored[text] = true end) == valid, "a store differs from a read")
  if not valid then return assert(result:find("slice.lua:%d+: index: "), result) end
  assert(result == describe(extents, elements), ("%q gives %s"):format(text, result))
  table.sort(elements)
  assert(describe({}, x[stored]:totable()) == describe({}, elements), "a store went astray")
end
