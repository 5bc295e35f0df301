-- np.linalg, but for lstsq. Factors are multiplied back in plain Lua; constants come from NumPy.
local lu = require "luaunit"
local np = require "neap"
local matrices = require "matrices"
local support = require "support"

local la, same, close, list = np.linalg, support.same, support.close, support.list
local inf, nan = math.huge, np.nan
local matrix, product = matrices.matrix, matrices.product
local transposed = matrices.transposed

local suite = {}

local function noise(rows, columns, seed)
  local state = (seed or 0) * 1000003 + rows * 31 + columns
  return matrix(rows, columns, function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 44) / 2 ^ 19 - 1
  end)
end

local function diagonal(rows, columns, values)
  values = values or {}
  return matrix(rows, columns, function(i, j) return i == j and (values[i] or 1) or 0 end)
end

local function definite(n)
  local a = noise(n + 5, n)
  return product(transposed(a), a)
end

local function real(values)
  return np.array(values, "float64")
end

local function assert_orthonormal(columns)
  close(product(transposed(columns), columns), diagonal(#columns[1], #columns[1]), 1e-12)
end

-- The first two are eliminated by neap itself, and the others by a library.
local SIZES = {1, 8, 9, 40}
local SHAPES = {{1, 1}, {5, 1}, {1, 5}, {7, 3}, {3, 7}, {40, 33}}
local A = {{2, -1, 0}, {4, 3, 1}, {-2, 5, 7}}

-- ---- Elimination ----

function suite.test_solve_and_inv_undo_a_product()
  for _, n in ipairs(SIZES) do
    local a, x = noise(n, n), noise(n, 3, 1)
    local b = np.array(product(a, x))
    close(la.solve(a, b), x, 1e-10, "solve")
    close(la.solve(a, b:col(2)), transposed(x)[2], 1e-10, "one side")
    close(product(a, la.inv(a):totable()), diagonal(n, n), 1e-10, "inv")
  end
end

function suite.test_solve_broadcasts_stacks()
  for _, n in ipairs{3, 20} do
    local as = {noise(n, n, 1), noise(n, n, 2)}
    local bs = {noise(n, 2, 3), noise(n, 2, 4), noise(n, 2, 5)}
    local x = la.solve(np.array(as):expand_dims(2), bs):totable()
    for i, a in ipairs(as) do
      for j, b in ipairs(bs) do close(product(a, x[i][j]), b, 1e-10) end
    end
    lu.assertEquals(la.solve(as, np.array(bs[1]):col(1)).shape, {2, n})
  end
end

function suite.test_a_stack_of_small_matrices_takes_few_launches()
  local as = list(300, function(i) return noise(4, 4, i) end)
  local stack, inverses = np.array(as), nil
  support.at_most(support.cost(function() inverses = la.inv(stack):totable() end).launches, 6)
  for i, a in ipairs(as) do close(product(a, inverses[i]), diagonal(4, 4), 1e-8) end
end

function suite.test_determinants()
  close(la.det(real(A)), 62, 1e-14)
  same(la.det(real{{{0, 1}, {1, 0}}, {{1, 2}, {2, 4}}, {{3, 0}, {0, 2}}}), {-1, 0, 6})
  local sign, logarithm = la.slogdet(real{{{0, 2}, {4, 0}}, {{1, 2}, {2, 4}}})
  same(sign, {-1, 0})
  close(logarithm, {math.log(8), -inf}, 1e-15)
  for _, n in ipairs(SIZES) do
    local a, b = noise(n, n, 1), noise(n, n, 2)
    close(la.det(product(a, b)):item() / (la.det(a):item() * la.det(b):item()), 1, 1e-9)
    local shift = matrix(n, n, function(i, j) return j == i % n + 1 and 1.0 or 0.0 end)
    same(la.det(shift), n % 2 == 0 and -1 or 1)
  end
end

function suite.test_determinants_survive_overflow()
  close(la.det(diagonal(4, 4, {1e300, 1e300, 1e-300, -1e-300})), -1, 1e-14)
  local huge = diagonal(3, 3, {1e300, -1e300, 1e300})
  same(la.det(huge), -inf)
  close(select(2, la.slogdet(huge)), 900 * math.log(10), 1e-14)
end

function suite.test_cholesky_reads_one_triangle()
  for _, n in ipairs(SIZES) do
    local a = definite(n)
    local half = np.array(matrix(n, n, function(i, j) return i >= j and a[i][j] or nan end))
    local lower = la.cholesky(half):totable()
    close(product(lower, transposed(lower)), a, 1e-12)
    same(lower, matrix(n, n, function(i, j) return i >= j and lower[i][j] or 0 end))
    close(la.cholesky(half.T, {upper = true}), transposed(lower), 1e-13)
  end
end

-- ---- Orthogonal factors ----

function suite.test_qr_in_each_mode()
  for _, shape in ipairs(SHAPES) do
    local m, n = table.unpack(shape)
    local a = noise(m, n)
    for mode, inner in pairs{reduced = math.min(m, n), complete = m} do
      local q, r = la.qr(a, mode)
      lu.assertEquals({q.shape, r.shape}, {{m, inner}, {inner, n}})
      q, r = q:totable(), r:totable()
      close(product(q, r), a, 1e-12)
      assert_orthonormal(q)
      same(r, matrix(inner, n, function(i, j) return i <= j and r[i][j] or 0 end))
    end
    close(la.qr(a, {mode = "r"}), select(2, la.qr(a)), 1e-13)
  end
end

-- On a GPU, so many columns take several calls.
function suite.test_qr_and_lstsq_of_very_many_columns()
  local a = np.arange(3 * 70000):reshape{3, 70000}:sin() + np.eye(3, 70000)
  local q, r = la.qr(a)
  assert_orthonormal(q:totable())
  close((q:matmul(r) - a):abs():max(), 0, 1e-12)
  local tall = np.array(noise(5, 3))
  close((la.lstsq(tall, tall:matmul(a)) - a):abs():max(), 0, 1e-12)
end

function suite.test_svd_in_each_mode()
  for _, shape in ipairs(SHAPES) do
    local m, n = table.unpack(shape)
    local a, least = noise(m, n), math.min(m, n)
    for _, full in ipairs{true, false} do
      local u, s, vt = la.svd(a, {full_matrices = full})
      lu.assertEquals({u.shape, s.shape, vt.shape},
                      {{m, full and m or least}, {least}, {full and n or least, n}})
      u, s, vt = u:totable(), s:totable(), vt:totable()
      close(product(product(u, diagonal(#u[1], #vt, s)), vt), a, 1e-12)
      assert_orthonormal(u)
      assert_orthonormal(transposed(vt))
      close(la.svd(a, {compute_uv = false}), s, 1e-12)
    end
  end
  close(la.svdvals(real{{0, -3, 0}, {4, 0, 0}}), {4, 3}, 1e-14)
  close(la.svd(real{{1, nan}, {2, 1}}, {compute_uv = false, hermitian = true}), {3, 1}, 1e-14)
end

function suite.test_eigh()
  for _, n in ipairs(SIZES) do
    local a = definite(n)
    local values, vectors = la.eigh(a)
    values, vectors = values:totable(), vectors:totable()
    close(product(a, vectors), product(vectors, diagonal(n, n, values)), 1e-11)
    assert_orthonormal(vectors)
    close(la.eigvalsh(a), values, 1e-12)
  end
  close(la.eigvalsh(real{{1, 5}, {2, 1}}), {-1, 3}, 1e-14)
  close((la.eigh(real{{1, 5}, {2, 1}}, "U")), {-4, 6}, 1e-14)
end

function suite.test_each_matrix_of_a_stack_is_factored_alone()
  local square = {definite(20), product(definite(20), definite(20)), diagonal(20, 20)}
  for _, name in ipairs{"inv", "det", "slogdet", "cholesky", "qr", "svd", "eigh"} do
    local together = {la[name](real(square))}
    for i, a in ipairs(square) do
      for k, alone in ipairs{la[name](real(a))} do
        close(together[k]:totable()[i], alone, 1e-8, name)
      end
    end
  end
end

function suite.test_extreme_magnitudes_are_scaled()
  for _, unit in ipairs{2 ^ 1000, 2 ^ -1000} do
    local a = {{3 * unit, 4 * unit}, {4 * unit, -3 * unit}}
    close(la.svdvals(a)[1] / unit, 5, 1e-14)
    close(la.eigvalsh(a)[1] / unit, -5, 1e-14)
    close(math.abs(la.qr(a, "r")[{2, 2}]) / unit, 5, 1e-14)
  end
end

function suite.test_pinv_and_rank_of_a_deficient_matrix()
  local a = product(noise(6, 2), noise(2, 4))
  local p = la.pinv(a, {rcond = 1e-10}):totable()
  close(product(product(a, p), a), a, 1e-12)
  close(product(product(p, a), p), p, 1e-12)
  close(product(a, p), transposed(product(a, p)), 1e-12)
  close(product(p, a), transposed(product(p, a)), 1e-12)
  support.typed(la.matrix_rank(a), "int64", 2)
  close(la.pinv(real{{{2, 0}}, {{0, 0}}}), {{{0.5}, {0}}, {{0}, {0}}}, 1e-15)
end

function suite.test_rank_tolerances()
  local a = diagonal(3, 3, {100, 1, 1e-9})
  same(la.matrix_rank(a), 3)
  same(la.matrix_rank(np.array(a, "float32")), 2)
  same(la.matrix_rank(a, 0.5), 2)
  same(la.matrix_rank(a, {rtol = 0.5}), 1)
  same(la.matrix_rank{a, diagonal(3, 3, {1, 0, 0})}, {3, 1})
  same(la.matrix_rank{0, 0.5}, 1)
  same(la.matrix_rank{0, 0.0}, 0)
end

-- ---- Norms ----

function suite.test_vector_norms()
  local x = real{3, 0, -4}
  same(la.norm(x), 5)
  local norms = {[0] = 2, [1] = 7, [3] = 91 ^ (1 / 3), [inf] = 4, [-inf] = 0}
  for _, ord in ipairs(support.cover({0, 1, inf, 3, -inf}, 4)) do
    close(la.norm(x, ord), norms[ord], 1e-15, "order " .. ord)
  end
  same(la.norm(real{{3, 4}, {0, -2}}, {axis = -1, keepdims = true}), {{5}, {2}})
  support.typed(la.norm(np.array({300, 400}, "float16")), "float16", 500)
end

function suite.test_matrix_norms()
  local a = real{{3, 0}, {4, -5}} -- its singular values are 3 * sqrt(5) and sqrt(5)
  local root = math.sqrt(5)
  local norms = {[1] = 7, [-1] = 5, [inf] = 9, [-inf] = 3, [2] = 3 * root, [-2] = root,
                 fro = math.sqrt(50), nuc = 4 * root}
  for _, ord in ipairs(support.cover({1, -1, inf, -inf, 2, -2, "fro", "nuc"}, 1, 2)) do
    close(la.norm(a, ord), norms[ord], 1e-14, "order " .. ord)
  end
  same(la.norm(a, 1, {2, 1}), 9)
  local stack = real{{{3, 0}, {1, 0}}, {{4, -5}, {0, 2}}}
  close(la.norm(stack, {ord = 2, axis = {1, 3}, keepdims = true}), {{{3 * root}, {2}}}, 1e-14)
end

function suite.test_condition_numbers()
  local a = real{{3, 0}, {4, -5}}
  close(la.cond(a), 3, 1e-14)
  close(la.cond(a, -2), 1 / 3, 1e-14)
  same(la.cond(real{{0, 0}, {0, 0}}), inf)
  close(la.cond({a:totable(), {{1, 2}, {2, 4}}, {{nan, 0}, {0, 1}}}, 1), {4.2, inf, nan}, 1e-14)
end

-- ---- Types, layouts and empty shapes ----

function suite.test_result_types()
  local single, inverse = np.array(A, "float32"), la.inv(real(A))
  local names = {"inv", "pinv", "det", "slogdet", "qr", "svd", "eigh", "norm", "cond"}
  for _, name in ipairs(names) do
    for _, result in ipairs{la[name](single)} do lu.assertEquals(result.dtype, "float32", name) end
  end
  close(la.inv(single), inverse, 1e-7)
  support.typed(la.inv(A), "float64", inverse)
  lu.assertEquals(la.solve(single, single).dtype, "float32")
  lu.assertEquals(la.solve(single, inverse).dtype, "float64")
end

function suite.test_views_are_read_in_place_and_left_alone()
  local values = noise(9, 12)
  local whole = np.array(values)
  for _, view in ipairs{whole["-1:1:-2, 2:10:2"], whole["2:6, 3:7"].T} do
    same(la.inv(view), la.inv(view:totable()))
  end
  same(whole, values)
end

function suite.test_empty_shapes()
  local function shapes(...) return support.map({...}, function(x) return x.shape end) end
  local none, tall = np.empty{0, 0}, np.empty{2, 0}
  same(la.det(none), 1)
  lu.assertEquals(shapes(la.inv(none), la.cholesky(none), la.eigh(none)),
                  {{0, 0}, {0, 0}, {0}, {0, 0}})
  lu.assertEquals(la.solve(real(A), np.empty{3, 0}).shape, {3, 0})
  lu.assertEquals(la.det(np.empty{0, 2, 2}).shape, {0})
  lu.assertEquals(shapes(la.pinv(tall), la.qr(tall)), {{0, 2}, {2, 0}, {0, 0}})
  same((la.qr(tall, "complete")), diagonal(2, 2))
  same((la.svd(tall)), diagonal(2, 2))
  same(select(3, la.svd(tall.T)), diagonal(2, 2))
  same(la.matrix_rank(tall), 0)
  same(la.norm(tall, 2), 0)
end

-- ---- Errors ----

-- Under --eager the call itself raises the error, and there is no result to look at.
local function assert_fault(queue, ...)
  local result
  local message = support.fails(function() result = queue() np.sync() end, ...)
  local info = debug.getinfo(queue, "S")
  lu.assertStrContains(message, ("%s:%d:"):format(info.short_src, info.linedefined))
  if result then support.fails(function() result:totable() end, ...) end
end

function suite.test_a_matrix_with_no_answer_is_an_error_at_its_line()
  for _, n in ipairs{3, 20} do
    local a = real(diagonal(n, n, {1, 0}))
    assert_fault(function() return (la.inv(a)) end, "inv", "singular", "pivot 2")
    assert_fault(function() return (la.solve(a, a)) end, "solve", "singular")
    assert_fault(function() return (la.cholesky(a)) end, "positive definite", "order 2")
  end
  local stack = real{{{0}}, {{4}}}
  assert_fault(function() return (la.inv(stack)) end, "singular")
end

function suite.test_nan_spreads_or_is_an_error()
  for _, flaw in ipairs{nan, inf} do
    local a = real(diagonal(20, 20, {1, flaw}))
    local nans = matrix(20, 20, function() return nan end)
    same(la.inv(a), nans)
    same(la.det(a), nan)
    same((la.qr(a)), nans)
    assert_fault(function() return (la.svdvals(a)) end, "svd", "NaN and infinity")
    assert_fault(function() return (la.eigh(a)) end, "eigh", "NaN and infinity")
    support.fails(function() np.sync(la.cholesky(a)) end, "cholesky", "NaN and infinity")
  end
end

function suite.test_everything_queues()
  local a = real(definite(12))
  local names = {"inv", "pinv", "det", "slogdet", "cholesky", "qr", "svd", "eigh", "norm",
                 "matrix_rank", "cond"}
  local cost = support.cost(function()
    la.solve(a, a)
    for _, name in ipairs(names) do la[name](a) end
  end)
  lu.assertEquals(cost.syncs, 0)
end

function suite.test_a_false_branch_raises_nothing_and_stores_nothing()
  local out, values = real{{7, 7}, {7, 7}}, real{7, 7}
  for _, a in ipairs{real{{1, 2}, {2, 4}}, real{{2, 0}, {0, 4}}} do
    np.when(la.det(a), function()
      out:set(la.inv(a))
      values:set(la.svdvals(a))
    end)
    local invertible = a[{1, 2}] == 0
    same(out, invertible and {{0.5, 0}, {0, 0.25}} or {{7, 7}, {7, 7}})
    close(values, invertible and {4, 2} or {7, 7}, 1e-15)
  end
end

function suite.test_bad_arguments_are_refused()
  local a, wide, refused = real(A), np.empty{2, 3}, support.refused
  local giant = np.empty{1}:broadcast_to{50000, 50000}
  refused(function() return la.inv(wide) end, "inv", "square", "{2, 3}")
  refused(function() return la.qr(a:row(1)) end, "qr", "matrix", "{3}")
  refused(function() return la.solve(a, wide) end, "solve", "{3, 3}", "{2, 3}")
  refused(function() return la.solve(np.empty{2, 1, 1}, np.empty{3, 1, 1}) end, "broadcast")
  refused(function() return la.det(giant) end, "det", "too large")
  refused(function() return la.qr(a, "raw") end, "mode", '"complete"', '"raw"')
  refused(function() return la.svd(a, {full = true}) end, "'full'", "full_matrices")
  refused(function() return la.svd(wide, {hermitian = true}) end, "square")
  refused(function() return la.cholesky(a, 1) end, "upper", "true or false")
  refused(function() return la.norm(a, 1, {ord = 2}) end, "ord", "twice")
  refused(function() return la.norm(a, 3) end, "norm", "not 3")
  refused(function() return la.norm(a:row(1), "fro") end, "matrices")
  refused(function() return la.norm(a, 1, {1, -2}) end, "repeated")
  refused(function() return la.norm(np.empty{2, 2, 2}, 1) end, "{2, 2, 2}")
  refused(function() return la.norm(np.empty{0}, -inf) end, "empty")
  refused(function() return la.cond(wide, 1) end, "cond", "square")
  refused(function() return la.cond(np.empty{0, 0}) end, "cond", "empty")
  refused(function() return la.pinv(a, nan) end, "pinv", "nan")
  refused(function() return la.matrix_rank(a, {tol = 1, rtol = 1}) end, "not both")
end

return suite
