-- Reads LuaCATS comments.

---A parameter, a result or a field.
---@class neap.help.Slot
---@field name string
---@field type string
---@field optional boolean
---@field meaning string

---A run of `---` lines, and the line of code below it.
---@class neap.help.Block
---@field comment string[] as written
---@field code string
---@field meaning string
---@field example string[]
---@field parameters neap.help.Slot[]
---@field results neap.help.Slot[]
---@field fields neap.help.Slot[]
---@field overloads string[]
---@field class? string
---@field parents string[]
---@field alias? neap.help.Slot

local luacats = {}

local NESTING = {["("] = 1, ["{"] = 1, ["["] = 1, ["<"] = 1,
                 [")"] = -1, ["}"] = -1, ["]"] = -1, [">"] = -1}

---A type ends at the first space that is outside brackets and quotes, and beside no `|` or `:`.
---@param text string
---@return string type
---@return string rest
local function split_type(text)
  local depth, quoted = 0, false
  for at = 1, #text do
    local character = text:sub(at, at)
    if character == '"' then quoted = not quoted end
    if not quoted then
      depth = depth + (NESTING[character] or 0)
      if character == " " and depth == 0 and not text:find("^[|:]", at - 1)
        and not text:find("^ |", at) then
        return text:sub(1, at - 1), text:sub(at + 1)
      end
    end
  end
  return text, ""
end

---@param text string "name? type meaning"
---@return neap.help.Slot
local function read_slot(text)
  local name, mark, rest = text:match("^([^%s?]*)(%??)%s*(.*)")
  local kind, meaning = split_type(rest)
  return {name = name, optional = mark == "?", type = kind, meaning = meaning}
end

---@param text string "type name meaning", or "type # meaning"
---@return neap.help.Slot
local function read_result(text)
  local kind, rest = split_type(text)
  local name, meaning = rest:match("^([^%s#]*)[%s#]*(.*)")
  return {name = name, optional = false, type = kind, meaning = meaning}
end

---Gives the slot that the tag adds, which the next lines may go on describing.
---@param block neap.help.Block
---@param tag string
---@param text string
---@return neap.help.Slot?
local function read_tag(block, tag, text)
  local slots = ({param = block.parameters, field = block.fields, ["return"] = block.results})[tag]
  if slots then
    slots[#slots + 1] = (tag == "return" and read_result or read_slot)(text)
    return slots[#slots]
  elseif tag == "overload" then
    table.insert(block.overloads, text)
  elseif tag == "alias" then
    block.alias = read_slot(text)
  elseif tag == "class" then
    block.class = text:gsub("^%b() ", ""):match("^[%w_.]+")
    for parent in text:gmatch("[:,]%s*([%w_.]+)") do table.insert(block.parents, parent) end
  end
  return nil
end

---@param comment string[]
---@param code string
---@return neap.help.Block
function luacats.block(comment, code)
  local block = {comment = comment, code = code, meaning = "", example = {}, parameters = {},
                 results = {}, fields = {}, overloads = {}, parents = {}}
  ---@type boolean, {meaning: string}?
  local in_example, described = false, block
  for _, line in ipairs(comment) do
    local tag, text = line:match("^%-%-%-@(%a+)%s*(.*)")
    if line:find("^%-%-%-```") then
      in_example = not in_example
    elseif in_example then
      table.insert(block.example, line:sub(4))
    elseif tag then
      described = read_tag(block, tag, text)
    elseif described then
      described.meaning = (described.meaning .. " " .. line:match("^%-*%s*(.*)")):match("^ *(.*)")
    end
  end
  return block
end

---The blocks of a file that start in its first column. A class or an alias starts a new one.
---@param text string
---@return neap.help.Block[]
function luacats.blocks(text)
  local blocks, comment, declares = {}, {}, false
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do
    local is_comment = line:find("^%-%-%-") and not line:find("^%-%-%-@meta")
    local is_declaration = line:find("^%-%-%-@class ") or line:find("^%-%-%-@alias ")
    local ends_block = #comment > 0 and (not is_comment or (declares and is_declaration))
    if ends_block or line:find("^function ") then
      blocks[#blocks + 1] = luacats.block(comment, is_comment and "" or line)
      comment, declares = {}, false
    end
    if is_comment then comment[#comment + 1], declares = line, declares or is_declaration ~= nil end
  end
  return blocks
end

return luacats
