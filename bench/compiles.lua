-- Times the slowest compile in jobs with large kernels. Exits with 1 if any is over two seconds.
-- Both caches must be cold.
-- Usage: export CUDA_CACHE_DISABLE=1 NEAP_CACHE_DIR=$(mktemp -d)
--        neap --device cuda compiles.lua [lstsq|loops|chains|steps]...
local np = require "neap"

local MOST_SECONDS = 2
local missed = false

---@param command string
---@return number[] sorted
local function numbers_from(command)
  local output <close> = assert(io.popen(command))
  local numbers = {}
  for number in output:lines("n") do numbers[#numbers + 1] = number end
  table.sort(numbers)
  return numbers
end

-- A kernel goes to the cache as it is made, so the time since the last one bounds its compile.
---@param name string
---@param job fun(): ...
local function measure(name, job)
  np.sync()
  local compiles, start = np.stats().compiles, numbers_from("date +%s.%N")[1]
  np.sync(job())
  compiles = np.stats().compiles - compiles
  local last, slowest, written = start, 0.0, 0
  for _, time in ipairs(numbers_from([[find "$NEAP_CACHE_DIR" -type f -printf '%T@\n']])) do
    if time > start then
      last, slowest, written = time, math.max(slowest, time - last), written + 1
    end
  end
  assert(written >= compiles, "the kernels are not in NEAP_CACHE_DIR")
  local over = slowest > MOST_SECONDS
  missed = missed or over
  local verdict = over and "MISS" or "ok"
  print(("%-4s  %-36s %5.2f s  kernels: %d"):format(verdict, name, slowest, compiles))
  io.flush()
end

local groups = {}

-- One width for each way to tile the rows.
function groups.lstsq()
  for _, dtype in ipairs{"float64", "float32"} do
    for _, width in ipairs{4, 8, 12, 16, 24, 32, 48, 64} do
      local a, b = np.random.normal(0, 1, {100, width - 1}):astype(dtype), np.ones({100}, dtype)
      np.sync(a, b)
      measure(("lstsq, %d columns of %s"):format(width - 1, dtype),
        function() return (np.linalg.lstsq(a, b)) end)
    end
  end
end

local functions = {"sin", "tanh", "cos", "arctan", "exp", "tan", "log1p", "sinh"}

-- Functions that spell a number, so that no two statements share their code.
---@param x neap.Array
---@param number integer
---@return neap.Array
local function spell(x, number)
  repeat
    x, number = np[functions[number % #functions + 1]](x), number // #functions
  until number == 0
  return x
end

---@type [string, fun(x: neap.Array, i: integer)][]
local statements = {
  {"stencils", function(x, i) x["2:-1"] = spell(x["1:-2"], i) end},
  {"sums", function(x, i) x:set(x / spell(x, i):sum()) end},
  {"transposes", function(x, i)
    local grid = x:reshape{2, 2, 4, 4, 4, 4, 2, 2}
    grid:set(spell(grid:transpose(), i) + grid:swapaxes(3, 6) * np.flip(grid, 4))
  end},
  {"maxima", function(x, i)
    local cube = x:reshape{16, 16, 16}
    cube:set(cube:transpose() + spell(cube, i):max(i % 3 + 1))
  end},
  {"draws", function(x, i) x:set(np.random.poisson(np.abs(spell(x, i)) % 9)) end},
  {"gathers", function(x, i) x:set(x[(np.abs(spell(x, i)) % 9):astype("int64") + 1]) end},
  {"powers", function(x, i) x:set(spell(x, i) ^ x % 3) end},
}

-- Bodies grow until they no longer fit one kernel.
function groups.loops()
  for _, case in ipairs(statements) do
    for _, length in ipairs{4, 6, 8, 12, 16, 24} do
      local x = np.zeros{4096}
      measure(("a loop of %d %s"):format(length, case[1]), function()
        for _ = 1, 12 do
          for i = 1, length do
            case[2](x, i)
            x:set(np.where(np.isfinite(x), x, 1))
          end
        end
      end)
    end
  end
end

---@type [string, string, fun(y: neap.Array, x: neap.Array): neap.Array][]
local links = {
  {"additions", "float64", function(y, x) return y + x end},
  {"gathers", "int64", function(y, x) return x[y | 1] end},
  {"shifts", "int8", function(y, x) return y << x end},
  {"quotients", "int64", function(y, x) return y // x end},
  {"reciprocals", "float64", function(y) return np.reciprocal(y) end},
  {"nextafters", "float64", function(y, x) return np.nextafter(y, x) end},
  {"lgammas", "float32", function(y) return np.lgamma(y) end},
}

-- Each statement is a long chain of one operation, with a product at a place of its own.
function groups.chains()
  for _, case in ipairs(links) do
    for _, length in ipairs{2, 3, 4, 6, 8, 12, 16} do
      local x = np.ones({64}, case[2])
      measure(("a loop of %d chains of %s"):format(length, case[1]), function()
        for _ = 1, 12 do
          for i = 1, length do
            local y = x
            for link = 1, 16 do y = case[3](link == i and y * x or y, x) end
            x:set(np.flip(y))
          end
        end
      end)
    end
  end
end

-- Chains fuse until a step is full. These have no period, so they do not roll.
function groups.steps()
  local start = np.ones({512, 256}, "float32")
  measure("one product, for comparison", function() return start * start end)
  for _, reduction in ipairs{"sum", "argmax"} do
    for axis = 1, 2 do
      measure(("32 of %s along axis %d"):format(reduction, axis), function()
        local x, results = start, {}
        for i = 1, 32 do
          x = i * i % 67 % 2 == 0 and x + i or x - i
          results[i] = np[reduction](x, axis)
        end
        return table.unpack(results)
      end)
    end
  end
  for _, name in ipairs{"lgamma", "tan", "sqrt"} do
    measure("a chain of 64 " .. name, function()
      local x = start:astype("float64")
      for i = 1, 64 do x = i * i % 67 % 2 == 0 and np[name](x) or np[name](-x) end
      return x
    end)
  end
end

np.sync(np.ones{3} + 1) -- loads the compiler
assert(np.stats().compiles > 0, "the kernel cache is not cold")
for _, name in ipairs(#arg > 0 and arg or {"lstsq", "loops", "chains", "steps"}) do
  assert(groups[name], "there is no group " .. name)()
end
os.exit(not missed)
