-- Times the 2000 x 2000 Poisson walk, shared among the ranks, and then each kind of message.
-- Usage: mpirun -n N neap [--device D] --threads 1 dist.lua
-- Prints `job <tab> ranks <tab> median seconds`, each run being that of the slowest rank.
local np = require "neap"
local dist = require "neap.dist"

local SIDE, RUNS = 2000, 15

---@param name string
---@param repeats integer in each run
---@param job function
local function report(name, repeats, job)
  local times = {}
  for run = 1, RUNS + 1 do
    dist.barrier()
    local start = np.clock()
    for _ = 1, repeats do np.sync(job()) end
    times[run] = dist.allreduce(np.clock() - start, "max") / repeats
  end
  table.remove(times, 1) -- which compiled
  table.sort(times)
  if dist.rank == 1 then print(("%s\t%d\t%.4g"):format(name, dist.size, times[(RUNS + 1) // 2])) end
end

local first, last = dist.range(SIDE)
local shape, random = {last - first + 1, SIDE}, dist.generator(SIDE, 1)

-- As in workloads.lua, the births and deaths are kept too.
report("walk-2000", 1, function()
  local x, born, died = np.zeros(shape, "float32"), np.zeros(shape, "float32"),
    np.zeros(shape, "float32")
  x:col(2):set(500000)
  for i = 1, SIDE - 1 do
    local now, births, deaths = x:col(i), born:col(i + 1), died:col(i + 1)
    np.when(now:sum(), function()
      births:set(random:poisson(0.01 * now))
      deaths:set(random:poisson(0.01 * now))
      x:col(i + 1):set(now + births - deaths)
    end)
  end
  return x, born, died
end)

local strip, number, large = np.ones{shape[1] + 2, SIDE}, np.ones{1}, np.ones{1 << 22}
report("exchange-16kB", 100, function() dist.exchange(strip) end)
report("allreduce-8B", 100, function() return dist.allreduce(number) end)
report("allreduce-32MiB", 1, function() return dist.allreduce(large) end)
report("broadcast-32MiB", 1, function() return dist.broadcast(large) end)
