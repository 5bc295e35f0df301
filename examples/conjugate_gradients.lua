-- Solves Poisson's equation on a square by conjugate gradients. The matrix is never built: a Lua
-- function applies it. Dot products stay on the device, so only the test for the end waits.
local np = require "neap"

local n, tolerance = 32, 1e-10
local padded = np.zeros{n + 2, n + 2} -- its border is the boundary condition

---Minus the five-point Laplacian.
---@param v neap.Array
---@return neap.Array
local function apply(v)
  padded["2:-2, 2:-2"] = v
  return 4 * v - padded["1:-3, 2:-2"] - padded["3:-1, 2:-2"]
    - padded["2:-2, 1:-3"] - padded["2:-2, 3:-1"]
end

local truth = np.random.random{n, n}
local x, r = np.zeros{n, n}, apply(truth)
local p, norm = r, (r * r):sum()

local iterations = 0
repeat
  for _ = 1, 50 do -- rolls into a kernel
    local q = apply(p)
    local alpha = norm / (p * q):sum()
    x, r = x + alpha * p, r - alpha * q
    local previous = norm
    norm = (r * r):sum()
    p = r + norm / previous * p
  end
  iterations = iterations + 50
until norm < tolerance ^ 2 or iterations >= n * n

local worst = (x - truth):abs():max()
print(("%d unknowns after %d iterations on %s"):format(n * n, iterations, np.device()))
print(("largest error %.1e"):format(worst))
assert(worst < 1e-8, "the solution is wrong")
