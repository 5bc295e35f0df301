-- Turns a table into the members of a checkpoint. The walk is breadth first, in the order of the
-- keys: so depth needs no stack, shallow entries get the best names, and the bytes never vary.
local np = ... ---@type neap
local check = require "neap.check"
local format = require "neap.checkpoint.format"
local kinds = require "neap.checkpoint.members"
local names = require "neap.checkpoint.names"
local survey = require "neap.checkpoint.survey"

-- A member costs some hundred bytes and microseconds. So small values stay in the index within a
-- table of many entries, and once the archive has many members.
local MOST_NAMED_ENTRIES, MOST_MEMBERS, LONGEST_SMALL_LIST = 1000, 10000, 100

local KEY_RANKS = {string = 1, number = 2, boolean = 3}

---@class neap.checkpoint.Table: neap.checkpoint.Place
---@field is_bulk? boolean it has many entries, or lies within a table that has

---@class neap.checkpoint.Writer
---@field texts {name: string, value: neap.checkpoint.Member}[]
---@field arrays {name: string, value: neap.checkpoint.Member}[]
---@field entries integer[] row after row
---@field strings string[]
---@field string_numbers table<string, integer>
---@field tables neap.checkpoint.Table[]
---@field kinds table<any, integer> of the objects met so far
---@field numbers table<any, integer> the same
---@field claim fun(wanted: string, suffixes: string[]): string
local Writer = {}
Writer.__index = Writer

---@param name string
---@param suffixes string[]
---@param ... neap.checkpoint.Member
function Writer:add_members(name, suffixes, ...)
  for i, value in ipairs{...} do
    local members = type(value) == "userdata" and self.arrays or self.texts
    members[#members + 1] = {name = name .. suffixes[i], value = value}
  end
end

---@param value string|number|boolean
---@return integer kind
---@return integer
function Writer:encode_plain(value)
  if math.type(value) == "integer" then return format.INTEGER, value --[[@as integer]] end
  if type(value) == "boolean" then return format.BOOLEAN, value and 1 or 0 end
  if type(value) == "number" then return format.FLOAT, (("i8"):unpack(("d"):pack(value))) end
  if not self.string_numbers[value] then
    self.strings[#self.strings + 1] = value
    self.string_numbers[value] = #self.strings
  end
  return format.STRING, self.string_numbers[value]
end

---@param place neap.checkpoint.Place
local function refuse_value(place)
  local _, is_freed = survey.test_array(place.value)
  check.fail("%s is %s, which a checkpoint cannot hold", names.path(place),
    is_freed and "a freed array" or "a " .. type(place.value):gsub("thread", "coroutine"))
end

---@param value any
---@param key any
---@param owner? neap.checkpoint.Table
---@return integer kind
---@return integer
function Writer:encode_new(value, key, owner)
  local is_crowded = owner and owner.is_bulk or #self.texts + #self.arrays >= MOST_MEMBERS
  if is_crowded and KEY_RANKS[type(value)] then return self:encode_plain(value) end
  local kind, length = survey.kind_of(value)
  local place = {value = value, key = key, owner = owner,
                 name = owner and names.within(owner, key) or "arr_0"}
  if kind and not (is_crowded and length and length <= LONGEST_SMALL_LIST) then
    local name = self.claim(place.name, kind.suffixes)
    local is_list = length and type(value) == "table" -- whose copy has no __len
    self:add_members(name, kind.suffixes,
      kind.store(is_list and table.move(value, 1, length --[[@as integer]], 1, {}) or value))
    return kind.id, (select(2, self:encode_plain(name)))
  end
  if type(value) ~= "table" then refuse_value(place) end
  self.tables[#self.tables + 1] = place
  return format.TABLE, #self.tables
end

---@param number integer of the owner among the tables, or 0 for the root's
---@param key any
---@param value any
function Writer:add_entry(number, key, value)
  local kind, code = self.kinds[value], self.numbers[value]
  if not kind then kind, code = self:encode_new(value, key, self.tables[number]) end
  if not KEY_RANKS[type(value)] then self.kinds[value], self.numbers[value] = kind, code end
  local entries, at = self.entries, #self.entries
  entries[at + format.OWNER] = number
  entries[at + format.KEY_KIND], entries[at + format.KEY] = self:encode_plain(key)
  entries[at + format.KIND], entries[at + format.VALUE] = kind, code
end

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then return KEY_RANKS[type(a)] < KEY_RANKS[type(b)] end
  if type(a) == "boolean" then return b and not a end
  return a < b
end

---@param place neap.checkpoint.Place
---@return any[]
local function sorted_keys(place)
  local keys, is_sorted = {}, true
  for key in next, place.value do
    if not KEY_RANKS[type(key)] then
      check.fail("%s has %s as a key, but those of a checkpoint are strings, numbers and booleans",
        place.owner and names.path(place) or "the table",
        survey.test_array(key) and "an array" or "a " .. type(key))
    end
    is_sorted = is_sorted and (#keys == 0 or precedes(keys[#keys], key))
    keys[#keys + 1] = key
  end
  if not is_sorted then table.sort(keys, precedes) end
  return keys
end

---@param root table
---@return {name: string, value: neap.checkpoint.Member}[] members with all the text first
local function members_of(root)
  local self = setmetatable({texts = {}, arrays = {}, entries = {}, strings = {}, tables = {},
    string_numbers = {}, kinds = {}, numbers = {}, claim = names.registry()}, Writer)
  self:add_members(format.MARKER, {""}, "neap-checkpoint:" .. format.VERSION)
  self:add_entry(0, 1, root)
  for number, place in ipairs(self.tables) do
    local keys, owner = sorted_keys(place), place.owner --[[@as neap.checkpoint.Table?]]
    place.is_bulk = #keys > MOST_NAMED_ENTRIES or owner and owner.is_bulk
    for _, key in ipairs(keys) do self:add_entry(number, key, place.value[key]) end
  end
  local entries = np.array(self.entries, {dtype = "int64", device = "cpu"})
  self:add_members(format.ENTRIES, {""}, entries:reshape{-1, format.COLUMNS})
  self:add_members(format.STRINGS, kinds.list_of_bytes.suffixes,
    kinds.list_of_bytes.store(self.strings))
  return table.move(self.arrays, 1, #self.arrays, #self.texts + 1, self.texts)
end

---@param root table
---@param path string
---@param is_forced boolean
---@return table? members nil if the table serves as an array, or as arrays by name
return function(root, path, is_forced)
  local suffix = path:match("%.npy$") or path:match("%.safetensors$")
  if is_forced then
    if suffix then check.fail("a checkpoint needs .npz, not %s", suffix) end
    return members_of(root)
  end
  local is_flat, key = survey.serves_as_arrays(root)
  if is_flat or not path:find("%.npz$") and survey.serves_as_array(root) then return nil end
  if suffix == ".npy" and math.type(key) == "integer" then return nil end -- np.array tells why not
  if suffix then
    check.fail("the entry %s is no array with a name, so the table needs .npz, not %s",
      KEY_RANKS[type(key)] and names.path{key = key, owner = {}} or tostring(key), suffix)
  end
  return members_of(root)
end
