-- Paths in a checkpoint: as messages write them, and as the names of members.
local format = require "neap.checkpoint.format"

local LONGEST_NAME = 200 -- bytes; so the names of a deep table do not grow with its depth
local MOST_KEYS_SHOWN, LONGEST_KEY_SHOWN = 12, 40

---Where a value was first found.
---@class neap.checkpoint.Place
---@field value? any
---@field name? string that its keys give it, which another place may have too
---@field key? any
---@field owner? neap.checkpoint.Place the root has none

local names = {}

---@param byte string
---@return string
local function escaped(byte)
  return ("%%%02X"):format(byte:byte())
end

---The key as UTF-8 that any tool can list.
---@param key string|number|boolean
---@return string
function names.label(key)
  local text = tostring(key):gsub("[\0-\31]", escaped)
  return utf8.len(text) and text or (text:gsub("[\128-\255]", escaped))
end

---@param text string UTF-8
---@param most integer bytes
---@return string
local function ending(text, most)
  return #text <= most and text or "..." .. text:sub(utf8.offset(text, 0, -most))
end

---@param owner neap.checkpoint.Place
---@param key string|number|boolean
---@return string
function names.within(owner, key)
  local label = names.label(key)
  return ending(owner.owner and owner.name .. "/" .. label or label, LONGEST_NAME)
end

---As in `model.layers[2]["a b"]`.
---@param place neap.checkpoint.Place
---@return string
function names.path(place)
  local path = ""
  for _ = 1, MOST_KEYS_SHOWN do
    if not place.owner then return (path:gsub("^%.", "")) end
    local is_string, label = type(place.key) == "string", names.label(place.key)
    local form = not is_string and "[%s]" or label:find("^[%a_][%w_]*$") and ".%s" or '["%s"]'
    path, place = form:format(ending(label, LONGEST_KEY_SHOWN)) .. path, place.owner
  end
  return (place.owner and "..." or "") .. path:gsub("^%.", "")
end

---Gives a function that finds a name which is free with each of some suffixes, and takes those.
---@return fun(wanted: string, suffixes: string[]): string
function names.registry()
  local taken, repeats = {}, {}
  for _, name in ipairs{format.MARKER, format.ENTRIES, format.STRINGS .. "/bytes",
                        format.STRINGS .. "/lengths"} do
    taken[name] = true
  end
  local function is_free(name, suffixes)
    for _, suffix in ipairs(suffixes) do
      if taken[name .. suffix] then return false end
    end
    return not taken[name]
  end
  return function(wanted, suffixes)
    local name = wanted
    while not is_free(name, suffixes) do
      repeats[wanted] = (repeats[wanted] or 1) + 1
      name = wanted .. "~" .. repeats[wanted]
    end
    taken[name] = true
    for _, suffix in ipairs(suffixes) do taken[name .. suffix] = true end
    return name
  end
end

return names
