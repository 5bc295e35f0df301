---@meta
-- Random picks and orders, and Sobol' points.
-- luacheck: no unused

---@class neap.Random
local random = {}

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
