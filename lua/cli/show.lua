-- The values of an expression, as the prompt prints them.
local np = require "neap"
local scope = require "cli.scope"

local MOST_ITEMS, MOST_DEPTH, INDENT = 50, 4, "  "

---@param value any
---@return boolean
local function is_plain_table(value)
  return type(value) == "table" and not rawget(debug.getmetatable(value) or {}, "__tostring")
end

---@param a any
---@param b any
---@return boolean
local function comes_before(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return ("%p"):format(a) < ("%p"):format(b)
end

---The keys of the list, then the others in order.
---@param value table
---@return any[] keys no more than can be shown, of the list
---@return integer length of the list
---@return integer count of all
local function keys_of(value)
  local keys, length = {}, 0
  while rawget(value, length + 1) ~= nil do length = length + 1 end
  for key in next, value do
    if math.type(key) ~= "integer" or key < 1 or key > length then keys[#keys + 1] = key end
  end
  table.sort(keys, comes_before)
  local count = length + #keys
  for i = 1, math.min(length, MOST_ITEMS) do table.insert(keys, i, i) end
  return keys, length, count
end

---Items on one line if they fit, and else indented: a list fills its lines.
---@param items string[]
---@param is_list boolean
---@param width integer
---@return string
local function enclose(items, is_list, width)
  local flat = "{" .. table.concat(items, ", ") .. "}"
  if #flat <= width and not flat:find("\n") then return flat end
  local lines = {}
  for _, item in ipairs(items) do
    local joined = is_list and lines[1] and lines[#lines] .. " " .. item .. ","
    if joined and #INDENT + #joined <= width and not joined:find("\n") then
      lines[#lines] = joined
    else
      lines[#lines + 1] = item .. ","
    end
  end
  return "{" .. ("\n" .. table.concat(lines, "\n")):gsub("\n", "\n" .. INDENT) .. "\n}"
end

---@param value any
---@param width integer
---@param depth integer
---@param open table<table, boolean> the tables around it
---@return string
local function literal(value, width, depth, open)
  if type(value) == "string" then return (("%q"):format(value):gsub("\n", "n")) end
  if not is_plain_table(value) then return tostring(value) end
  if open[value] or depth > MOST_DEPTH then return "{...}" end
  open[value] = true
  local items, keys, length, count = {}, keys_of(value)
  for i = 1, math.min(count, MOST_ITEMS) do
    local key, label = keys[i], ""
    if i > length then
      local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
      label = (is_name and key or "[" .. literal(key, width, MOST_DEPTH + 1, open) .. "]") .. " = "
    end
    local item = rawget(value, key)
    local text = literal(item, width - #INDENT - #label, depth + 1, open)
    if scope.is_array(item) then text = text:gsub("\n", "\n" .. (" "):rep(#label)) end
    items[i] = label .. text
  end
  if count > MOST_ITEMS then items[#items + 1] = ("... %d more"):format(count - MOST_ITEMS) end
  open[value] = nil
  return enclose(items, count == length, width)
end

---One of neap's functions shows its signature, and one of its modules its help.
---@param value any
---@param width integer
---@return string
local function text_of(value, width)
  if type(value) == "string" then return value end
  if rawequal(value, io.stdout) then return "" end -- from io.write, whose line this ends
  if scope.is_module(value) then return np.help(value) end
  if type(value) == "function" and debug.getinfo(value, "S").what == "C" then
    local is_known, help = pcall(np.help, value)
    if is_known then return "function " .. help:match("[^\n]*") end
  end
  return literal(value, width, 1, {})
end

---@param values {n: integer, [integer]: any}
---@param width integer
---@return string
return function(values, width)
  local texts, separator = {}, "\t"
  for i = 1, values.n do
    texts[i] = text_of(values[i], width)
    if texts[i]:find("\n") then separator = "\n" end
  end
  return table.concat(texts, separator)
end
