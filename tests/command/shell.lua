-- Runs commands and checks what they leave.
local lu = require "luaunit"
local quote = require("harness").quote

local shell = {}

shell.command = assert(os.getenv("NEAP"), "set NEAP to the neap command")
shell.device = os.getenv("NEAP_TEST_DEVICE") or "cpu"
shell.root = (arg[0]:match("^(.*)/") or ".") .. "/../.."

local scratch

-- A path in a directory that lasts until the end of the test.
function shell.path(name)
  if not scratch then
    local mktemp <close> = assert(io.popen("mktemp -d"))
    scratch = assert(mktemp:read("l"))
  end
  return scratch .. "/" .. name
end

function shell.clean()
  if scratch then assert(os.execute("rm -r " .. quote(scratch))) end
  scratch = nil
end

function shell.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function shell.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

function shell.file(name, text) return shell.write(shell.path(name), text) end

-- Starts the words of `job`, with job.env and job.stdin. Returns a function that waits for it and
-- gives {status, out, err}.
function shell.start(job)
  local words = {"exec env"}
  for name, value in pairs(job.env or {}) do words[#words + 1] = quote(name .. "=" .. value) end
  for _, word in ipairs(job) do words[#words + 1] = quote(word) end
  local name = ("%p"):format(job)
  local input, errors = shell.file(name .. ".in", job.stdin or ""), shell.path(name .. ".err")
  local pipe = assert(io.popen(("%s <%s 2>%s"):format(table.concat(words, " "), quote(input),
    quote(errors))))
  return function()
    local out = pipe:read("a")
    local _, how, code = pipe:close()
    return {status = how == "exit" and code or how .. code, out = out, err = shell.read(errors),
            job = job}
  end
end

function shell.run(job) return shell.start(job)() end

-- The job that runs neap with these arguments on the device under test.
function shell.neap_job(arguments)
  local job = {shell.command, table.unpack(arguments)}
  job.stdin, job.env = arguments.stdin, {NEAP_DEVICE = shell.device}
  for name, value in pairs(arguments.env or {}) do job.env[name] = value end
  return job
end

function shell.neap(arguments) return shell.run(shell.neap_job(arguments)) end

local lacks_mpi

function shell.skip_without_mpi()
  if lacks_mpi == nil then
    lacks_mpi = shell.neap{"-l", "neap.dist", "-e", ""}.err:find("built without MPI") ~= nil
  end
  lu.skipIf(lacks_mpi, "neap was built without MPI")
end

-- The output of a run that must succeed quietly.
function shell.output(result)
  lu.assertEquals({result.status, result.err}, {0, ""})
  return result.out
end

-- Asserts the exit status, and that stderr holds each word.
function shell.failed(result, status, ...)
  lu.assertEquals(result.status, status, result.err)
  for _, word in ipairs{...} do lu.assertStrContains(result.err, word) end
end

return shell
