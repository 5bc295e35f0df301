-- The help, as the manual's reference.
local catalog = require "neap.help.catalog"
local wrap = require "neap.wrap"

local WIDTH = 100

local INTRODUCTION = [[
# Reference

<!-- Written by scripts/generate-docs. Edit the comments in lua/, or the .def tables. -->

Every function of `np` and of `neap.dist`. Arguments in brackets are optional. One marked † is a
method too: `np.sum(x, 1)` is `x:sum(1)`, and `np.random.normal()` is `generator:normal()`.
`help "sum"` also gives the types. [The language](language.md) has the rules that they share.]]

local markdown = {}

---@param entry neap.help.Entry
---@return string[]
local function notes(entry)
  local sentences, options = {entry.meaning}, {}
  for _, parameter in ipairs(entry.parameters) do
    if parameter.meaning ~= "" then
      table.insert(sentences, ("`%s`: %s."):format(parameter.name, parameter.meaning))
    end
    for inline in parameter.type:gmatch("%b{}") do
      for name in inline:gmatch("[{,] *([%w_]+)%??:") do table.insert(options, name) end
    end
  end
  for _, field in ipairs(catalog.fields_of(entry.parameters)) do
    table.insert(options, field.name)
  end
  local listed, seen = {}, {}
  for _, name in ipairs(options) do
    if not seen[name] then listed[#listed + 1], seen[name] = "`" .. name .. "`", true end
  end
  if #listed > 0 then table.insert(sentences, "Options: " .. table.concat(listed, ", ") .. ".") end
  return sentences
end

---@param entry neap.help.Entry
---@return string
local function signature(entry)
  local results = {}
  for i, slot in ipairs(entry.results) do results[i] = slot.name ~= "" and slot.name or "_" end
  return ("**`%s%s%s`**%s"):format(#results > 1 and table.concat(results, ", ") .. " = " or "",
    entry.written, catalog.arguments_text(entry, 1), entry.receiver and "†" or "")
end

---@param entry neap.help.Entry
---@return string
function markdown.entry(entry)
  -- A line that starts with such a word would start a list, a quotation or a heading.
  local prose = table.concat(notes(entry), " "):gsub(" ([-+*>#]) ", "\0%1 ")
  return ("%s\n%s\n```lua\n%s\n```"):format(signature(entry), wrap(prose, WIDTH):gsub("\0", " "),
    table.concat(entry.example, "\n"))
end

---@param entry neap.help.Entry
---@return string
local function table_row(entry)
  local operands = table.concat(entry.arguments, ", ", 1, #entry.arguments - 1)
  local cells = {
    ("`np.%s(%s)`†"):format(entry.name, operands),
    entry.meaning:match("^Elementwise: (.*)%.$"),
    "`" .. table.concat(entry.example, "`<br>`") .. "`",
  }
  for i, cell in ipairs(cells) do cells[i] = cell:gsub("|", "\\|") end
  return "| " .. table.concat(cells, " | ") .. " |"
end

---@param topic neap.help.Topic
---@return string
function markdown.topic(topic)
  local parts = {"## " .. topic.title}
  local rows = {"| Function | Each element is | Example |\n|---|---|---|"}
  for _, entry in ipairs(topic.entries) do
    if entry.is_elementwise then
      table.insert(rows, table_row(entry))
    else
      table.insert(parts, markdown.entry(entry))
    end
  end
  if #rows > 1 then table.insert(parts, 2, table.concat(rows, "\n")) end
  return table.concat(parts, "\n\n")
end

---@return string
function markdown.overview()
  local parts, contents = {}, {"| Topic | Functions |", "|---|---|"}
  for i, topic in ipairs(catalog.topics) do
    local names = {}
    for j, entry in ipairs(topic.entries) do names[j] = entry.key end
    local anchor = topic.title:lower():gsub("[^%w ]", ""):gsub(" ", "-")
    contents[i + 2] = ("| [%s](#%s) | %s |"):format(topic.title, anchor, table.concat(names, " "))
    parts[i] = markdown.topic(topic)
  end
  return table.concat({INTRODUCTION, table.concat(contents, "\n"), table.unpack(parts)}, "\n\n")
end

return markdown
