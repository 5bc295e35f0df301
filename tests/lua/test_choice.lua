-- choice, permutation and shuffle.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local t = require "support"

local suite = {}

-- By SciPy's chi-square test. Both tables go by outcome, and one with no chance must not be seen.
local function assert_fits(counts, chances)
  local seen, expected = {}, {}
  for outcome in pairs(counts) do lu.assertNotNil(chances[outcome], outcome) end
  for outcome, chance in pairs(chances) do
    seen[#seen + 1], expected[#expected + 1] = counts[outcome] or 0, chance
  end
  local p = oracle.run("scipy.stats.chisquare(seen, np.multiply(expected, sum(seen))).pvalue",
    {seen = seen, expected = expected})
  lu.assertTrue(p > 1e-5, "the p-value is " .. p)
end

local function tally(outcomes)
  local counts = {}
  for _, outcome in ipairs(outcomes) do counts[outcome] = (counts[outcome] or 0) + 1 end
  return counts
end

local function tally_calls(times, pick)
  local generator = np.random.generator(1)
  return tally(t.list(times, function() return table.concat(pick(generator):totable()) end))
end

local function sorted(x)
  local list = x:totable()
  table.sort(list)
  return list
end

local function counting(n) return t.list(n, function(i) return i end) end

function suite.test_picks_with_replacement_follow_the_probabilities()
  local g, n = np.random.generator(1), t.size(100000, 10000)
  assert_fits(tally(g:choice(4, n):totable()), {0.25, 0.25, 0.25, 0.25})
  assert_fits(tally(g:choice(6, n, {p = {0, 0.5, 0, 0.498, 0.002, 0}}):totable()),
    {[2] = 0.5, [4] = 0.498, [5] = 0.002})
  assert_fits(tally(g:choice({7, 9}, n, true, np.array({0.1, 0.9}, "float32")):totable()),
    {[7] = 0.1, [9] = 0.9})
end

function suite.test_every_order_is_as_likely()
  local chances = {}
  for _, order in ipairs{"123", "132", "213", "231", "312", "321"} do chances[order] = 1 / 6 end
  assert_fits(tally_calls(6000, function(g) return g:permutation(3, {device = "cpu"}) end), chances)
end

function suite.test_each_pick_without_replacement_follows_what_is_left()
  local p, chances = {0.6, 0, 0.3, 0.1}, {}
  for _, a in ipairs{1, 3, 4} do
    for _, b in ipairs{1, 3, 4} do chances[a .. b] = a ~= b and p[a] * p[b] / (1 - p[a]) or nil end
  end
  assert_fits(tally_calls(6000, function(g)
    return g:choice(4, 2, {replace = false, p = p, device = "cpu"})
  end), chances)
  local rare = np.random.choice(4, 3, {replace = false, p = {-0.0, 5e-324, 1, 1e-150}})
  t.same(rare, {3, 4, 2})
end

function suite.test_a_few_of_many_are_distinct_and_uniform()
  local g, firsts, lasts = np.random.generator(2), {}, {}
  for i = 1, 2000 do
    local picks = g:choice(1000, {60, replace = false, device = "cpu"}):totable()
    for id, count in pairs(tally(picks)) do lu.assertEquals(count, 1, id) end
    firsts[i], lasts[i] = (picks[1] + 99) // 100, (picks[60] + 99) // 100
  end
  local tenths = t.list(10, function() return 0.1 end)
  assert_fits(tally(firsts), tenths)
  assert_fits(tally(lasts), tenths)
  local huge = sorted(g:choice(math.maxinteger, {50, replace = false}))
  lu.assertTrue(huge[1] >= 1 and huge[50] > 1 << 62)
end

function suite.test_shapes_and_axes()
  local x = t.counting({2, 3, 4}, "float32")
  local function g() return np.random.generator(3) end
  for _, axis in ipairs(t.cover({1, 2, -1}, 2)) do
    local n = x.shape[axis < 0 and 3 or axis]
    t.typed(g():choice(x, {5, 2}, {axis = axis}), "float32", x:take(g():choice(n, {5, 2}), axis))
    local permuted = x:take(g():permutation(n), axis)
    t.typed(g():permutation(x, axis), "float32", permuted)
    local shuffled = x:copy()
    g():shuffle(shuffled, {axis = axis})
    t.same(shuffled, permuted)
  end
  local function shape(...) return np.random.choice(...).shape end
  local on_cpu = x:to("cpu")
  t.same({shape(on_cpu), shape(on_cpu, 0), shape(5, {device = "cpu"})}, {{3, 4}, {0, 3, 4}, {}})
  t.same({shape(0, {0}), shape(5, 0, false), np.random.permutation(0).shape}, {{0}, {0}, {0}})
  t.same(shape(on_cpu, {1, 2, replace = false}, {axis = 2}), {2, 1, 2, 4})
end

function suite.test_a_permutation_holds_each_once()
  for _, n in ipairs{1, 2, t.size(20011, 3001)} do
    t.same(sorted(np.random.permutation(n)), counting(n))
  end
  t.same(sorted(np.random.choice(700, 700, false)), counting(700))
end

function suite.test_shuffle_writes_only_its_view_and_obeys_a_branch()
  local x = t.counting{20, 2}
  np.when(x:sum(), "<", 0, function() np.random.shuffle(x:col(2)) end)
  t.same(x, t.counting{20, 2})
  np.when(x:sum(), ">", 0, function() np.random.shuffle(x:col(2)) end)
  local evens = t.list(20, function(i) return 2 * i end)
  t.same(x:col(1) + 1, evens)
  t.same(sorted(x:col(2)), evens)
  lu.assertNotEquals(x:col(2):totable(), evens)
end

local function skewed(n, device)
  local total = n * (n + 1) / 2
  return np.array(t.list(n, function(i) return i / total end), {device = device})
end

local calls = {
  function(g, n, device) return g:choice(n, {99, device = device}) end,
  function(g, n, device) return g:choice(n, {99, replace = false, device = device}) end,
  function(g, n, device) return g:choice(n, {99, p = skewed(n, device)}) end,
  function(g, n, device) return g:choice(n, {99, replace = false, p = skewed(n, device)}) end,
  function(g, n, device) return g:permutation(n, {device = device}) end,
}

function suite.test_both_devices_pick_the_same()
  lu.skipIf(not t.gpu, "needs a GPU")
  local n = t.size(100003, 3001)
  for i, call in ipairs(calls) do
    t.same(call(np.random.generator(i), n, "cuda"), call(np.random.generator(i), n, "cpu"), i)
  end
end

function suite.test_each_call_queues_and_is_one_draw()
  local once = np.random.generator(1)
  once:random{0}
  for _, call in ipairs(calls) do
    local g = np.random.generator(1)
    lu.assertEquals(t.cost(function() call(g, 3001, np.device()) end).syncs, 0)
    lu.assertEquals(g:get_state(), once:get_state())
  end
end

function suite.test_bad_probabilities_are_found_on_the_device()
  local function fails(p, replace, ...)
    local picks, line = np.random.choice({7, 8, 9}, 2, replace, p), t.here()
    lu.assertStrContains(t.fails(np.sync, "choice", ...), line)
    t.fails(function() return picks[1] end, "choice", ...)
  end
  fails({1.0, 2, 3}, true, "sum to 6")
  fails({2.0, 2, 3}, false, "sum to 7")
  fails({0.0, 0, 0}, true, "sum to 0")
  fails({0.5, np.inf, 0}, true, "sum to inf")
  fails({0.75, -0.25, 0.5}, true, "probability is -0.25")
  fails({0.5, np.nan, 0.5}, false, "probability is nan")
  fails({0.0, 1, 0}, false, "above 0 is 1", "2 picks")
end

function suite.test_the_last_bit_of_the_sum_does_not_decide_the_picks()
  local count = t.size(300000, 200)
  local function picks(error)
    return np.random.generator(1):choice(3, {count}, {p = {0.25, 0.25, 0.5 + error}})
  end
  t.same(np.count_nonzero(picks(2 ^ -50):ne(picks(-2 ^ -50))), 0)
end

function suite.test_mistakes_are_refused_and_draw_nothing()
  local g, x = np.random.generator(1), np.ones{3}
  local state = g:get_state()
  t.refused(function() g:choice(3, 4, false) end, "choice", "4 of 3", "replacement")
  t.refused(function() g:choice(0, 1) end, "choice", "nothing")
  t.refused(function() g:choice(-2) end, "choice", "-2")
  t.refused(function() g:choice(2.5) end, "choice", "2.5")
  t.refused(function() g:choice() end, "choice", "an array, a list or a count")
  t.refused(function() g:choice(3, -1) end, "choice", "-1")
  t.refused(function() g:choice(4, 1, {p = x}) end, "choice", "{3}", "4")
  t.refused(function() g:choice(4, 1, {p = 0.5}) end, "choice", "p must be")
  t.refused(function() g:choice(3, {2, weights = x}) end, "choice", "weights", "replace, p")
  t.refused(function() g:choice(3, {2, replace = false}, true) end, "choice", "twice")
  t.refused(function() g:choice(np.ones{2, 2}, {1, 1, 1, 1, 1, 1, 1, 1}) end, "choice", "8 axes")
  t.refused(function() g:permutation(x, 2) end, "permutation", "axis 2")
  t.refused(function() g:permutation(3, 2) end, "permutation", "axis 2")
  t.refused(function() g:shuffle{1, 2} end, "shuffle", "an array")
  t.refused(function() g:shuffle(np.array(1)) end, "shuffle", "axis")
  t.refused(function() g:shuffle(x:broadcast_to{2, 3}) end, "shuffle", "read-only")
  t.refused(function() g.shuffle(x) end, "shuffle", "colon")
  lu.assertEquals(g:get_state(), state)
end

return suite
