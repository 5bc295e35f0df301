---@meta
-- New arrays, and copies.
-- luacheck: no unused

---@class neap
local np = {}

---@class neap.LinspaceOptions: neap.CreateOptions
---@field endpoint? boolean whether `stop` is included; true by default
---@field num? neap.Integer the count

---A new array with the elements of a nested list, which may hold arrays, or of another array.
---```lua
---print(np.array({1, 2, 3}, "float32")) --> [1. 2. 3.]
---```
---@param values neap.Operand
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.array(values, options) end

---An array whose elements are not set.
---```lua
---print(np.empty{2, 3}.size) --> 6
---```
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.empty(shape, options) end

---An array of zeros.
---```lua
---print(np.zeros{3, dtype = "int32"}) --> [0 0 0]
---```
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.zeros(shape, options) end

---An array of ones.
---```lua
---print(np.ones(3)) --> [1. 1. 1.]
---```
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.ones(shape, options) end

---An array filled with a value, which gives the default type.
---```lua
---print(np.full({3}, 7)) --> [7 7 7]
---```
---@param shape neap.Shape
---@param value neap.Operand
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.full(shape, value, options) end

---The numbers from `first` to `last`, both included.
---```lua
---print(np.range(1, 7, 2)) --> [1 3 5 7]
---```
---@param first neap.Number
---@param last neap.Number
---@param step? neap.Number|neap.Dtype|neap.CreateOptions
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.range(first, last, step, options) end

---NumPy's: the numbers from `start`, or 0 if there is one argument, up to but not including
---`stop`.
---```lua
---print(np.arange(4)) --> [0 1 2 3]
---```
---@param start neap.Number
---@param stop? neap.Number|neap.Dtype|neap.CreateOptions
---@param step? neap.Number|neap.Dtype|neap.CreateOptions
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.arange(start, stop, step, options) end

---Evenly spaced numbers, 50 by default.
---```lua
---print(np.linspace(0, 1, 3)) --> [0. 0.5 1. ]
---```
---@param start neap.Number
---@param stop neap.Number
---@param count? neap.Integer|neap.LinspaceOptions
---@param options? neap.Dtype|neap.LinspaceOptions
---@return neap.Array
function np.linspace(start, stop, count, options) end

---A copy in another type. A float becomes an integer by truncating and saturating, NaN to 0.
---```lua
---print(np.array{1.9, -1.9, 300}:astype("int8")) --> [  1  -1 127]
---```
---@param x neap.Operand
---@param dtype neap.Dtype
---@return neap.Array
function np.astype(x, dtype) end

---A row-major copy.
---```lua
---local x = np.array{1, 2}
---x:copy():set(0)
---print(x) --> [1 2]
---```
---@param x neap.Operand
---@return neap.Array
function np.copy(x) end

---Queues a copy on a device, even where the array is there already.
---```lua
---print(np.ones(3):to("cpu").device) --> cpu
---```
---@param x neap.Operand
---@param device neap.Device|neap.Placement
---@param options? neap.Placement
---@return neap.Array
function np.to(x, device, options) end
