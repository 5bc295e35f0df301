---@meta
-- Shifting an array's elements round its axes.
-- luacheck: no unused

---@class neap
local np = {}

---A copy with the elements moved `shift` places along an axis; those that leave at one end enter at
---the other. With no axis they move in row-major order. Lists give several shifts and axes.
---```lua
---print(np.roll({1, 2, 3, 4}, 1), np.roll({{1, 2, 3}}, -1, 2)) --> [4 1 2 3] [[2 3 1]]
---```
---@param x neap.Operand
---@param shift neap.Integer|neap.Integer[]
---@param axis? neap.Axes|{axis: neap.Axes}
---@return neap.Array
function np.roll(x, shift, axis) end
