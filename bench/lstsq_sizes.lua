-- Times a piecewise linear fit from 100 to 10^7 rows. lstsq_sizes.py times NumPy and CuPy.
-- Usage: neap [--device D] lstsq_sizes.lua
-- Prints `rows <tab> segments <tab> neap <tab> median seconds`, warm, until the result is ready.
local np = require "neap"

---@param job fun(): any
---@return number
local function median_seconds(job)
  np.sync(job())
  local times, total = {}, 0
  while #times < 3 or (total < 0.2 and #times < 2000) do
    local start = np.clock()
    np.sync(job())
    times[#times + 1] = np.clock() - start
    total = total + times[#times]
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

---@param rows integer
---@param segments integer
local function measure(rows, segments)
  local x = np.linspace(0, 10, rows)
  local y = np.sin(x * math.pi / 2) + np.random.normal(0, 0.05, {rows})
  local a = np.ones{rows, segments + 1}
  for k = 1, segments do
    a:col(k + 1):set(np.maximum(x - 10 * (k - 1) / segments, 0))
  end
  local function fit() return (np.linalg.lstsq(a, y)) end
  local seconds = median_seconds(fit)
  assert(np.item(a.T:matmul(a:matmul(fit()) - y):abs():max()) < 1e-9 * rows, "wrong answer")
  print(("%d\t%d\tneap\t%.4g"):format(rows, segments, seconds))
end

np.random.seed(1)
for _, segments in ipairs{6, 20} do
  for _, rows in ipairs{100, 1000, 10000, 100000, 1000000, 10000000} do
    measure(rows, segments)
    collectgarbage()
  end
end
