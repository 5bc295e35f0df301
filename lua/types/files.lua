---@meta
-- luacheck: no unused

---@class neap
local np = {}

---@class neap.LoadOptions
---@field name? string the one array to load, or the path of one entry of a checkpoint: "model/w"
---@field device? neap.Device
---@field pinned? boolean
---@field metadata? boolean also return the strings that a `.safetensors` file holds, by key

---@class neap.SaveOptions
---@field compress? boolean deflate a `.npz` file, as NumPy's `savez_compressed` does
---@field metadata? table<string, string> for a `.safetensors` file
---@field checkpoint? boolean keep numbers and lists as they are, even if all could be arrays

---The array in a `.npy` file, a table of arrays by name from `.npz` and `.safetensors`, or the
---table that a checkpoint holds. The contents tell the format, the file is read at once, and
---pickles are refused.
---```lua
---np.save("fit.npz", {w = np.array{1, 2, 3}, bias = 0.5})
---print(np.load("fit.npz").bias, np.load("fit.npz", {name = "w"})) --> 0.5	[1 2 3]
---```
---@param path string
---@param options? neap.LoadOptions
---@return neap.Array|table|any value
---@return table<string, string>? metadata
function np.load(path, options) end

---Writes an array as `.npy`, or a table of arrays by name as `.npz` or, if the path ends so, as
---`.safetensors`. It waits, adds no suffix to the path, and leaves an old file whole if it fails.
---
---Any other table is a checkpoint: a `.npz` file that keeps nested tables of arrays, numbers,
---booleans, strings, sparse matrices and generators as they are. With `{checkpoint = true}` every
---table is, so that numbers and lists never come back as arrays.
---```lua
---np.save("counts.npy", np.range(1, 3))
---print(np.load("counts.npy")) --> [1 2 3]
---np.save("run.npz", {model = {w = np.ones(2)}, step = 7, note = "warm"})
---print(np.load("run.npz").model.w, np.load("run.npz").note) --> [1. 1.]	warm
---```
---@param path string
---@param value neap.Operand|table
---@param options? neap.SaveOptions
function np.save(path, value, options) end
