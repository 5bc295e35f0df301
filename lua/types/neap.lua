---@meta neap
-- The module. The files beside this one, and lua/neap/composite, add its functions.

---@alias neap.Dtype
---| "bool"
---| "int8"
---| "int16"
---| "int32"
---| "int64"
---| "uint8"
---| "uint16"
---| "uint32"
---| "uint64"
---| "float16"
---| "bfloat16"
---| "float32"
---| "float64"

---NumPy-like arrays that run lazily on a CUDA GPU or the CPU. Indices and axes count from 1, and
---ranges include both ends. A function whose first argument is an array is also a method, and
---options go in a last table.
---```lua
---local x = np.array{{1, 2, 3}, {4, 5, 6}}
---print(x[2][1], x["1, 2:3"], x:sum{axis = 2}) --> 4 [2 3] [6 15]
---```
---@class neap
---@field random neap.Random
---@field linalg neap.Linalg
---@field pi number
---@field e number
---@field inf number
---@field nan number
---@field version string
---@field newaxis "None" in a table of indices, adds an axis
---@field bool "bool"
---@field int8 "int8"
---@field int16 "int16"
---@field int32 "int32"
---@field int64 "int64"
---@field uint8 "uint8"
---@field uint16 "uint16"
---@field uint32 "uint32"
---@field uint64 "uint64"
---@field float16 "float16"
---@field bfloat16 "bfloat16"
---@field float32 "float32"
---@field float64 "float64"
local np = {}

return np
