---@meta
-- Running totals, sorting, searching and counting. See src/ir/calls.def for cumsum and its kin.
-- luacheck: no unused

---@class neap
local np = {}

---@class neap.ScanOptions
---@field axis? neap.Integer
---@field dtype? neap.Dtype that of a sum by default
---@field include_initial? boolean start with the total of no elements

---@class neap.SortOptions
---@field axis? neap.Integer the last by default
---@field descending? boolean
---@field stable? boolean changes nothing, as every sort is stable
---@field kind? "stable"|"quicksort"|"mergesort"|"heapsort" nor does this

---@class neap.HistogramOptions
---@field bins? neap.Integer|neap.Operand a number of equal bins (10 by default), or their edges
---@field range? number[] the first and last edge of equal bins; the extremes of `x` by default
---@field density? boolean divide by the total and by each bin's width
---@field weights? neap.Operand what each element adds to its bin, in place of 1

---The array API standard's `cumsum`, which needs an axis for all but a vector.
---```lua
---print(np.cumulative_sum({1, 2, 3}, {include_initial = true})) --> [0 1 3 6]
---```
---@param x neap.Operand
---@param axis? neap.Integer|neap.Dtype|neap.ScanOptions
---@param dtype? neap.Dtype|neap.ScanOptions
---@return neap.Array
function np.cumulative_sum(x, axis, dtype) end

---The array API standard's `cumprod`, which needs an axis for all but a vector.
---```lua
---print(np.cumulative_prod({2, 3}, {include_initial = true})) --> [1 2 6]
---```
---@param x neap.Operand
---@param axis? neap.Integer|neap.Dtype|neap.ScanOptions
---@param dtype? neap.Dtype|neap.ScanOptions
---@return neap.Array
function np.cumulative_prod(x, axis, dtype) end

---A sorted copy: unlike NumPy's method, `x:sort()` leaves `x` as it is, and is an error as a
---statement. Equal elements keep their order, and NaN comes last in either direction.
---```lua
---print(np.sort{3, 1, 2}, np.sort({3, 1, 2}, {descending = true})) --> [1 2 3] [3 2 1]
---```
---@param x neap.Operand
---@param axis? neap.Integer|neap.SortOptions the last by default
---@param options? neap.SortOptions
---@return neap.Array
function np.sort(x, axis, options) end

---The indices that put `x` in the order of `sort`.
---```lua
---print(np.argsort{30, 10, 20}) --> [2 3 1]
---```
---@param x neap.Operand
---@param axis? neap.Integer|neap.SortOptions the last by default
---@param options? neap.SortOptions
---@return neap.Array
function np.argsort(x, axis, options) end

---The index, from 1 to `#x + 1`, at which each value would enter the ascending vector `x`.
---```lua
---print(np.searchsorted({10, 20, 30}, {5, 20, 35})) --> [1 2 4]
---```
---@param x neap.Operand
---@param values neap.Operand
---@param side? "left"|"right"|{side: string?, sorter: neap.Operand?} of any equal elements
---@param sorter? neap.Operand the indices that put `x` in order, if it is not
---@return neap.Array
function np.searchsorted(x, values, side, sorter) end

---The indices of the elements that are not zero, as one vector for each axis. It waits.
---```lua
---print(np.nonzero{{0, 7}, {8, 0}}) --> [1 2] [2 1]
---```
---@param x neap.Operand
---@return neap.Array ...
function np.nonzero(x) end

---Element `k` counts the value `k` in an integer vector, or sums its weights. Values start at 1, so
---add 1 to any that start at 0. It waits for the greatest value, unless `length` is given.
---```lua
---print(np.bincount{1, 3, 3}, np.bincount({1, 3, 3}, {length = 4})) --> [1 0 2] [1 0 2 0]
---```
---@param x neap.Operand
---@param weights? neap.Operand|{weights: neap.Operand?, minlength: integer?, length: integer?}
---@param minlength? neap.Integer|{minlength: integer?, length: integer?}
---@return neap.Array
function np.bincount(x, weights, minlength) end

---Counts the elements in each bin. A bin holds its lower edge, and the last its upper edge too.
---Where the range comes from `x`, NaN and infinity are errors; otherwise they count nowhere.
---`bins` is a count or the edges, not a rule such as NumPy's `"auto"`.
---```lua
---print(np.histogram({1, 2, 2, 5}, 2)) --> [3 1] [1. 3. 5.]
---```
---@param x neap.Operand
---@param bins? neap.Integer|neap.Operand|neap.HistogramOptions
---@param range? number[]|neap.HistogramOptions
---@param options? neap.HistogramOptions
---@return neap.Array counts
---@return neap.Array edges
function np.histogram(x, bins, range, options) end

---The edges that `histogram` would use.
---```lua
---print(np.histogram_bin_edges({1, 2, 2, 5}, 2)) --> [1. 3. 5.]
---```
---@param x neap.Operand
---@param bins? neap.Integer|neap.Operand|{bins: neap.Operand?, range: number[]?}
---@param range? number[]|{range: number[]}
---@return neap.Array
function np.histogram_bin_edges(x, bins, range) end
