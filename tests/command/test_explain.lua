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

function suite.test_the_summary_comes_first_and_tells_of_loops()
  local result = shell.neap{"--explain", shell.file("loops.lua", [[
    local x = np.ones{100000, device = "cpu"}
    for i = 2, #x do x[i] = x[i - 1] + 1 end
    for i = 1, 20000 do local _ = tostring(i) end
    for _ = 1, 2 do x[1] = 0 end
    for _ = 1, 2 do x[2] = 0 end]])}
  lu.assertStrMatches(result.err, "summary: [^\n]*\n" ..
    "  loops: 1 compiled, 1 left to Lua, 2 too short to compile\n" ..
    "  in Lua: %S*loops.lua:3: line 3 calls tostring[^\n]*\n\n.*")
  lu.assertStrContains(result.err, "loops.lua:4,5: 2 loops left to Lua")
end

function suite.test_a_script_that_fails_or_exits_is_explained()
  shell.failed(explained("error('stop')"), 1, "stop", "a loop of 100 iterations")
  shell.failed(explained("os.exit(7)"), 7, "a loop of 100 iterations")
end

function suite.test_an_error_in_queued_work_is_still_reported()
  shell.failed(explained("y = x[np.array({77}, {device = 'cpu'})]"), 1, "77", "a loop of 100")
end

local function dumped(code, debug)
  return shell.neap{"--explain", "--seed", "1", "-e", code,
    env = {NEAP_DEBUG = debug or "dump", NEAP_DISABLE = "statements"}}
end

function suite.test_a_dump_shows_each_kind_of_node()
  local result = dumped[=[
    x = np.random.poisson(np.ones{6}):cumsum()
    np.when(x:sum(), function() x[np.array{1, 2}] = 0 end)
    y = x[np.array{3}]
  ]=]
  shell.failed(result, 0, "= draw.poisson(", "draw.poisson int64", "= call.cumsum(", "scatter(",
    " if a", "can fail", "= gather(", "check[index_from_one(a, b) < 0] int64", "$2 = draw 0")
end

function suite.test_a_dump_shows_what_is_never_computed_or_stored()
  local result = dumped"x = np.ones{1e6}; y = x:exp(); y = (x * 2):sum()"
  shell.failed(result, 0, "over {1000000}, dead", "skipped")
end

function suite.test_a_dump_is_bounded()
  local result = dumped"x = np.ones{2, device = 'cpu'}; for _ = 1, 2e4 do (x + 1):sum():item() end"
  shell.failed(result, 0, "the rest is left out\n\n")
  lu.assertTrue(#result.err < 1.1 * 2 ^ 20)
end

function suite.test_only_a_known_option_is_taken()
  lu.assertNotStrContains(dumped("x = np.ones{6}", "verify").err, "parameters:")
  shell.failed(dumped("", "dump,trace"), 2, "NEAP_DEBUG: no option is called 'trace'")
end

function suite.test_eager_mode_is_given_as_a_reason()
  shell.failed(explained("", "--eager"), 0, "run 100 times", "not rolled", "eager")
end

return suite
