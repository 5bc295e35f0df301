-- Matrices as Lua tables, for checking linear algebra without neap.
local np = require "neap"
local list = require("support").list

local function matrix(rows, columns, f)
  return list(rows, function(i) return list(columns, function(j) return f(i, j) end) end)
end

-- Small whole numbers with no pattern, whose products are exact in every type.
local function digits(shape, dtype)
  local size, state = 1, #shape
  for _, extent in ipairs(shape) do size, state = size * extent, state * 31 + extent end
  return np.array(list(size, function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % 7 - 3
  end), dtype or "float64"):reshape(shape)
end

local function product(a, b)
  return matrix(#a, #b[1], function(i, j)
    local sum = 0
    for k = 1, #b do sum = sum + a[i][k] * b[k][j] end
    return sum
  end)
end

local function transposed(a)
  return matrix(#a[1], #a, function(i, j) return a[j][i] end)
end

return {matrix = matrix, digits = digits, product = product, transposed = transposed}
