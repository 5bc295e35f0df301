-- Fits a noisy sine with connected line segments, by least squares.
local np = require "neap"

local points, length, noise = 10000, 10, 0.05

local x = np.linspace(0, length, points)
local sine = np.sin(x * math.pi / 2)
local y = sine + np.random.normal(0, noise, {points})

-- The fit is a constant plus one ramp for each segment: 0 up to the segment's start, then rising.
local function fit(segments)
  local basis = np.ones{points, segments + 1}
  for k = 1, segments do
    basis:col(k + 1):set(np.maximum(x - length * (k - 1) / segments, 0))
  end
  local fitted = basis:matmul((np.linalg.lstsq(basis, y)))

  -- At the best fit, what is left over is orthogonal to every column.
  assert(np.allclose(basis.T:matmul(y - fitted), 0, {atol = 1e-6}), "not the best fit")
  return fitted
end

local function rms(difference)
  return np.sqrt((difference ^ 2):mean())
end

print(("%d points with noise %g on %s"):format(points, noise, np.device()))
for _, segments in ipairs{6, 20} do
  local fitted = fit(segments)
  print(("%2d segments: %.4f from the data, %.4f from the sine (RMS)"):format(
    segments, rms(fitted - y), rms(fitted - sine)))
end
