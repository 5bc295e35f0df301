-- neap --explain.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local LOOP = "x = np.ones{8, device = 'cpu'}\nfor _ = 1, 100 do x:set(x / x:sum()) end\n"

local function explained(ending, ...)
  local arguments = {"--explain", ...}
  table.insert(arguments, shell.file("loop.lua", LOOP .. ending))
  return shell.neap(arguments)
end

function suite.test_the_account_goes_to_stderr()
  local result = explained("print(x[1])")
  shell.failed(result, 0, "loop.lua:2: a loop of 100 iterations", "sum over {8} on cpu")
  lu.assertEquals(result.out, "0.125\n")
end

function suite.test_a_script_that_fails_or_exits_is_explained()
  shell.failed(explained("error('stop')"), 1, "stop", "a loop of 100 iterations")
  shell.failed(explained("os.exit(7)"), 7, "a loop of 100 iterations")
end

function suite.test_an_error_in_queued_work_is_still_reported()
  shell.failed(explained("y = x[np.array({77}, {device = 'cpu'})]"), 1, "77", "a loop of 100")
end

function suite.test_eager_mode_is_given_as_a_reason()
  shell.failed(explained("", "--eager"), 0, "run 100 times", "not rolled", "eager")
end

return suite
