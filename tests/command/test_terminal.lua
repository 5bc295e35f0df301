-- The prompt and Ctrl-C, on a terminal.
local lu = require "luaunit"
local open = require "terminal"
local shell = require "shell"

local suite = {}

local CTRL_C, CTRL_D, CTRL_R, CTRL_U, UP, LEFT = "\3", "\4", "\18", "\21", "\27[A", "\27[D"

-- What it prints is not in its own echo.
local START = 'print("run" .. "ning") '

local function open_prompt(arguments)
  local terminal = open(arguments or {})
  terminal:expect("\n> ")
  return terminal
end

local function leave(terminal)
  terminal:type(CTRL_D)
  lu.assertEquals(terminal:wait(), 0)
end

local function interrupt(terminal, code)
  terminal:type(code .. "\r")
  terminal:expect("running\n")
  terminal:type(CTRL_C)
  terminal:expect("interrupted")
  terminal:expect("\n> ")
end

function suite.test_a_line_can_be_edited_and_hold_any_character()
  local terminal <close> = open_prompt()
  lu.assertEquals(terminal:enter("np.range(1, 4)" .. LEFT .. "\127" .. "3"), "[1 2 3]")
  lu.assertEquals(terminal:enter("#'é€'"), "5")
  leave(terminal)
end

function suite.test_an_entry_of_many_lines_is_recalled_whole()
  local terminal <close> = open_prompt()
  terminal:type("for i = 1, 2 do\r")
  terminal:expect("\n>> ")
  terminal:type("\tprint(i * 111)\r")
  terminal:expect("\n>> ")
  lu.assertEquals(terminal:enter("end"), "111\n222")
  terminal:type(UP .. "\r")
  terminal:expect("\n111\n222\n> ")
  leave(terminal)
end

function suite.test_history_lasts_and_two_prompts_share_its_file()
  local env = {XDG_STATE_HOME = shell.path("state")}
  local first <close> = open_prompt{env = env}
  local second <close> = open_prompt{env = env}
  first:enter("6 * 7")
  second:enter("'sec' .. 'ond'")
  first:type("os.exit(3)\r")
  lu.assertEquals(first:wait(), 3)
  leave(second)
  local third <close> = open_prompt{env = env}
  lu.assertEquals(third:enter(UP .. UP), "second")
  third:type(CTRL_R .. "6 *\r")
  third:expect("42\n> ")
  leave(third)
  lu.assertEquals(shell.output(shell.run{"stat", "-c", "%a", shell.path("state/neap/history")}),
    "600\n")
end

function suite.test_a_history_file_that_cannot_be_used_is_left_alone()
  local notes = shell.file("notes", "not a history\n")
  for _, path in ipairs{notes, notes .. "/history", ""} do
    local terminal <close> = open_prompt{env = {NEAP_HISTORY = path}}
    lu.assertEquals(terminal:enter("6 * 7"), "42")
    lu.assertEquals(terminal:enter(UP), "42")
    leave(terminal)
  end
  lu.assertEquals(shell.read(notes), "not a history\n")
end

function suite.test_tab_completes_globals_locals_functions_and_methods()
  local terminal <close> = open_prompt()
  terminal:enter("local velocity, rng = np.linsp\t(1, 3, 3), np.random.gene\t(1)")
  lu.assertEquals(terminal:enter("tostr\t(veloc\t:argmax())"), "3")
  lu.assertEquals(terminal:enter("velocity:tota\t(), velocity.sh\t"), "{1.0, 2.0, 3.0}\t{3}")
  lu.assertEquals(terminal:enter("rng:unif\t(2, 2), np.ones(2):count_n\t()"), "2.0\t2")
  lu.assertStrContains(terminal:enter("?lsts\t"), "np.linalg.lstsq(")
  leave(terminal)
end

function suite.test_tab_lists_the_choices_and_runs_no_code()
  local terminal <close> = open_prompt()
  terminal:type("np.linalg.svd\t")
  terminal:expect("svd      svdvals\n")
  terminal:type(CTRL_U)
  terminal:enter("trap = setmetatable({}, {__index = os.exit, __pairs = os.exit})")
  terminal:type("trap.a.b\t" .. CTRL_U .. "os.exit():su\t" .. CTRL_U .. "6 * 7\r")
  terminal:expect("42\n> ")
  leave(terminal)
end

function suite.test_ctrl_c_drops_an_unfinished_entry()
  local terminal <close> = open_prompt()
  terminal:type("do x = 1\r")
  terminal:expect("\n>> ")
  terminal:type("end" .. CTRL_C)
  terminal:expect("^C\n> ")
  lu.assertEquals(terminal:enter("x"), "nil")
  leave(terminal)
end

function suite.test_ctrl_c_stops_lua_and_keeps_the_arrays()
  local terminal <close> = open_prompt()
  terminal:enter("local x = np.range(1, 3) * 2")
  interrupt(terminal, START .. "while true do end")
  interrupt(terminal, "coroutine.wrap(function() " .. START .. "while true do end end)()")
  interrupt(terminal, START .. "while true do io.read() end")
  interrupt(terminal, "np.when(x:sum(), function() " .. START .. "while true do end end)")
  lu.assertEquals(terminal:enter("x:sum():item()"), "12") -- c/signals tries the first compile
  interrupt(terminal, START .. "while true do x:sum():item() end")
  lu.assertEquals(terminal:enter("x"), "[2 4 6]")
  leave(terminal)
end

-- Hours of work in one step, on the CPU. Once its result is dropped, it need not be finished.
local ENDLESS = "local row = np.ones{1 << 22, device = 'cpu'} "
  .. "total = np.sin(row:expand_dims(2) * row):sum{keepdims = true} "

function suite.test_ctrl_c_stops_a_wait()
  local terminal <close> = open_prompt()
  terminal:enter("local x = np.range(1, 3) * 2")
  terminal:type(ENDLESS .. START .. "np.sync()\r")
  terminal:expect("running\n")
  os.execute("sleep 0.2") -- any moment would pass, but the wait is the one to try
  terminal:type(CTRL_C)
  terminal:expect("interrupted")
  lu.assertStrContains(terminal:expect("\n> "), "x:free() abandons")
  terminal:enter("total:free()")
  lu.assertEquals(terminal:enter("x + 1"), "[3 5 7]")
  leave(terminal)
end

function suite.test_one_ctrl_c_can_be_caught_but_not_two()
  local terminal <close> = open_prompt()
  terminal:type("while true do print(pcall(function() " .. START .. "while true do end end)) end\r")
  terminal:expect("running\n")
  terminal:type(CTRL_C)
  terminal:expect("false\tinterrupted\nrunning\n")
  terminal:type(CTRL_C)
  terminal:expect("interrupted\n> ")
  lu.assertEquals(terminal:enter("6 * 7"), "42")
  leave(terminal)
end

function suite.test_ctrl_c_ends_a_script_cleanly()
  local guard = "local _ <close> = setmetatable({}, {__close = function() print 'closed' end}) "
  for _, code in ipairs{START .. "while true do end", ENDLESS .. START .. "np.sync()"} do
    local terminal <close> = open{"--profile", shell.file("script.lua", guard .. code)}
    terminal:expect("running\n")
    terminal:type(CTRL_C)
    terminal:expect("closed\n")
    terminal:expect("interrupted")
    terminal:expect("launches")
    lu.assertEquals(terminal:wait(), 1)
  end
end

return suite
