-- Runs the programs that come on stdin, each after its length, and prints what each saw on a line.
-- With the argument `collecting`, Lua's collector runs every few instructions.
local np = require "neap"
local observe = dofile(arg[0]:gsub("run%.lua$", "observe.lua"))

for length in io.lines(nil, "n") do
  local source = io.read(length + 1):sub(2)
  if arg[1] == "collecting" then
    collectgarbage(length % 2 == 0 and "generational" or "incremental")
    debug.sethook(function() collectgarbage("step") end, "", 20 + length % 200)
  end
  local ok, seen = pcall(function() return (observe(assert(load(source, "=program")))) end)
  debug.sethook()
  print(ok and table.concat(seen, "\t") or "error: " .. seen:gsub("\n", " "))
  io.flush()
  pcall(np.sync)
end
