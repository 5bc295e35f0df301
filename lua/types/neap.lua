---@meta neap
-- The module.
-- luacheck: no unused

---NumPy-like arrays, counted from 1, that run lazily on a CUDA GPU or the CPU.
---@class neap
---@field random neap.Random
---@field linalg neap.Linalg
---@field pi number
---@field e number
---@field inf number
---@field nan number
---@field version string
local np = {}

---@class neap.LinspaceOptions: neap.CreateOptions
---@field endpoint? boolean whether `stop` is included; true by default

---@class neap.Stats
---@field launches integer kernels and library calls
---@field copies integer transfers between devices
---@field syncs integer reads that had to run or wait for queued work
---@field compiles integer
---@field cache_hits integer
---@field bytes_in_use integer
---@field peak_bytes integer

---@alias neap.Comparison "=="|"~="|"<"|"<="|">"|">="

---A new array with the elements of a nested list, which may hold arrays, or of another array.
---@param values neap.Operand
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.array(values, options) end

---An array whose elements are not set.
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.empty(shape, options) end

---An array of zeros.
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.zeros(shape, options) end

---An array of ones.
---@param shape neap.Shape
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.ones(shape, options) end

---An array filled with a value, which gives the default type.
---@param shape neap.Shape
---@param value neap.Operand
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.full(shape, value, options) end

---The numbers from `first` to `last`, both included.
---@param first neap.Number
---@param last neap.Number
---@param step? neap.Number|neap.Dtype|neap.CreateOptions
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.range(first, last, step, options) end

---NumPy's: the numbers from `start`, or 0 if there is one argument, up to but not including
---`stop`.
---@param start neap.Number
---@param stop? neap.Number|neap.Dtype|neap.CreateOptions
---@param step? neap.Number|neap.Dtype|neap.CreateOptions
---@param options? neap.Dtype|neap.CreateOptions
---@return neap.Array
function np.arange(start, stop, step, options) end

---Evenly spaced numbers, 50 by default.
---@param start neap.Number
---@param stop neap.Number
---@param count? neap.Integer
---@param options? neap.Dtype|neap.LinspaceOptions
---@return neap.Array
function np.linspace(start, stop, count, options) end

---Runs `branch` at once, but its stores take effect only if the condition, which the device
---decides with no wait, is non-zero. A read inside is an error, and so is using afterwards an
---array computed inside.
---@param condition neap.Number
---@param branch fun()
---@param otherwise? fun()
---@overload fun(a: neap.Number, op: neap.Comparison, b: neap.Number, branch: fun(), other?: fun())
function np.when(condition, branch, otherwise) end

---Runs all queued work that is still referenced, and waits for it.
---@param ... any
function np.sync(...) end

---Totals so far.
---@return neap.Stats
function np.stats() end

---Monotonic wall-clock seconds. It does not wait.
---@return number
function np.clock() end

---The median seconds of warm runs, each until its result is ready.
---@param job function
---@return number
function np.timeit(job) end

---Runs `job`, and tells what its operations became: the loops and their trip counts, the steps
---with their Lua lines, the reason for each cut, and why a loop was not rolled. Work that nothing
---refers to is dropped, so `job` should return its results.
---@param job function
---@return string
function np.explain(job) end

---The default device.
---@return neap.Device
function np.device() end

---Runs a file as a chunk in which 0-d arrays compare like numbers, and gives its results.
---@param path string
---@return any ...
function np.dofile(path) end

-- Each method of an array is a function too.

---A copy in another type. A float becomes an integer by truncating and saturating, NaN to 0.
---@param x neap.Operand
---@param dtype neap.Dtype
---@return neap.Array
function np.astype(x, dtype) end

---A row-major copy.
---@param x neap.Operand
---@return neap.Array
function np.copy(x) end

---Queues a copy on a device, even where the array is there already.
---@param x neap.Operand
---@param device neap.Device|neap.Placement
---@param options? neap.Placement
---@return neap.Array
function np.to(x, device, options) end

---A view of a row-major contiguous array, else a copy. One size may be -1.
---@param x neap.Operand
---@param shape neap.Shape
---@param ... neap.Integer
---@return neap.Array
function np.reshape(x, shape, ...) end

---A view with the axes in the given order, or else reversed.
---@param x neap.Operand
---@param axes? neap.Axes
---@param ... neap.Integer
---@return neap.Array
function np.transpose(x, axes, ...) end

---A view with a new axis of length 1.
---@param x neap.Operand
---@param axis neap.Integer
---@return neap.Array
function np.expand_dims(x, axis) end

---A read-only view of a larger shape.
---@param x neap.Operand
---@param shape neap.Shape
---@return neap.Array
function np.broadcast_to(x, shape) end

---A view of a matrix's row.
---@param x neap.Operand
---@param i neap.Integer
---@return neap.Array
function np.row(x, i) end

---A view of a matrix's column.
---@param x neap.Operand
---@param j neap.Integer
---@return neap.Array
function np.col(x, j) end

---A copy of one element as a 0-d array, with no wait. Of a mask, a Lua boolean.
---@param x neap.Operand
---@param ... neap.Integer
---@return neap.Array
function np.at(x, ...) end

---Stores into the whole array. The value is read in full before anything is written.
---@param x neap.Array
---@param value neap.Operand
function np.set(x, value) end

