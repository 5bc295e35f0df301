-- Checks that cost grows no faster than the job. Each run is a process of its own, and is measured
-- in CPU time, so other programs matter little. Exits with 1 if a ratio misses its bound.
-- Usage: neap [--device D] scaling.lua [examples|iterations|tapes|logs|heaps|stores]...
local np = require "neap"

local root = (arg[0]:match("^(.*)/") or ".") .. "/.."
local missed = false

---@class scaling.Cost
---@field seconds number
---@field resident integer The process's peak of memory, in KiB
---@field peak integer That of arrays and scratch, in bytes

local report = [[
  np.sync()
  local status <close> = assert(io.open("/proc/self/status"))
  print("cost", os.clock() - start, status:read("a"):match("VmHWM:%s*(%d+)"), np.stats().peak_bytes)
]]

---@param setup string Source that is not timed
---@param source string
---@param runs integer? The quickest counts, so a first one may compile
---@return scaling.Cost
local function measure(setup, source, runs)
  local first, path, best = -1, os.tmpname(), {seconds = math.huge}
  while arg[first - 1] do first = first - 1 end
  assert(assert(io.open(path, "w")):write(
    ("%s\nlocal start = os.clock()\ndo\n%s\nend\n%s"):format(setup, source, report))):close()
  for _ = 1, runs or 3 do
    local child <close> = assert(io.popen(
      ("'%s' --device %s --seed 1 --threads 1 %s 2>&1"):format(arg[first], np.device(), path)))
    local output = child:read("a")
    local seconds, resident, peak = output:match("cost\t(%S+)\t(%d+)\t(%d+)\n$")
    if assert(tonumber(seconds), output) < best.seconds then
      best = {seconds = tonumber(seconds), resident = tonumber(resident), peak = tonumber(peak)}
    end
  end
  os.remove(path)
  return best
end

---@param name string
---@param base scaling.Cost
---@param cost scaling.Cost
---@param bounds table<string, number> For the ratios that matter
local function compare(name, base, cost, bounds)
  local line, verdict = ("%-40s %7.3f s"):format(name, cost.seconds), "ok"
  for _, measured in ipairs{"seconds", "resident", "peak"} do
    local ratio = cost[measured] / base[measured]
    line = ("%s  %s x%-6.2f"):format(line, measured, ratio)
    if ratio > (bounds[measured] or math.huge) then verdict, missed = "MISS", true end
  end
  print(("%-4s  %s"):format(verdict, line))
  io.flush()
end

local groups = {}

-- The example, text in it, and that text for ten times the job.
local enlargements = {
  {"conjugate_gradients", "1, 50 do", "1, 500 do"},
  {"conjugate_gradients", "= 32,", "= 68,"}, -- the work grows as n^3
  {"copy_rows", "= 2000,", "= 20000,"},
  {"embedding", "= 8, 256", "= 80, 256"},
  {"heat", "65, 400,", "65, 4000,"},
  {"heat", "65, 400,", "205, 400,"},
  {"option_pricing", "20000, 52", "200000, 52"},
  {"option_pricing", "20000, 52", "20000, 520"},
  {"piecewise_fit", "= 10000,", "= 100000,"},
  {"poisson_walk", "200, 200\n", "2000, 200\n"},
  {"poisson_walk", "200, 200\n", "200, 2000\n"},
  {"roundtrip", "32, 32,", "69, 69,"},
}

function groups.examples()
  for _, enlargement in ipairs(enlargements) do
    local name, small, large = table.unpack(enlargement)
    local file <close> = assert(io.open(("%s/examples/%s.lua"):format(root, name)))
    local source = file:read("a")
    local enlarged, count = source:gsub(small:gsub("%p", "%%%0"), large)
    assert(count > 0, name .. " has changed")
    local setup = "np.timeit = function(fn) for _ = 1, 20 do np.sync(fn()) end return 0 end"
    -- A larger job may outgrow a cache of the processor, or a size class of the pool.
    compare(("%s (%s)"):format(name, large:match("%d[%d, ]*%d")), measure(setup, source),
      measure(setup, enlarged), {seconds = 20, resident = 10, peak = 12})
  end
end

