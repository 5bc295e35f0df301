---@meta
-- Products and polynomials.
-- luacheck: no unused

---@class neap
local np = {}

---The dot product of vectors, or the product of matrices.
---```lua
---print(np.dot({1, 2, 3}, {4, 5, 6})) --> 32
---```
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.dot(x, y) end

---The matrix product.
---```lua
---print(np.array{{1, 2}, {3, 4}}:matmul{1, 1}) --> [3 7]
---```
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.matmul(x, y) end

---The product of each element of `x` with each element of `y`, as a matrix.
---```lua
---print(np.outer({1, 2}, {10, 20, 30}):row(2)) --> [20 40 60]
---```
---@param x neap.Operand
---@param y neap.Operand
---@return neap.Array
function np.outer(x, y) end

---The polynomial with coefficients `p`, from the highest power down, at each element of `x`.
---```lua
---print(np.polyval({1, 0, -1}, {0, 1, 2})) --> [-1 0 3]
---```
---@param p neap.Operand
---@param x neap.Operand
---@return neap.Array
function np.polyval(p, x) end

---The coefficients, from the highest power down, of the least-squares polynomial for `y` on `x`.
---```lua
---print(np.polyfit({0, 1, 2}, {1, 3, 5}, 1)) --> [2. 1.]
---```
---@param x neap.Operand
---@param y neap.Operand
---@param degree integer
---@param options? number|neap.PolyfitOptions a number is `rcond`
---@return neap.Array coefficients
---@return neap.Array ... what `full` or `cov` asks for
function np.polyfit(x, y, degree, options) end

---The matrix whose `n` columns are powers of the vector `x`, from the highest down.
---```lua
---print(np.vander({2, 3}, 3):row(2)) --> [9 3 1]
---```
---@param x neap.Operand
---@param n? integer|{N: integer?, increasing: boolean?}
---@param increasing? boolean|{increasing: boolean?}
---@return neap.Array
function np.vander(x, n, increasing) end
