-- The fit of piecewise_fit.lua, with its points shared among processes. No row leaves its process.
-- Usage: mpirun -n 4 neap dist_fit.lua [RESULT.npy]
local np = require "neap"
local dist = require "neap.dist"

local points, length, noise, segments = 10000, 10, 0.05, 6

local first, last = dist.range(points)
local x = np.range(first - 1, last - 1) * (length / (points - 1))
local y = np.sin(x * math.pi / 2) + dist.generator(points):normal(0, noise, {#x})

-- The fit is a constant plus one ramp for each segment: 0 up to the segment's start, then rising.
local basis = np.ones{#x, segments + 1}
for k = 1, segments do
  basis:col(k + 1):set(np.maximum(x - length * (k - 1) / segments, 0))
end
local coefficients, residual = dist.lstsq(basis, y)
local fitted = basis:matmul(coefficients)

-- At the best fit, what is left over is orthogonal to every column.
local overlaps = dist.allreduce(basis.T:matmul(y - fitted))
assert(np.allclose(overlaps, 0, {atol = 1e-6}), "not the best fit")

if arg[1] then dist.save(arg[1], fitted) end
if dist.rank == 1 then
  print(("%d points with noise %g on %d x %s"):format(points, noise, dist.size, np.device()))
  print(("%d segments: %.4f from the data (RMS)"):format(segments, np.sqrt(residual / points)))
end