local small_loops = {
  {"rebinding", "x = x * 0.5 + 1"},
  {"views", "m[i % 64 + 1] = m:row(i % 63 + 1) + x"},
  {"branches", "np.when(x:sum(), function() x:set(x + 1) end)"},
  {"elements", "x[i % 64 + 1] = x[i % 63 + 1] + 1"},
  {"new arrays", "x = x + np.array{i}"},
}

local small_arrays = "local x, m = np.ones{64}, np.ones{64, 64}"

---@param count number
---@param body string
---@return string
local function loop(count, body) return ("for i = 1, %d do %s end"):format(count, body) end

function groups.iterations()
  for _, case in ipairs(small_loops) do
    compare("10^7 against 10^6 of " .. case[1], measure(small_arrays, loop(1e6, case[2]), 2),
      measure(small_arrays, loop(1e7, case[2]), 1), {seconds = 15, resident = 1.2, peak = 2})
  end
end

-- The differences of the Thue-Morse sequence never have the same stretch twice in a row.
local without_repeats = [[
  local x = np.array{1, 2}
  local steps = {[-1] = function(y, i) return y + i end, [0] = function(y) return y * 3 end,
                 function(y, i) return y ~ i end}
  local function parity(i) return i == 0 and 0 or parity(i >> 1) ~ i & 1 end
]]

function groups.tapes()
  local body = "x = steps[parity(i) - parity(i - 1)](x, i)"
  compare("10^6 against 10^5 steps with no repeats", measure(without_repeats, loop(1e5, body), 2),
    measure(without_repeats, loop(1e6, body), 2), {seconds = 15})
end

function groups.logs()
  local setup = "local x, log = np.ones{1e5}, {}"
  local body = "local s = (x * 0.5 + i):sum():item() for _ = 1, 50 do log[#log + 1] = {s} end"
  -- Between its rarer collections, the longer run stores temporaries that the shorter does not.
  compare("a log of 10^6 tables against 10^5", measure(setup, loop(2e3, body), 2),
    measure(setup, loop(2e4, body), 1), {seconds = 30, resident = 10})
end

local heaps = {
  {"10^6 tables", "local kept = {} for i = 1, 1e6 do kept[i] = {i} end"},
  {"10^5 arrays", "local kept = {} for i = 1, 1e5 do kept[i] = np.array{i, i} end"},
}

-- The array's size, the iterations and the body.
local array_loops = {
  {64, 5e5, "x = x * 0.5 + 1"},
  {64, 2e5, "x = x * 0.5 + 1 local _ = x:sum() > 0"},
  {1e4, 5e4, "x = x * 0.5 + 1"},
  {1e4, 2e4, "x = x * 0.5 + 1 local _ = x:sum() > 0"},
  {1e5, 5e3, "x = x * 0.5 + 1 local _ = x:sum() > 0"},
  {1e5, 5e3, "x = x * 0.5 + 1 log[i] = {x:sum():item()}"},
  {1e6, 300, "x = x * 0.5 + 1"},
  {1e6, 300, "x = x * 0.5 + 1 local _ = x:sum() > 0"},
}

function groups.heaps()
  for _, case in ipairs(array_loops) do
    local size, count, body = table.unpack(case)
    local setup = ("local x, log = np.ones{%d}, {} np.sync()"):format(size)
    local source = loop(count, body)
    local alone = measure(setup, source)
    local kind = body:find("log") and ", logged" or body:find("sum") and ", read" or ""
    for _, heap in ipairs(heaps) do
      compare(("%s beside %d elements%s"):format(heap[1], size, kind), alone,
        measure(heap[2] .. " " .. setup, source), {seconds = 2})
    end
  end
end

-- This misses; see "Large Lua heaps" in docs/limits.md.
function groups.stores()
  local setup = "local x = np.ones{1e5} np.sync()"
  local source = loop(500, "x = x * 0.5 + 1 kept[i] = {x:sum():item()}")
  compare("storing among 10^6 tables", measure("local kept = {} " .. setup, source),
    measure(heaps[1][2] .. " " .. setup, source), {seconds = 2})
end

local all = {"examples", "iterations", "tapes", "logs", "heaps", "stores"}
for _, name in ipairs(#arg > 0 and arg or all) do
  assert(groups[name], "there is no group " .. name)()
end
os.exit(not missed)
