-- Devices, transfers and copy2d. Without a GPU the same copies run from the CPU to the CPU.
local lu = require "luaunit"
local np = require "neap"
local scalar = require "scalar"
local t = require "support"

local suite = {}

local device = np.device()
local places = {{device = device}, {device = "cpu"}, {device = "cpu", pinned = true}}

local function placed(place, values, dtype)
  local source = np.array(values, {dtype = dtype, device = "cpu"})
  local x = np.empty(source.shape, {dtype = dtype, device = place.device, pinned = place.pinned})
  x:set(source)
  return x
end

local function each_route(check)
  for _, from in ipairs(places) do
    for _, to in ipairs(places) do check(from, to) end
  end
end

function suite.test_results_stay_on_their_operands_device()
  for _, place in ipairs(places) do
    local x = placed(place, {1, 2}, "int64")
    lu.assertEquals({x.device, (x + 1).device, x:sum().device, x["1:1"].device},
      t.list(4, function() return place.device end))
    t.same(x + {10, 20}, {11, 22})
  end
end

function suite.test_to_always_copies()
  each_route(function(from, to)
    local x = placed(from, {1, 2}, "int64")
    local y = x:to(to.device)
    x[1], y[2] = 10, 20
    lu.assertEquals(y.device, to.device)
    t.same(x, {10, 2})
    t.same(y, {1, 20})
  end)
  t.refused(function() np.zeros{1}:to("tpu") end, "tpu")
end

function suite.test_each_type_survives_a_round_trip()
  for _, dtype in ipairs(t.cover(t.types, 2, 4)) do
    local values = scalar.edges(dtype)
    t.typed(t.array(values, dtype):to("cpu"):to(device), dtype, values, dtype)
  end
end

function suite.test_transfers_of_many_sizes()
  for _, n in ipairs{0, 1, 500, 513, 4100, 70001, t.size(2500001, 300001)} do
    local host = np.range(1, n, {device = "cpu"})
    local back = (host:to(device) + 1):to("cpu")
    lu.assertEquals(back.shape, {n})
    lu.assertEquals(np.count_nonzero(back - host - 1), 0)
  end
end

function suite.test_transfers_of_views()
  each_route(function(from, to)
    local x = placed(from, {{1, 2, 3}, {4, 5, 6}}, "int64")
    t.same(x.T:to(to.device), {{1, 4}, {2, 5}, {3, 6}})
    t.same(x["-1:1:-1, 1:3:2"]:to(to.device), {{4, 6}, {1, 3}})
    t.same(x[1]:broadcast_to{2, 3}:to(to.device), {{1, 2, 3}, {1, 2, 3}})
  end)
end

function suite.test_a_store_across_devices_converts_and_broadcasts()
  each_route(function(from, to)
    local x = placed(to, {{0, 0, 0}, {0, 0, 0}}, "float64")
    x[":, 3:1:-2"] = placed(from, {1, 2}, "int64")
    x[{1, 2}] = placed(from, {3, 4}, "float64"):at(2)
    t.same(x, {{2, 4, 1}, {2, 0, 1}})
  end)
end

function suite.test_a_transfer_queues_and_takes_the_values_of_its_moment()
  local n = 100000
  for _, place in ipairs(places) do
    local host, copies = placed(place, t.list(n, function() return 0 end), "int64"), {}
    local cost = t.cost(function()
      for i = 1, 4 do
        host:set(host + 1)
        copies[i] = host:to(device)
        host[n] = 10 * i
      end
    end)
    lu.assertEquals(cost.syncs, 0)
    t.same(t.map(copies, function(x) return {x[1], x[n]} end), {{1, 1}, {2, 11}, {3, 21}, {4, 31}})
  end
end

function suite.test_clearing_and_uploading_need_no_kernel()
  local x, host = np.full(9, 7, "int16"), np.array({1, 2, 3}, {dtype = "int16", device = "cpu"})
  np.sync()
  local cost = t.cost(function()
    x["2:4"], x["6:8"] = 0, host
    np.sync()
  end)
  t.same(x, {7, 0, 0, 0, 7, 1, 2, 3, 7})
  if t.gpu then lu.assertEquals(cost.compiles + cost.cache_hits, 0) end
  t.same((np.full(2, -0.0):totable()[1]) ^ -1, -math.huge)
