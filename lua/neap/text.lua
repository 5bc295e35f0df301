-- A script's text, made fit to show on one line.
local native = require "neap.native"

local text = {}

local CHARACTER = "[^\128-\191][\128-\191]*"

-- Well-formed UTF-8 beyond ASCII, less the C1 controls.
local SOUND = {
  "^\194[\160-\191]$", "^[\195-\223].$", "^\224[\160-\191].$", "^[\225-\236\238\239]..$",
  "^\237[\128-\159].$", "^\240[\144-\191]..$", "^[\241-\243]...$", "^\244[\128-\143]..$",
}
-- Line separators, overrides of direction, and the two characters that XML forbids.
local UNFIT = {"^\226\128[\168-\174]", "^\226\129[\166-\169]", "^\239\191[\190\191]"}

---@param character string
---@param patterns string[]
---@return boolean
local function matches(character, patterns)
  for _, pattern in ipairs(patterns) do
    if character:find(pattern) then return true end
  end
  return false
end

---A string or number, with a space for each line break or tab, and "?" for each other control
---character and for whatever is not UTF-8.
---@param value any
---@param what string names it in an error
---@return string
function text.printable(value, what)
  if type(value) ~= "string" and type(value) ~= "number" then
    native.refuse(value, what, "a string")
  end
  local line = (value .. ""):gsub("[\t\n\r]", " ")
  return (line:gsub("[^ -~][\128-\191]*", function(character)
    return matches(character, SOUND) and not matches(character, UNFIT) and character or "?"
  end))
end

-- Near enough to Unicode's tables for laying out labels: combining accents, then CJK and emoji.
local NARROW = {"^\204", "^\205[\128-\175]"}
local WIDE = {"^[\227-\237\240]", "^\239\188"}

---@param character string
---@return integer
local function columns_of(character)
  return matches(character, WIDE) and 2 or matches(character, NARROW) and 0 or 1
end

---The columns that printable text takes.
---@param line string
---@return integer
function text.width(line)
  local width = 0
  for character in line:gmatch(CHARACTER) do width = width + columns_of(character) end
  return width
end

---Printable text, cut short with dots if it takes more than `columns`.
---@param line string
---@param columns integer
---@return string
function text.fit(line, columns)
  if text.width(line) <= columns then return line end
  local width, length = #"...", 0
  for character in line:gmatch(CHARACTER) do
    width = width + columns_of(character)
    if width > columns then break end
    length = length + #character
  end
  return line:sub(1, length) .. "..."
end

return text
