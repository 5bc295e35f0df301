-- Finds LuaUnit suites and runs them. A suite is a module test_NAME that returns a table of test_*
-- functions.
local lu = require "luaunit"

local harness = {}

function harness.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

-- The first capture of `pattern` in each file name of `directory` that matches it.
function harness.list(directory, pattern)
  local names = {}
  local listing = assert(io.popen("ls " .. harness.quote(directory)))
  for file in listing:lines() do
    names[#names + 1] = file:match(pattern)
  end
  assert(listing:close() and #names > 0, "found nothing in " .. directory)
  return names
end

-- Runs each NAME or NAME.test_function of `arguments`, or else every suite of `directory`; -v lists
-- the tests as they run. `hooks` holds setUp and tearDown for suites without their own.
function harness.run(directory, arguments, hooks)
  package.path = directory .. "/?.lua;" .. package.path
  local names, verbosity = {}, "-q"
  for _, word in ipairs(arguments) do
    if word == "-v" then verbosity = word else names[#names + 1] = word end
  end
  if #names == 0 then names = harness.list(directory, "^test_(.+)%.lua$") end

  local suites = {}
  for i, name in ipairs(names) do
    suites[i] = {name, setmetatable(require("test_" .. name:match("^[^.]+")), {__index = hooks})}
  end
  io.stdout:setvbuf("no") -- so that the output shows which test crashed
  return lu.LuaUnit.new():runSuiteByInstances(suites, verbosity) == 0
end

return harness
