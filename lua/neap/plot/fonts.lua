-- Finds the characters that no installed font has.
--
-- For one of those, gnuplot's PNG and PDF have a box 100 times too large, which covers the figure.
-- So each rare character is tried first on a page of its own, in tiny type under a patch that hides
-- anything but such a box.
local Script = require "neap.plot.script"

local fonts = {}

local RARE = "[\212-\244][\128-\191]*" -- beyond the Latin, Greek and Cyrillic alphabets
local IN_TICKS = "−⁻⁰⁴⁵⁶⁷⁸⁹"

---@param lines string[] printable
---@return string[]
local function rare_characters(lines)
  local list, seen = {}, {}
  for character in table.concat(lines):gmatch(RARE) do
    if not seen[character] and not IN_TICKS:find(character, 1, true) then
      list[#list + 1], seen[character] = character, true
    end
  end
  return list
end

---Puts "?" for each such character.
---@param lines string[] printable
function fonts.replace_missing(lines)
  local characters = rare_characters(lines)
  if #characters == 0 then return end
  local script, missing = Script.new("pngcairo size 100,100 font 'sans-serif,1' fontscale 1"), {}
  script:add("set object rectangle center screen 0.5,0.5 size screen 0.3,0.3 front %s",
    "fillstyle solid noborder fillcolor 'white'")
  for i = 0, #characters do
    script:add("set label 1 %s at screen 0.5,0.5 center back", Script.quote(characters[i] or ""))
    script:flush()
  end
  local next_picture = script:run():gmatch(".-IEND....")
  local blank = next_picture()
  for _, character in ipairs(characters) do
    missing[character] = (next_picture() or blank) ~= blank and "?"
  end
  for i, line in ipairs(lines) do lines[i] = line:gsub(RARE, missing) end
end

return fonts
