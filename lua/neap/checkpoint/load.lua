-- Turns the members of a checkpoint back into a table. The file may hold anything.
local check = require "neap.check"
local format = require "neap.checkpoint.format"
local kinds = require "neap.checkpoint.members"
local names = require "neap.checkpoint.names"
local native = require "neap.native"

local KIND_BY_ID = {} ---@type table<integer, neap.checkpoint.Kind>
for _, kind in next, kinds do KIND_BY_ID[kind.id] = kind end

---@class neap.checkpoint.Reader
---@field path string
---@field read fun(name: string, is_placed?: boolean): neap.checkpoint.Member?
---@field is_unread table<string, boolean> for each member
---@field entries integer[] row after row
---@field strings string[]
---@field starts integer[] in `entries`, less one, of each table from 0, and of what would follow
---@field restored table<integer, any> by the number of its name
---@field tables table<integer, table> by number
---@field unfilled integer[] the numbers of some of those
local Reader = {}
Reader.__index = Reader

---@param reason string
---@param ... any
function Reader:fail(reason, ...)
  check.fail("cannot read '%s': " .. reason, self.path, ...)
end

---@param is_right any
function Reader:require(is_right)
  if not is_right then self:fail("the index of the checkpoint is damaged") end
end

---No member is read twice, so a small file cannot ask for much memory.
---@param member string
---@param is_placed? boolean
---@return neap.checkpoint.Member?
function Reader:take(member, is_placed)
  if self.is_unread[member] == nil then
    self:fail("the checkpoint lacks '%s'", names.label(member))
  end
  self:require(self.is_unread[member])
  self.is_unread[member] = false
  return self.read(member, is_placed)
end

---@param kind neap.checkpoint.Kind
---@param name string
---@return any
function Reader:restore(kind, name)
  local members = {}
  for i, suffix in ipairs(kind.suffixes) do
    members[i] = self:take(name .. suffix, kind.is_placed)
  end
  local value = kind.restore(table.unpack(members, 1, #kind.suffixes))
  if value == nil then self:fail("'%s' is not what the checkpoint's index says", name) end
  return value
end

function Reader:check_version()
  local marker = tostring(self:restore(kinds.scalar, format.MARKER))
  local version = tonumber(marker:match("^neap%-checkpoint:([1-9]%d*)$") or "")
  self:require(version)
  if version > format.VERSION then
    self:fail("it is a checkpoint of version %s, and this neap reads up to %d", version,
      format.VERSION)
  end
end

---Tables are numbered as they are first met, and the entries are in the order of their owners.
function Reader:find_tables()
  local entries, starts, count = self.entries, {[0] = 0}, 0
  for at = 0, #entries - 1, format.COLUMNS do
    local owner = entries[at + format.OWNER]
    self:require(#starts <= owner and owner <= count and (owner == 0) == (at == 0))
    for number = #starts + 1, owner do starts[number] = at end
    if entries[at + format.KIND] == format.TABLE then
      local number = entries[at + format.VALUE]
      self:require(1 <= number and number <= count + 1)
      count = math.max(count, number)
    end
  end
  for number = #starts + 1, count + 1 do starts[number] = #entries end
  self.starts = starts
end

function Reader:read_index()
  self:check_version()
  self.strings = self:restore(kinds.list_of_bytes, format.STRINGS)
  local entries = self:take(format.ENTRIES) --[[@as neap.Array]]
  self:require(native.is_array(entries) and entries.dtype == "int64" and entries.ndim == 2
    and #entries > 0 and entries.shape[2] == format.COLUMNS)
  self.entries = entries:reshape{-1}:totable()
  self:find_tables()
end

---@param kind integer
---@param code integer
---@return string|number|boolean
function Reader:decode_plain(kind, code)
  if kind == format.INTEGER then return code end
  if kind == format.FLOAT then return (("d"):unpack(("i8"):pack(code))) end
  if kind == format.BOOLEAN then return code ~= 0 end
  self:require(kind == format.STRING and self.strings[code])
  return self.strings[code]
end

---@param at integer
---@return string|number|boolean
function Reader:key_at(at)
  return self:decode_plain(self.entries[at + format.KEY_KIND], self.entries[at + format.KEY])
end

---A table comes empty, and waits among the unfilled.
---@param at integer
---@return any
function Reader:value_at(at)
  local kind, code = self.entries[at + format.KIND], self.entries[at + format.VALUE]
  if kind == format.TABLE then
    if not self.tables[code] then
      self.tables[code], self.unfilled[#self.unfilled + 1] = {}, code
    end
    return self.tables[code]
  end
  if not KIND_BY_ID[kind] then return self:decode_plain(kind, code) end
  if self.restored[code] == nil then
    self:require(self.strings[code])
    self.restored[code] = self:restore(KIND_BY_ID[kind], self.strings[code])
  end
  return self.restored[code]
end

---@param first integer
---@return any value of that entry, with all that it holds
function Reader:build(first)
  local value = self:value_at(first)
  for _, number in ipairs(self.unfilled) do
    local owner = self.tables[number]
    for at = self.starts[number], self.starts[number + 1] - 1, format.COLUMNS do
      local key = self:key_at(at)
      self:require(key == key and owner[key] == nil)
      owner[key] = self:value_at(at)
    end
  end
  return value
end

---@param name string
---@return integer? at the entry whose members have the name
function Reader:find_member(name)
  local entries = self.entries
  for at = 0, #entries - 1, format.COLUMNS do
    local kind, code = entries[at + format.KIND], entries[at + format.VALUE]
    if KIND_BY_ID[kind] and self.strings[code] == name then return at end
  end
end

---@param holder integer the entry of a table
---@param path string keys, with slashes between
---@return integer? at
function Reader:find_path(holder, path)
  if self.entries[holder + format.KIND] ~= format.TABLE then return nil end
  local number = self.entries[holder + format.VALUE]
  for at = self.starts[number], self.starts[number + 1] - 1, format.COLUMNS do
    local label = names.label(self:key_at(at))
    if label == path then return at end
    local leads_on = path:sub(1, #label + 1) == label .. "/"
    local found = leads_on and self:find_path(at, path:sub(#label + 2))
    if found then return found end
  end
end

---@param path string
---@param members string[]
---@param read fun(name: string, is_placed?: boolean): neap.checkpoint.Member?
---@param name? string
---@return any value nil if no entry has the name
return function(path, members, read, name)
  local self = setmetatable({path = path, read = read, is_unread = {}, restored = {}, tables = {},
                             unfilled = {}}, Reader)
  for _, member in ipairs(members) do self.is_unread[member] = true end
  self:read_index()
  if name then
    local at = self:find_member(name) or self:find_path(0, name)
    return at and self:build(at)
  end
  local root = self:build(0)
  for _, member in ipairs(members) do
    if self.is_unread[member] then
      self:fail("the checkpoint's index has no place for '%s'; the option name loads it", member)
    end
  end
  return root
end
