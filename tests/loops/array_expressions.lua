-- The grammar of expressions on whole arrays. A symbol is a kind (float, int, mask or complex) and
-- a shape:
--
--   s   a 0-d array or a Lua number      n, m   a vector of length N or M
--   nm  a matrix                         k      what the statement's `key` picks from N elements
--
-- Every value is a small whole number, so sums are exact in any order and in any type. Only
-- `inexact_n` is not, and nothing reads where that is stored. Either zero may be the greatest of
-- 0.0 and -0.0, so 0 is added to an extreme.
local grammar = {}

local SHAPES = {"s", "n", "m", "nm", "k"}
local EXTENTS = {n = "{N}", m = "{M}", nm = "{N, M}"}

-- What broadcasts to each shape.
local NARROWER = {
  s = {"$K_s"}, n = {"$K_s"}, m = {"$K_s"}, k = {"$K_s"},
  nm = {"$K_s", "$K_m", "($K_n)[{{}, 'None'}]", "($K_n):reshape(-1, 1)"},
}

-- In a form K is the kind, S the shape, X a value of both, B one that broadcasts to it, and E the
-- extents.
local function add(symbol, weight, forms, feature)
  local kind, shape = symbol:match("^(%a+)_(%a+)")
  grammar[symbol] = grammar[symbol] or {}
  table.insert(grammar[symbol], {weight, function(w)
    local text = w:pick(forms):gsub("%f[%w]B%f[%W]", function()
      return w:chance(0.6) and "X" or w:pick(NARROWER[shape])
    end)
    return (text:gsub("%f[%w][XE]%f[%W]", {X = "$K_S", E = EXTENTS[shape]})
      :gsub("%$K_", "$" .. kind .. "_"):gsub("_S%f[%W]", "_" .. shape))
  end, feature})
end

local function variable(kind, shape)
  return function(w)
    local found = w:find{kind = kind, shape = shape}
    return found and found.name
  end
end

local function add_leaves(kind, shape)
  local symbol = kind .. "_" .. shape
  if shape == "k" then
    grammar[symbol .. "_leaf"] = {{1, function(w) return "($" .. kind .. "_n)" .. w.key end}}
  else
    grammar[symbol .. "_leaf"] = {{10, variable(kind, shape)}}
  end
  grammar[symbol] = {{4, "$" .. symbol .. "_leaf"}}
end

for _, shape in ipairs(SHAPES) do
  local float, int, mask = "float_" .. shape, "int_" .. shape, "mask_" .. shape
  for _, kind in ipairs{"float", "int", "mask"} do add_leaves(kind, shape) end
  for _, symbol in ipairs{float, int} do
    add(symbol, 8, {"((X + B) % 9 - 4)", "((B - X) % 7)", "(X * B % 11 - 5)", "(X // 2)", "(- X)",
      "((X + B + 2 * X) % 5)"})
    add(symbol, 4, {"np.abs(X)", "np.minimum(X, B)", "np.maximum(B, X)", "np.sign(X)",
      "np.where($mask_S, X, B)", "np.clip(X, -3, 2)"})
  end
  add(float, 3, {"np.floor(X / 3)", "(X ^ 2 % 7)", "np.floor(np.sqrt(np.abs(X)))", "($int_S * 1.0)",
    "((X + $int_S) % 9)", "np.ceil($int_S / 2)"})
  add(int, 2, {"(X & 6)", "((X ~ B) % 9)", "(X >> 1)", "(X % (np.abs(B) + 1))", "((X << 2) % 5)"})
  if shape ~= "s" then
    add(float, 2, {"(X):copy()", "($int_S):astype('float32')", "($mask_S):astype('float64')",
      "(X * $mask_S)", "np.zeros_like(X)", "np.full_like(X, 3)", "np.array(X)"})
    add(int, 2, {"($float_S):astype('int64')", "(X):astype('int8')", "(X * $mask_S)",
      "($float_S / 2):astype('int32')", "np.ones_like(X)"})
    add(mask, 8, {"($float_S):gt($float_s)", "($int_S):le($int_S)", "($float_S):eq($int_S)",
      "($int_S):ne(1)", "($float_S):lt(0.5)"})
    add(mask, 3, {"(X & X)", "(X | X)", "(~ X)"})
  end
  if EXTENTS[shape] then
    add(float, 1, {"np.zeros(E)", "np.ones(E, 'float32')", "np.full(E, $step % 5 * 1.0)",
      "np.roll(X, $step - 3, 1)"})
    add(float, 4, {"np.floor(np.random.random(E) * 9)", "(np.floor(rng:normal(0, 2, E)) % 9)",
      "(np.floor(np.random.normal(X, 1)) % 9)", "np.floor(rng:uniform(-4, 4, E))"}, "draws")
    add(int, 4, {"np.random.integers(-4, 4, E)", "(np.random.poisson(np.abs($float_S)) % 9)",
      "rng:binomial(8, 0.5, E)"}, "draws")
    add(mask, 2, {"np.random.bernoulli(0.4, E)"}, "draws")
  end
