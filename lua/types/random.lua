---@meta
-- Generators of random numbers. The distributions are the rows of kernels/samplers.def.
-- luacheck: no unused

---The default generator's functions. With Lua numbers for parameters, and no shape, type or device,
---a draw is a Lua number.
---@class neap.Random
local random = {}

---Has the functions of `np.random` as methods, and a stream of its own.
---@class neap.Generator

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

---The stream's place, for `set_state`: one line of text or, for a file of arrays, its bytes as a
---`uint8` vector. Every later release can restore it.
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
