---@meta
-- Random numbers. Without a shape, a draw takes that of its parameters.
-- luacheck: no unused

---The default generator's functions.
---@class neap.Random
local random = {}

---@class neap.Generator
local Generator = {}

---A generator with a stream of its own.
---@param seed? neap.Integer
---@return neap.Generator
function random.generator(seed) end

---Uniform on [0, 1).
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.random(shape, options) end

---Uniform on [low, high), by default [0, 1).
---@param low? neap.Operand
---@param high? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.uniform(low, high, shape, options) end

---Normal, by default with mean 0 and standard deviation 1.
---@param mean? neap.Operand
---@param std? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.normal(mean, std, shape, options) end

---Integers from `low` to `high`, both included.
---@param low neap.Operand
---@param high neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.integers(low, high, shape, options) end

---Poisson counts, exact for each rate from 0 to 1e15. The default rate is 1.
---@param rate? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function random.poisson(rate, shape, options) end

---Starts the stream afresh, from the system's entropy if there is no seed.
---@param seed? neap.Integer
function random.seed(seed) end

---Uniform on [0, 1).
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function Generator:random(shape, options) end

---Uniform on [low, high), by default [0, 1).
---@param low? neap.Operand
---@param high? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function Generator:uniform(low, high, shape, options) end

---Normal, by default with mean 0 and standard deviation 1.
---@param mean? neap.Operand
---@param std? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function Generator:normal(mean, std, shape, options) end

---Integers from `low` to `high`, both included.
---@param low neap.Operand
---@param high neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function Generator:integers(low, high, shape, options) end

---Poisson counts, exact for each rate from 0 to 1e15. The default rate is 1.
---@param rate? neap.Operand
---@param shape? neap.Shape|neap.Dtype
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function Generator:poisson(rate, shape, options) end

---Starts the stream afresh, from the system's entropy if there is no seed.
---@param seed? neap.Integer
function Generator:seed(seed) end
