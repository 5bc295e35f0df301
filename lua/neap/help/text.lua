-- The help, as plain text for a terminal.
local catalog = require "neap.help.catalog"
local wrap = require "neap.wrap"

local WIDTH = 79

local text = {}

---@param rows string[][] each a name and what it means
---@return string
local function two_columns(rows)
  local width, lines = 0, {}
  for _, row in ipairs(rows) do width = math.max(width, #row[1]) end
  for i, row in ipairs(rows) do
    lines[i] = wrap(row[2], WIDTH, "  " .. row[1] .. (" "):rep(width - #row[1] + 2))
  end
  return table.concat(lines, "\n")
end

---A class of options is just "options", since its fields are listed below.
---@param name string
---@return string
local function short_name(name)
  return catalog.classes[name] and name:find("Options$") and "options" or name:sub(#"neap." + 1)
end

---@param slot neap.help.Slot
---@return string
local function describe(slot)
  local kind = slot.type:gsub("neap%.[%w_.]+", short_name):gsub("(%S)|", "%1 | ")
  local meaning = slot.meaning ~= "" and slot.meaning or catalog.aliases[slot.type:match("^[^|]*")]
  return meaning and meaning ~= "" and kind .. ": " .. meaning or kind
end

---@param paragraphs string[]
---@param title string
---@param slots neap.help.Slot[]
local function add_slots(paragraphs, title, slots)
  local rows = {}
  for _, slot in ipairs(slots) do
    local meaning = describe(slot)
    local says_nothing = slot.name:find("^%[") or (slot.name == "options" and meaning == "options")
    if not says_nothing then rows[#rows + 1] = {slot.name, meaning} end
  end
  if #rows == 1 and rows[1][1] == "" then
    table.insert(paragraphs, wrap(rows[1][2], WIDTH, title .. " "))
  elseif #rows > 0 then
    table.insert(paragraphs, title .. "\n" .. two_columns(rows))
  end
end

---@param entry neap.help.Entry
---@return string
local function signatures(entry)
  local lines = {entry.written .. catalog.arguments_text(entry, 1)}
  for _, overload in ipairs(entry.overloads) do
    local arguments = overload:match("%b()"):sub(2, -2):gsub("%b()", ""):gsub("%b{}", "")
    arguments = arguments:gsub(":[^,]*", ""):gsub("([%w_]+)%?", "[%1]")
    lines[#lines + 1] = ("np.%s(%s)"):format(entry.name, arguments)
  end
  if entry.receiver == "Array" then
    lines[#lines + 1] = entry.arguments[1] .. ":" .. entry.key .. catalog.arguments_text(entry, 2)
  elseif entry.receiver then
    lines[#lines + 1] = "generator:" .. entry.key .. catalog.arguments_text(entry, 1)
  end
  return table.concat(lines, "\n")
end

---@param entry neap.help.Entry
---@return string
function text.entry(entry)
  local paragraphs = {signatures(entry), wrap(entry.meaning, WIDTH)}
  add_slots(paragraphs, "Parameters:", entry.parameters)
  add_slots(paragraphs, "Options:", catalog.fields_of(entry.parameters))
  add_slots(paragraphs, "Gives:", entry.results)
  add_slots(paragraphs, "Fields of the result:", catalog.fields_of(entry.results))
  if #entry.example > 0 then
    table.insert(paragraphs, "Example:\n  " .. table.concat(entry.example, "\n  "))
  end
  return table.concat(paragraphs, "\n\n")
end

---Each function with the first sentence of its meaning.
---@param topic neap.help.Topic
---@return string
function text.topic(topic)
  local rows = {}
  for i, entry in ipairs(topic.entries) do
    local meaning = entry.meaning:gsub("^Elementwise: ", "")
    rows[i] = {entry.name, meaning:match("^(.-%.) [%u`]") or meaning}
  end
  return topic.title .. "\n\n" .. two_columns(rows)
end

---What an array is, and what it has.
---@return string
function text.array()
  local class, methods = catalog.classes["neap.Array"], {}
  for _, entry in ipairs(catalog.entries) do
    if entry.receiver == "Array" then methods[#methods + 1] = entry.key end
  end
  table.sort(methods)
  local paragraphs = {wrap(class.meaning, WIDTH)}
  add_slots(paragraphs, "Fields:", catalog.classes["neap.ArrayFields"].fields)
  table.insert(paragraphs, "Methods:\n" .. wrap(table.concat(methods, " "), WIDTH, "  "))
  return table.concat(paragraphs, "\n\n")
end

---@return string
function text.overview()
  local module, rows = catalog.classes.neap, {}
  for i, topic in ipairs(catalog.topics) do
    local names = {}
    for j, entry in ipairs(topic.entries) do names[j] = entry.key end
    local some = wrap(table.concat(names, " "), WIDTH - 20):match("[^\n]*")
    rows[i] = {topic.name, some .. (#some < #table.concat(names, " ") and " ..." or "")}
  end
  return table.concat({
    wrap(module.meaning, WIDTH),
    "  " .. table.concat(module.example, "\n  "),
    "Topics:\n" .. two_columns(rows),
    'Ask about a function or a topic: help(np.sum), help "linalg", or ?sum at the\nprompt.',
  }, "\n\n")
end

return text
