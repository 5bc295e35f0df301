-- Arrays past 2^32 elements. No period of their values divides 2^32, so an index that wraps shows.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"

local same = support.same
local suite = {}

local ROWS, COLUMNS = 65600, 65521
local SIZE, GIB = ROWS * COLUMNS, 1 << 30
local EDGES = {1, (1 << 31), (1 << 31) + 1, (1 << 32), (1 << 32) + 1, (1 << 32) + 2, SIZE}

local function of_row(i) return i % 5 end
local function of_column(j) return j % 241 end
local function value(at)
  return of_row((at - 1) // COLUMNS + 1) + of_column((at - 1) % COLUMNS + 1)
end

local function total(count, f)
  local sum = 0
  for i = 1, count do sum = sum + f(i) end
  return sum
end
local ROW_TOTAL, COLUMN_TOTAL = total(ROWS, of_row), total(COLUMNS, of_column)
local TOTAL = ROW_TOTAL * COLUMNS + COLUMN_TOTAL * ROWS

-- Room for `count` arrays of SIZE bytes. The host must have some to spare, for other programs.
local function need_on_host(count)
  local meminfo <close> = assert(io.open("/proc/meminfo"))
  local available = 1024 * tonumber(meminfo:read("a"):match("MemAvailable:%s*(%d+)"))
  local group <close> = io.open("/sys/fs/cgroup/memory.max")
  available = math.min(available, group and group:read("n") or available)
  lu.skipIf(available < count * SIZE + 4 * GIB, "memory is short")
end

local function need(count)
  support.skip_on_standin()
  if not support.gpu then return need_on_host(count) end
  local fits, message = pcall(function() np.sync(np.zeros({count, SIZE}, "uint8")) end)
  lu.skipIf(not fits and message:find("out of memory") ~= nil, "the GPU's memory is short")
  collectgarbage()
end

local function queued()
  return np.array(support.list(ROWS, of_row), "uint8"):reshape{ROWS, 1}
    + np.array(support.list(COLUMNS, of_column), "uint8")
end

local function stored()
  local x = queued()
  np.sync(x)
  return x, x:reshape{SIZE}
end

local function check_edges(flat, expected)
  for _, at in ipairs(EDGES) do lu.assertEquals(flat[at], expected(at), at) end
end

function suite.test_what_is_never_stored()
  support.skip_on_standin()
  local sum, last = queued():sum(), np.range(1, SIZE):max()
  same({sum:item(), last:item()}, {TOTAL, SIZE})
  support.at_most(np.stats().bytes_in_use, GIB)
end

-- Few elements, but far enough apart to need 64-bit offsets. Even the stand-in can run this.
function suite.test_a_view_that_spans_2_gib()
  need_on_host(0.5)
  local far = np.empty({2 * GIB + 2}, "uint8")[{{2, -1, GIB // 2}}]
  far:set(np.array({1, 2, 3, 4, 5}, "uint8"))
  for _ = 1, 30 do far:set(far + 1) end
  same(far["-1:1:-1"] * 2, {70, 68, 66, 64, 62})
  same({far:sum():item(), far:argmax(), far[np.array{5}][1]}, {165, 5, 35})
end

function suite.test_elementwise_steps_and_reductions()
  need(1)
  local x, flat = stored()
  check_edges(flat, value)
  flat:set(flat + 3)
  check_edges(flat, function(at) return value(at) + 3 end)
  same(flat:sum(), TOTAL + 3 * SIZE)
  same(x:sum(2),
    support.list(ROWS, function(i) return COLUMN_TOTAL + COLUMNS * (of_row(i) + 3) end))
  same(x:sum(1),
    support.list(COLUMNS, function(j) return ROW_TOTAL + ROWS * (of_column(j) + 3) end))
  flat[SIZE - 5] = 255
  same(flat:argmax(), SIZE - 5)
  same(flat:count_nonzero(), SIZE)
end

function suite.test_picking_from_far_places()
  need(1)
  local x, flat = stored()
  local ids, expected = np.array(EDGES), support.map(EDGES, value)
  same(flat[ids], expected)
  same(flat[ids - SIZE - 1], expected)
  same(x[{np.array{ROWS}, np.array{COLUMNS}}], {value(SIZE)})
  same(x[np.array{ROWS, 1}]:col(9), {of_row(ROWS) + 9, of_row(1) + 9})
  same(x:col(7):sum(), ROW_TOTAL + 7 * ROWS)
  same(flat[{{-1, 1, -(1 << 32)}}] + 0, {value(SIZE), value(SIZE - (1 << 32))})
  support.fails(function() return flat[np.array{SIZE + 1}][1] end, tostring(SIZE + 1))

  flat[ids] = np.range(1, #EDGES):astype("uint8")
  np.scatter_add(flat, np.array{SIZE, SIZE}, 10)
  same(flat[ids], {1, 2, 3, 4, 5, 6, 27})
  for i = 1, 100 do x[ROWS - i] = x[ROWS - i] * 0 + i end -- a rolled loop
  same(x[{{-4, -2}, -1}], {3, 2, 1})
end

function suite.test_gathers_and_copies_of_it_all()
  need(2)
  local x, flat = stored()
  local y = x[np.range(ROWS, 1, -1)]
  np.sync(y)
  local other = y:reshape{SIZE}
  check_edges(other, function(at)
    return value((ROWS - 1 - (at - 1) // COLUMNS) * COLUMNS + (at - 1) % COLUMNS + 1)
  end)
  other:set(flat["-1:1:-1"])
  check_edges(other, function(at) return value(SIZE + 1 - at) end)
  other:set(flat)
  lu.assertTrue(np.array_equal(other, flat))
  check_edges(other, value)
  np.copy2d(other, 1 << 32, flat, (1 << 32) + 5, 3, 2)
  same(other[(1 << 32) + 1], value((1 << 32) + 6))
end

function suite.test_copies_between_devices()
  lu.skipIf(not support.gpu, "there is one device")
  need(2)
  need_on_host(2)
  local x, flat = stored()
  for _, pinned in ipairs{false, true} do
    local host <close> = np.empty({SIZE}, {dtype = "uint8", device = "cpu", pinned = pinned})
    host:set(flat)
    check_edges(host, value)
    local back <close> = host:to(x.device)
    lu.assertTrue(np.array_equal(back, flat))
    host[{{1, SIZE, 1 << 32}}] = flat["2:3"] -- a pitch that is too long for one 2D copy
    same({host[1], host[(1 << 32) + 1]}, {value(2), value(3)})
  end
end

-- Some of cuSOLVER's routines would want more working memory for these than 32 bits count.
function suite.test_qr_of_a_tall_and_a_wide_matrix()
  lu.skipIf(not support.gpu, "it takes minutes on a CPU")
  need(14)
  for _, shape in ipairs{{20000000, 60}, {60, 20000000}} do
    local a <close> = np.random.normal(0, 1, shape):astype("float32")
    local q, r = np.linalg.qr(a)
    lu.assertTrue((q:matmul(r) - a):abs():max():item() < 1e-4)
    lu.assertTrue(math.abs((q * q):sum():item() - 60) < 1e-3)
    q:free()
    r:free()
  end
end

return suite
