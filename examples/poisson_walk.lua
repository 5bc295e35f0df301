-- A random walk of 200 populations over 200 steps. In each step, every member gives birth with
-- chance 1% and dies with chance 1%.
local np = require "neap"

local populations, steps = 200, 200
local start, rate = 500000, 0.01

---@param x neap.Array
---@param i integer
---@param random neap.Generator
local function advance(x, i, random)
  local now = x:col(i) -- a view
  local born, died = random:poisson(rate * now), random:poisson(rate * now)
  x:col(i + 1):set(now + born - died) -- the draws and the store fuse into one kernel
end

-- Lua decides, so each step waits for its sum.
local function with_if(x, random)
  for i = 1, steps - 1 do
    if x:col(i):sum() ~= 0 then advance(x, i, random) end
  end
end

-- The device decides, so nothing waits, and the loop itself becomes a kernel.
local function with_when(x, random)
  for i = 1, steps - 1 do
    np.when(x:col(i):sum(), function() advance(x, i, random) end)
  end
end

local seed = np.random.integers(0, 1 << 62, {1})[1]

---@param name string
---@param loop fun(x: neap.Array, random: neap.Generator)
---@return neap.Array
local function walk(name, loop)
  local x, before = np.zeros({populations, steps}, "float32"), np.stats()
  x:col(1):set(start)
  loop(x, np.random.generator(seed))
  np.sync(x)
  local after = np.stats()
  print(("%-8s launches %3d, waits %3d"):format(name, after.launches - before.launches,
    after.syncs - before.syncs))
  return x
end

print(("%d populations, %d steps, on %s"):format(populations, steps, np.device()))
local x = walk("if", with_if)
assert(np.array_equal(x, walk("np.when", with_when)), "the two walks differ")

-- Each step adds a variance of 2 * rate * start, and leaves the mean alone.
local final = x:col(steps)
local mean, spread = final:mean(), np.sqrt(((final - start) ^ 2):mean())
local theory = math.sqrt(2 * rate * start * (steps - 1))

print(("mean   %6.0f (theory: %d)"):format(mean, start))
print(("spread %6.0f (theory: %.0f)"):format(spread, theory))
assert(math.abs(mean - start) < 6 * theory / math.sqrt(populations), "the walk has drifted")
assert(math.abs(spread / theory - 1) < 0.3, "the spread is wrong")
