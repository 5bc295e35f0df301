-- Least squares.
local lu = require "luaunit"
local np = require "neap"
local matrices = require "matrices"
local support = require "support"

local same, close, list = support.same, support.close, support.list
local lstsq = np.linalg.lstsq
local matrix, digits = matrices.matrix, matrices.digits
local product, transposed = matrices.product, matrices.transposed

local suite = {}

local function column(values)
  return transposed{values}
end

local function close_relative(actual, expected, tolerance, label)
  for i, wanted in ipairs(expected) do
    support.at_most(math.abs(actual[i] / wanted - 1), tolerance, (label or "entry") .. " " .. i)
  end
end

function suite.test_lstsq_fits_a_line()
  local a, b = np.array{{1, 0}, {1, 1}, {1, 2}, {1, 3}}, np.array{-1, 0.2, 0.9, 2.1}
  local x, residuals, rank, singular = lstsq(a, b)
  close(x, {-0.95, 1}, 1e-14)
  close(residuals, 0.05, 1e-14)
  support.typed(rank, "int64", 2)
  close(singular, {math.sqrt(9 + math.sqrt(61)), math.sqrt(9 - math.sqrt(61))}, 1e-14)
  lu.assertEquals({x.dtype, residuals.shape, rank.shape}, {"float64", {}, {}})
end

function suite.test_lstsq_queues()
  local a, b = digits{20, 3}, digits{20}
  lu.assertEquals(support.cost(function() b:set(a:matmul((lstsq(a, b)))) end).syncs, 0)
end

function suite.test_lstsq_is_float32_only_if_both_inputs_are()
  local a, b = np.array({{2, 0}, {0, 4}, {0, 0}}, "float32"), np.array({1, 1, 3}, "float32")
  local x, residuals, _, singular = lstsq(a, b)
  support.typed(x, "float32", {0.5, 0.25})
  support.typed(residuals, "float32", 9)
  support.typed(singular, "float32", {4, 2})
  lu.assertEquals(lstsq(a, np.ones{3}).dtype, "float64")
end

function suite.test_lstsq_of_a_singular_matrix()
  local a = support.counting({3, 3}, "float64")
  local x, _, rank = lstsq(a, a)
  same(rank, 2)
  close(x, {{5 / 6, 2 / 6, -1 / 6}, {2 / 6, 2 / 6, 2 / 6}, {-1 / 6, 2 / 6, 5 / 6}}, 1e-13)
  local zeros, residuals, no_rank = lstsq(np.zeros{3, 3}, a)
  close(zeros, matrix(3, 3, function() return 0 end), 0)
  close(residuals, {66, 93, 126}, 1e-14)
  same(no_rank, 0)
end

function suite.test_lstsq_of_a_constant_matrix()
  local x, _, rank = lstsq(np.ones{100, 40}, np.ones{100})
  same(rank, 1)
  close(x, list(40, function() return 1 / 40 end), 1e-13)
end

-- With A = L R and b = A x for x in the span of R's rows, that x is the shortest solution.
local function check_shortest(m, n, rank, spread)
  local right = digits{rank, n}:totable()
  for _, row in ipairs(right) do
    for j = 1, n do row[j] = row[j] * spread ^ (j % 3) end
  end
  local left = digits{m, rank}:totable()
  for i = 1, rank do left[i][i] = left[i][i] + 50 end
  local a = product(left, right)
  local x = product(transposed(right), digits{rank, 2}:totable())
  local solution, _, found = lstsq(np.array(a), np.array(product(a, x)))
  local label = ("%dx%d of rank %d, spread %g"):format(m, n, rank, spread)
  same(found, rank, label)
  close(solution, x, 1e-7, label)
end

function suite.test_lstsq_gives_the_shortest_solution()
  for _, spread in ipairs{1, 8} do
    check_shortest(12, 5, 3, spread)
    check_shortest(4, 9, 4, spread)
    check_shortest(6, 9, 3, spread)
    check_shortest(3, 600, 2, spread)
    check_shortest(90, 70, 50, spread)
    check_shortest(55, 90, 55, spread)
  end
end

