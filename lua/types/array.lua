---@meta
-- Arrays, their methods, and the kinds of argument that neap takes.
-- luacheck: no unused

---@alias neap.Dtype
---| "bool"
---| "int8" | "int16" | "int32" | "int64"
---| "uint8" | "uint16" | "uint32" | "uint64"
---| "float16" | "bfloat16" | "float32" | "float64"
---@alias neap.Device "cpu"|"cuda"
---@alias neap.Number number|neap.Array a number or a 0-d array
---@alias neap.Integer number|neap.Array an integer, a whole float or a 0-d array
---@alias neap.Operand neap.Array|number|boolean|table an array, a number or a nested list
---@alias neap.Shape neap.Integer|table a size or a list of sizes, which may hold options too
---@alias neap.Axes neap.Integer|neap.Integer[] counted from 1, negative ones from the end

---@class neap.Placement
---@field device? neap.Device
---@field pinned? boolean page-locked memory on the CPU

---@class neap.CreateOptions: neap.Placement
---@field dtype? neap.Dtype

---@class neap.ReduceOptions
---@field axis? neap.Axes
---@field keepdims? boolean keep reduced axes at length 1; the result stays an array, and queues

---@class neap.SumOptions: neap.ReduceOptions
---@field dtype? neap.Dtype

---@class neap.EqualOptions: neap.ReduceOptions
---@field equal_nan? boolean

---@class neap.CloseOptions: neap.EqualOptions
---@field rtol? number 1e-5 by default
---@field atol? number 1e-8 by default

---@class neap.IdOptions
---@field axis? integer
---@field base? 0|1 0 for ids that count from 0, and are never negative

---A lazy array. Brackets give a view while axes remain, and else a Lua number or boolean:
---`x[i]`, `x[{i, j}]`, `x[{ {2, -2}, {} }]`, `x["2:-2, :"]`. `x[ids]` and `x[mask]` give copies.
---@class neap.Array
---@field shape integer[]
---@field ndim integer
---@field size integer
---@field dtype neap.Dtype
---@field device neap.Device
---@field T neap.Array a view with the axes reversed
---@field [any] any
---@operator add(neap.Operand): neap.Array
---@operator sub(neap.Operand): neap.Array
---@operator mul(neap.Operand): neap.Array
---@operator div(neap.Operand): neap.Array
---@operator idiv(neap.Operand): neap.Array
---@operator mod(neap.Operand): neap.Array
---@operator pow(neap.Operand): neap.Array
---@operator band(neap.Operand): neap.Array
---@operator bor(neap.Operand): neap.Array
---@operator bxor(neap.Operand): neap.Array
---@operator shl(neap.Operand): neap.Array
---@operator shr(neap.Operand): neap.Array
---@operator unm: neap.Array
---@operator bnot: neap.Array
---@operator len: integer
---@operator concat(string|number): string
local Array = {}

---A copy in another type. A float becomes an integer by truncating and saturating, NaN to 0.
---@param dtype neap.Dtype
---@return neap.Array
function Array:astype(dtype) end

---A row-major copy.
---@return neap.Array
function Array:copy() end

---Queues a copy on a device, even where the array is there already.
---@param device neap.Device|neap.Placement
---@param options? neap.Placement
---@return neap.Array
function Array:to(device, options) end

---A view of a row-major contiguous array, else a copy. One size may be -1.
---@param shape neap.Shape
---@param ... neap.Integer
---@return neap.Array
function Array:reshape(shape, ...) end

---A view with the axes in the given order, or else reversed.
---@param axes? neap.Axes
---@param ... neap.Integer
---@return neap.Array
function Array:transpose(axes, ...) end

---A view with a new axis of length 1.
---@param axis neap.Integer
---@return neap.Array
function Array:expand_dims(axis) end

---A read-only view of a larger shape.
---@param shape neap.Shape
---@return neap.Array
function Array:broadcast_to(shape) end

---A view of a matrix's row.
---@param i neap.Integer
---@return neap.Array
function Array:row(i) end

---A view of a matrix's column.
---@param j neap.Integer
---@return neap.Array
function Array:col(j) end

---A copy of one element as a 0-d array, with no wait. Of a mask, a Lua boolean.
---@param ... neap.Integer
---@return neap.Array
function Array:at(...) end

---Stores into the whole array. The value is read in full before anything is written.
---@param value neap.Operand
function Array:set(value) end

---A copy of the rows that integer ids of any shape pick; along axis 1 by default.
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function Array:gather(ids, axis, options) end

---The same as `gather`.
---@param ids neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
---@return neap.Array
function Array:take(ids, axis, options) end

---Adds values into the rows that the ids pick, once for each time that an id appears.
---@param ids neap.Operand
---@param values neap.Operand
---@param axis? integer|neap.IdOptions
---@param options? neap.IdOptions
function Array:scatter_add(ids, values, axis, options) end

---Copies `height` rows of `width` elements between contiguous arrays whose rows start a pitch of
---elements apart.
---@param dst_pitch neap.Integer
---@param src neap.Array
---@param src_pitch neap.Integer
---@param width neap.Integer
---@param height neap.Integer
function Array:copy2d(dst_pitch, src, src_pitch, width, height) end

