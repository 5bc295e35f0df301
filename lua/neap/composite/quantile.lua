-- Medians and quantiles. Each line is sorted, and its two nearest elements are blended in float64.
---@class neap
local np = ...
local check = require "neap.check"
local convert = require "neap.convert"
local native = require "neap.native"
local reduction = require "neap.reduction"

local as, is_float = convert.as, convert.is_float

---@class neap.QuantileOptions: neap.ReduceOptions
---@field method? string any of NumPy's thirteen, such as "linear" (the default) or "nearest"

---Where the fraction `q` lies among `n` sorted elements, counted from 0.
---@alias neap.QuantileMethod fun(n: neap.Number, q: neap.Array): neap.Array

local ROUNDING = 2 ^ -51 -- relative: that of q, and of the few operations on it

---0.07 is not quite 7/100, so 100 * 0.07 is just above 7. A place within rounding of an element, or
---of the middle between two, is taken to be exactly there.
---@param place neap.Array
---@return neap.Array
local function snapped(place)
  local nearest = np.rint(2 * place) / 2
  return np.where(np.abs(place - nearest):le(nearest * ROUNDING), nearest, place)
end

---Hyndman and Fan's family of plotting positions (1996).
---@param alpha number
---@param beta number
---@return neap.QuantileMethod
local function plotting(alpha, beta)
  return function(n, q) return snapped(n * q + (alpha + q * (1 - alpha - beta))) - 1 end
end

---@param place neap.Array
---@return neap.Array
local function midway(place)
  return (np.floor(place) + np.ceil(place)) / 2
end

---@type table<string, neap.QuantileMethod>
local BLENDING = {
  linear = function(n, q) return snapped((n - 1) * q) end,
  midpoint = function(n, q) return midway(snapped((n - 1) * q)) end,
  averaged_inverted_cdf = function(n, q) return midway(snapped(n * q)) - 0.5 end,
  interpolated_inverted_cdf = plotting(0, 1),
  hazen = plotting(0.5, 0.5),
  weibull = plotting(0, 0),
  median_unbiased = plotting(1 / 3, 1 / 3),
  normal_unbiased = plotting(3 / 8, 3 / 8),
}

---These give one of the elements, in its own type.
---@type table<string, neap.QuantileMethod>
local PICKING = {
  lower = function(n, q) return np.floor(snapped((n - 1) * q)) end,
  higher = function(n, q) return np.ceil(snapped((n - 1) * q)) end,
  nearest = function(n, q) return np.rint(snapped((n - 1) * q)) end,
  inverted_cdf = function(n, q) return np.ceil(snapped(n * q)) - 1 end,
  closest_observation = function(n, q) return np.rint(snapped(n * q)) - 1 end,
}

local METHODS = {"linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf",
                 "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf",
                 "hazen", "weibull", "median_unbiased", "normal_unbiased"}

---@alias neap.Blend fun(low: neap.Array, high: neap.Array, share: neap.Array): neap.Array

---It starts from the nearer end, so that it is exact at both.
---@type neap.Blend
local function interpolate(low, high, share)
  local gap = high - low
  local between = np.where(share:lt(0.5), low + gap * share, high - gap * (1 - share))
  return np.where(np.isfinite(gap), between, low * (1 - share) + high * share)
end

---@type neap.Blend
local function halfway(low, high)
  local mean = (low + high) / 2
  return np.where(np.isinf(mean), low / 2 + high / 2, mean)
end

