-- np.timeit: the median time of warm runs.
local np = ... ---@type neap

local MIN_RUNS, MAX_RUNS, ENOUGH_SECONDS = 3, 2000, 0.5

---Times one run, until its results are ready.
---@param job function
---@return number seconds
local function time_once(job)
  local start = np.clock()
  np.sync(job())
  return np.clock() - start
end

---@param job function
---@return number seconds
return function(job)
  time_once(job) -- compiles, and clears whatever was queued before
  local times, total = {}, 0.0
  while #times < MIN_RUNS or (total < ENOUGH_SECONDS and #times < MAX_RUNS) do
    times[#times + 1] = time_once(job)
    total = total + times[#times]
  end
  table.sort(times)
  return (times[(#times + 1) // 2] + times[#times // 2 + 1]) / 2
end
