---@meta
-- Random numbers. Without a shape, a draw takes that of its parameters.
-- luacheck: no unused

---The default generator's functions. With Lua numbers for parameters, and no shape, type or device,
---a draw is a Lua number.
---@class neap.Random
local random = {}

---Has the functions of `np.random` as methods, and a stream of its own.
---@class neap.Generator

---@class neap.ChoiceOptions
---@field shape? neap.Shape
---@field replace? boolean whether one may be picked again; true by default
---@field p? neap.Operand the probability of each; they must sum to 1
---@field axis? neap.Integer
---@field device? neap.Device for a count or a list

---@class neap.SobolOptions
---@field dtype? neap.Dtype
---@field scramble? boolean true by default
---@field offset? neap.Integer how many points to skip
---@field device? neap.Device

---@class neap.GeneratorOptions
---@field first? neap.Integer the first row, from 1
---@field last? neap.Integer

---A generator with a stream of its own, seeded by the system if there is no seed. With `first` and
---`last`, each draw is just those rows of what it would be for a taller array.
---```lua
---local a, b = np.random.generator(7), np.random.generator(7)
---print(np.array_equal(a:random{3}, b:random{3})) --> true
---```
---@param seed? neap.Integer
---@param options? neap.GeneratorOptions
---@return neap.Generator
function random.generator(seed, options) end

---Starts the stream afresh, from the system's entropy if there is no seed.
---```lua
---np.random.seed(7)
---print(np.random.random() == np.random.generator(7):random()) --> true
---```
---@param seed? neap.Integer
function random.seed(seed) end

---The stream's place, for `set_state`: one line of text or, for `np.save`, its bytes as a `uint8`
---vector. Every later release can restore it.
---```lua
---print(np.random.generator(42):get_state():sub(1, 30)) --> neap-random:1:000000000000002a
---```
---@param format? "text"|"array"|{format: "text"|"array"}
---@return string|neap.Array
function random.get_state(format) end

---Goes on from where `get_state` was called. A state that is damaged, or from a newer format, is an
---error and changes nothing.
---```lua
---local state, first = np.random.get_state(), np.random.random()
---np.random.set_state(state)
---print(np.random.random() == first) --> true
---```
---@param state string|neap.Array
function random.set_state(state) end

---Uniform on [0, 1).
---```lua
---print(np.random.random{100}:max() < 1) --> true
---```
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.random(shape, options) end

---Uniform on [low, high), by default [0, 1).
---```lua
---print(np.random.uniform(5, 6, {100}):min() >= 5) --> true
---```
---@param low? neap.Operand
---@param high? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.uniform(low, high, shape, options) end

---Integers from `low` to `high`. Unlike in NumPy, both are included.
---```lua
---print(np.random.integers(1, 6, {1000}):max()) --> 6
---```
---@param low neap.Operand
---@param high neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.integers(low, high, shape, options) end

---Normal, by default with mean 0 and standard deviation 1.
---```lua
---print(np.random.normal(10, 2, {10000}):mean():rint():item()) --> 10.0
---```
---@param mean? neap.Operand
---@param std? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.normal(mean, std, shape, options) end

---Normal, with mean 0 and standard deviation 1.
---```lua
---print(np.random.standard_normal{10000}:std():rint():item()) --> 1.0
---```
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.standard_normal(shape, options) end

---Numbers whose logarithm is normal, by default with mean 0 and standard deviation 1.
---```lua
---print(np.random.lognormal(3, 1, {10000}):log():mean():rint():item()) --> 3.0
---```
---@param mean? neap.Operand
---@param sigma? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.lognormal(mean, sigma, shape, options) end

---Exponential, with the mean `scale`: 1 by default.
---```lua
---print(np.random.exponential(2, {10000}):mean():rint():item()) --> 2.0
---```
---@param scale? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.exponential(scale, shape, options) end

---Gamma, with the mean `k * scale`. The default scale is 1.
---```lua
---print(np.random.gamma(2, 3, {10000}):mean():rint():item()) --> 6.0
---```
---@param k neap.Operand the shape parameter, which NumPy calls `shape`
---@param scale? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.gamma(k, scale, shape, options) end

---Beta, on [0, 1], with the mean `a / (a + b)`.
---```lua
---print((np.random.beta(2, 8, {10000}):mean() * 10):rint():item()) --> 2.0
---```
---@param a neap.Operand
---@param b neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.beta(a, b, shape, options) end

---Chi-square, with `df` degrees of freedom.
---```lua
---print(np.random.chisquare(4, {10000}):mean():rint():item()) --> 4.0
---```
---@param df neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.chisquare(df, shape, options) end

---Student's t, with `df` degrees of freedom.
---```lua
---print(np.random.standard_t(30, {10000}):std():rint():item()) --> 1.0
---```
---@param df neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.standard_t(df, shape, options) end

---A mask that holds with probability `p`: 0.5 by default. With no axes it gives a Lua boolean.
---```lua
---print(np.random.bernoulli{0, 1}) --> [False  True]
---```
---@param p? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array|boolean
function random.bernoulli(p, shape, options) end

---The successes in `n` trials of probability `p`, exact for each `n` up to 9e15.
---```lua
---print(np.random.binomial(10, {0, 1})) --> [ 0 10]
---```
---@param n neap.Operand
---@param p neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.binomial(n, p, shape, options) end

---The trials of probability `p` up to and including the first success.
---```lua
---print(np.random.geometric(0.5, {1000}):min()) --> 1
---```
---@param p neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.geometric(p, shape, options) end

---Poisson counts, exact for each rate from 0 to 1e15. The default rate is 1.
---```lua
---print(np.random.poisson(3, {10000}):mean():rint():item()) --> 3.0
---```
---@param rate? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.poisson(rate, shape, options) end

---Random picks from the slices of `a` along an axis (the first by default), or from the integers 1
---to `a`. Their shape takes the place of that axis.
---```lua
---print(np.random.choice({10, 20, 30}, {2}, {p = {0, 1, 0}})) --> [20 20]
---print(np.random.choice(3, {3, replace = false}):sort()) --> [1 2 3]
---```
---@param a neap.Operand
---@param shape? neap.Shape|neap.ChoiceOptions
---@param replace? boolean|neap.ChoiceOptions
---@param p? neap.Operand
---@param axis? neap.Integer
---@return neap.Array
function random.choice(a, shape, replace, p, axis) end

---The integers 1 to `a` in random order, or a copy of the array `a` that is shuffled along an axis:
---the first by default.
---```lua
---print(np.random.permutation(4):sort()) --> [1 2 3 4]
---```
---@param a neap.Operand
---@param axis? neap.Integer|{axis: neap.Integer?, device: neap.Device?}
---@return neap.Array
function random.permutation(a, axis) end

---Puts the slices of `x` along an axis, the first by default, in random order. It writes in place.
---```lua
---local x = np.range(1, 4)
---np.random.shuffle(x)
---print(x:sum()) --> 10
---```
---@param x neap.Array
---@param axis? neap.Integer|{axis: neap.Integer}
function random.shuffle(x, axis) end

---Sobol' points, which fill [0, 1) evenly: `{points}`, or `{points, dimensions}` with up to 20,000
---dimensions. A power of two of them is best. It needs the cuRAND library, but no GPU.
---```lua
---local found, points = pcall(np.random.sobol, {4, scramble = false})
---print(not found or np.array_equal(points, {0, 0.5, 0.75, 0.25})) --> true
---```
---@param shape neap.Shape
---@param options? neap.Dtype|neap.SobolOptions
---@return neap.Array
function random.sobol(shape, options) end
