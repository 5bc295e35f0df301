-- The kinds of value that a checkpoint keeps as members of its archive, each with the way in and
-- the way out. A member is an array, or text: a string or a list of strings.
local np = ... ---@type neap
local matrix = require "neap.sparse.matrix"
local native = require "neap.native"

---@alias neap.checkpoint.Member neap.Array|string|string[]

---@class neap.checkpoint.Kind
---@field id integer
---@field suffixes string[] that its members add to its name
---@field store fun(value: any): ...: neap.checkpoint.Member
---@field restore fun(...): any nil if the members, which may be anything, are no such value
---@field is_placed? boolean its arrays go to the device that np.load was given

local DTYPES = {integer = "int64", float = "float64", boolean = "bool"}
local BYTES_AT_ONCE = 4096 -- as arguments of one call

---@param value any a number or a boolean, or a list of one of those
---@param dtype neap.Dtype
---@return neap.Array
local function on_cpu(value, dtype)
  return np.array(value, {dtype = dtype, device = "cpu"})
end

---@param value any
---@param ndim integer
---@param dtype? neap.Dtype
---@return boolean
local function is_array(value, ndim, dtype)
  return native.is_array(value) and value.ndim == ndim and value.dtype == (dtype or value.dtype)
end

---@param value any
---@param ndim integer
---@return boolean
local function is_real(value, ndim)
  return is_array(value, ndim) and not np.iscomplexobj(value)
end

---@param value any
---@return boolean
local function is_indices(value)
  return is_array(value, 1, "int32") or is_array(value, 1, "int64")
end

---@param text string
---@return neap.Array
local function to_bytes(text)
  local pieces = {}
  for first = 1, math.max(#text, 1), BYTES_AT_ONCE do
    pieces[#pieces + 1] = on_cpu({text:byte(first, first + BYTES_AT_ONCE - 1)}, "uint8")
  end
  return np.concatenate(pieces)
end

---@param bytes any
---@return string?
local function from_bytes(bytes)
  if not is_array(bytes, 1, "uint8") then return nil end
  local pieces = {}
  for first = 1, #bytes, BYTES_AT_ONCE do
    local piece = native.slice(bytes, 1, first, math.min(first + BYTES_AT_ONCE - 1, #bytes))
    pieces[#pieces + 1] = string.char(table.unpack(piece:totable()))
  end
  return table.concat(pieces)
end

---@type table<string, neap.checkpoint.Kind>
local kinds = {}

kinds.array = {
  id = 6, suffixes = {""}, is_placed = true,
  store = function(x) return x end,
  restore = function(x) return native.is_array(x) and x or nil end,
}

kinds.scalar = {
  id = 7, suffixes = {""},
  store = function(value)
    if type(value) == "string" then return value end
    return on_cpu(value, DTYPES[math.type(value) or "boolean"])
  end,
  restore = function(member)
    if is_real(member, 0) then return member:item() end
    return type(member) == "string" and member or nil
  end,
}

kinds.list = {
  id = 8, suffixes = {""},
  store = function(list)
    if type(list[1]) == "string" then return list end
    return on_cpu(list, DTYPES[math.type(list[1]) or "boolean"])
  end,
  restore = function(member)
    if is_real(member, 1) then return member:totable() end
    return type(member) == "table" and member or nil
  end,
}

kinds.mixed_numbers = {
  id = 9, suffixes = {"", "/is_integer"},
  store = function(list)
    local is_integer = {}
    for i = 1, #list do is_integer[i] = math.type(list[i]) == "integer" end
    return on_cpu(list, "float64"), on_cpu(is_integer, "bool")
  end,
  restore = function(values, mask)
    if not (is_array(values, 1, "float64") and is_array(mask, 1, "bool") and #mask == #values) then
      return nil
    end
    local list = values:totable()
    for i, is_integer in ipairs(mask:totable()) do
      if is_integer then list[i] = math.tointeger(list[i]) or list[i] end
    end
    return list
  end,
}

kinds.bytes = {id = 10, suffixes = {""}, store = to_bytes, restore = from_bytes}

kinds.list_of_bytes = {
  id = 11, suffixes = {"/bytes", "/lengths"},
  store = function(list)
    local lengths = {}
    for i = 1, #list do lengths[i] = #list[i] end
    return to_bytes(table.concat(list)), on_cpu(lengths, "int64")
  end,
  restore = function(bytes, lengths)
    local text, done = from_bytes(bytes), 0
    if not (text and is_array(lengths, 1, "int64")) then return nil end
    local list = lengths:totable()
    for i, length in ipairs(list) do
      if length < 0 or length > #text - done then return nil end
      list[i], done = text:sub(done + 1, done + length), done + length
    end
    return done == #text and list or nil
  end,
}

---Waits, since a matrix would otherwise report bad indices only at its first use.
---@param starts neap.Array from 0
---@param columns neap.Array from 0
---@param width integer
---@return boolean
local function is_pattern(starts, columns, width)
  local count = #columns
  if starts[1] ~= 0 or starts[-1] ~= count or np.diff(starts):lt(0):any():item() then
    return false
  end
  if count == 0 then return width >= 0 end
  local begins_row = np.zeros{count + 1, dtype = "bool", device = "cpu"}
  begins_row[starts + 1] = true
  local rises = np.diff(columns):gt(0) | native.slice(begins_row, 1, 2, count)
  return rises:all():item() and columns:min():item() >= 0 and columns:max():item() < width
end

kinds.sparse = {
  id = 12, suffixes = {"/data", "/indices", "/indptr", "/shape"}, is_placed = true,
  store = function(a)
    local parts = matrix.parts_of(a)
    return parts.values, parts.columns, parts.starts, on_cpu({parts.height, parts.width}, "int64")
  end,
  restore = function(values, columns, starts, shape)
    local is_whole = is_array(values, 1) and is_indices(columns) and is_indices(starts)
      and is_indices(shape) and #shape == 2 and #values == #columns and #starts > 0
      and #starts - 1 == shape[1] and is_pattern(starts:to("cpu"), columns:to("cpu"), shape[2])
    return is_whole and matrix.of_starts(values, starts + 1, columns + 1, shape[2]) or nil
  end,
}

kinds.generator = {
  id = 13, suffixes = {"/state", "/rows"},
  store = function(generator)
    return generator:get_state(), on_cpu({native.generator_rows(generator)}, "int64")
  end,
  restore = function(state, rows)
    if not (type(state) == "string" and is_indices(rows) and #rows == 2) then return nil end
    local options = rows[1] ~= 0 and {first = rows[1], last = rows[2]} or nil
    local generator = np.random.generator(0, options) --[[@as any]]
    generator:set_state(state)
    return generator
  end,
}

return kinds
