-- The plate of heat.lua, cut into strips. Each process keeps a ghost row above and below its own,
-- which its neighbours fill before each step.
-- Usage: mpirun -n 4 neap dist_heat.lua [RESULT.npy]
local np = require "neap"
local dist = require "neap.dist"

local n, steps, rate = 65, 400, 0.2 -- `rate` is diffusivity * dt / dx^2, stable up to 0.25

-- The rows that change are shared out. The plate's cold edges are the outermost ghosts.
local first, last = dist.range(n - 2)
local wave = np.sin(np.linspace(0, math.pi, n))
local u = wave[{{first, last + 2}}]:expand_dims(2) * wave
local inner = u["2:-2, 2:-2"]

for _ = 1, steps do
  dist.exchange(u)
  local neighbours = u["1:-3, 2:-2"] + u["3:-1, 2:-2"] + u["2:-2, 1:-3"] + u["2:-2, 3:-1"]
  inner:set(inner + rate * (neighbours - 4 * inner))
end

-- This hump keeps its shape, and shrinks by the same factor in each step.
local peak = dist.allreduce(last >= first and u["2:-2"]:max() or 0, "max") -- a share may be empty
local theory = (1 - 8 * rate * math.sin(math.pi / (2 * (n - 1))) ^ 2) ^ steps
assert(math.abs(peak - theory) < 1e-12, "the plate has cooled at the wrong rate")

if arg[1] then dist.save(arg[1], u["2:-2"]) end
if dist.rank == 1 then
  print(("%d steps on %d x %s"):format(steps, dist.size, np.device()))
  print(("peak %.9f (theory: %.9f)"):format(peak, theory))
end
