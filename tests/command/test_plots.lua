-- Plots among their surroundings: gnuplot, files and the terminal.
local lu = require "luaunit"
local harness = require "harness"
local shell = require "shell"
local terminal = require "pseudo_terminal"

local suite = {}

local function in_scratch(source, env)
  local job = shell.neap_job{"-e", source, env = env}
  job[1] = shell.run{"realpath", job[1]}.out:gsub("\n$", "")
  shell.output(shell.run{"mkdir", "-p", shell.path("here")})
  return shell.run{"env", "-C", shell.path("here"), env = job.env, table.unpack(job)}
end

local function files_made()
  local names = harness.list(shell.path("here"), ".+")
  table.sort(names)
  return names
end

-- The variables that put a shell script in gnuplot's place.
local function with_gnuplot(body)
  shell.output(shell.run{"chmod", "+x", shell.file("gnuplot", "#!/bin/sh\n" .. body)})
  return {PATH = shell.path("") .. ":" .. os.getenv("PATH")}
end

function suite.test_a_missing_gnuplot_is_named()
  shell.failed(shell.neap{"-e", "np.plot{1, 2}", env = {PATH = shell.path("")}}, 1,
    "plot: gnuplot is not on the PATH", "install")
end

function suite.test_a_gnuplot_that_fails_leaves_the_old_file()
  local source = "np.plot({1, 2}, {file = 'a.svg'})"
  shell.output(in_scratch(source))
  local old = shell.read(shell.path("here/a.svg"))
  for body, words in pairs{
    ["echo '<svg'; echo 'no such terminal' >&2; exit 3"] = "status 3: no such terminal",
    ["echo '<svg'"] = "did not finish",
    ["kill $$"] = "signal 15",
    [""] = "drew nothing",
  } do
    shell.failed(in_scratch(source, with_gnuplot(body)), 1, "plot: gnuplot", words)
  end
  lu.assertEquals({files_made(), shell.read(shell.path("here/a.svg"))}, {{"a.svg"}, old})
end

function suite.test_a_failed_save_leaves_the_old_pdf()
  local source = "local f, ax = np.subplots() ax:bar({'a'}, {1}, {logx = %s}) f:savefig('a.pdf')"
  shell.output(in_scratch(source:format(false)))
  local old = shell.read(shell.path("here/a.pdf"))
  shell.failed(in_scratch(source:format(true)), 1, "savefig: an axis of categories")
  shell.failed(in_scratch(source:format(false), with_gnuplot("echo '%PDF-1.5'")), 1,
    "savefig: gnuplot did not finish")
  lu.assertEquals({files_made(), shell.read(shell.path("here/a.pdf"))}, {{"a.pdf"}, old})
end

function suite.test_a_file_that_cannot_be_made_is_named()
  shell.failed(in_scratch("np.hist({1}, {file = 'absent/a.png'})"), 1, "hist: ", "absent/a.png")
end

function suite.test_names_and_texts_run_nothing()
  local names = {"$(touch ran).svg", "'\";touch ran;.png", "<touch ran #.svg", "`touch ran`.png",
                 "|touch ran #.png", "~@x.svg"}
  for _, name in ipairs(names) do
    shell.output(in_scratch(([[
      local name, text = %q, '`touch ran`"\nsystem "touch ran"\n!touch ran'
      np.plot({1, 2}, {file = name, title = text, xlabel = name, labels = {text}})]]):format(name)))
  end
  lu.assertEquals(files_made(), names)
end

function suite.test_the_users_gnuplot_settings_are_ignored()
  shell.file(".gnuplot", "system 'touch ran'\n")
  local env = {HOME = shell.path(""), GNUTERM = "dumb; system 'touch ran'"}
  shell.output(in_scratch("np.plot({1, 2}, {file = 'a.svg'})", env))
  lu.assertEquals(files_made(), {"a.svg"})
end

function suite.test_a_terminal_gets_colour_at_its_own_width()
  for source, character in pairs{
    ["np.plot({1, 1})"] = "⣀", ["np.scatter({0, 1}, {0, 1}, {xlim = {0, 1}, ylim = {0, 1}})"] = "⡀",
    ["np.hist{1, 2}"] = "█", ["np.imshow({{1, 2}}, {aspect = 'auto'})"] = "▀",
  } do
    local bytes, widest = terminal.run(source, {columns = 50}), 0
    lu.assertStrContains(bytes, "38;5;")
    lu.assertStrContains(bytes, character)
    for _, line in ipairs(terminal.screen(bytes)) do widest = math.max(widest, utf8.len(line)) end
    lu.assertAlmostEquals(widest, 49, 1)
  end
  local exact = terminal.run("np.imshow{{{255, 0, 128}}}", {env = {COLORTERM = "truecolor"}})
  lu.assertStrContains(exact, "38;2;255;0;128")
end

function suite.test_a_pipe_and_no_color_get_ascii()
  local source = "np.plot({1, 3, 2}, {size = {40, 10}})"
  local piped = shell.output(shell.neap{"-e", source})
  lu.assertStrMatches(piped, "[ -~\n]+")
  lu.assertEquals(terminal.run(source, {env = {NO_COLOR = "1"}}):gsub("\r", ""), piped)
end

return suite
