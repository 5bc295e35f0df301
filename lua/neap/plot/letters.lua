-- Text in a file: how wide it is, in pixels, and how numbers are set.
--
-- gnuplot cannot say how wide text is. These widths are near DejaVu Sans's, which is the usual
-- sans-serif and among the widest, so that other fonts fit too.
local page = require "neap.plot.page"
local text = require "neap.text"

local letters = {}

---Patterns, and the width of their characters as a share of the font's size.
local WIDTHS = {
  {"[ijlI'|.,:; /\\]", 0.31}, {"[ftr()%[%]!-]", 0.39}, {"[mwMW%%@]", 0.94}, {"[A-Z&#+<=>^~]", 0.73},
  {"[cszky]", 0.55}, {"[ -~]", 0.63},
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
