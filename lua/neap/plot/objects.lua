-- np.subplots, and the methods of the figure and the panels that it gives to a script.
local arguments = require "neap.plot.arguments"
local check = require "neap.check"
local figure = require "neap.plot.figure"
local kinds = require "neap.plot.kinds"
local native = require "neap.native"
local options_of = require "neap.plot.options"

local MOST_PANELS = 20 -- each way
local GRID_OPTIONS = "title sharex sharey height_ratios width_ratios " .. figure.FILE_OPTIONS

---@class neap.plot.Class
---@field noun string
---@field written string the usual name of one
---@field methods string[]
---@field states table<table, any> by the empty table that the script has

---@param noun string
---@param written string
---@param methods string
---@return neap.plot.Class
local function new_class(noun, written, methods)
  local class = {noun = noun, written = written, methods = {}, states = {}}
  setmetatable(class.states, {__mode = "k"})
  for name in methods:gmatch("%S+") do table.insert(class.methods, name) end
  return class
end

local Figure = new_class("figure", "fig", "savefig show")
local Panel = new_class("panel", "ax", "set legend")
for name in pairs(kinds) do table.insert(Panel.methods, name) end
table.sort(Panel.methods)

---What a script holds for a figure or a panel.
---@param class neap.plot.Class
---@param state table
---@return table
local function wrap(class, state)
  local functions, methods = native.figure_methods(), {}
  for _, name in ipairs(class.methods) do methods[name] = functions[name] end
  local function refuse(_, key)
    local option = tostring(key):gsub("^set_", "")
    local is_option = class == Panel and (" " .. figure.PANEL_OPTIONS .. " "):find(
      " " .. option .. " ", 1, true)
    error(("a %s has no '%s'; %s"):format(class.noun, key,
      is_option and ("write ax:set{%s = ...}"):format(option)
      or "its methods are " .. table.concat(class.methods, ", ")), 2)
  end
  local object = setmetatable({}, {__index = setmetatable(methods, {__index = refuse}),
    __newindex = refuse, __metatable = class.noun,
    __tostring = function() return ("a %s of np.subplots"):format(class.noun) end})
  class.states[object] = state
  return object
end

---@param class neap.plot.Class
---@param object any
---@param method string
---@return any
local function state_of(class, object, method)
  local state = type(object) == "table" and class.states[object]
  if not state then
    check.fail("is a method of a %s; write %s:%s(...)", class.noun, class.written, method)
  end
  return state
end

---A value with copies of its arrays, which the script may change or free before they are drawn.
---@param value any
---@param depth integer of the tables that may hold arrays
---@return any
local function snapshot(value, depth)
  if native.is_array(value) then return value:copy() end
  if type(value) ~= "table" or depth == 0 then return value end
  local copy = {}
  for key, item in next, value do copy[key] = snapshot(item, depth - 1) end
  return copy
end

---@param value any
---@param name string
---@param ratios? number[]
---@return integer
local function read_count(value, name, ratios)
  local count = native.integer(value or ratios and #ratios or 1, name)
  if count < 1 or count > MOST_PANELS then
    check.fail("there must be 1 to %d %s, not %d", MOST_PANELS, name, count)
  end
  if ratios and #ratios ~= count then
    check.fail("there are %d ratios for %d %s", #ratios, count, name)
  end
  return count
end

local calls = {}

---@param ... any
---@return table results the figure, and its panel, their list, or a list of their rows
function calls.subplots(...)
  local options, counts = arguments.split(GRID_OPTIONS, 0, 2, ...)
  local rows = read_count(counts[1], "rows", options.height_ratios)
  local columns = read_count(counts[2], "columns", options.width_ratios)
  local state, list, grid = figure.new(rows, columns, options), {}, {}
  for i, panel in ipairs(state.panels) do
    list[i], grid[panel.row] = wrap(Panel, panel), grid[panel.row] or {}
    grid[panel.row][panel.column] = list[i]
  end
  local panels = #list == 1 and list[1] or math.min(rows, columns) == 1 and list or grid
  return {wrap(Figure, state), panels}
end

---@param object any
---@param path any
---@param ... any
function calls.savefig(object, path, ...)
  local state = state_of(Figure, object, "savefig")
  local options = arguments.split(figure.FILE_OPTIONS, 0, 0, ...)
  options.file = options_of.readers.file(path, "the file's name")
  figure.draw(state, setmetatable(options, {__index = state.options}))
end

---@param object any
---@param ... any
---@return string?
function calls.show(object, ...)
  return figure.draw(state_of(Figure, object, "show"), (arguments.split("size", 0, 0, ...)))
end

---@param object any
---@param ... any
function calls.set(object, ...)
  figure.set(state_of(Panel, object, "set"), (arguments.split(figure.PANEL_OPTIONS, 0, 0, ...)))
end

---@param object any
---@param ... any
function calls.legend(object, ...)
  local panel, place = state_of(Panel, object, "legend"), check.parameters({"loc"}, ...)
  figure.set(panel, {legend = options_of.readers.legend(place, "the place")})
end

---@param name string
---@param ... any
---@return any
return function(name, ...)
  if not kinds[name] then return calls[name](...) end
  local panel = state_of(Panel, (...), name)
  local options, data = figure.read(name, "", select(2, ...))
  figure.add(panel, name, snapshot(options, 2), snapshot(data, 2))
end
