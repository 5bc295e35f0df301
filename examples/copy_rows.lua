-- Copies the start of each row of a wide host matrix to the device, in three ways.
local np = require "neap"

local rows, width, pitch = 2000, 256, 1024

-- A GPU reads pinned memory directly. Where there is no GPU, this is ordinary memory.
local host = np.empty{rows, pitch, device = "cpu", pinned = true}
local block = host[{{}, {1, width}}] -- a view of the columns to copy
local target = np.empty{rows, width}

local function report(name, copy)
  host:set(np.random.random{rows, pitch, device = "cpu"})
  local seconds = np.timeit(copy)
  assert(np.array_equal(target:to("cpu"), block), name .. " copied the wrong values")
  print(("%-12s %7.3f ms"):format(name, 1e3 * seconds))
end

print(("%d rows of %d values, from cpu to %s"):format(rows, width, np.device()))

report("one store", function()
  target:set(block)
end)

report("copy2d", function()
  np.copy2d(target, width, host, pitch, width, rows)
end)

report("row by row", function()
  for i = 1, rows do
    target[i] = block[i]
  end
end)