end

for _, kind in ipairs{"float", "int", "mask"} do
  add(kind .. "_n", 5, {"($K_nm):col($in_m)", "($K_nm)[{{}, -1}]", "(X)['-1:1:-1']", "(X)[$ids]",
    "np.concatenate{(X)[{{3, N}}], (X)['1:2']}"})
  add(kind .. "_m", 5, {"($K_nm)[$in_n]", "($K_nm):row($in_n)", "($K_n)[{{2, M + 1}}]",
    "($K_nm)[($int_n):argmax()]", "($K_n)[($int_m) % N + 1]"})
  add(kind .. "_nm", 3, {"(X).T.T", "(X)[$ids]", "(X)[{{}, {M, 1, -1}}]",
    "(X):reshape(M, N):reshape(N, M)", "(X)[{{}, $int_m % M + 1}]"})
end

for _, kind in ipairs{"float", "int"} do
  add(kind .. "_s_leaf", 8, {"($K_n)[$in_n]", "($K_nm)[{$in_n, $in_m}]"})
  add(kind .. "_s_leaf", 4, kind == "int" and {"2", "(-1)", "($step % 5)"} or {"1.0", "(-3.0)"})
  add(kind .. "_s", 12, {"(($K_n):sum() % 9)", "(($K_nm):sum() % 7 - 3)", "(($K_n):max() + 0)",
    "(($K_nm):min() + 0)", "(($K_m):min():item() + 0)", "(np.stack{$K_n, $K_n}:max() + 0)",
    "(($K_n):dot($K_n) % 9)", "($K_n)[($K_n):argmin()]", "($K_n):at($in_n)",
    "(($K_nm)[$mask_nm]:sum() % 9)", "(($K_n)[{{1, $step % N}}]:sum() % 9)"})
  add(kind .. "_n", 6, {"(($K_nm):sum(2) % 9)", "(($K_nm):max{axis = -1} + 0)",
    "((X):cumsum() % 9)", "(($K_nm):matmul($K_m) % 9)",
    "(($K_nm)[{{}, {1, $step % M}}]:sum(2) % 9)"})
  add(kind .. "_m", 6, {"(($K_nm):sum(1) % 9)", "(($K_nm):min(1) + 0)",
    "(($K_n):matmul($K_nm) % 9)", "(($K_nm).T:matmul($K_n) % 9)",
    "(($K_nm)[$mask_n]:sum(1) % 9)"})
  add(kind .. "_nm", 4, {"(np.outer($K_n, $K_m) % 9)", "((X):matmul((X).T:matmul(X) % 5) % 9)",
    "((X - (X):sum{axis = 2, keepdims = true}) % 9)"})
end

-- These are compiled by their templates.
for _, kind in ipairs{"float", "int"} do
  add(kind .. "_n", 6, {"np.flip(X)", "(np.sort(X + 0))", "(np.diff(X, {prepend = 1}) % 9)",
    "np.pad((X)['2:-2'], 1, 'edge')", "np.hstack{(X)['1:2'], (X)['3:-1']}", "(X):take($ids)",
    "np.append((X)['2:-1'], $K_s)", "(np.ptp($K_nm, 2) % 9 + 0)", "(np.vecdot($K_nm, $K_nm) % 9)",
    "($K_nm)[{$ids, $int_n % M + 1}]", "(np.polyval({1, 2, 1}, X) % 9)"}, "templates")
  add(kind .. "_m", 4, {"np.diagonal($K_nm)", "($K_nm):ravel()[{{1, M}}]",
    "np.tile(($K_n)['1:1'], M)", "(np.nansum($K_nm, 1) % 9)"}, "templates")
  add(kind .. "_nm", 4, {"np.fliplr(X)", "np.tril(X)", "((X):cumsum(1) % 9)", "(X + 0):sort(2)",
    "np.swapaxes((X).T, 1, 2)", "np.roll(X, 1)", "($K_m):broadcast_to{N, M}:copy()"}, "templates")
  add(kind .. "_s", 3, {"(np.trace($K_nm) % 9)", "(($K_m):prod() % 9)",
    "(np.inner($K_m, $K_m) % 9)", "(np.cross(($K_n)['1:3'], ($K_n)['4:6']):sum() % 9)"},
    "templates")
