-- Asking for too much is an error that gives the bytes, costs no other array, and can be survived.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

-- Runs each line of `statements`, after `start`, and gives its error's bytes asked for and free.
local function refusals(start, statements, ...)
  local script = shell.file("script.lua", ([[
    %s
    for statement in (%q):gmatch("%%S[^\n]*") do
      kept = np.array{1, 2} * 2.0
      local ok, message = pcall(load(statement .. "; np.sync()"))
      y = nil
      assert(not ok, statement)
      local asked, free = message:match("(%%d+) bytes were asked for, and (%%d+) are free")
      print(assert(asked, statement .. ": " .. message), free)
      assert(kept[1] == 2 and (kept + 1):sum() == 8, statement)
      assert(not x or x:min() == 1 and x:max() == 1, statement)
    end]]):format(start, statements))
  local arguments = {...}
  arguments[#arguments + 1] = script
  local found = {}
  for asked, free in shell.output(shell.neap(arguments)):gmatch("(%d+)\t(%d+)") do
    found[#found + 1] = {asked = tonumber(asked), free = tonumber(free)}
    lu.assertTrue(found[#found].asked > found[#found].free, asked)
  end
  lu.assertEquals(#found, select(2, statements:gsub("%S[^\n]*", "")))
  return found
end

function suite.test_an_array_too_large_for_memory()
  local statements = [[
    y = np.ones{1 << 45}
    y = np.ones{1 << 45}; y[1] = 2
    y = np.empty{1 << 45}; print(y[1])
    y = np.ones{1 << 45, device = "cpu"}
    y = np.ones{1 << 45, device = "cpu", pinned = true}
    y = np.ones{1 << 45}:cumsum(); kept:set(y["1:2"])
    y = np.ones{1 << 45}:cumsum(); np.sync(y + 1, np.concatenate{kept, y["1:2"]})]]
  for _, mode in ipairs{"-W", "--eager"} do
    for _, refusal in ipairs(refusals("", statements, mode)) do
      lu.assertEquals(refusal.asked, 1 << 48)
    end
  end
end

function suite.test_a_size_that_overflows()
  local found = refusals("wide = np.broadcast_to(np.ones{1}, {1 << 40})", [[
    y = np.zeros{1 << 40, 1 << 40}
    y = np.zeros({1 << 62}, "int32")
    y = np.empty{math.maxinteger, math.maxinteger, math.maxinteger}
    y = np.range(1, math.maxinteger)
    y = np.linspace(0, 1, 1 << 61)
    y = np.eye(1 << 32)
    y = np.random.normal(0, 1, {1 << 32, 1 << 32})
    y = np.random.permutation(1 << 62)
    y = np.outer(wide, wide)
    y = np.expand_dims(wide, 2) + wide
    y = np.matmul(np.expand_dims(wide, 2), np.expand_dims(wide, 1))
    y = np.vander(np.broadcast_to(1.0, {1 << 50}), 1 << 10)
    y = np.matmul(wide[":, None, None, None"], wide["None, :, None, None"])
    y = np.gather(np.ones{2, 2}, np.broadcast_to(1, {1 << 56}))
    y = np.kron(wide, wide)
    y = np.pad(kept, 1 << 56)
    y = np.bincount({1}, nil, 1 << 62)]])
  lu.assertEquals({found[1].asked, found[2].asked}, {2 ^ 83, 2 ^ 64})
end

function suite.test_counts_that_overflow()
  local found = refusals("", [[
    y = np.tile(kept, 1 << 62)
    y = np.tile(kept:astype("int8"), {1 << 40, 1 << 40})
    y = np.repeat_interleave(kept:gt(2), math.maxinteger)
    y = np.repeat_interleave({{1, 2}, {3, 4}}, {1 << 62, 1 << 62}, 1)
    y = np.repeat_interleave(kept, np.array{1 << 53, 1 << 53})
    y = np.pad(kept, math.maxinteger)
    y = np.pad({{1, 2}}, {{0, 1 << 62}, {1, 1}})]])
  for i, power in ipairs{66, 81, 64, 67, 57, 67, 67} do
    lu.assertEquals(found[i].asked, 2 ^ power, i)
  end
end

function suite.test_work_past_the_limit()
  local start = ([[
    path = %q
    x = np.ones{512, 256}
    np.save(path, x)
    x:set(x * 1)]]):format(shell.path("x.npy"))
  local found = refusals(start, [[
    y = x + 1
    y = np.sort(x)
    y = np.matmul(x, x.T)
    y = np.linalg.qr(x)
    y = np.concatenate{x, x}
    y = np.load(path)
    y = x:cumsum(1); x:set(y)
    x:set(np.flip(x) * 2)
    x:set(np.flip(x) * 2); x:set(x + 1)
    for _ = 1, 600 do x:set(x:cumsum(1)) end]], "--memory-limit", "1.5M")
  lu.assertEquals(found[1].asked, 1 << 20)
  lu.assertAlmostEquals(found[1].free, 1 << 19, 1 << 12)
end

-- Only a full collection finds an old object dead, so the witnesses count those. One that comes
-- while a result is live makes it old, which must not call for the next.
function suite.test_waiting_for_large_results_takes_few_full_collections()
  local source = [[
    local x, witnesses, collections = np.ones{4e6}, {}, 0
    local quarter, counted = np.ones{1e6}, false
    local witness = {__gc = function() counted = true end}
    for i = 1, 20 do witnesses[i] = setmetatable({}, witness) end
    np.sync(x)
    collectgarbage()
    for i = 1, 20 do
      witnesses[i], counted = nil, false
      do %s end
      collections = collections + (counted and 1 or 0)
    end
    io.write(collections, " ", np.stats().peak_bytes // 32000000)]]
  for _, body in ipairs{
    "x = nil; np.sync(quarter + np.full({4, 1}, i))",
    "x = x * 0.5 + 1; x:sum():item()",
    "x = x * 0.5 + 1; np.sync()",
    "local y = x + i; assert(y[1] == 1 + i)",
  } do
    local output = shell.output(shell.neap{"-e", source:format(body)})
    local collections, results = output:match("(%d+) (%d+)")
    lu.assertTrue(tonumber(collections) <= 4, collections .. " full collections in " .. body)
    lu.assertTrue(tonumber(results) <= 3, results .. " results held at once in " .. body)
  end
end

function suite.test_a_large_result_frees_old_arrays_and_what_old_tables_held()
  local output = shell.output(shell.neap{"-e", [[
    local x, box = np.ones{1 << 22}, {}
    np.sync()
    box[1], box[2], x = np.ones{1 << 22}, np.ones{1 << 22}, nil
    box, x = nil, np.zeros{1 << 22}
    np.sync()
    io.write(np.stats().peak_bytes >> 25)]]})
  lu.assertEquals(output, "1")
end

-- A step of that collector finds nothing in so large a heap, even just after a full collection.
function suite.test_an_incremental_collector_still_finds_temporaries()
  local output = shell.output(shell.neap{"-e", [[
    collectgarbage("incremental")
    local kept = {}
    for i = 1, 2e4 do kept[i] = {} end
    local x = np.ones{1 << 23}
    np.sync()
    for _ = 1, 5 do assert((x + 1):sum() == 1 << 24) end
    io.write(np.stats().peak_bytes >> 26, " ", #kept)]]})
  lu.assertEquals(output, "1 20000")
end

-- Views make handles, and reads make flushes. Both bring on collections of neap's own.
function suite.test_old_lua_garbage_is_still_collected()
  for value, count in pairs{["x[{{1, 2}}]"] = 100000, ["(x + i):sum():item()"] = 2000} do
    local mebibytes = shell.output(shell.neap{"-e", ([[
      local x, ring, peak, count = np.ones{1 << 17}, {}, 0, %d
      for i = 1, count do
        ring[i %% (count // 20) + 1] = ("x"):rep(100000000 // count)
        local _ = %s
        peak = math.max(peak, collectgarbage("count"))
      end
      io.write(peak // 1024)]]):format(count, value)})
    lu.assertTrue(tonumber(mebibytes) < 25, mebibytes .. " MiB for 5 live, with " .. value)
  end
end

function suite.test_small_arrays_leave_an_incremental_collector_its_pauses_and_its_mode()
  local output = shell.output(shell.neap{"-e", [[
    collectgarbage("incremental")
    local x, kept, cycles = np.ones{64}, {}, 0
    for i = 1, 3e5 do kept[i] = {} end
    local function watch() setmetatable({}, {__gc = function() cycles = cycles + 1 watch() end}) end
    watch()
    for _ = 1, 1e5 do x = x * 0.5 + 1 end
    io.write(cycles, " ", collectgarbage("incremental"))]]})
  local cycles, mode = output:match("(%d+) (%a+)")
  lu.assertTrue(tonumber(cycles) <= 15, cycles .. " cycles")
  lu.assertEquals(mode, "incremental")
end

-- The results in the ring grow old before they die, so only a full collection frees them.
function suite.test_waiting_for_a_broadcast_view_holds_memory_flat()
  local results = shell.output(shell.neap{"-e", [[
    local x, ring = np.ones{1 << 18, device = "cpu"}, {}
    local wide = np.broadcast_to(x, {1 << 20, 1 << 18})
    for i = 1, 100 do
      ring[i % 4 + 1] = x + i
      np.sync(wide)
    end
    io.write(np.stats().peak_bytes >> 21)]]})
  lu.assertTrue(tonumber(results) <= 20, results .. " results held at once")
end

function suite.test_printing_names_itself_when_memory_runs_out()
  shell.failed(shell.neap{"-e", "print(np.ones{1 << 45}:cumsum())"}, 1, "tostring: out of memory")
end

-- With the collector stopped, only running out of memory starts a collection.
function suite.test_a_finalizer_uses_arrays_when_memory_runs_out()
  local script = [[
    collectgarbage("stop")
    local kept, seen = np.array{7}, {}
    local bad = np.linalg.cholesky{{-1}}
    for i = 1, 5 do
      local garbage = setmetatable({}, {__gc = function() seen[i] = kept[1] + i end})
      garbage.array = np.ones{3 << 17}:cumsum()
      bad = bad + garbage.array[-1]
      bad = bad + kept
    end
    print(seen[1], seen[2], select(2, pcall(np.item, bad)):match("positive definite"))]]
  lu.assertEquals(shell.output(shell.neap{"--memory-limit", "12M", "-e", script}),
    "8\t9\tpositive definite\n")
end

function suite.test_a_loop_with_checks_holds_memory_flat()
  local script = [[
    local function peak()
      local status <close> = assert(io.open("/proc/self/status"))
      return tonumber(status:read("a"):match("VmHWM:%s*(%d+)"))
    end
    local x, good, bad, total = np.array{1, 2}, np.array{2}, np.array{9}, np.array{0}
    local function run(count)
      for _, ids in ipairs{good, bad} do
        pcall(function() for _ = 1, count do total:set(total + x[ids]) end end)
      end
      return peak()
    end
    local before = run(30000)
    print(run(200000) - before)]]
  lu.skipIf(os.getenv("NEAP_TEST_STANDIN") or os.getenv("NEAP_TEST_PRELOAD"), "its memory grows")
  lu.assertTrue(tonumber(shell.output(shell.neap{"-e", script})) < 4096)
end

return suite
