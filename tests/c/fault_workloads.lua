-- What test_faults.c runs; fault_trial.lua says what a workload is.
local np = require "neap"

local workloads = {}

local function counting(rows, columns, device)
  return np.range(1, rows * columns, {dtype = "float64", device = device}):reshape{rows, columns}
end

-- Symmetric and positive definite.
local function well_conditioned(n)
  local waves = np.sin(counting(n, n))
  return waves + waves.T + 3 * n * np.eye(n)
end

function workloads.elementwise(note)
  local a, x = note("a", counting(3, 4)), note("x", np.ones{3, 4})
  return function()
    local b = note("b", a * 2 + 1)
    note("sums", b:sum(1))
    x:set(x + b)
    note("x", x)
    note("after", x * 3)
    x["2:3"] = x["1:2"]
    note("x", x)
    note("total", x:sum():item())
    note("turned", (x * a).T + 1)
  end
end

function workloads.loops(note)
  local x, rows = note("x", np.ones{5}), note("rows", np.zeros{7, 5})
  return function()
    for i = 1, 6 do
      np.when(x:sum(), function() x:set(x + x:max() % 7) end)
      note("x", x)
      rows[i] = x
      note("rows", rows)
    end
    local y = x + 1
    for _ = 1, 4 do y = y * 2 + 1 end
    local last = rows[7]
    for _ = 1, 600 do last:set(y) end -- so that it starts before the read
    note("rows", rows)
    note("y", y)
  end
end

