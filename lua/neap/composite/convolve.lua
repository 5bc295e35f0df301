-- Convolution and correlation of vectors.
--
-- Every product is formed, and no other: an FFT would drown small results in the rounding of large
-- ones, and zeros beyond the ends would make NaN of an infinite tap.
---@class neap
local np = ...
local check = require "neap.check"
local convert = require "neap.convert"
local native = require "neap.native"
local operands = require "neap.operands"

---@alias neap.ConvolveMode "full"|"same"|"valid"

local MOST_REDUCED_RESULTS = 16 -- so few are sums of their own, which can use every thread

---@param x neap.Array
---@return neap.Array
local function reversed(x) return native.slice(x, 1, -1, 1, -1) end

---As `native.correlate`, for complex vectors too.
---@param signal neap.Array
---@param taps neap.Array of the same type
---@param lead integer
---@param count integer
---@return neap.Array
local function slide(signal, taps, lead, count)
  if lead == 0 and count == #signal - #taps + 1 and count <= MOST_REDUCED_RESULTS then
    local terms <close> = native.sliding_window(signal, 1, #taps) * taps
    return terms:sum{axis = 2, dtype = terms.dtype}
  end
  if not np.iscomplexobj(signal) then return native.correlate(signal, taps, lead, count) end
  ---@param first "real"|"imag"
  ---@param second "real"|"imag"
  ---@return neap.Array
  local function of_parts(first, second)
    return native.correlate(signal[first], taps[second], lead, count)
  end
  return np.complex(of_parts("real", "real") - of_parts("imag", "imag"),
                    of_parts("real", "imag") + of_parts("imag", "real"))
end

---@param a neap.Operand
---@param b neap.Operand
---@return neap.Array
---@return neap.Array
local function vectors(a, b)
  local pair = operands.arrays({a, b}, 2)
  for i, x in ipairs(pair) do
    if x.ndim > 1 or x.size == 0 then
      check.fail("takes vectors that are not empty, not shape %s", check.shape_text(x.shape))
    end
    pair[i] = operands.flat(x)
  end
  return pair[1], pair[2]
end

---@param a neap.Array
---@param b neap.Array
---@param mode any
---@param skipped integer how many of the full result come before the first of mode "same"
---@return neap.Array
local function convolve(a, b, mode, skipped)
  mode = check.choice(mode, "the mode", {"full", "same", "valid"})
  if #a < #b then a, b = b, a end
  local dtype, edge = np.result_type(a, b), #b - 1
  local kind, bits = native.describe_type(dtype)
  local wide = (kind == "BOOL" or kind == "FLOAT" and bits < 32) and "float32" or dtype
  local lead, count = edge - skipped, #a
  if mode == "full" then lead, count = edge, #a + edge end
  if mode == "valid" then lead, count = 0, #a - edge end
  return convert.as(slide(convert.as(a, wide), convert.as(reversed(b), wide), lead, count), dtype)
end

---The convolution of two vectors. The mode "full" has every place where they overlap, "same" the
---middle ones, as many as the longer has, and "valid" those where they overlap wholly. The time
---grows as the product of the lengths.
---```lua
---print(np.convolve({1, 2, 3}, {1, 1})) --> [1 3 5 3]
---print(np.convolve({1, 2, 3}, {1, 1}, "valid")) --> [3 5]
---```
---@param x neap.Operand
---@param taps neap.Operand
---@param mode? neap.ConvolveMode|{mode: neap.ConvolveMode} "full" by default
---@return neap.Array
---@method
function np.convolve(x, taps, mode)
  x, taps = vectors(x, taps)
  return convolve(x, taps, check.parameters({"mode"}, mode), (math.min(#x, #taps) - 1) // 2)
end

---The sum of `x[k + j - 1] * conj(y[j])` over `j`, for each shift `k`. The modes are `convolve`'s.
---```lua
---print(np.correlate({1, 2, 3}, {1, 10})) --> [21 32]
---```
---@param x neap.Operand
---@param y neap.Operand
---@param mode? neap.ConvolveMode|{mode: neap.ConvolveMode} "valid" by default
---@return neap.Array
---@method
function np.correlate(x, y, mode)
  x, y = vectors(x, y)
  mode = check.parameters({"mode"}, mode)
  return convolve(x, convert.conjugate(reversed(y)), mode == nil and "valid" or mode,
                  #x < #y and #x // 2 or (#y - 1) // 2)
end
