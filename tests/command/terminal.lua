-- Runs neap on a pseudo-terminal, which util-linux's `script` provides, and types at it.
local lu = require "luaunit"
local quote = require("harness").quote
local shell = require "shell"

local PATIENCE = 120 -- seconds; it bounds a hang, and measures nothing

local Terminal = {}
Terminal.__index = Terminal

local count = 0

-- Takes the arguments of shell.neap. History goes to shell.path("history") unless env says else.
local function open(arguments)
  count = count + 1
  local job, log = shell.neap_job(arguments), shell.file("screen" .. count, "")
  local words = {"stty columns 80 rows 24; exec env -u NEAP_HISTORY TERM=xterm LC_ALL=C",
                 quote("EDITRC=" .. shell.path("editrc"))}
  if not job.env.XDG_STATE_HOME then
    job.env.NEAP_HISTORY = job.env.NEAP_HISTORY or shell.path("history")
  end
  for name, value in pairs(job.env) do words[#words + 1] = quote(name .. "=" .. value) end
  for _, word in ipairs(job) do words[#words + 1] = quote(word) end
  local command = ("SHELL=/bin/sh timeout %d script -qefc %s /dev/null >%s; s=$?; echo $s >%s; cat")
    :format(PATIENCE, quote(table.concat(words, " ")), quote(log), quote(log .. ".status"))
  local keyboard = assert(io.popen(command .. " >/dev/null", "w"))
  keyboard:setvbuf("no")
  return setmetatable({keyboard = keyboard, log = log, seen = 0}, Terminal)
end

function Terminal:type(keys) assert(self.keyboard:write(keys)) end

-- The exit status, once there is one.
function Terminal:status()
  local file <close> = io.open(self.log .. ".status")
  return file and file:read("n")
end

-- Waits for `text` to be shown, and gives all from the last wait up to it.
function Terminal:expect(text)
  while true do
    local has_ended = self:status()
    local screen = shell.read(self.log):gsub("\r", ""):sub(self.seen + 1)
    local first, last = screen:find(text, 1, true)
    if first then
      self.seen = self.seen + last
      return screen:sub(1, first - 1)
    end
    if has_ended then lu.fail(("no %q in %q"):format(text, screen)) end
    os.execute("sleep 0.01")
  end
end

-- Types keys and Enter, and gives what is shown between that line and the next prompt.
function Terminal:enter(keys)
  self:type(keys .. "\r")
  self:expect("\n")
  self.seen = self.seen - 1
  return self:expect("\n> "):sub(2)
end

function Terminal:wait()
  while not self:status() do os.execute("sleep 0.01") end
  return self:status()
end

function Terminal:__close() self.keyboard:close() end

return open
