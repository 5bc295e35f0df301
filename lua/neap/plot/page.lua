-- The size and the format of a file.
--
-- A figure is laid out in pixels in which its text is always 13 1/3 high, as 10 points are at 96 to
-- the inch. Larger text means a smaller page of those pixels, enlarged; so lines, markers and
-- margins keep their proportions to it, and every format shows the same figure.
local check = require "neap.check"

local page = {FONT = 40 / 3}

local PIXELS_PER_INCH, POINTS_PER_INCH, USUAL_DPI = 96, 72, 300
local LEAST_PIXELS, MOST_PIXELS, MOST_DOTS, LEAST_INCHES, MOST_INCHES = 200, 4096, 8192, 0.75, 60
local LEAST_PAGE, PANEL_WIDTH, PANEL_HEIGHT = 80, 200, 110
local USUAL_FONT, LEAST_FONT, USUAL_SIDE = 10, 6, 5.5 -- in points, points and inches

---@class neap.Page
---@field format "png"|"svg"|"pdf"
---@field width integer in the pixels of the layout
---@field height integer
---@field inches number[] the width and the height
---@field dots integer[] the same, in the format's own unit
---@field physical boolean the file should record its size in inches
---@field detail number the dots each way that an image should have for each pixel

---@param size neap.Size
---@return number[]
local function in_inches(size)
  local least, most = math.min(size[1], size[2]), math.max(size[1], size[2])
  if size.physical then
    if size[1] + size[2] ~= size[1] + size[2] or least < LEAST_INCHES or most > MOST_INCHES then
      check.fail("a file is from %g to %g inches each way, not %g by %g", LEAST_INCHES, MOST_INCHES,
        size[1], size[2])
    end
    return size
  end
  if least < LEAST_PIXELS or most > MOST_PIXELS then
    check.fail('a file\'s size is in pixels, from %d to %d each way, not %s; or give a unit, as in '
      .. '{6, 4, "in"}', LEAST_PIXELS, MOST_PIXELS, check.shape_text(size))
  end
  return {size[1] / PIXELS_PER_INCH, size[2] / PIXELS_PER_INCH}
end

---Text grows in proportion to a large figure, and shrinks more slowly than a small one, to stay
---legible. In a crowded grid, it shrinks until each panel has room.
---@param inches number[]
---@param physical? boolean
---@param state neap.FigureState
---@return number points
local function usual_font(inches, physical, state)
  local scale = physical and math.sqrt(inches[1] * inches[2]) / USUAL_SIDE or 1
  local font = math.max(LEAST_FONT, USUAL_FONT * math.max(scale, math.sqrt(scale)))
  local room = PIXELS_PER_INCH * math.min(inches[1] / (state.columns * PANEL_WIDTH),
    inches[2] / (state.rows * PANEL_HEIGHT))
  return math.min(font, USUAL_FONT * room)
end

---@param inches number[]
---@param per_inch number
---@return integer[]
local function counted(inches, per_inch)
  return {math.floor(inches[1] * per_inch + 0.5), math.floor(inches[2] * per_inch + 0.5)}
end

---@param state neap.FigureState
---@param options table
---@return neap.Page
function page.new(state, options)
  local size, format = options.size or {800, 560}, options.file:sub(-3):lower()
  local inches = in_inches(size)
  local font = options.fontsize or usual_font(inches, size.physical, state)
  local width, height = table.unpack(counted(inches, PIXELS_PER_INCH * USUAL_FONT / font))
  if math.min(width, height) < LEAST_PAGE or math.max(width, height) > MOST_DOTS then
    check.fail("text of %.3g points is too %s for a figure of this size", font,
      math.min(width, height) < LEAST_PAGE and "large" or "small")
  end
  local fine = math.min(USUAL_DPI, MOST_PIXELS / math.max(inches[1], inches[2]))
  local dpi = options.dpi or (size.physical or format == "pdf") and fine or PIXELS_PER_INCH
  local dots = counted(inches, dpi)
  if math.max(dots[1], dots[2]) > MOST_DOTS then
    check.fail("%g dpi would make %d by %d dots, but the most is %d each way", dpi, dots[1],
      dots[2], MOST_DOTS)
  end
  return {format = format, width = width, height = height, inches = inches,
    dots = ({png = dots, svg = {width, height}, pdf = counted(inches, POINTS_PER_INCH)})[format],
    physical = size.physical or options.dpi ~= nil, detail = dots[1] / width}
end

return page
