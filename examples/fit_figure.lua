-- Fits a decay to noisy measurements, and draws the fit over its residuals, as for a paper.
-- Usage: neap fit_figure.lua [FILE], a .pdf, .png or .svg; with none, it draws in the terminal.
local np = require "neap"

local file, points, true_lifetime = arg[1], 25, 3.2

local t = np.linspace(0.2, 9.8, points)
local truth = 5 * np.exp(-t / true_lifetime)
local sigma = 0.08 * truth
local signal = truth + sigma * np.random.normal(0, 1, {points})

-- The logarithm is a straight line, and its errors are all of one size.
local basis = np.stack({np.ones_like(t), t}, 2)
local line = np.linalg.lstsq(basis, np.log(signal))
local covariance = 0.08 ^ 2 * np.linalg.inv(basis.T:matmul(basis))
local fit = np.exp(basis:matmul(line))
local spread = np.exp(1.96 * np.sqrt((basis:matmul(covariance) * basis):sum(2)))

local lifetime = -1 / line[2]
local uncertainty = lifetime ^ 2 * math.sqrt(covariance[{2, 2}])
assert(math.abs(lifetime - true_lifetime) < 6 * uncertainty, "the fit is far from the truth")
local result = ("τ = %.2f ± %.2f µs"):format(lifetime, uncertainty)
print(("%s, from %d points on %s"):format(result, points, np.device()))

local fig, ax = np.subplots(2, 1, {sharex = true, height_ratios = {3, 1}, size = {12, 9, "cm"}})
ax[1]:errorbar(t, signal, sigma, {label = "measured", ylabel = "Signal (mV)"})
ax[1]:plot(t, fit, {label = result})
ax[1]:fill_between(t, fit / spread, fit * spread, {label = "95% confidence"})
ax[2]:errorbar(t, (signal - fit) / sigma, 1, {xlabel = "Time (µs)", ylabel = "Residual / σ"})
ax[2]:axhline(0)
if file then fig:savefig(file) else fig:show() end
