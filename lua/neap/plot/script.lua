-- Writes commands for gnuplot, and runs them.
local native = require "neap.native"

local SCALE = 100000 -- gnuplot's axes run from 0 to this, so that whole numbers are fine enough

---@class neap.Script
---@field private blocks string[] of data, which must all come before a multiplot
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

---A number with a point in it, whatever the locale.
---@param number number
---@return string
function Script.decimal(number)
  return (("%.3f"):format(number):gsub("[^0-9-]+", "."))
end

---@param terminal string its name and options
---@return neap.Script
function Script.new(terminal)
  local script = setmetatable({blocks = {}, lines = {}, plots = {}, pixels = ""}, Script)
  script:add("set encoding utf8\nset terminal %s noenhanced\nset clip two", terminal)
  script:add("unset key\nunset border\nunset tics\nunset colorbox")
  for _, axis in ipairs{"x", "y", "cb"} do script:add("set %srange [0:%d]", axis, SCALE) end
  return script
end

---@param format string
---@param ... string|integer
function Script:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---Plots rows of numbers, if there are any.
---@param rows string[]
---@param how string
function Script:data(rows, how)
  if #rows == 0 then return end
  local name = "$data" .. #self.blocks
  table.insert(self.blocks, ("%s << end\n%s\nend\n"):format(name, table.concat(rows, "\n")))
  table.insert(self.plots, ("%s %s"):format(name, how))
end

---@param x number in units
---@param y number
---@return string
function Script.point(x, y)
  return math.floor(x * SCALE + 0.5) .. " " .. math.floor(y * SCALE + 0.5)
end

---Plots the lines of a drawing, and those of its points that no line meets.
---@param drawing neap.Drawing
---@param line? string the style for lines; with none, no points are joined
---@param mark? string the style for points; with none, they are left out
function Script:marks(drawing, line, mark)
  local x, y, joined, lone = drawing.x, drawing.y, {}, {}
  local function exists(i) return x[i] and x[i] == x[i] and y[i] == y[i] end
  for i = 1, #x do
    if exists(i) then
      local joins = line and (exists(i - 1) or exists(i + 1))
      table.insert(joins and joined or lone, Script.point(x[i], y[i]))
      if joins and not exists(i + 1) then joined[#joined + 1] = "" end
    end
  end
  if line then self:data(joined, "with " .. line) end
  if mark then self:data(lone, "with " .. mark) end
end

---@param image neap.Drawing
function Script:image(image)
  local function along(ends, pixels)
    local step = ("%s/%d"):format(Script.decimal((ends[2] - ends[1]) * SCALE), pixels)
    return step, ("%s+%s/2"):format(Script.decimal(ends[1] * SCALE), step)
  end
  local dx, x = along(image.x, image.width)
  local dy, y = along(image.y, image.height)
  local format = "'/dev/fd/3' binary skip=%d array=(%d,%d) format='%%4uchar' dx=%s dy=%s "
    .. "origin=(%s,%s) with rgbalpha"
  table.insert(self.plots, format:format(#self.pixels, image.width, image.height, dx, dy, x, y))
  self.pixels = self.pixels .. image.pixels
end

---Makes one plot of what has been given since the last.
function Script:flush()
  table.insert(self.plots, 1, tostring(-SCALE)) -- out of sight; there must be something to plot
  self:add("plot %s", table.concat(self.plots, ", \\\n  "))
  self.plots = {}
end

---@return string picture
function Script:run()
  self:add("unset output\n")
  return native.gnuplot(table.concat(self.blocks) .. table.concat(self.lines, "\n"), self.pixels)
end

return Script
