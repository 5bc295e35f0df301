-- Random numbers: their distributions, and what their bits may depend on.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local draws = t.size(10000000, 100000)
local SIGMAS = 4.5 -- the seeds are fixed; a right sampler passes with all but 1 seed in 100,000

-- How many of the integers `x` equal each of low..high; those beyond count at the ends.
local function histogram(x, low, high)
  local counts = np.zeros({high - low + 1}, "int64")
  np.scatter_add(counts, np.minimum(np.maximum(x, low), high) - (low - 1), 1)
  return counts:totable()
end

-- Pearson's statistic as a normal deviate (Wilson and Hilferty), with rare bins merged.
local function chi_square(counts, weights)
  local n, mass = 0, 0
  for i, count in ipairs(counts) do n, mass = n + count, mass + weights[i] end
  local statistic, bins, seen, expected, left = 0, 0, 0, 0, n
  for i, count in ipairs(counts) do
    local share = n * weights[i] / mass
    seen, expected, left = seen + count, expected + share, left - share
    if i == #counts or (expected >= 20 and left >= 20) then
      statistic, bins = statistic + (seen - expected) ^ 2 / expected, bins + 1
      seen, expected = 0, 0
    end
  end
  local variance = 2 / (9 * (bins - 1))
  return ((statistic / (bins - 1)) ^ (1 / 3) - 1 + variance) / math.sqrt(variance)
end

local function assert_fits(counts, weights)
  t.at_most(math.abs(chi_square(counts, weights)), SIGMAS, "chi-square, in sigmas")
end

-- Exact but for a common factor, by p(k) / p(k - 1) = rate / k outward from the mode.
local function poisson_weights(rate)
  local mode, reach = math.floor(rate), math.ceil(8 * math.sqrt(rate)) + 12
  local low, high, p = math.max(0, mode - reach), mode + reach, {[mode] = 1}
  for k = mode + 1, high do p[k] = p[k - 1] * rate / k end
  for k = mode - 1, low, -1 do p[k] = p[k + 1] * (k + 1) / rate end
  return table.move(p, low, high, 1, {}), low, high
end

for seed, rate in ipairs{0.1, 9.9, 10, 1000, 4001, 1000000} do
  suite["test_poisson_is_exact_at_" .. tostring(rate):gsub("%.", "_")] = function()
    local weights, low, high = poisson_weights(rate)
    local x = np.random.generator(seed):poisson(rate + 0.0, {draws})
    assert_fits(histogram(x, low, high), weights)
  end
end

function suite.test_the_chi_square_test_rejects_a_rounded_normal()
  local weights, low, high = poisson_weights(100)
  local impostor = np.floor(np.random.normal(100.5, 10, {draws})):astype("int64")
  lu.assertTrue(chi_square(histogram(impostor, low, high), weights) > SIGMAS)
end

