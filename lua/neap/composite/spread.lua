-- Spreads and weighted means. Variances are worked out in float64, about the mean, in two passes.
---@class neap
local np = ...
local check = require "neap.check"
local native = require "neap.native"
local reduction = require "neap.reduction"

local as, is_float = reduction.as, reduction.is_float

---@class neap.SpreadOptions: neap.SumOptions
---@field ddof? number the sum of squares is divided by the count less this; 0 by default
---@field correction? number the same

---@param x neap.Operand
---@param axis any
---@param options any
---@param skips_nan boolean
---@return neap.Array variance in float64
---@return neap.Dtype dtype of the result
local function variance(x, axis, options, skips_nan)
  x = native.array(x)
  local given, dtype, ddof, correction =
      reduction.read({"dtype", "ddof", "correction"}, axis, options)
  if ddof and correction then check.fail("ddof and correction are the same; give only one") end
  ddof, dtype = native.number(ddof or correction or 0, "ddof"), reduction.float_type(x, dtype)
  if skips_nan and is_float(x) then
    local distance = as(x, "float64") - np.nanmean(as(x, "float64"), given.kept)
    local freedom = (~np.isnan(x)):sum(given.along) - ddof
    local squares = np.where(np.isnan(x), 0, distance * distance):sum(given.along)
    return np.where(freedom:gt(0), squares / freedom, np.nan), dtype
  end
  local mean = x:mean{axis = given.kept.axis, keepdims = true, dtype = "float64"}
  local distance = x - mean
  local freedom = math.max(reduction.count(x, given) - ddof, 0)
  return (distance * distance):sum(given.along) / freedom, dtype
end

---The variance, along some axes or all.
---```lua
---print(np.var{1, 2, 3, 4}, np.var({1, 3}, {ddof = 1})) --> 1.25	2.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.SpreadOptions
---@param options? neap.SpreadOptions
---@return neap.Array
function np.var(x, axis, options)
  return as(variance(x, axis, options, false))
end

---The standard deviation, along some axes or all.
---```lua
---print(np.std({{1, 3}, {2, 6}}, 2)) --> [1. 2.]
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.SpreadOptions
---@param options? neap.SpreadOptions
---@return neap.Array
function np.std(x, axis, options)
  local squared, dtype = variance(x, axis, options, false)
  return as(np.sqrt(squared), dtype)
end

---The variance of what is not NaN.
---```lua
---print(np.nanvar{1, np.nan, 5}) --> 4.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.SpreadOptions
---@param options? neap.SpreadOptions
---@return neap.Array
function np.nanvar(x, axis, options)
  return as(variance(x, axis, options, true))
end

---The standard deviation of what is not NaN.
---```lua
---print(np.nanstd{1, np.nan, 5}) --> 2.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.SpreadOptions
---@param options? neap.SpreadOptions
---@return neap.Array
function np.nanstd(x, axis, options)
  local squared, dtype = variance(x, axis, options, true)
  return as(np.sqrt(squared), dtype)
end

---The mean, with `weights` of x's shape, or a vector of them along the one axis given. Weights that
---sum to 0 give NaN or infinity.
---```lua
---print(np.average({1, 4}, {weights = {2, 1}})) --> 2.0
---```
---@param x neap.Operand
---@param axis? neap.Axes|table
---@param options? {axis: neap.Axes?, keepdims: boolean?, weights: neap.Operand?}
---@return neap.Array
function np.average(x, axis, options)
  local given, weights = reduction.read({"weights"}, axis, options)
  x = native.array(x, native.is_array(weights) and weights or nil)
  if weights == nil then return x:mean(given.along) end
  weights = native.array(weights, x)
  local shape, wanted = check.shape_text(weights.shape), check.shape_text(x.shape)
  if shape ~= wanted then
    local axes, spread = check.axes(given.along.axis, x.ndim), {}
    if #axes ~= 1 or weights.ndim ~= 1 or weights.size ~= x.shape[axes[1]] then
      check.fail("the weights have shape %s, which is neither %s nor a vector along the axis",
                 shape, wanted)
    end
    for i = 1, x.ndim do spread[i] = i == axes[1] and weights.size or 1 end
    weights = weights:reshape(spread)
  end
  local dtype = reduction.float_type(x * weights)
  weights = as(weights, "float64")
  return as((x * weights):sum(given.along) / weights:sum(given.along), dtype)
end

---The greatest value less the least, along some axes or all.
---```lua
---print(np.ptp{4, 9, 2}) --> 7
---```
---@param x neap.Operand
---@param axis? neap.Axes|neap.ReduceOptions
---@param options? neap.ReduceOptions
---@return neap.Array
function np.ptp(x, axis, options)
  return np.max(x, axis, options) - np.min(x, axis, options)
end

---@class neap.CovarianceOptions
---@field y? neap.Operand more variables, with as many observations
---@field rowvar? boolean whether each row is a variable (the default), or each column
---@field bias? boolean divide by the count, not the count less 1
---@field ddof? number divide by the count less this

---@param x neap.Array
---@param by_rows boolean
---@return neap.Array rows one for each variable, less its mean
local function centred_rows(x, by_rows)
  if x.ndim > 2 then check.fail("takes vectors and matrices, not %s", check.shape_text(x.shape)) end
  local rows = x.ndim < 2 and x:reshape{1, x.size} or by_rows and x or x.T
  return rows - rows:mean{axis = 2, keepdims = true, dtype = "float64"}
end

---@param x neap.Operand
---@param y? neap.Operand
---@param rowvar? boolean
---@return neap.Array products of each two centred variables, summed
---@return integer observations
local function scatter_matrix(x, y, rowvar)
  local by_rows = check.flag(rowvar, "rowvar", true)
  local rows = centred_rows(native.array(x, y), by_rows)
  if y ~= nil then
    local more = centred_rows(native.array(y, rows), by_rows)
    if more.shape[2] ~= rows.shape[2] then
      check.fail("x has %d observations, but y has %d", rows.shape[2], more.shape[2])
    end
    rows = np.concatenate{rows, more}
  end
  return rows:matmul(rows.T), rows.shape[2]
end

---The covariance matrix of the rows of `x` and `y`, in `float64`; 0-d for one variable.
---```lua
---print(np.cov({1, 2, 3}, {2, 4, 6}):row(1)) --> [1. 2.]
---```
---@param x neap.Operand
---@param ... neap.Operand|neap.CovarianceOptions y, rowvar, bias and ddof
---@return neap.Array
function np.cov(x, ...)
  local y, rowvar, bias, ddof = check.parameters({"y", "rowvar", "bias", "ddof"}, ...)
  local products, count = scatter_matrix(x, y, rowvar)
  ddof = native.number(ddof or check.flag(bias, "bias") and 0 or 1, "ddof")
  return (products.size == 1 and products:reshape{} or products) / math.max(count - ddof, 0)
end

---Pearson's correlations between the rows of `x` and `y`; 0-d for one variable.
---```lua
---print(np.corrcoef({1, 2, 3}, {6, 4, 2}):row(1)) --> [ 1. -1.]
---```
---@param x neap.Operand
---@param ... neap.Operand|{y: neap.Operand?, rowvar: boolean?} y and rowvar
---@return neap.Array
function np.corrcoef(x, ...)
  local products = scatter_matrix(x, check.parameters({"y", "rowvar"}, ...))
  local lengths = np.sqrt(np.diagonal(products))
  local correlations = np.clip(products / lengths:expand_dims(2) / lengths, -1, 1)
  return products.size == 1 and correlations:reshape{} or correlations
end