---A copy of the rows that integer ids of any shape pick; along axis 1 by default.
---@param x neap.Operand
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function np.gather(x, ids, axis, options) end

---The same as `gather`.
---@param x neap.Operand
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function np.take(x, ids, axis, options) end

---Adds values into the rows that the ids pick, once for each time that an id appears.
---@param x neap.Array
---@param ids neap.Operand
---@param values neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
function np.scatter_add(x, ids, values, axis, options) end

---Copies `height` rows of `width` elements between contiguous arrays whose rows start a pitch of
---elements apart.
---@param x neap.Array
---@param dst_pitch neap.Integer
---@param src neap.Array
---@param src_pitch neap.Integer
---@param width neap.Integer
---@param height neap.Integer
function np.copy2d(x, dst_pitch, src, src_pitch, width, height) end

---Waits, and gives the only element.
---@param x neap.Operand
---@return number|boolean
function np.item(x) end

---Waits, and gives the elements as nested lists.
---@param x neap.Operand
---@return any
function np.totable(x) end

---Drops this handle early. Other views and queued work keep the memory.
---@param x neap.Array
function np.free(x) end

---The sum, along some axes or all.
---@param x neap.Operand
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function np.sum(x, axis, options) end

---The mean, along some axes or all.
---@param x neap.Operand
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function np.mean(x, axis, options) end

---The least element, along some axes or all.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function np.min(x, axis, options) end

---The greatest element, along some axes or all.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function np.max(x, axis, options) end

---The position of the least element, from 1. A Lua integer without an axis or `keepdims`.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.argmin(x, axis, options) end

---The position of the greatest element, from 1. A Lua integer without an axis or `keepdims`.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.argmax(x, axis, options) end

---How many elements are not zero. A Lua integer without an axis or `keepdims`.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function np.count_nonzero(x, axis, options) end

---Whether any element is non-zero. A Lua boolean if no axis remains.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function np.any(x, axis, options) end

---Whether every element is non-zero. A Lua boolean if no axis remains.
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function np.all(x, axis, options) end

---Whether `abs(x - y) <= atol + rtol * abs(y)` everywhere.
---@param x neap.Operand
---@param y neap.Operand
---@param options? neap.CloseOptions
---@return boolean|neap.Array
function np.allclose(x, y, options) end

---Whether the shapes and all the elements are equal.
---@param x neap.Operand
---@param y neap.Operand
---@param options? neap.EqualOptions
---@return boolean|neap.Array
function np.array_equal(x, y, options) end

---The dot product of vectors, or the product of matrices.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.dot(x, y) end

---The matrix product.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.matmul(x, y) end

---The product of each element of `x` with each element of `y`, as a matrix.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.outer(x, y) end

---The polynomial with coefficients `p`, from the highest power down, at each element of `x`.
---@param p neap.Operand
---@param x neap.Operand
---@return neap.Array
function np.polyval(p, x) end

---The coefficients, from the highest power down, of the least-squares polynomial for `y` on `x`.
---@param x neap.Operand
---@param y neap.Operand
---@param degree integer
---@param options? number|neap.PolyfitOptions a number is `rcond`
---@return neap.Array coefficients
---@return neap.Array ... what `full` or `cov` asks for
function np.polyfit(x, y, degree, options) end

---The matrix whose `n` columns are powers of the vector `x`, from the highest down.
---@param x neap.Operand
---@param n? integer|{N: integer?, increasing: boolean?}
---@param increasing? boolean|{increasing: boolean?}
---@return neap.Array
function np.vander(x, n, increasing) end

---`-x`, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.negative(x) end

---`~x`, elementwise.
---@param x neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.invert(x, options) end

---The absolute value, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.abs(x) end

---The square root, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.sqrt(x) end

---The exponential, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.exp(x) end

---The natural logarithm, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.log(x) end

---The sine, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.sin(x) end

---The cosine, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.cos(x) end

---The hyperbolic tangent, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.tanh(x) end

---The floor, elementwise.
---@param x neap.Operand
---@return neap.Array
function np.floor(x) end

---`x + y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.add(x, y) end

---`x - y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.subtract(x, y) end

---`x * y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.multiply(x, y) end

---`x / y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.divide(x, y) end

---`x // y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.floor_divide(x, y) end

---`x % y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.remainder(x, y) end

---`x ^ y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.power(x, y) end

---`x & y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.bitwise_and(x, y, options) end

---`x | y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.bitwise_or(x, y, options) end

---`x ~ y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.bitwise_xor(x, y, options) end

---`x << y`, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.left_shift(x, y) end

---`x >> y`, keeping the sign, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.right_shift(x, y) end

---The lesser of the two, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.minimum(x, y) end

---The greater of the two, elementwise.
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.maximum(x, y) end

---The mask of `x == y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.eq(x, y, options) end

---The mask of `x ~= y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.ne(x, y, options) end

---The mask of `x < y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.lt(x, y, options) end

---The mask of `x <= y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.le(x, y, options) end

---The mask of `x > y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.gt(x, y, options) end

---The mask of `x >= y`. A Lua boolean if neither has axes.
---@param x neap.Operand
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function np.ge(x, y, options) end

---`a` where `x` holds, and `b` elsewhere.
---@param x neap.Operand
---@param a neap.Operand
---@param b neap.Operand
---@return neap.Array
function np.where(x, a, b) end

return np