end

function suite.test_mixed_devices_are_an_error()
  lu.skipIf(not t.gpu, "needs a GPU")
  local here, there = np.array({1, 2}, {device = "cpu"}), np.array{1, 2}
  t.refused(function() return here + there end, "cpu", "cuda")
  t.refused(function() return there[here] end, "cpu", "cuda")
  t.refused(function() np.where(there, here, 0) end, "cpu", "cuda")
end

local function check_copy2d(from, to, dtype, dst_pitch, src_pitch, width, height)
  local values = t.list(src_pitch * (height - 1) + width, function(i) return i % 101 end)
  local wanted = t.list(dst_pitch * height, function() return 127 end)
  local dst = placed(to, wanted, dtype)
  np.copy2d(dst, dst_pitch, placed(from, values, dtype), src_pitch, width, height)
  for row = 0, height - 1 do
    table.move(values, row * src_pitch + 1, row * src_pitch + width, row * dst_pitch + 1, wanted)
  end
  t.same(dst, wanted, t.show{from.device, to.device, dtype, dst_pitch, src_pitch, width, height})
end

function suite.test_copy2d_on_each_route()
  each_route(function(from, to)
    for _, dtype in ipairs(t.cover({"int8", "float16", "float32", "int64"}, 1)) do
      check_copy2d(from, to, dtype, 4, 7, 3, 5)
      check_copy2d(from, to, dtype, 6, 6, 6, 3)
      check_copy2d(from, to, dtype, 3, 2, 1, 9)
      check_copy2d(from, to, dtype, 9, 5, 5, 1)
    end
    check_copy2d(from, to, "int64", 130, 257, 129, t.size(300, 70))
  end)
end

function suite.test_copy2d_within_one_array()
  local x = t.counting{10}
  np.copy2d(x["2:-1"], 3, x, 3, 3, 3)
  t.same(x, {1, 1, 2, 3, 4, 5, 6, 7, 8, 9})
end

function suite.test_copy2d_refuses_to_leave_its_arrays()
  local dst, src = np.zeros({12}, "int64"), t.counting{12}
  t.refused(function() np.copy2d(dst, 5, src, 4, 3, 3) end, "copy2d")
  t.refused(function() np.copy2d(dst, 4, src, 5, 3, 3) end, "copy2d")
  t.refused(function() np.copy2d(dst, 2, src, 4, 3, 3) end, "copy2d")
  t.refused(function() np.copy2d(dst, 4, src, 4, -1, 3) end, "copy2d", "-1")
  t.refused(function() np.copy2d(dst, 1 << 62, src, 1 << 62, 1, 5) end, "copy2d")
  t.refused(function() np.copy2d(dst, 2, src["1:-1:2"], 2, 2, 2) end, "copy2d", "contiguous")
  np.copy2d(dst, 4, src, 4, 0, 3)
  np.copy2d(dst, 4, src, 4, 3, 0)
  lu.assertEquals(dst:count_nonzero(), 0)
end

function suite.test_a_block_crosses_in_one_copy()
  local host, x = np.ones{500, 64, device = "cpu", pinned = true}, np.zeros{500, 48}
  for _, copy in ipairs{
    function() np.copy2d(x, 48, host, 64, 32, 500) end,
    function() x[":, 1:32"] = host[":, 2:33"] end,
  } do
    x:set(0)
    local cost = t.cost(function()
      copy()
      np.sync()
    end)
    lu.assertEquals(cost.copies, t.gpu and 1 or 0)
    lu.assertEquals(x:count_nonzero(), 500 * 32)
  end
end

function suite.test_a_loop_that_stores_row_after_row()
  local rows = t.list(200, function(i) return t.list(9, function(j) return i * 10 + j end) end)
  each_route(function(from, to)
    local source, target = placed(from, rows, "int64"), np.empty({200, 4}, to)
    for i = 1, 200 do target[i] = source[{i, {1, 4}}] end
    t.same(target, t.map(rows, function(row) return {table.unpack(row, 1, 4)} end))
  end)
end

function suite.test_as_many_small_copies_as_one_kernel_takes()
  local host = t.counting{512}:to("cpu")
  np.sync()
  local x = host:to(np.device())
  local copies = t.list(63, function() return x:to("cpu") end)
  t.same(copies[63], host)
end

return suite
