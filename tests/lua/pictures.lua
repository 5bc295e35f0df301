-- Reads plots back, as the ASCII that a pipe gets, or from their files.
local lu = require "luaunit"

local pictures = {}

function pictures.printed(draw, ...)
  local real, text = print, nil
  rawset(_G, "print", function(picture) text = picture end)
  local ok, message = pcall(draw, ...)
  rawset(_G, "print", real)
  assert(ok, message)
  return text
end

-- The rows inside the first frame, from the top.
function pictures.area(draw, ...)
  local rows = {}
  for line in pictures.printed(draw, ...):gmatch("[^\n]+") do
    if line:find("^ +%+[-+]+$") then break end
    rows[#rows + 1] = line:match("^ *%S* [|+](.*)")
  end
  return rows
end

-- What `save` writes to the path that it is given.
function pictures.saved(suffix, save)
  local base = os.tmpname()
  assert(os.remove(base))
  save(base .. suffix)
  local file <close> = assert(io.open(base .. suffix, "rb"))
  assert(os.remove(base .. suffix))
  return file:read("a")
end

-- How often each text is in an SVG, and where it is last, from the top left.
function pictures.svg_texts(picture)
  local texts, places, entities = {}, {}, {amp = "&", lt = "<", gt = ">"}
  for x, y, text in picture:gmatch('translate%((%S-),(%S-)%)[^>]*>%s*<text>(.-)</text>') do
    text = text:gsub("</?tspan.->", "")
    lu.assertNil(text:gsub("&%a+;", ""):find("[&<>]"), text)
    text = text:gsub("&(%a+);", entities)
    texts[text], places[text] = (texts[text] or 0) + 1, {x = tonumber(x), y = tonumber(y)}
  end
  return texts, places
end

return pictures
