-- Lua moves its stack when that grows, so a slip in the use of its API shows only at some depths.
local lu = require "luaunit"
local np = require "neap"
local files = require "files"

local suite = {tearDown = files.tear_down}

-- Each call must give `want` below any number of locals, on the small stack of a new coroutine.
local function at_every_depth(call, want, ...)
  for depth = 0, 60 do
    local source = "local np, a, b = ...; " .. ("local _; "):rep(depth) .. "return (" .. call .. ")"
    lu.assertEquals(coroutine.wrap(assert(load(source)))(np, ...), want, call .. " at " .. depth)
  end
end

function suite.test_loading()
  local one, many = files.path("x.npy"), files.path("x.safetensors")
  np.save(one, np.range(1, 3))
  np.save(many, {x = np.range(4, 6)}, {metadata = {by = "me"}})
  at_every_depth("np.load(a)[3]", 3, one)
  at_every_depth("np.load(a).x[3]", 6, many)
  at_every_depth("select(2, np.load(a, {metadata = true})).by", "me", many)
  at_every_depth("pcall(np.load, a, {name = 'y'})", false, many)
end

-- Text that outgrows a luaL_Buffer moves to a slot that is to be closed.
function suite.test_long_text()
  local long = ("x"):rep(2000)
  at_every_depth("table.concat{a, b:sum(), a}", long .. "3" .. long, long, np.range(1, 2))
  at_every_depth("load('local x = ...; return x == 1 and #\"' .. a .. '\"')(1)", #long, long)
end

return suite
