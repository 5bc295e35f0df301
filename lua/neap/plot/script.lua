-- Writes commands for gnuplot, and runs them.
local native = require "neap.native"

local SCALE = 100000 -- gnuplot's axes run from 0 to this, so that whole numbers are fine enough

---@class neap.Script
---@field private lines string[]
---@field private plots string[]
---@field private pixels string
local Script = {}
Script.__index = Script

---Text as a string of gnuplot's. All but letters and spaces go as octal escapes, which are read
---only after gnuplot has looked for quotes, backquotes, macros and line ends. Digits go so too, or
---gnuplot 5 would take one for the end of the escape before it.
---@param text string printable
---@return string
function Script.quote(text)
  return '"' .. text:gsub("[^A-Za-z ]", function(c) return ("\\%03o"):format(c:byte()) end) .. '"'
end

---@param unit number
---@return integer
function Script.position(unit)
  return math.floor(unit * SCALE + 0.5)
end

---@param terminal string its name and options
---@return neap.Script
function Script.new(terminal)
  local script = setmetatable({lines = {}, plots = {}, pixels = ""}, Script)
  script:add("set encoding utf8\nset terminal %s noenhanced\nset clip two\nunset key", terminal)
  for _, axis in ipairs{"x", "y", "cb"} do script:add("set %srange [0:%d]", axis, SCALE) end
  script:plot("%d notitle", -SCALE) -- out of sight; there must be something to plot
  return script
end

---@param format string
---@param ... string|integer
function Script:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---Adds a part to the one plot command.
---@param format string
---@param ... string|integer
function Script:plot(format, ...)
  self.plots[#self.plots + 1] = format:format(...)
end

---Plots rows of numbers, if there are any.
---@param rows string[]
---@param how string
function Script:data(rows, how)
  if #rows == 0 then return end
  self:add("$data%d << end\n%s\nend", #self.plots, table.concat(rows, "\n"))
  self:plot("$data%d %s notitle", #self.plots, how)
end

---@param x number
---@param y number
---@return string
function Script.point(x, y)
  return Script.position(x) .. " " .. Script.position(y)
end

---Plots the lines of a layer, and those of its points that no line meets.
---@param layer neap.Layer
---@param line string the style for lines
---@param mark string the style for points
function Script:marks(layer, line, mark)
  local x, y, joined, lone = layer.x or {}, layer.y or {}, {}, {}
  local function exists(i) return x[i] and x[i] == x[i] and y[i] == y[i] end
  for i = 1, #x do
    if exists(i) then
      local joins = layer.style == "lines" and (exists(i - 1) or exists(i + 1))
      table.insert(joins and joined or lone, Script.point(x[i], y[i]))
      if joins and not exists(i + 1) then joined[#joined + 1] = "" end
    end
  end
  self:data(joined, ("with %s linecolor rgb 0x%06x"):format(line, layer.colour))
  self:data(lone, ("with %s linecolor rgb 0x%06x"):format(mark, layer.colour))
end

---The outline of a layer of bars, as a layer of lines.
---@param bars neap.Layer
---@return neap.Layer
function Script.outline(bars)
  local x, y = {}, {}
  for i, edge in ipairs(bars.x) do
    x[2 * i - 1], y[2 * i - 1], x[2 * i], y[2 * i] = edge, bars.y[i - 1] or 0, edge, bars.y[i] or 0
  end
  return {style = "lines", colour = bars.colour, x = x, y = y}
end

---Plots an image over the whole area.
---@param layer neap.Layer
function Script:image(layer)
  local dx, dy = ("%d./%d"):format(SCALE, layer.width), ("%d./%d"):format(SCALE, layer.height)
  self:plot("'/dev/fd/3' binary skip=%d array=(%d,%d) format='%%4uchar' dx=%s dy=%s "
    .. "origin=(%s/2,%s/2) with rgbalpha notitle", #self.pixels, layer.width, layer.height, dx, dy,
    dx, dy)
  self.pixels = self.pixels .. layer.pixels
end

---@return string picture
function Script:run()
  self:add("plot %s\nunset output\n", table.concat(self.plots, ", \\\n  "))
  return native.gnuplot(table.concat(self.lines, "\n"), self.pixels)
end

return Script
