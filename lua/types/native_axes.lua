---@meta
-- The functions in C with which neap's own Lua works along an axis.
-- luacheck: no unused

---@class neap.Native
local native = {}

---A view of a range on one axis, which counts from 1 and is not negative.
---@param x neap.Array
---@param axis integer
---@param first integer
---@param last integer
---@param step? integer
---@return neap.Array
function native.slice(x, axis, first, last, step) end

---A view of one index on such an axis, without the axis. It stays an array if it is 0-d.
---@param x neap.Array
---@param axis integer
---@param index integer
---@return neap.Array
function native.pick(x, axis, index) end

---@param x neap.Operand
---@param offset integer
---@param axis1 integer
---@param axis2 integer
---@return neap.Array
function native.diagonal(x, offset, axis1, axis2) end

---`count` sums of products, as `taps` slides along `signal` from `lead` places before its start.
---@param signal neap.Array a real vector, as the next is
---@param taps neap.Array
---@param lead integer
---@param count integer
---@return neap.Array
function native.correlate(signal, taps, lead, count) end

---A read-only view of each run of `length` along an axis, as a new last axis.
---@param x neap.Array
---@param axis integer
---@param length integer
---@return neap.Array
function native.sliding_window(x, axis, length) end

---The axes, from that with the longest stride to that with the shortest.
---@param x neap.Array
---@return integer[]
function native.axes_in_memory(x) end

---Integers that start at `first` and grow by a step along each axis. They fuse with work of their
---shape, as a broadcast `arange` would not.
---@param shape integer[]
---@param steps integer[]
---@param first integer
---@param options? neap.CreateOptions
---@return neap.Array
function native.ramp(shape, steps, first, options) end

---An integer array as it is, or a list of whole numbers as one, on the device of `beside` if that
---is an array. `what` names the value in an error.
---@param value any
---@param what string
---@param beside? neap.Operand
---@return neap.Array
function native.integer_array(value, what, beside) end

---A type's row of kernels/dtypes.def.
---@param dtype neap.Dtype|neap.Array
---@return "BOOL"|"UNSIGNED"|"SIGNED"|"FLOAT"|"COMPLEX" kind
---@return integer bits that it is stored in
---@return integer digits its bits of precision
function native.describe_type(dtype) end

---@param x neap.Array
---@param indices neap.Array
---@param axis integer
---@return neap.Array
function native.take_along_axis(x, indices, axis) end

---@param arrays neap.Array[] a list that no script can reach
---@param axis integer
---@param dtype? neap.Dtype
---@return neap.Array
function native.concatenate(arrays, axis, dtype) end

---@param arrays neap.Array[] a list that no script can reach
---@param axis integer
---@param dtype? neap.Dtype
---@return neap.Array
function native.stack(arrays, axis, dtype) end

---@param x neap.Array
---@param kind neap.FftKind
---@param axes integer[]
---@param lengths integer[]
---@param norm neap.FftNorm
---@return neap.Array
function native.fft(x, kind, axes, lengths, norm) end
