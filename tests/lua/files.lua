-- What the suites for array files share: a scratch folder, and files made byte by byte.
local np = require "neap"
local quote = require("harness").quote

local files = {}

local folder

-- A path in a folder that lasts until the end of the test.
function files.path(name)
  if not folder then
    local mktemp <close> = assert(io.popen("mktemp -d"))
    folder = assert(mktemp:read("l"))
  end
  return folder .. "/" .. name
end

function files.tear_down()
  if folder then assert(os.execute("rm -r " .. quote(folder))) end
  folder = nil
  collectgarbage()
  np.sync()
end

function files.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function files.write(name, bytes)
  local path = files.path(name)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  return path
end

function files.save(name, value, options)
  np.save(files.path(name), value, options)
  return files.path(name)
end

function files.npy_with_header(header, data)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. (data or "")
end

function files.npy(descr, shape, data)
  local header = "{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n"
  return files.npy_with_header(header:format(descr, shape), data)
end

function files.safetensors(header, data)
  return string.pack("<s8", header) .. (data or "")
end

return files
