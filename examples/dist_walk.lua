-- The walk of poisson_walk.lua, with its populations shared among processes. They draw from one
-- stream, so any number of them gives the same bits.
-- Usage: mpirun -n 4 neap dist_walk.lua [RESULT.npy]
local np = require "neap"
local dist = require "neap.dist"

local populations, steps = 200, 200
local start, rate = 500000, 0.01

local first, last = dist.range(populations)
local random = dist.generator(populations)
local x = np.zeros({last - first + 1, steps}, "float32")
x:col(1):set(start)

for i = 1, steps - 1 do
  local now = x:col(i)
  np.when(now:sum(), function() -- a share that has died out stays so, whatever the others do
    x:col(i + 1):set(now + random:poisson(rate * now) - random:poisson(rate * now))
  end)
end

-- Each step adds a variance of 2 * rate * start, and leaves the mean alone.
local final = dist.allgather(x:col(steps))
local mean, spread = final:mean(), np.sqrt(((final - start) ^ 2):mean())
local theory = math.sqrt(2 * rate * start * (steps - 1))
assert(math.abs(mean - start) < 6 * theory / math.sqrt(populations), "the walk has drifted")
assert(math.abs(spread / theory - 1) < 0.3, "the spread is wrong")

if arg[1] then dist.save(arg[1], x) end
if dist.rank == 1 then
  print(("%d populations, %d steps, on %d x %s"):format(populations, steps, dist.size, np.device()))
  print(("mean   %6.0f (theory: %d)"):format(mean, start))
  print(("spread %6.0f (theory: %.0f)"):format(spread, theory))
end
