-- The help, as one file of LuaCATS definitions for editors.
local catalog = require "neap.help.catalog"

local HEADER = "---@meta neap\n-- Written by neap: np.help(nil, \"luacats\").\n-- luacheck: ignore"
local GENERATOR = "---@class neap.Generator\nlocal Generator = {}"

local definitions = {}

---@param comment string[]
---@param name string
---@param arguments string[]
---@return string
local function define(comment, name, arguments)
  return ("%s\nfunction %s(%s) end"):format(table.concat(comment, "\n"), name,
    table.concat(arguments, ", "))
end

---The comment of an array's method, whose first parameter is `self`.
---@param entry neap.help.Entry
---@return string[]
local function method_comment(entry)
  local comment, first, in_first = {}, entry.arguments[1], false
  for _, line in ipairs(entry.comment) do
    if line:find("^%-%-%-@") then in_first = line:match("^%-%-%-@param ([%w_]+)") == first end
    if not in_first then
      comment[#comment + 1] = line:gsub("^(%-%-%-@overload fun%()[%w_]+", "%1self")
    end
  end
  return comment
end

---A function, and its method if it has one.
---@param entry neap.help.Entry
---@return string
function definitions.entry(entry)
  local holder = entry.name == entry.key and "np." or ""
  local parts = {define(entry.comment, holder .. entry.name, entry.arguments)}
  if entry.receiver == "Array" then
    local rest = {table.unpack(entry.arguments, 2)}
    parts[2] = define(method_comment(entry), "Array:" .. entry.key, rest)
  elseif entry.receiver then
    parts[2] = define(entry.comment, "Generator:" .. entry.key, entry.arguments)
  end
  return table.concat(parts, "\n\n")
end

---@param topic neap.help.Topic
---@return string
function definitions.topic(topic)
  local parts = {"-- " .. topic.title}
  for i, entry in ipairs(topic.entries) do parts[i + 1] = definitions.entry(entry) end
  return table.concat(parts, "\n\n")
end

---Many files declare the module again to add to it. Each table is to be made once, by the first.
---@return string[]
local function declarations()
  local parts, seen = {}, {}
  for _, entry in ipairs(catalog.entries) do
    if entry.receiver then seen[entry.receiver .. ":" .. entry.key] = true end
  end
  for _, block in ipairs(catalog.declarations) do
    local name = block.code:match("^local ([%w_]+) = {}") or block.code:match("^function ([^(]+)")
    local comment = table.concat(block.comment, "\n")
    if name and not seen[name] then
      parts[#parts + 1], seen[name] = comment .. "\n" .. block.code, true
    elseif not block.code:find("^function ") and not comment:find("^%-%-%-@class [%w.]+$") then
      parts[#parts + 1] = comment
    end
  end
  if not seen.Generator then table.insert(parts, GENERATOR) end
  return parts
end

---@return string
function definitions.overview()
  local parts = {HEADER, table.concat(declarations(), "\n\n")}
  for _, topic in ipairs(catalog.topics) do
    -- lua/types/dist.lua is installed as it is.
    if topic.name ~= "dist" then table.insert(parts, definitions.topic(topic)) end
  end
  table.insert(parts, "return np")
  return table.concat(parts, "\n\n")
end

return definitions
