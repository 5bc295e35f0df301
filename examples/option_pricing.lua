-- Prices a European call by Monte Carlo, stepping each path through the year a week at a time.
local np = require "neap"

local spot, strike, interest, volatility, years = 100, 105, 0.05, 0.2, 1
local paths, steps = 20000, 52

local dt = years / steps
local drift, shock = (interest - volatility ^ 2 / 2) * dt, volatility * math.sqrt(dt)

local price = np.full({paths}, spot, "float64")
for _ = 1, steps do
  price = price * np.exp(np.random.normal(drift, shock, {paths})) -- no draw is ever stored
end

local discount = math.exp(-interest * years)
local payoff = discount * np.maximum(price - strike, 0)
local estimate = payoff:mean()
local standard_error = np.sqrt(((payoff - estimate) ^ 2):mean() / paths)

---The normal distribution function, by its Taylor series about 0.
---@param z number
---@return number
local function normal_cdf(z)
  local term, sum = z, z
  for k = 3, 99, 2 do
    term = term * z * z / k
    sum = sum + term
  end
  return 0.5 + sum * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
end

local spread = volatility * math.sqrt(years)
local d = (math.log(spot / strike) + interest * years) / spread + spread / 2
local exact = spot * normal_cdf(d) - strike * discount * normal_cdf(d - spread)

print(("%d paths of %d steps on %s"):format(paths, steps, np.device()))
print(("call %.3f +- %.3f (Black-Scholes: %.3f)"):format(estimate, standard_error, exact))
assert(math.abs(estimate - exact) < 6 * standard_error, "the price is wrong")