end
add("float_n", 2, {"np.round(X / 4)", "np.nan_to_num(X // (X % 2) % 9)"}, "templates")
add("int_n", 3, {"(np.argsort($int_n) % 9)", "(np.searchsorted(np.sort($float_n), $float_n) % 9)",
  "(np.random.permutation(N) % 9)", "rng:choice($int_m, {N})"}, "templates")
add("int_s", 2, {"(np.searchsorted(np.sort($float_n), $float_s) % 9)", "np.random.choice(4)",
  "(np.flatnonzero($mask_nm):sum() % 9)"}, "templates")
add("mask_s", 2, {"np.array_equal($int_m, $int_m)", "np.allclose($float_m, $float_s)"}, "templates")

add("float_s", 3, {"np.floor(($float_n):mean() + 0.01)", "(np.array{$step * 1.0, 2}:sum() % 9)"})
add("int_s", 4, {"(($float_n):argmax() % 9)", "(($int_nm):argmin() % 9)", "math.floor($float_s)",
  "(($mask_nm):count_nonzero() % 9)", "(($mask_n):sum() % 9)"})
add("int_n", 1, {"(($float_nm):argmax(2))"})
add("mask_n", 1, {"($mask_nm):any(2)"})
add("mask_m", 1, {"($mask_nm):all(1)"})
add("mask_s_leaf", 5, {"($step % 3 == 0)", "($float_s > 1)"})
add("mask_s", 10, {"($float_s > $float_s)", "($int_s == 2)", "($float_s <= $int_s)",
  "($mask_n):any()", "($mask_m):all()", "($mask_n)[$in_n]", "(not X)"})
add("inexact_n", 1, {"$float_n / 3 + 0.1 * $float_n", "np.sqrt(np.abs($float_n)) * $float_s / 7",
  "$float_n / $int_n", "$int_n / 7 - $float_s", "np.where($mask_n, $float_n * 0.1, 0 / 0)"})
add("inexact_n", 1, {"np.exp($float_n / 4)", "np.sin($float_n) * np.cos($float_s)",
  "np.abs($float_n) ^ 0.3", "np.log1p(np.abs($int_n))"}, "elementary")
add("inexact_n", 1, {"np.random.normal($float_n, 0.3)", "rng:exponential(2, {N})"}, "draws")

-- The program defines `wrapped`, which takes each part modulo a small number.
for _, shape in ipairs(SHAPES) do
  local complex = "complex_" .. shape
  add_leaves("complex", shape)
  add(complex, 8, {"wrapped(X + B)", "wrapped(X * B)", "wrapped(B - X * $float_S)", "(- X)",
    "(X):conj()", "wrapped(X ^ 2)", "wrapped(X * np.complex(0, 1))", "wrapped(X * 4 / 2)",
    "np.complex($float_S, $int_S)", "np.where($mask_S, X, B)"})
  add("float_" .. shape, 3, {"($complex_S).real", "($complex_S).imag",
    "np.floor(np.abs($complex_S) + 0.01)"}, "complex")
  if shape ~= "s" then add("mask_" .. shape, 1, {"($complex_S):eq($complex_S)"}, "complex") end
end
add("complex_s", 6, {"($K_n)[$in_n]", "($K_nm)[$in_n][$in_m]", "wrapped(($K_nm):sum())",
  "wrapped(np.vdot($K_n, $K_n))"})
add("complex_n", 6, {"($K_nm):col($in_m)", "(X)['-1:1:-1']", "wrapped(($K_nm):matmul($K_m))",
  "wrapped((X):cumsum())", "np.roll(X, 1)", "(X):astype('complex64')", "(X)[$ids]"})
add("complex_m", 6, {"($K_nm)[$in_n]", "wrapped(($K_nm):sum(1))",
  "wrapped(np.rint(np.fft.fft(np.fft.fft(X))))"})
add("complex_nm", 3, {"wrapped(np.outer($K_n, $K_m))", "(X):copy()", "(X)[$ids]"})
add("inexact_n", 1, {"($complex_n / $complex_n).imag"}, "complex")

grammar.step = {{1, function(w) return (w:find{kind = "counter"} or {name = "3"}).name end}}
grammar.in_n = {{3, "($step % N + 1)"}, {1, "1"}, {1, "(-1)"}, {1, "(-($step % N) - 1)"}}
grammar.in_m = {{3, "($step % M + 1)"}, {1, "2"}, {1, "(-1)"}}
grammar.ids = {{2, "order"}, {2, "$int_n % N + 1"}, {1, "-order"}}
-- True now and then, and seldom at once.
grammar.seldom = {{2, "($step % 5 == 4)"}, {1, "($step > 2 and $mask_s)"}}

return grammar
