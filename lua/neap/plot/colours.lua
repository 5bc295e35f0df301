-- Colours, as 0xRRGGBB.
local colours = {TEXT = 0x222222, INK = 0x333333}

---For series, in turn. Each shows on both white and black, and none is a shade of the gray map.
colours.series = {
  0x2f86d6, 0xf28522, 0x33a852, 0xe0403f, 0x9d6fd0,
  0xa9745b, 0xe377c2, 0x868a90, 0xb5b521, 0x1fbccf,
}

---@param number integer from 1
---@return integer
function colours.of_series(number)
  return colours.series[(number - 1) % #colours.series + 1]
end

colours.NAMES = "blue, orange, green, red, purple, brown, pink, gray, olive, cyan, black, white"

---The first ten names are those of the series' colours, which are also "C0" to "C9".
---@param name string
---@return integer?
function colours.named(name)
  local number = 0
  for known in colours.NAMES:gmatch("[a-z]+") do
    if name == known or (number < 10 and name == "C" .. number) then
      return colours.series[number + 1] or known == "white" and 0xffffff or 0
    end
    number = number + 1
  end
  return name:find("^#%x%x%x%x%x%x$") and tonumber(name:sub(2), 16) or nil
end

colours.map_names = {"viridis", "gray", "coolwarm"}

---Evenly spaced stops. Viridis is by Smith and van der Walt, and coolwarm by Moreland.
---@type table<string, integer[]>
colours.maps = {
  viridis = {
    0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725,
  },
  gray = {0x000000, 0xffffff},
  coolwarm = {0x3b4cc0, 0x8db0fe, 0xdddddd, 0xf4987a, 0xb40426},
  density = {0x2f86d6, 0x28ae80, 0xaddc30, 0xfde725},
}

---@param colour integer
---@return integer red, integer green, integer blue
function colours.channels(colour)
  return colour >> 16, colour >> 8 & 255, colour & 255
end

---From 0 to 255.
---@param colour integer
---@return integer
function colours.brightness(colour)
  local red, green, blue = colours.channels(colour)
  return (54 * red + 183 * green + 19 * blue) >> 8
end

---The colour at `t`, from 0 to 1, along a map.
---@param map integer[]
---@param t number
---@return integer
function colours.along(map, t)
  local stop = math.min(math.floor(t * (#map - 1)), #map - 2)
  local share, colour = t * (#map - 1) - stop, 0
  for shift = 0, 16, 8 do
    local from, to = map[stop + 1] >> shift & 255, map[stop + 2] >> shift & 255
    colour = colour | math.floor(from + share * (to - from) + 0.5) << shift
  end
  return colour
end

---Turns a byte for each pixel into RGBA. Level 0 is clear, and 1 to 255 are `t` from 0 to 1.
---@param levels string
---@param paint fun(t: number): integer, number? gives the colour, and its opacity from 0 to 1
---@return string
function colours.paint(levels, paint)
  local pixels = {["\0"] = "\0\0\0\0"}
  for level = 1, 255 do
    local colour, opacity = paint((level - 1) / 254)
    pixels[string.char(level)] = (">I3B"):pack(colour, math.ceil(255 * (opacity or 1)))
  end
  return (levels:gsub(".", pixels))
end

return colours