function suite.test_lstsq_survives_a_change_of_units()
  local units, plain = {1e200, 1, 1e-200}, digits{30, 3}:totable()
  local a = matrix(30, 3, function(i, j) return plain[i][j] * units[j] end)
  local x, _, rank = lstsq(np.array(a), np.array(product(plain, column{1, 2, 3})))
  same(rank, 3)
  close_relative(transposed(x:totable())[1], {1e-200, 2, 3e200}, 1e-13)
end

-- Rounding errors in the long columns are far larger than the whole of the short ones.
function suite.test_lstsq_shares_between_repeated_columns_in_any_units()
  local plain = digits{30, 2}:totable()
  local b = np.array(transposed(product(plain, column{5, 10}))[1])
  for _, unit in ipairs{1e8, 1e200} do
    local a = list(30, function(i)
      local long, short = plain[i][1] * unit, plain[i][2] / unit
      return {long, short, 2 * long, 2 * short}
    end)
    local x, _, rank = lstsq(np.array(a), b)
    same(rank, 2)
    close_relative(x:totable(), {1 / unit, 2 * unit, 2 / unit, 4 * unit}, 1e-12)
  end
end

function suite.test_lstsq_with_rcond_judges_the_matrix_itself()
  local a, b = np.array{{4, 0}, {0, 1e-3}, {0, 0}}, np.array{8, 3, 4}
  local x, residuals, rank, singular = lstsq(a, b, {rcond = 0.01})
  close(x, {2, 0}, 1e-14)
  close(residuals, 25, 1e-14)
  same(rank, 1)
  close(singular, {4, 1e-3}, 1e-14)
  close(lstsq(a, b, {rcond = 1e-6}), {2, 3000}, 1e-14)
  close(select(4, lstsq(a, b)), {4, 1e-3}, 1e-14)
end

function suite.test_lstsq_reads_views()
  local reversed = digits{9, 3}[{{-1, 1, -1}, {-1, 1, -1}}]
  local a = reversed:totable()
  local b = np.array(transposed(product(a, {{1, 4}, {2, 5}, {3, 6}}))).T
  close(lstsq(reversed, b), {{1, 4}, {2, 5}, {3, 6}}, 1e-13)
  close(lstsq(np.array(transposed(a)).T, b:col(2)), {4, 5, 6}, 1e-13)
end