function suite.test_poisson_takes_a_rate_for_each_element()
  local rates, n = {0, 0.5, 9, 12, 300, 1e9}, t.size(200000, 4000)
  local x = np.random.poisson(np.array(rates), {n, #rates})
  lu.assertEquals(x.dtype, "int64")
  for i, mean in ipairs(x:mean(1):totable()) do
    t.at_most(math.abs(mean - rates[i]), SIGMAS * math.sqrt(rates[i] / n), "rate " .. rates[i])
  end
end

local function flat(bins) return t.list(bins, function() return 1 end) end

function suite.test_random_is_uniform_below_one()
  for _, dtype in ipairs(t.cover(t.float_types, 1, 2)) do
    local x = np.random.random({draws // 10}, dtype)
    lu.assertEquals({x.dtype, x:min() >= 0, x:max() < 1}, {dtype, true, true})
    assert_fits(histogram((x * 16):astype("int64"), 0, 15), flat(16))
  end
end

function suite.test_neighbours_and_successive_draws_are_independent()
  local function digits() return np.random.integers(0, 7, {draws // 10}) end
  local a, b = digits(), digits()
  assert_fits(histogram(a * 8 + b, 0, 63), flat(64))
  assert_fits(histogram(a["1:-1:2"] * 8 + a["2:-1:2"], 0, 63), flat(64))
end

function suite.test_uniform()
  local x = np.random.uniform(-3, 5, {draws // 10})
  lu.assertEquals({x.dtype, x:min() >= -3, x:max() < 5}, {"float64", true, true})
  assert_fits(histogram(np.floor(x):astype("int64"), -3, 4), flat(8))
end

function suite.test_normal()
  local function area(bin) -- of the density over [bin, bin + 1) / 4, by the midpoint rule
    local sum = 0
    for k = 0.5, 200 do sum = sum + math.exp(-((bin + k / 200) / 4) ^ 2 / 2) end
    return sum
  end
  local weights = t.list(56, function(i) return area(i - 29) end)
  for _, dtype in ipairs(t.cover({"float32", "float64"}, 1)) do
    local x = np.random.normal(10, 4, {draws // 4}, dtype)
    lu.assertEquals(x.dtype, dtype)
    assert_fits(histogram(np.floor(x):astype("int64"), -18, 37), weights)
  end
end

function suite.test_integers_include_both_ends()
  local x = np.random.integers(-2, 3, {draws // 10})
  lu.assertEquals({x.dtype, x:min():item(), x:max():item()}, {"int64", -2, 3})
  assert_fits(histogram(x, -2, 3), flat(6))
  t.same(np.random.integers(7, 7, {2}), {7, 7})
  local bytes = np.random.integers(0, 255, {10000}, "uint8")
  lu.assertEquals({bytes.dtype, bytes:min():item(), bytes:max():item()}, {"uint8", 0, 255})
end

-- Taking 64 random bits modulo this span would make its first third twice as likely.
function suite.test_integers_are_unbiased_over_wide_spans()
  local quarter = 1 << 62
  local x = np.random.integers(math.mininteger, quarter - 1, {draws // 10})
  assert_fits(histogram(x // quarter, -2, 0), flat(3))
  assert_fits(histogram(x % 3, 0, 2), flat(3))
  x = np.random.integers(math.mininteger, math.maxinteger, {draws // 10})
  assert_fits(histogram(x // quarter, -2, 1), flat(4))
end

function suite.test_parameters_may_be_arrays()
  t.same(np.random.normal(np.array{{1.0}, {2.0}}, np.zeros{3}), {{1, 1, 1}, {2, 2, 2}})
  t.same(np.random.integers({1, 5}, {1, 5}, {2, 2}), {{1, 5}, {1, 5}})
  t.refused(function() np.random.poisson(np.ones{13}, {17}) end, "poisson", "13", "17")
end

function suite.test_bad_parameters()
  local tall = np.ones{1}:broadcast_to{1 << 40, 1}
  t.refused(function() np.random.normal(tall, tall.T, {3}) end, "normal", "too large")
  t.refused(function() np.random.uniform(0, np.inf, {2}) end, "uniform", "inf", "not finite")
  t.refused(function() np.random.integers(0, 5, {2}, "bool") end, "integers", "5", "bool")
  local function refused(name, ...)
    local arguments = {...}
    t.fails(function() np.random[name](table.unpack(arguments)):totable() end, name)
  end
  refused("normal", 0, -1, {2})
  refused("integers", 5, 4, {2})
  refused("integers", 0, 256, {2}, "uint8")
  refused("integers", 0.5, 4, {2})
  refused("random", {2}, "int32")
  refused("poisson", 1.1e15, {2})
end

function suite.test_a_seed_repeats_its_numbers()
  local function first_two(seed)
    np.random.seed(seed)
    return {np.random.random{4}:totable(), np.random.random{4}:totable()}
  end
  local numbers = first_two(42)
  lu.assertEquals(first_two(42), numbers)
  lu.assertNotEquals(numbers[1], numbers[2])
  lu.assertNotEquals(first_two(43), numbers)
  lu.assertNotEquals(first_two(42 + (1 << 32)), numbers)
end

function suite.test_generators_do_not_disturb_each_other()
  np.random.seed(5)
  local a, b = np.random.generator(5), np.random.generator(5)
  local first, second = a:random{4}, a:random{4}
  t.same(np.random.random{4}, first)
  t.same(b:random{4}, first)
  t.same(b:random{4}, second)
end

function suite.test_a_draw_counts_once_whatever_its_size_or_fate()
  local function after(earlier)
    local generator = np.random.generator(9)
    earlier(generator)
    return generator:random{4}:totable()
  end
  local wanted = after(function(g) g:random{4}:totable() end)
  t.same(after(function(g) g:random{1000} end), wanted)
  t.same(after(function(g) g:normal(0, 1, {0}) end), wanted)
  t.same(after(function(g) np.when(np.array(0), function() g:random{4} end) end), wanted)
end

local samplers = {
  function(g, shape) return g:random(shape) end,
  function(g, shape) return g:random(shape, "float32") end,
  function(g, shape) return g:uniform(-1, 3, shape) end,
  function(g, shape) return g:normal(1, 2, shape) end,
  function(g, shape) return g:normal(1, 2, shape, "float32") end,
  function(g, shape) return g:integers(1, 1000003, shape) end,
  function(g, shape) return g:poisson(3.5, shape) end,
  function(g, shape) return g:poisson(5000.0, shape) end,
  function(g, shape) return g:poisson(1e15, shape) end,
}

function suite.test_fusion_and_layout_do_not_change_the_bits()
  for _, sample in ipairs(t.cover(samplers, 4, 2)) do
    local function draw(shape) return sample(np.random.generator(3), shape) end
    local stored = draw{37 * 41}
    np.sync(stored)
    local matrix = stored:reshape{37, 41}
    t.same(draw{37, 41} * 2, matrix * 2)
    local target = np.zeros({41, 37}, stored.dtype)
    target.T:set(draw{37, 41})
    t.same(target.T, matrix)
    t.same(draw{37, 41}:max(1), matrix:max(1))
    t.same(draw{41} + np.zeros({2, 1}, stored.dtype), {matrix[1]:totable(), matrix[1]:totable()})
  end
end

function suite.test_both_devices_draw_the_same_bits()
  lu.skipIf(not t.gpu, "needs a GPU")
  local n = t.size(100003, 5003)
  for i, sample in ipairs(samplers) do
    t.same(sample(np.random.generator(i), {n}), sample(np.random.generator(i), {n, device = "cpu"}),
      "sampler " .. i)
  end
  local rates = np.array(t.list(n, function(i) return 10 ^ (17 * i / n - 2.01) end))
  t.same(np.random.generator(1):poisson(rates), np.random.generator(1):poisson(rates:to("cpu")))
end

return suite
