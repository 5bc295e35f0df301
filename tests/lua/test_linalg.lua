-- Matrix products.
local lu = require "luaunit"
local np = require "neap"
local matrices = require "matrices"
local support = require "support"

local same, close, list = support.same, support.close, support.list
local matrix, digits = matrices.matrix, matrices.digits
local product, transposed = matrices.product, matrices.transposed

local suite = {}

local layouts = {
  plain = function(m, n, dtype) return digits({m, n}, dtype) end,
  transposed = function(m, n, dtype) return digits({n, m}, dtype).T end,
  pitched = function(m, n, dtype) return digits({m, n + 3}, dtype)[{{}, {2, n + 1}}] end,
  reversed = function(m, n, dtype) return digits({m, n}, dtype)[{{-1, 1, -1}, {-1, 1, -1}}] end,
  repeated = function(m, n, dtype) return digits({n}, dtype):broadcast_to{m, n} end,
}

function suite.test_matmul_reads_every_layout()
  for _, size in ipairs{{3, 4, 5}, {1, 4, 5}, {3, 4, 1}, {3, 1, 5}, {17, 33, 9}} do
    for left_name, left in pairs(layouts) do
      for right_name, right in pairs(layouts) do
        local dtype = size[2] == 33 and "float32" or "float64"
        local a, b = left(size[1], size[2], dtype), right(size[2], size[3], dtype)
        close(a:matmul(b), product(a:totable(), b:totable()), 0, left_name .. " " .. right_name)
      end
    end
  end
end

function suite.test_matmul_does_not_copy_transposed_or_pitched_views()
  local a, b = layouts.transposed(30, 40), layouts.pitched(40, 50)
  lu.assertEquals(support.cost(function() np.sync(a:matmul(b)) end).launches, 1)
end

function suite.test_vectors_lose_their_axis()
  local a = np.array({{1, 2, 3}, {4, 5, 6}}, "float64")
  same(a:matmul(a:row(1)), {14, 32})
  same(a:col(2):matmul(a), {22, 29, 36})
  same(a.T:dot(a:col(2)), {22, 29, 36})
  lu.assertEquals(a:row(1):dot(a:row(2)).shape, {})
  same(a:row(1):matmul(a:row(2)), 32)
  same(a:dot(a:at(1, 2)), {{2, 4, 6}, {8, 10, 12}})
end

function suite.test_dot_of_vectors_fuses_with_its_producers()
  local x = np.ones{1000}
  lu.assertEquals(support.cost(function() same((x + 1):dot(x * 3), 6000) end).launches, 1)
end

function suite.test_matmul_keeps_each_type()
  for _, dtype in ipairs(support.cover(support.number_types, 2, 3)) do
    local a, b = np.array({{1, 2}, {3, 4}}, dtype), np.array({{5, 6}, {7, 8}}, dtype)
    support.typed(a:matmul(b), dtype, {{19, 22}, {43, 50}}, dtype)
  end
  support.typed(np.array({{1, 2}}, "int32"):matmul(np.ones({2, 2}, "float32")), "float64", {{3, 3}})
end

function suite.test_matmul_of_integers_is_exact_and_wraps()
  local big = (1 << 60) + 1
  same(np.array{{big, 1}, {big, big}}:matmul(np.array{{1, 8}, {2, 8}}),
       {{big + 2, big * 8 + 8}, {big * 3, 16}})
end

function suite.test_matmul_of_masks_is_any_of_both()
  local a = np.array{{true, true}, {false, true}}
  support.typed(a:matmul(a), "bool", {{true, true}, {false, true}})
end

function suite.test_narrow_floats_keep_their_bits()
  same(np.ones({2, 4000}, "float16"):matmul(np.ones({4000, 2}, "float16"))[1], {4000, 4000})
  local nearly_one = 1 + 2 ^ -20
  local identity = matrix(64, 64, function(i, j) return i == j and 1 or 0 end)
  local kept = np.full({64, 64}, nearly_one, "float32"):matmul(np.array(identity, "float32"))
  same(kept[64], list(64, function() return nearly_one end), "TF32 would round this")
end

function suite.test_matmul_broadcasts_batches()
  for _, dtype in ipairs{"float64", "int64"} do
    local a, b = digits({2, 1, 3, 4}, dtype), digits({5, 4, 2}, dtype)
    local as, bs = a:totable(), b:totable()
    close(a:matmul(b), matrix(2, 5, function(i, j) return product(as[i][1], bs[j]) end), 0)
    close(a[1][1]:matmul(b), list(5, function(j) return product(as[1][1], bs[j]) end), 0)
    close(b:matmul(b[1].T), list(5, function(j) return product(bs[j], transposed(bs[1])) end), 0)
    close(a[1][1][1]:matmul(b), list(5, function(j) return product(as[1][1], bs[j])[1] end), 0)
  end
end

function suite.test_dot_pairs_every_row_with_every_matrix()
  local a, b = digits{2, 3, 4}, digits{5, 4, 6}
  local result = a:dot(b)
  lu.assertEquals(result.shape, {2, 3, 5, 6})
  close(result[{2, {}, 4}], product(a[2]:totable(), b[4]:totable()), 0)
end

-- The small products above are fused; these are large enough for BLAS.
function suite.test_large_batches_of_transposed_views_are_one_call()
  local a, b = digits{3, 40, 30}:transpose(1, 3, 2), digits{3, 50, 40}:transpose(1, 3, 2)
  local result
  lu.assertEquals(support.cost(function() result = a:matmul(b):totable() end).launches, 1)
  local as, bs = a:totable(), b:totable()
  close(result, list(3, function(i) return product(as[i], bs[i]) end), 0)
  close(a[2]:matmul(b), list(3, function(i) return product(as[2], bs[i]) end), 0)
end

function suite.test_large_products_keep_each_type()
  for _, dtype in ipairs(support.cover({"bfloat16", "float16", "int16"}, 1)) do
    local a, b = digits({2, 45, 28}, dtype), digits({28, 45}, dtype)
    local result = a:matmul(b)
    lu.assertEquals(result.dtype, dtype)
    close(result:totable()[2], product(a:totable()[2], b:totable()), 0, dtype)
  end
end

function suite.test_outer_flattens_its_operands()
  support.typed(np.outer({1, 2}, np.array{{3, 4}, {5, 6}}.T), "int64",
                {{3, 5, 4, 6}, {6, 10, 8, 12}})
  lu.assertEquals(np.outer(2, np.empty{0}).shape, {1, 0})
end

function suite.test_matmul_of_empty_shapes()
  same(np.ones{2, 0}:matmul(np.ones{0, 3}), {{0, 0, 0}, {0, 0, 0}})
  same(np.ones{0}:dot(np.ones{0}), 0)
  lu.assertEquals(np.ones{0, 2}:matmul(np.ones{2, 3}).shape, {0, 3})
  lu.assertEquals(np.ones{2, 2}:matmul(np.ones{0, 2, 3}).shape, {0, 2, 3})
end

function suite.test_matmul_refuses_bad_shapes()
  local a, long = np.ones{2, 3}, np.ones{1}:broadcast_to{2, 1 << 31}
  support.refused(function() return a:matmul(a) end, "matmul", "{2, 3}")
  support.refused(function() return a:dot(np.ones{2}) end, "dot", "{2, 3}", "{2}")
  support.refused(function() return a:matmul(a:at(1, 1)) end, "matmul", "axes")
  support.refused(function() return np.ones{2, 1, 1}:matmul(np.ones{3, 1, 1}) end, "broadcast")
  support.refused(function() return long:matmul(long.T) end, "2147483648")
end

return suite
