-- The text of an error. These run in a message handler, while its stack is still there.
local hints = require "cli.hints"
local locals = require "cli.locals"

local MOST_LEVELS, MOST_LINES = 60, 8

local errors = {PROMPT = "=stdin"}

local entered, first_of_entry = {}, 1 ---@type string[], integer

---Numbers the lines of an entry on from those before it, and gives how many those were.
---@param text string
---@return integer
function errors.add_entry(text)
  first_of_entry = #entered + 1
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do entered[#entered + 1] = line end
  return first_of_entry - 1
end

---The lines of the -e option, if there is just one.
---@return string[]
local function statement_lines()
  local lines, count = {}, 0
  for i, word in pairs(arg) do
    if word == "-e" and arg[i + 1] then
      count = count + 1
      for line in (arg[i + 1] .. "\n"):gmatch("([^\n]*)\n") do lines[#lines + 1] = line end
    end
  end
  return count == 1 and lines or {}
end

---@param file string as messages name it
---@param number integer
---@return string?
local function source_line(file, number)
  if file == "stdin" then return entered[number] end
  if file == "(command line)" then return statement_lines()[number] end
  local handle <close> = io.open(file)
  if not handle or not handle:seek("end") then return nil end -- a pipe would not give it again
  handle:seek("set")
  for _ = 2, number do
    if not handle:read() then return nil end
  end
  return handle:read()
end

---@class neap.cli.Frame
---@field file string
---@field line integer
---@field locals? neap.cli.Locals

---@param level integer as the caller counts
---@param func function
---@return neap.cli.Locals
local function locals_at(level, func)
  local found = {}
  for name, get in pairs(locals.kept) do found[name] = get end
  for _, source in ipairs{{debug.getupvalue, func}, {debug.getlocal, level + 1}} do
    for i = 1, math.huge do
      local name, value = source[1](source[2], i)
      if not name then break end
      if name:find("^[%a_]") then found[name] = function() return value end end
    end
  end
  return found
end

---The user's functions that are running, innermost first. The first has its locals.
---@return neap.cli.Frame[]
local function frames()
  local list = {}
  for level = 2, MOST_LEVELS do
    local info = debug.getinfo(level, "Slf")
    if not info then break end
    if info.currentline > 0 and not info.source:find("^=%[neap%] ") then
      list[#list + 1] = {file = info.short_src, line = info.currentline,
                         locals = not list[1] and locals_at(level, info.func) or nil}
    end
  end
  return list
end

---The line that a message names, which for queued work is not the one running.
---@param message string
---@return neap.cli.Frame?
local function origin(message)
  local file, line = message:match("^([^\n]-):(%d+): ")
  return file and {file = file, line = tonumber(line)}
end

---A line to add to the message, with its newline first.
---@param message string
---@return string?
function errors.hint(message)
  local place, running = origin(message), frames()[1]
  local line = place and source_line(place.file, place.line)
  local hint = hints.for_error(message, line or "", running and running.locals or locals.kept)
  return hint and "\nhint: " .. hint
end

---The lines that led to an error, unless that is just the one that was entered.
---@param places neap.cli.Frame[]
---@return string
local function trace(places)
  local lines, seen = {}, {}
  for _, place in ipairs(places) do
    local name = ("%s:%d:"):format(place.file, place.line)
    local is_in_sight = place.file == "stdin" and place.line >= first_of_entry
      and first_of_entry == #entered
    if not seen[name] and not is_in_sight and #lines < MOST_LINES then
      local text = source_line(place.file, place.line) or ""
      lines[#lines + 1], seen[name] = ("\n  %s %s"):format(name, text:match("%S.*") or ""), true
    end
  end
  return table.concat(lines)
end

---An error as the prompt reports it.
---@param value any
---@return string
function errors.describe(value)
  local message = type(value) == "string" and value
    or "error: " .. require("cli.show")({value, n = 1}, 80)
  local places = frames()
  table.insert(places, 1, origin(message) or places[1])
  return message .. trace(places) .. (errors.hint(message) or "")
end

return errors
