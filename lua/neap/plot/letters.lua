-- Text in a file: how wide it is, in pixels, and how numbers are set.
--
-- gnuplot cannot say how wide text is. These widths are near DejaVu Sans's, which is the usual
-- sans-serif and among the widest, so that other fonts fit too.
local page = require "neap.plot.page"
local text = require "neap.text"

local letters = {LINE = 18}

local MOST_LINES, SLIGHTLY_SMALLER, SMALLEST = 3, 0.85, 0.7

---Patterns, and the width of their characters as a share of the font's size.
local WIDTHS = {
  {"[ijlI'|.,:; /\\]", 0.31}, {"[ftr()%[%]!-]", 0.39}, {"[mwMW%%@]", 0.94}, {"[#+<=>^~]", 0.84},
  {"[A-Z&]", 0.72}, {"[cszky]", 0.55}, {"[ -~]", 0.63},
}
local OTHER_WIDTH = 0.66 -- for each column that a terminal would give it

local RAISED = {["-"] = "⁻", ["0"] = "⁰", ["1"] = "¹", ["2"] = "²", ["3"] = "³", ["4"] = "⁴",
  ["5"] = "⁵", ["6"] = "⁶", ["7"] = "⁷", ["8"] = "⁸", ["9"] = "⁹"}

---@param line string printable
---@return number
function letters.width(line)
  local width = 0
  for _, class in ipairs(WIDTHS) do
    local rest, count = line:gsub(class[1], "")
    line, width = rest, width + count * class[2]
  end
  return page.FONT * (width + OTHER_WIDTH * text.width(line))
end

---Text, cut short with dots if it is wider than `room`.
---@param line string
---@param room number
---@return string
function letters.fit(line, room)
  local columns, cut = text.width(line), line
  while columns > #"..." and letters.width(cut) > room do
    columns = columns - 1
    cut = text.fit(line, columns)
  end
  return cut
end

---Lines that break at spaces. The last has all that is left.
---@param line string
---@param room number
---@return string[] lines, number widest
local function wrap(line, room)
  local lines, widest = {""}, 0
  for space, word in line:gmatch("( *)([^ ]+)") do
    local longer = lines[#lines] .. space .. word
    if lines[1] ~= "" and #lines < MOST_LINES and letters.width(longer) > room then
      lines[#lines + 1] = word
    else
      lines[#lines] = longer
    end
  end
  for _, one in ipairs(lines) do widest = math.max(widest, letters.width(one)) end
  return lines, widest
end

---@class neap.Caption
---@field lines string[]
---@field scale number of its letters
---@field width number
---@field height number 0 if it has no text

---A title or a label. One that is longer than `room` shrinks a little, or else takes more lines,
---and is cut short only as a last resort.
---@param line? string|false
---@param room number
---@param scale number
---@return neap.Caption
function letters.caption(line, room, scale)
  if not line or line == "" then return {lines = {}, scale = scale, width = 0, height = 0} end
  local lines, widest = wrap(line, room / (SLIGHTLY_SMALLER * scale))
  scale = math.max(SMALLEST, math.min(scale, room / (widest + 1)))
  for i, one in ipairs(lines) do lines[i] = letters.fit(one, room / scale) end
  return {lines = lines, scale = scale, width = math.min(scale * widest, room),
    height = #lines * scale * letters.LINE + 4}
end

---The label of a tick as print has it: "-2e-6" is "−2×10⁻⁶".
---@param label string
---@param log? boolean powers of ten need no factor of 1
---@return string
function letters.number(label, log)
  local factor, power = label:match("^(.*)e(.*)$")
  if factor then
    label = (log and factor == "1" and "" or factor .. "×") .. "10" .. power:gsub(".", RAISED)
  end
  return (label:gsub("-", "−"))
end

return letters
