-- Each example checks its own result, and prints it.
local lu = require "luaunit"
local harness = require "harness"
local shell = require "shell"

local suite = {}

local directory = shell.root .. "/examples"

for _, name in ipairs(harness.list(directory, "^(.+)%.lua$")) do
  suite["test_" .. name] = function()
    local printed = shell.output(shell.neap{"--seed", "1", ("%s/%s.lua"):format(directory, name)})
    lu.assertStrContains(printed, shell.device)
  end
end

return suite