---Waits, and gives the only element.
---@return number|boolean
function Array:item() end

---Waits, and gives the elements as nested lists.
---@return any
function Array:totable() end

---Drops this handle early. Other views and queued work keep the memory.
function Array:free() end

---The sum, along some axes or all.
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function Array:sum(axis, options) end

---The mean, along some axes or all.
---@param axis? neap.Axes|neap.Dtype|neap.SumOptions
---@param options? neap.Dtype|neap.SumOptions
---@return neap.Array
function Array:mean(axis, options) end

---The least element, along some axes or all.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function Array:min(axis, options) end

---The greatest element, along some axes or all.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function Array:max(axis, options) end

---The position of the least element, from 1. A Lua integer without an axis or `keepdims`.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function Array:argmin(axis, options) end

---The position of the greatest element, from 1. A Lua integer without an axis or `keepdims`.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function Array:argmax(axis, options) end

---How many elements are not zero. A Lua integer without an axis or `keepdims`.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return integer|neap.Array
function Array:count_nonzero(axis, options) end

---Whether any element is non-zero. A Lua boolean if no axis remains.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function Array:any(axis, options) end

---Whether every element is non-zero. A Lua boolean if no axis remains.
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return boolean|neap.Array
function Array:all(axis, options) end

---Whether `abs(self - y) <= atol + rtol * abs(y)` everywhere.
---@param y neap.Operand
---@param options? neap.CloseOptions
---@return boolean|neap.Array
function Array:allclose(y, options) end

---Whether the shapes and all the elements are equal.
---@param y neap.Operand
---@param options? neap.EqualOptions
---@return boolean|neap.Array
function Array:array_equal(y, options) end

---The dot product of vectors, or the product of matrices.
---@param y neap.Operand
---@return neap.Array
function Array:dot(y) end

---The matrix product.
---@param y neap.Operand
---@return neap.Array
function Array:matmul(y) end

---The product of each element of `self` with each element of `y`, as a matrix.
---@param y neap.Operand
---@return neap.Array
function Array:outer(y) end

---The polynomial with coefficients `self`, from the highest power down, at each element of `x`.
---@param x neap.Operand
---@return neap.Array
function Array:polyval(x) end

---The coefficients, from the highest power down, of the least-squares polynomial for `y` on `self`.
---@param y neap.Operand
---@param degree integer
---@param options? number|neap.PolyfitOptions a number is `rcond`
---@return neap.Array coefficients
---@return neap.Array ... what `full` or `cov` asks for
function Array:polyfit(y, degree, options) end

---The matrix whose `n` columns are powers of the vector `self`, from the highest down.
---@param n? integer|{N: integer?, increasing: boolean?}
---@param increasing? boolean|{increasing: boolean?}
---@return neap.Array
function Array:vander(n, increasing) end

---`-self`, elementwise.
---@return neap.Array
function Array:negative() end

---`~self`, elementwise.
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:invert(options) end

---The absolute value, elementwise.
---@return neap.Array
function Array:abs() end

---The square root, elementwise.
---@return neap.Array
function Array:sqrt() end

---The exponential, elementwise.
---@return neap.Array
function Array:exp() end

---The natural logarithm, elementwise.
---@return neap.Array
function Array:log() end

---The sine, elementwise.
---@return neap.Array
function Array:sin() end

---The cosine, elementwise.
---@return neap.Array
function Array:cos() end

---The hyperbolic tangent, elementwise.
---@return neap.Array
function Array:tanh() end

---The floor, elementwise.
---@return neap.Array
function Array:floor() end

---`self + y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:add(y) end

---`self - y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:subtract(y) end

---`self * y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:multiply(y) end

---`self / y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:divide(y) end

---`self // y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:floor_divide(y) end

---`self % y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:remainder(y) end

---`self ^ y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:power(y) end

---`self & y`, elementwise.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:bitwise_and(y, options) end

---`self | y`, elementwise.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:bitwise_or(y, options) end

---`self ~ y`, elementwise.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:bitwise_xor(y, options) end

---`self << y`, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:left_shift(y) end

---`self >> y`, keeping the sign, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:right_shift(y) end

---The lesser of the two, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:minimum(y) end

---The greater of the two, elementwise.
---@param y neap.Operand
---@return neap.Array
function Array:maximum(y) end

---The mask of `self == y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:eq(y, options) end

---The mask of `self ~= y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:ne(y, options) end

---The mask of `self < y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:lt(y, options) end

---The mask of `self <= y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:le(y, options) end

---The mask of `self > y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:gt(y, options) end

---The mask of `self >= y`. A Lua boolean if neither has axes.
---@param y neap.Operand
---@param options? {keepdims: boolean} keeps a 0-d mask an array
---@return neap.Array
function Array:ge(y, options) end

---`a` where `self` holds, and `b` elsewhere.
---@param a neap.Operand
---@param b neap.Operand
---@return neap.Array
function Array:where(a, b) end
