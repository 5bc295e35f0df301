-- Runs a script on a pseudo-terminal, by way of util-linux's `script`.
local lu = require "luaunit"
local quote = require("harness").quote
local shell = require "shell"

local terminal = {}

-- All that the terminal was sent. The options are columns, status, redirection and env.
function terminal.run(source, options)
  options = options or {}
  local command = ("stty cols %d rows 24; exec %s %s %s"):format(options.columns or 80,
    quote(shell.command), quote(shell.file("script.lua", source)), options.redirection or "")
  local env = {NEAP_DEVICE = shell.device, SHELL = "/bin/sh", TERM = "xterm", NO_COLOR = "",
               COLORTERM = ""}
  for name, value in pairs(options.env or {}) do env[name] = value end
  local result = shell.run{"script", "-qec", command, "/dev/null", env = env}
  lu.assertEquals(result.status, options.status or 0, result.out .. result.err)
  return result.out
end

-- The lines that those bytes leave on the screen.
function terminal.screen(bytes)
  local lines, row, column = {}, {}, 1
  for _, code in utf8.codes((bytes:gsub("\27%[K", "\0"):gsub("\27%[[%d;?]*[mhl]", ""))) do
    local character = utf8.char(code)
    if character == "\r" then
      column = 1
    elseif character == "\n" then
      lines[#lines + 1], row = table.concat(row), {}
    elseif character == "\0" then
      row = {table.unpack(row, 1, column - 1)}
    else
      row[column], column = character, column + 1
    end
  end
  lines[#lines + 1] = row[1] and table.concat(row)
  return lines
end

return terminal
