-- Heat spreads over a square plate whose edges stay cold. The time loop is plain Lua: it reads
-- nothing, so neap runs many of its steps in each launch.
local np = require "neap"

local n, steps, rate = 65, 400, 0.2 -- `rate` is diffusivity * dt / dx^2, stable up to 0.25

local wave = np.sin(np.linspace(0, math.pi, n))
local u = wave:reshape{n, 1} * wave
local inner = u["2:-2, 2:-2"]

for _ = 1, steps do
  local neighbours = u["1:-3, 2:-2"] + u["3:-1, 2:-2"] + u["2:-2, 1:-3"] + u["2:-2, 3:-1"]
  inner:set(inner + rate * (neighbours - 4 * inner)) -- all is read before anything is written
end

-- This hump keeps its shape, and shrinks by the same factor in each step.
local peak = u:max():item()
local theory = (1 - 8 * rate * math.sin(math.pi / (2 * (n - 1))) ^ 2) ^ steps

print(("%d steps in %d launches on %s"):format(steps, np.stats().launches, np.device()))
print(("peak %.9f (theory: %.9f)"):format(peak, theory))
assert(math.abs(peak - theory) < 1e-12, "the plate has cooled at the wrong rate")
