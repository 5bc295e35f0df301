-- Times a six-segment fit whose design matrix is never stored, and gives the peak of memory.
-- Usage: neap [--device D] queued_fit.lua ROWS...
-- Prints `rows <tab> median seconds <tab> peak bytes so far`.
local np = require "neap"

---@param rows integer
---@return neap.Array, neap.Array
local function system(rows)
  local x = np.linspace(0, 10, rows)
  local starts = np.range(-1, 5) * (10 / 6) -- the first ramp stands in for a constant
  local y = np.sin(x * math.pi / 2) + np.random.normal(0, 0.05, {rows})
  return np.maximum(x:expand_dims(2) - starts, 0), y
end

for _, word in ipairs(arg) do
  local rows = assert(math.tointeger(tonumber(word)), "rows must be whole")
  local seconds = np.timeit(function() return (np.linalg.lstsq(system(rows))) end)
  print(("%d\t%.4g\t%d"):format(rows, seconds, np.stats().peak_bytes))
end
