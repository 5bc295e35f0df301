-- A small, slow, eager neap in plain Lua, for whole numbers: the reference for shapes and aliasing.
-- An array is a shape and a row-major list of cells, {value}, which its views share.
local model = {}
local meta = {}

local function new(shape, cells) return setmetatable({shape = shape, cells = cells}, meta) end
local function is_array(x) return getmetatable(x) == meta end
local function lift(x) return is_array(x) and x or new({}, {{x}}) end

-- The array whose cell at each index is cell_at(index).
local function build(shape, cell_at)
  local cells, index = {}, {}
  local function walk(axis)
    if axis > #shape then
      cells[#cells + 1] = cell_at(index)
      return
    end
    for i = 1, shape[axis] do
      index[axis] = i
      walk(axis + 1)
    end
  end
  walk(1)
  return new(shape, cells)
end

-- Broadcasts: `index` may have more axes than x, and any position along an axis of length 1.
local function cell(x, index)
  local position, extra = 0, #index - #x.shape
  for axis, extent in ipairs(x.shape) do
    position = position * extent + (extent == 1 and 0 or index[axis + extra] - 1)
  end
  return x.cells[position + 1]
end

local function common_shape(arrays)
  local ndim, shape = 0, {}
  for _, x in ipairs(arrays) do ndim = math.max(ndim, #x.shape) end
  for _, x in ipairs(arrays) do
    for axis, extent in ipairs(x.shape) do
      local at = axis + ndim - #x.shape
      if (shape[at] or 1) == 1 then shape[at] = extent end
    end
  end
  return shape
end

local function elementwise(f)
  return function(a, b, c)
    a, b, c = lift(a), lift(b), lift(c)
    return build(common_shape{a, b, c}, function(index)
      return {f(cell(a, index)[1], cell(b, index)[1], cell(c, index)[1])}
    end)
  end
end

meta.__add = elementwise(function(a, b) return a + b end)
meta.__sub = elementwise(function(a, b) return a - b end)
meta.__mul = elementwise(function(a, b) return a * b end)
meta.__mod = elementwise(function(a, b) return a % b end)
meta.__unm = elementwise(function(a) return -a end)
model.copy = elementwise(function(a) return a end)
model.gt = elementwise(function(a, b) return a > b end)
model.maximum = elementwise(function(a, b) return math.max(a, b) end)
model.where = elementwise(function(mask, a, b) return mask and a or b end)

function model.array(list)
  local shape, inner = {}, list
  while type(inner) == "table" do shape[#shape + 1], inner = #inner, inner[1] end
  return build(shape, function(index)
    local value = list
    for _, i in ipairs(index) do value = value[i] end
    return {value}
  end)
end

function model.totable(x)
  local position = 0
  local function nest(axis)
    if axis > #x.shape then
      position = position + 1
      return x.cells[position][1]
    end
    local list = {}
    for i = 1, x.shape[axis] do list[i] = nest(axis + 1) end
    return list
  end
  return nest(1)
end

function model.item(x) return lift(x).cells[1][1] end
function model.reshape(x, shape) return new(shape, x.cells) end

function model.transpose(x, axes)
  local shape, source = {}, {}
  for k, axis in ipairs(axes) do shape[k] = x.shape[axis] end
  return build(shape, function(index)
    for k, axis in ipairs(axes) do source[axis] = index[k] end
    return cell(x, source)
  end)
end

-- The positions that a range, or a vector of ids, picks along an axis.
local function positions(key, extent)
  local function absolute(i) return i < 0 and i + extent + 1 or i end
  local list = {}
  if is_array(key) then
    for k, id in ipairs(key.cells) do list[k] = absolute(id[1]) end
  elseif type(key) == "number" then
    list[1] = absolute(key)
  else
    for i = absolute(key[1] or 1), absolute(key[2] or -1), key[3] or 1 do list[#list + 1] = i end
  end
  return list
end

local function masked(x, mask)
  local cells = {}
  for k, flag in ipairs(mask.cells) do
    if flag[1] then cells[#cells + 1] = x.cells[k] end
  end
  return new({#cells}, cells)
end

-- Shares x's cells, whatever the key. Also says whether reading through that key gives a copy.
local function pick(x, key)
  if is_array(key) and type(key:item()) == "boolean" then return masked(x, key), true end
  local keys = (is_array(key) or type(key) == "number") and {key} or key
  local lists, full, shape, copies = {}, {}, {}, false
  for axis, extent in ipairs(x.shape) do
    lists[axis] = positions(keys[axis] or {}, extent)
    full[axis] = #lists[axis]
    if type(keys[axis]) ~= "number" then shape[#shape + 1] = full[axis] end
    copies = copies or is_array(keys[axis])
  end
  local source = {}
  return build(full, function(index)
    for axis, i in ipairs(index) do source[axis] = lists[axis][i] end
    return cell(x, source)
  end):reshape(shape), copies
end

local function update(x, value, combine)
  value = model.copy(value)
  local values = build(x.shape, function(index) return cell(value, index) end).cells
  for k, target in ipairs(x.cells) do target[1] = combine(target[1], values[k][1]) end
end

function model.set(x, value) update(x, value, function(_, v) return v end) end
function model.scatter_add(x, ids, value)
  update(pick(x, ids), value, function(old, v) return old + v end)
end
function model.col(x, j) return x[{{}, j}] end
function model.at(x, ...) return pick(x, {...}):copy() end

function meta.__index(x, key)
  if key == "T" then return x:transpose{2, 1} end
  if type(key) == "string" then return model[key] end
  local picked, copies = pick(x, key)
  if #picked.shape == 0 then return picked:item() end
  return copies and picked:copy() or picked
end

function meta.__newindex(x, key, value) pick(x, key):set(value) end

-- Each result is fold(values), for the values along `axes` in row-major order.
function model.reduce(x, axes, fold)
  local reduced, order, shape, length = {}, {}, {}, 1
  for _, axis in ipairs(axes) do reduced[axis] = true end
  for axis, extent in ipairs(x.shape) do
    if not reduced[axis] then order[#order + 1], shape[#shape + 1] = axis, extent end
  end
  for axis, extent in ipairs(x.shape) do
    if reduced[axis] then order[#order + 1], length = axis, length * extent end
  end
  local cells, position = x:transpose(order).cells, 0
  return build(shape, function()
    local values = {}
    for k = 1, length do values[k] = cells[position + k][1] end
    position = position + length
    return {fold(values)}
  end)
end

local function first_best(values, sign)
  local best = 1
  for k, value in ipairs(values) do
    if sign * value > sign * values[best] then best = k end
  end
  return best
end

local function total(values, term)
  local sum = 0
  for _, value in ipairs(values) do sum = sum + (term and term(value) or value) end
  return sum
end

local function nonzero(values) return total(values, function(v) return v ~= 0 and 1 or 0 end) end

model.folds = {
  sum = total,
  mean = function(values) return total(values) / #values end,
  min = function(values) return values[first_best(values, -1)] end,
  max = function(values) return values[first_best(values, 1)] end,
  argmin = function(values) return first_best(values, -1) end,
  argmax = function(values) return first_best(values, 1) end,
  count_nonzero = nonzero,
  any = function(values) return nonzero(values) > 0 end,
  all = function(values) return nonzero(values) == #values end,
}

for name, fold in pairs(model.folds) do
  model[name] = function(x, axis)
    if axis then return x:reduce({axis}, fold) end
    return x:reshape{#x.cells}:reduce({1}, fold)
  end
end

function model.when(a, op, b, fn, otherwise)
  assert(op == ">", "the model knows only >")
  if model.item(a) > model.item(b) then fn() elseif otherwise then otherwise() end
end

return model