-- The first loop guesses wrongly that its checks will pass, and so is optimized twice.
function workloads.compiled_loops(note)
  local x = note("x", np.range(1, 12, {device = "cpu"}))
  return function()
    local total = 0
    for i = 1, 300 do
      if x[i] == 12 then break end
      for k = 1, 2 do total = total + (k > 1 and x[i] or 1) end
    end
    for _ = 1, 130 do total = total + (x * 2):sum():item() end
    note("total", total)
    local peaks = {}
    for i = 1, 130 do
      local peak = np.flip(x * i):max()
      if i % 64 == 0 then peaks[#peaks + 1] = peak end
    end
    note("peak", peaks[2])
  end
end

function workloads.elements(note)
  local x = note("x", np.zeros{20})
  return function()
    note("first", x[1])
    for i = 1, 12 do
      x[i * 7 % 20 + 1] = i
      note("x", x)
    end
    note("doubled", x * 2)
    note("eighth", x[8])
    note("list", x:totable())
  end
end

function workloads.indexing(note)
  local x, ids = note("x", counting(6, 2)), note("ids", np.array{2, 5, 2})
  return function()
    note("picked", x[ids])
    np.scatter_add(x, ids, 1)
    note("x", x)
    x[ids] = counting(3, 2)
    note("x", x)
    note("large", x[x:gt(4)])
    note("again", x[ids] + 1)
  end
end

-- These fill a new array in several steps.
function workloads.building(note)
  local a = note("a", counting(2, 3))
  return function()
    note("joined", np.concatenate{a, a:sum{axis = 1, keepdims = true}, a * 2})
    note("listed", np.array{a[1], a:sum(1), {7, 8, 9}})
    note("padded", np.pad(a:cumsum(2), 1))
    note("rolled", np.roll(a, 1, 2))
    note("powers", np.vander(a[1]))
  end
end

function workloads.transfers(note)
  local far = note("far", counting(4, 400))
  local near = note("near", counting(4, 400, "cpu") * 2)
  local small = note("small", counting(1, 3, "cpu"))
  local pinned = note("pinned, copied into", np.zeros{4, 400, device = "cpu", pinned = true})
  local plain = note("plain, copied into", np.zeros{4, 400, device = "cpu"})
  return function()
    small:set((small:to(np.device()) + 1):to("cpu"))
    note("small", small)
    local up = note("up", near:to(np.device()) + far)
    near:set(near + 1)
    note("near", near)
    pinned:set(up)
    note("pinned, copied into", pinned)
    note("from pinned", pinned + 1)
    plain:set(far)
    note("plain, copied into", plain)
    note("down", up:to("cpu", {pinned = true}))
  end
end

function workloads.products(note)
  local a = note("a", counting(70, 70))
  return function()
    note("square", np.matmul(a, a))
    note("applied", np.matmul(a, a[1]))
    note("batch", np.matmul(a:reshape{2, 35, 70}, a:reshape{2, 70, 35}))
  end
end

function workloads.sparse(note)
  local a, x = np.sparse.csr(counting(3, 4) % 3), note("x", counting(4, 2))
  return function()
    note("by a vector", a:matmul(x:col(1)))
    note("by a matrix", a:matmul(x))
  end
end

function workloads.spectra(note)
  local z = np.complex(note("x", counting(3, 4)), 1)
  return function()
    note("back", np.fft.irfft(np.fft.fft2(z * z)))
    note("eigenvalues", np.abs(np.linalg.eigvals(z[":, 1:3"])):sort())
  end
end

function workloads.solving(note)
  local a, tall = note("a", well_conditioned(40)), note("tall", np.sin(counting(30, 3) ^ 2))
  return function()
    note("solved", np.linalg.solve(a, a[1] + 1))
    note("factor", np.linalg.cholesky(a))
    note("fitted", (np.linalg.lstsq(tall, tall:col(1) ^ 2)))
  end
end

function workloads.decomposing(note)
  local a = note("a", well_conditioned(70))
  return function()
    note("eigenvalues", np.linalg.eigvalsh(a))
    note("singular", np.linalg.svdvals(a))
    note("q", (np.linalg.qr(a)))
  end
end

function workloads.sorting(note)
  local x = note("x", np.range(1, 3000) * 7919 % 101 + 1)
  return function()
    note("sorted", np.sort(x))
    note("order", np.argsort(x["1:9"]))
    note("running", x:cumsum())
    note("counts", np.bincount(x))
  end
end

function workloads.random(note)
  local x = note("x", counting(1, 9)[1])
  return function()
    np.random.seed(3)
    note("normal", np.random.normal(0, 1, {4}))
    note("counts", np.random.poisson(x))
  end
end

-- Large enough for threads, and for a design matrix that is never stored.
function workloads.large(note)
  local t = np.linspace(0, 1, 200000, {device = "cpu"})
  return function()
    note("mean", np.exp(t):mean())
    note("fit", (np.polyfit(t, t ^ 2 + t + 1, 2)))
    note("largest", np.sort(-t)[1])
  end
end

-- A save that fails leaves the old file whole.
local function saving(suffix, wrap, options)
  return function(note, host)
    local path, x = host.folder .. "/saved" .. suffix, note("x", counting(2, 3))
    local function read()
      local loaded = np.load(path, {device = "cpu"})
      return type(loaded) == "table" and loaded.x or loaded
    end
    np.save(path, wrap(x), options)
    note("file", read)
    return function()
      np.save(path, wrap((x * 2).T), options)
      note("file", read)
      note("loaded", np.load(path, suffix ~= ".npy" and {name = "x"} or nil))
    end
  end
end

local function named(x) return {x = x, other = x + 1} end
workloads.npy = saving(".npy", function(x) return x end)
workloads.npz = saving(".npz", named, {compress = true})
workloads.checkpoint = saving(".npz", function(x) return {x = x, more = {"a", {1}, "\255"}} end)
workloads.safetensors = saving(".safetensors", named, {metadata = {by = "test"}})

function workloads.tables(note, host)
  local path, x = host.folder .. "/table.csv", note("x", counting(3, 2))
  local function read() return (np.loadtxt(path, {device = "cpu"})) end
  np.savetxt(path, x)
  note("file", read)
  return function()
    np.savetxt(path, x / 2, {header = {"left", "right"}})
    note("file", read)
    local loaded, names = np.loadtxt(path)
    note("loaded", loaded)
    note("names", names)
  end
end

function workloads.columns(note, host)
  local path, x = host.folder .. "/columns.csv", note("x", counting(3, 2))
  local function read() return np.read_csv(path, {device = "cpu"}).x end
  np.write_csv(path, {x = x:col(1)})
  note("file", read)
  return function()
    np.write_csv(path, {x = x:col(2), day = x:col(1), site = {"NA", "b", "c"}}, {dates = "day"})
    note("file", read)
    local columns, names = np.read_csv(path, {dtype = {x = "float32"}})
    note("day", columns.day)
    note("site", columns.site)
    note("names", names)
  end
end

function workloads.binding(note, host)
  local x = note("x", counting(2, 2))
  local file <close> = assert(io.open(host.folder .. "/chunk.lua", "w"))
  assert(file:write("local x = require('neap').array{1, 2}; return x:sum() == 3"))
  return function()
    note("printed", tostring(x + 1))
    note("compared", np.dofile(host.folder .. "/chunk.lua"))
    note("explained", np.explain(function()
      x:set(x + 1)
      note("x", x)
    end) ~= "")
    note("yielded", coroutine.wrap(function() coroutine.yield(x:var()) end)())
  end
end

function workloads.hosting(note, host)
  local x = note("x", counting(2, 2))
  return function()
    local view = host.round_trip(x)
    host.profile(function()
      view:set(view + 1)
      note("x", x)
    end)
  end
end

return workloads