---@param x neap.Array
---@param given neap.Reduction
---@return neap.Array lines a row for each result
---@return integer[] shape of the results
local function lines_of(x, given)
  local reduced, keeps = check.axes(given.along.axis, x.ndim), given.along.keepdims
  local is_reduced, order, shape, lines = {}, {}, {}, 1
  keeps = check.flag(keeps, "keepdims")
  for _, axis in ipairs(reduced) do is_reduced[axis] = true end
  for axis, extent in ipairs(x.shape) do
    if not is_reduced[axis] then
      order[#order + 1], shape[#shape + 1], lines = axis, extent, lines * extent
    elseif keeps then
      shape[#shape + 1] = 1
    end
  end
  table.move(reduced, 1, #reduced, #order + 1, order)
  return (x.ndim > 1 and x:transpose(order) or x):reshape{lines, reduction.count(x, given)}, shape
end

---@param sorted neap.Array
---@param places neap.Array whole floats, from 0
---@return neap.Array
local function picked(sorted, places)
  return np.take_along_axis(sorted, places:astype("int64") + 1, 2)
end

---@class neap.QuantileRule
---@field place neap.QuantileMethod
---@field blend? neap.Blend
---@field dtype neap.Dtype of the result
---@field skips_nan? boolean

---@param lines neap.Array a matrix, with some columns
---@param q neap.Array a matrix of one row
---@param rule neap.QuantileRule
---@return neap.Array
local function quantiles_of_lines(lines, q, rule)
  local sorted, count = lines:sort(), lines.shape[2] --[[@as neap.Number]]
  local skips = rule.skips_nan and is_float(lines)
  if skips then count = np.maximum((~np.isnan(sorted)):sum{axis = 2, keepdims = true}, 1) end
  -- These bounds also keep the NaN of a bad `q` from causing a second error.
  local places = np.fmin(np.fmax(rule.place(count, q), 0), count - 1)
  local results = picked(sorted, np.floor(places))
  if rule.blend then
    local low, high = as(results, "float64"), as(picked(sorted, np.ceil(places)), "float64")
    results = np.where(low:eq(high), low, rule.blend(low, high, places - np.floor(places)))
  end
  if is_float(lines) and not skips then
    results = np.where(np.isnan(native.slice(sorted, 2, -1, -1)), np.nan, results)
  end
  return as(results, rule.dtype)
end

---@param x neap.Array
---@param q neap.Array
---@param given neap.Reduction
---@param rule neap.QuantileRule
---@return neap.Array
local function quantiles(x, q, given, rule)
  local lines, shape = lines_of(x, given)
  shape = table.move(shape, 1, #shape, q.ndim + 1, q.shape)
  if lines.shape[2] == 0 then
    return np.full(shape, np.nan, {dtype = reduction.float_type(x), device = x.device})
  end
  return quantiles_of_lines(lines, q:reshape{1, q.size}, rule).T:reshape(shape)
end

---@param q any a number or a nested list
---@param whole integer
local function check_fractions(q, whole)
  if type(q) == "table" then
    for _, item in ipairs(q) do check_fractions(item, whole) end
  elseif type(q) == "number" and not (q >= 0 and q <= whole) then -- luacheck: ignore 581
    check.fail("q is %s, but must be from 0 to %d", q, whole)
  end
end

---@param name string of the caller
---@param x neap.Operand
---@param q neap.Operand
---@param axis any
---@param options any
---@return neap.Array
local function at_fractions(name, x, q, axis, options)
  local whole = string.find(name, "percentile") and 100 or 1
  if q == nil then check.fail("needs q, from 0 to %d", whole) end
  ---@cast q -nil
  check_fractions(q, whole)
  x = native.array(x, q)
  local given, method = reduction.read({"method"}, axis, options)
  method = check.choice(method, "method", METHODS)
  local fractions = as(native.array(q, x), "float64") / whole
  if type(q) ~= "number" then native.require_fractions(fractions, name) end
  local rule = {place = PICKING[method], dtype = x.dtype, skips_nan = string.find(name, "^nan")}
  if BLENDING[method] then
    rule.place, rule.blend, rule.dtype = BLENDING[method], interpolate, reduction.float_type(x)
    if type(q) ~= "number" then rule.dtype = np.result_type(rule.dtype, native.array(q, x)) end
  end
  return quantiles(x, fractions, given, rule)
end

---@param x neap.Operand
---@param given neap.Reduction
---@param skips_nan boolean
---@return neap.Array
local function middle(x, given, skips_nan)
  x = native.array(x)
  return quantiles(x, native.array(0.5, x), given, {
    place = function(n, half) return (n - 1) * half end, blend = halfway,
    dtype = reduction.float_type(x), skips_nan = skips_nan
  })
end

---The middle value, or the mean of the middle two, along some axes or all. It is NaN where there is
---a NaN, or no element.
---```lua
---print(np.median{9, 1, 4, 2}) --> 3.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
---@method
function np.median(x, axis, options)
  return middle(x, reduction.read({}, axis, options), false)
end

---The median of what is not NaN.
---```lua
---print(np.nanmedian{9, np.nan, 1}) --> 5.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
---@method
function np.nanmedian(x, axis, options)
  return middle(x, reduction.read({}, axis, options), true)
end

---The value below which the fraction `q` of the elements lies, along some axes or all. The axes of
---`q` come first in the result.
---```lua
---print(np.quantile({1, 2, 3, 5}, {0.5, 1})) --> [2.5 5. ]
---```
---@param x neap.Operand
---@param q neap.Operand from 0 to 1
---@param axis? neap.Axes|neap.QuantileOptions
---@param options? neap.QuantileOptions
---@return neap.Array
---@method
function np.quantile(x, q, axis, options)
  return at_fractions("quantile", x, q, axis, options)
end

---The quantiles of what is not NaN.
---```lua
---print(np.nanquantile({1, np.nan, 5}, 0.25)) --> 2.0
---```
---@param x neap.Operand
---@param q neap.Operand from 0 to 1
---@param axis? neap.Axes|neap.QuantileOptions
---@param options? neap.QuantileOptions
---@return neap.Array
---@method
function np.nanquantile(x, q, axis, options)
  return at_fractions("nanquantile", x, q, axis, options)
end

---As `quantile`, with `q` in hundredths.
---```lua
---print(np.percentile({1, 2, 3, 5}, 50)) --> 2.5
---```
---@param x neap.Operand
---@param q neap.Operand from 0 to 100
---@param axis? neap.Axes|neap.QuantileOptions
---@param options? neap.QuantileOptions
---@return neap.Array
---@method
function np.percentile(x, q, axis, options)
  return at_fractions("percentile", x, q, axis, options)
end

---The percentiles of what is not NaN.
---```lua
---print(np.nanpercentile({1, np.nan, 5}, 25)) --> 2.0
---```
---@param x neap.Operand
---@param q neap.Operand from 0 to 100
---@param axis? neap.Axes|neap.QuantileOptions
---@param options? neap.QuantileOptions
---@return neap.Array
---@method
function np.nanpercentile(x, q, axis, options)
  return at_fractions("nanpercentile", x, q, axis, options)
end
