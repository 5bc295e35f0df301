---@meta neap
-- The module. The files beside this one, and lua/neap/composite, add its functions.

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
local np = {}

return np
