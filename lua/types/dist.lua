---@meta neap.dist
-- luacheck: no unused

---Work across processes, on MPI. But for `range`, all ranks must make the same calls in the same
---order.
---@class neap.Dist
---@field rank integer this process, from 1
---@field size integer how many there are
---@field cuda_aware boolean whether MPI is given GPU memory as it is; a script may change it
local dist = {}

---@alias neap.Combination "sum"|"prod"|"min"|"max"|"any"|"all"

---The first and last of this rank's share of so many rows. Earlier ranks get one more if they
---cannot all have as many, and an empty share has `last == first - 1`.
---```lua
---local dist = require "neap.dist"
---print(dist.range(10)) --> 1	10
---```
---@param rows neap.Integer
---@param rank? neap.Integer another rank to ask about
---@return integer first
---@return integer last
function dist.range(rows, rank) end

---A generator for this rank's share of so many rows. Its draws are those rows of what
---`np.random.generator(seed)` would give. Without a seed, rank 1 draws one from `np.random`.
---```lua
---local dist = require "neap.dist"
---local whole = dist.allgather(dist.generator(3, 7):random{3})
---print(np.array_equal(whole, np.random.generator(7):random{3})) --> true
---```
---@param rows neap.Integer
---@param seed? neap.Integer
---@return neap.Generator
function dist.generator(rows, seed) end

---Combines the ranks' values, element by element and in the order of the ranks. Each gets the same
---bits, of the type that `np.sum` and its kin give. A Lua number or boolean gives one. A number
---may stand for the other ranks' 0-d arrays, as where a share is empty.
---```lua
---local dist = require "neap.dist"
---print(dist.allreduce(np.array{1, 2}), dist.allreduce(dist.rank, "max")) --> [1 2]	1
---```
---@param x neap.Operand
---@param op? neap.Combination|{op: neap.Combination} "sum" by default
---@return neap.Array|number|boolean
function dist.allreduce(x, op) end

---The root's array, number, boolean or string. The other ranks may pass `nil`, or an array like the
---root's to say on which device they want theirs.
---```lua
---local dist = require "neap.dist"
---print(dist.broadcast(dist.rank == 1 and np.array{1, 2} or nil)) --> [1 2]
---```
---@param x? neap.Operand|string
---@param root? neap.Integer|{root: neap.Integer} 1 by default
---@return any
function dist.broadcast(x, root) end

---The rows of all ranks, joined in their order. A value with no axes counts as one row.
---```lua
---local dist = require "neap.dist"
---print(dist.allgather(np.range(dist.range(3)))) --> [1 2 3]
---```
---@param x neap.Operand
---@return neap.Array
function dist.allgather(x) end

---Waits until all ranks have come here, and have run their queued work.
---```lua
---require("neap.dist").barrier()
---```
function dist.barrier() end

---@class neap.ExchangeOptions
---@field width? neap.Integer ghost rows at each end; 1 by default
---@field periodic? boolean whether the first row follows the last

---Fills the ghost rows at both ends of `x` with the nearest rows that other ranks own. Ghosts past
---either end of the whole are left alone, unless it is periodic.
---```lua
---local dist, x = require "neap.dist", np.array{0, 1, 2, 3, 0}
---dist.exchange(x, {periodic = true})
---print(x) --> [3 1 2 3 1]
---```
---@param x neap.Array this rank's rows, between its ghosts
---@param options? neap.Integer|neap.ExchangeOptions
function dist.exchange(x, options) end

---`np.linalg.lstsq` for the rows of all ranks, which send each other only small triangles. It
---waits, and each rank gets the same results.
---```lua
---local dist = require "neap.dist"
---print(np.round((dist.lstsq({{1, 1}, {1, 2}, {1, 3}}, {3, 5, 7})))) --> [1. 2.]
---```
---@param a neap.Operand this rank's rows of the matrix
---@param b neap.Operand and those of a vector or a matrix
---@param options? number|{rcond: number}
---@return neap.Array x
---@return neap.Array residuals
---@return neap.Array rank
---@return neap.Array singular
function dist.lstsq(a, b, options) end

---@class neap.DistLoadOptions
---@field name? string the array to load from a `.safetensors` file
---@field device? neap.Device

---This rank's share of the rows in a `.npy` or `.safetensors` file. It reads no others, and only
---once all ranks have come.
---```lua
---np.save("rows.npy", np.range(1, 3))
---print(require("neap.dist").load("rows.npy")) --> [1 2 3]	3
---```
---@param path string
---@param options? string|neap.DistLoadOptions
---@return neap.Array share
---@return integer rows in the whole file
function dist.load(path, options) end

---Writes the rows of all ranks, in their order, as one `.npy` file. Like `np.save`, it leaves an
---old file whole if it fails.
---```lua
---local dist = require "neap.dist"
---dist.save("rows.npy", np.range(dist.range(3)))
---print(np.load("rows.npy")) --> [1 2 3]
---```
---@param path string
---@param x neap.Operand
function dist.save(path, x) end

return dist
