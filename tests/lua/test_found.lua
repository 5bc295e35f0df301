-- Programs that tests/programs/check.py has shrunk from failures. Each returns what it should see.
local lu = require "luaunit"
local harness = require "harness"

local suite = {}

local folder = debug.getinfo(1, "S").source:match("^@(.*)/lua/") .. "/programs/"
local observe = dofile(folder .. "observe.lua")

for _, name in ipairs(harness.list(folder .. "found", "^(.+)%.lua$")) do
  suite["test_" .. name] = function()
    lu.assertEquals(observe(assert(loadfile(folder .. "found/" .. name .. ".lua"))))
  end
end

return suite