function suite.test_lstsq_of_empty_shapes()
  local x, residuals, rank, singular = lstsq(np.ones{0, 3}, np.ones{0})
  lu.assertEquals({x:totable(), residuals:item(), rank:item(), #singular}, {{0, 0, 0}, 0, 0, 0})
  x, residuals, rank = lstsq(np.ones{3, 0}, np.ones{3})
  lu.assertEquals({x.shape, rank:item()}, {{0}, 0})
  close(residuals, 3, 1e-14)
  x, residuals, rank = lstsq(np.ones{3, 2}, np.ones{3, 0})
  lu.assertEquals({x.shape, residuals.shape, rank:item()}, {{2, 0}, {0}, 1})
  same(select(3, lstsq(np.ones{2, 0}, np.ones{2, 0})), 0)
end

function suite.test_lstsq_of_many_rows_and_right_sides()
  local rows = support.size(600000, 3000)
  local t, j = np.range(1, rows):reshape{rows, 1} / rows, np.range(1, 24)
  local a = np.ones{rows, 2}
  a[{{}, {2, 2}}] = t
  local x, residuals = lstsq(a, j - 2 * j * t)
  close(x, matrix(2, #j, function(i, c) return i == 1 and c or -2 * c end), 1e-11)
  close(residuals, list(#j, function() return 0 end), 1e-12)
end

function suite.test_lstsq_of_more_rows_than_a_library_takes_at_once()
  local rows, sides = support.gpu and 130000 or 2000, np.range(1, 70)
  local t = np.range(1, rows):reshape{rows, 1} / rows
  close(lstsq(t, t * sides)[1], sides, 1e-12)
end

function suite.test_lstsq_sums_residuals_over_all_rows()
  local rows = 20000
  local signs = np.array(list(rows, function(i) return i % 2 == 0 and 8 or 2 end))
  local x, residuals = lstsq(np.ones{rows, 1}, signs)
  close(x, {5}, 1e-13)
  close(residuals, 9 * rows, 1e-13)
end

function suite.test_lstsq_raises_on_nan_and_infinity()
  for word, bad in pairs{inf = -math.huge, nan = 0 / 0} do
    for _, rows in ipairs{3, 5} do
      local holed = np.array(matrix(rows, 3, function(i, j) return i + j == 2 and bad or 1 end))
      for _, pair in ipairs{{holed, np.ones{rows, 3}}, {np.ones{rows, 3}, holed}} do
        local x, residuals, rank, singular
        support.fails(function()
          x, residuals, rank, singular = lstsq(pair[1], pair[2])
          return x:totable()
        end, "lstsq", word)
        for _, result in ipairs{x, residuals, rank, singular} do
          support.fails(function() return result:sum():item() end, "lstsq", word)
        end
      end
    end
  end
end

function suite.test_lstsq_under_a_false_condition_does_nothing()
  local x, bad = np.ones{2}, np.full({3, 2}, 0 / 0)
  np.when(np.zeros{1}, function() x:set((lstsq(bad, bad:col(1) * 2))) end)
  same(x, {1, 1})
end

-- Rows, columns, rank and right sides; then what NumPy finds: the solution's entries summed with
-- weights 1, 2, ..., the sum of the residuals, and the first and last singular values that count.
local numpy_fits = {
  {100, 7, 7, 1, -1.802960782994, 389.3392195136, 23.72250243076, 15.89198305567},
  {1500, 3, 3, 1, 0.000134499048282, 5895.248491917, 80.63831927917, 74.65759481413},
  {700, 10, 10, 2, -1.531830469906, 5334.808368571, 56.5587249225, 47.48788915059},
  {500, 15, 15, 1, 1.68216104679, 1955.917084157, 51.8293473198, 37.91894504834},
  {900, 21, 21, 1, 1.489178092089, 3389.583034356, 68.5464315057, 52.69536548261},
  {300, 20, 20, 12, 108.6040478654, 13701.88824943, 41.99673137206, 25.94619854948},
  {260, 40, 40, 3, -55.11193486987, 2637.803902014, 42.60855606093, 20.80390455432},
  {200, 63, 63, 1, 7.930024350578, 580.583547962, 42.49488599935, 12.50171839661},
  {150, 64, 64, 1, -34.01502316855, 353.6925764986, 39.2860958172, 9.617967291047},
  {9, 9, 9, 1, -0.3419913419913, 0, 10.17549605134, 0.2081502315055},
  {30, 30, 30, 4, -523.7943425549, 0, 20.13388424188, 0.5649891054303},
  {5, 12, 5, 1, -7.688984985176, 0, 9.275419828161, 3.811185870492},
  {20, 70, 20, 3, -37.22672305464, 0, 25.20205414728, 9.377601458725},
  {400, 8, 5, 1, -0.1064781048993, 1592.776550726, 340.2624345213, 81.93007826097},
  {150, 30, 11, 4, -2.278667765453, 2333.948423553, 384.5098988393, 147.1404383775},
  {8, 8, 3, 2, -1.091489107938, 14.31199819066, 34.68408836279, 19.37404947377},
  {10, 40, 4, 1, -0.143871679235, 9.527690862365, 98.06382140825, 12.55673731381},
}

function suite.test_lstsq_agrees_with_numpy()
  for _, fit in ipairs(numpy_fits) do
    local m, n, rank, k = table.unpack(fit)
    local a = rank == math.min(m, n) and digits{m, n} or digits{m, rank}:matmul(digits{rank, n})
    for _, options in ipairs{{}, {rcond = 1e-12}} do
      local x, residuals, found, singular = lstsq(a, digits{m, k}, options)
      local weighted, total = 0, 0
      for i, value in ipairs(x:reshape{n * k}:totable()) do weighted = weighted + i * value end
      for _, value in ipairs(residuals:totable()) do total = total + value end
      singular = singular:totable()
      close({m, n, found:item(), k, weighted, total, singular[1], singular[rank]}, fit, 1e-10,
            ("%dx%d"):format(m, n))
    end
  end
end

function suite.test_lstsq_takes_one_launch()
  for _, dtype in ipairs{"float64", "float32"} do
    for _, shape in ipairs{{100, 7}, {3000, 7}, {5, 40, 7}} do
      local a = digits(shape, dtype)
      local b = digits({table.unpack(shape, 1, #shape - 1)}, dtype)
      lu.assertEquals(support.cost(function() np.sync(lstsq(a, b)) end).launches, 1)
    end
  end
end

function suite.test_lstsq_in_a_loop_never_waits()
  local a, b, fits = digits{6, 30, 3}, digits{6, 30}, np.zeros{6, 3}
  local cost = support.cost(function()
    for i = 1, 6 do fits[i] = lstsq(a[i], b[i]) end
  end)
  lu.assertEquals(cost.syncs, 0)
  close(fits, lstsq(a, b), 1e-14)
end

function suite.test_lstsq_fits_each_system_of_a_batch()
  local sizes = {{40, 10, 3}, {3, 700, 7}, {2, 9000, 3}, {3, 30, 20}, {3, 4, 6}, {2, 70, 66}}
  for _, size in ipairs(sizes) do
    local count, m = size[1], size[2]
    local a = digits(size)
    a[2]:col(2):set(a[2]:col(1))
    for _, b in ipairs{digits{count, m}, digits{2, m, count}.T} do
      local together = {lstsq(a, b)}
      for i = 1, count do
        for which, alone in ipairs{lstsq(a[i], b[i])} do
          close(together[which]:totable()[i], alone, 1e-10, ("result %d of %d"):format(which, i))
        end
      end
    end
  end
end

function suite.test_lstsq_of_more_systems_than_run_at_once()
  local count = support.size(20000, 300)
  local slopes, t = np.range(1, count):reshape{count, 1}, np.range(1, 5)
  local x = lstsq(t:reshape{5, 1}:broadcast_to{count, 5, 1}, slopes * t)
  close(x, slopes, 1e-14)
end

function suite.test_lstsq_of_more_systems_than_have_room_at_once()
  support.skip_on_standin()
  local a, x = np.random.generator(1):random{100, 900, 63}, digits{100, 63, 1}
  close(lstsq(a, a:matmul(x)), x, 1e-11)
end

function suite.test_lstsq_gives_the_same_bits_whether_or_not_its_rows_are_stored()
  local rows = support.size(3000001, 600001)
  local function system()
    local rng = np.random.generator(3)
    return rng:random{rows, 5} + 1, rng:random{rows} * 2
  end
  local a, b = system()
  np.sync(a, b)
  same(lstsq(system()), lstsq(a, b))
end

function suite.test_lstsq_of_empty_batches()
  local x, residuals, rank, singular = lstsq(np.ones{0, 5, 3}, np.ones{0, 5, 2})
  lu.assertEquals({x.shape, residuals.shape, rank.shape, singular.shape},
                  {{0, 3, 2}, {0, 2}, {0}, {0, 3}})
  same(lstsq(np.ones{2, 0, 1}, np.ones{2, 0}), {{0}, {0}})
end

function suite.test_lstsq_raises_on_one_bad_value_among_many()
  for _, shape in ipairs{{5000, 3}, {4, 500, 3}} do
    local a, b = digits(shape), digits{table.unpack(shape, 1, #shape - 1)}
    a:reshape{a.size}[4000] = math.huge
    support.refused(function() return lstsq(a, b):totable() end, "lstsq", "inf")
  end
end

function suite.test_lstsq_mixes_float_types()
  local expected = lstsq(digits{300, 5}, digits{300, 2})
  close(lstsq(digits({300, 5}, "float32"), digits{300, 2}), expected, 0)
  close(lstsq(digits{300, 5}, digits({300, 2}, "float32")), expected, 0)
  close(lstsq(digits({300, 5}, "float32"), digits({300, 2}, "float32")), expected, 1e-7)
end

function suite.test_lstsq_at_the_ends_of_the_range()
  local a = digits{2000, 3}
  local b = a:matmul(np.array{0.25, -0.5, 0.25})
  for _, unit in ipairs{2 ^ 1022, 2 ^ -1060} do
    local x, _, rank = lstsq(a * unit, b * unit)
    close(x, {0.25, -0.5, 0.25}, 1e-14)
    same(rank, 3)
  end
end

-- Each part's scale must follow its rows, up from zero and down to it.
function suite.test_lstsq_of_columns_that_grow_and_fade()
  local rows = 30000
  local a = np.array(matrix(rows, 3, function(i, j)
    local step = j == 1 and i or j == 2 and rows - i or rows
    return (i * j % 7 + 1) * 2 ^ (step * 2100 // rows - 1100)
  end))
  local x, _, rank = lstsq(a, a:matmul(np.array{1.0, 2.0, 3.0}))
  close(x, {1, 2, 3}, 1e-12)
  same(rank, 3)
end

-- Every bit of a fit whose rows are shared out, from a process of its own.
local function printed_fit(options)
  local quote, first = require("harness").quote, -1
  while arg[first - 1] do first = first - 1 end
  local script = ([[local a, b = np.random.random{%d, 5}, np.random.random{%d}
    for _, x in ipairs(np.linalg.lstsq(a, b):totable()) do print(("%%a"):format(x)) end]])
    :format(support.size(200000, 5000), support.size(200000, 5000))
  local child = assert(io.popen(("%s --device %s --seed 1 %s -e %s 2>&1"):format(
    quote(arg[first]), np.device(), options, quote(script))))
  local output = child:read("a")
  lu.assertTrue(child:close(), output)
  lu.assertStrContains(output, "0x")
  return output
end

function suite.test_lstsq_gives_the_same_bits_on_every_run_and_any_threads()
  lu.assertEquals(printed_fit("--threads 3"), printed_fit("--threads 1"))
end

function suite.test_lstsq_refuses_bad_shapes()
  local a = np.ones{3, 2}
  support.refused(function() return lstsq(a, np.ones{4}) end, "lstsq", "{3, 2}", "{4}")
  support.refused(function() return lstsq(np.ones{3}, np.ones{3}) end, "matrix", "{3}")
  support.refused(function() return lstsq(a, np.ones{3, 1, 1}) end, "{3, 1, 1}")
  support.refused(function() return lstsq(np.ones{2, 3, 1}, np.ones{4, 3}) end, "systems")
  support.refused(function() return lstsq(np.ones{2, 3, 1}, np.ones{3}) end, "each matrix")
  support.refused(function() return lstsq(a, a, {rcond = 0 / 0}) end, "rcond")
end

-- Reads one of NIST's Statistical Reference Datasets: certified coefficients, then rows of y and x.
local function read_reference(path)
  local certified, powers, rows, number = {}, {}, {}, 0
  for line in io.lines(path) do
    number = number + 1
    local power, value = line:match("^%s*B(%d+)%s+(%S+)")
    if power then
      powers[#powers + 1], certified[#certified + 1] = tonumber(power), tonumber(value)
    elseif number > 60 and line:find("%d") then
      rows[#rows + 1] = {}
      for word in line:gmatch("%S+") do table.insert(rows[#rows], tonumber(word) + 0.0) end
    end
  end
  local a = matrix(#rows, #powers, function(i, j)
    if #rows[i] == 2 then return rows[i][2] ^ powers[j] end
    return j == 1 and 1 or rows[i][j]
  end)
  return np.array(a), np.array(transposed(rows)[1]), certified
end

function suite.test_lstsq_reaches_nists_certified_digits()
  local data = os.getenv("NEAP_TEST_DATA")
  lu.skipIf(not data, "NEAP_TEST_DATA does not name a folder with NIST's files in strd/")
  for name, wanted in pairs{Norris = 11.5, Pontius = 11.5, NoInt1 = 14, Filip = 6.5, Longley = 10,
                            Wampler1 = 8.5, Wampler5 = 5} do
    local a, b, certified = read_reference(("%s/strd/%s.dat"):format(data, name))
    lu.assertTrue(#certified > 0, name)
    close_relative(lstsq(a, b):totable(), certified, 10 ^ -wanted, name)
    local m, n, times = #a, #certified, support.size(10000, 100)
    a, b = a:broadcast_to{times, m, n}:copy(), b:broadcast_to{times, m}:copy()
    local x = lstsq(a:reshape{times * m, n}, b:reshape{times * m})
    close_relative(x:totable(), certified, 10 ^ -wanted, name .. " repeated")
  end
end

return suite
