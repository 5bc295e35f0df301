-- Options that may change how a script runs, but never what it gives.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local neap, output = shell.neap, shell.output

-- Defines show(x), which prints a checksum of all of x's bits.
local prelude = [[
  function show(x)
    local hash = 0
    for _, value in ipairs(x:reshape{-1}:totable()) do
      hash = hash * 1000003 + string.unpack("i8", string.pack("d", value))
    end
    print(hash)
  end]]

local function run(script, ...)
  local arguments = {...}
  table.move({"--seed", "3", "-e", prelude, "-e", script}, 1, 6, #arguments + 1, arguments)
  return output(neap(arguments))
end

function suite.test_eager_gives_the_same_bits_as_lazy()
  local script = [[
    local x = np.random.normal(0, 1, {1001}, "float32")
    local h = x:astype("float16")
    show(np.exp(-x * x) * x + x / 3)
    show(h * h + h)
    for _ = 1, 5 do x["2:-1"] = x["1:-2"] * 0.7 + x["2:-1"] end
    np.when(x:at(1), "<", 100, function() x:set(x[np.random.integers(1, 1001, {1001})]) end)
    show(np.random.poisson(x * x * 9) + x)]]
  local lazy = run(script)
  lu.assertStrMatches(lazy, ("%-?%d+\n"):rep(3))
  lu.assertEquals(run(script, "--eager"), lazy)
end

function suite.test_eager_runs_each_operation_at_once()
  local script = [[
    local x = np.array{1, 2}
    local before = np.stats().launches
    local y = (x + 1) * 2 - 3
    print(np.stats().launches - before)]]
  lu.assertEquals({run(script), run(script, "--eager")}, {"0\n", "3\n"})
end

function suite.test_any_number_of_threads_gives_the_same_bits()
  local script = [[
    local x = np.random.normal(0, 1, {1201, 1009})
    local totals = np.zeros{7}
    np.scatter_add(totals, np.random.integers(1, 7, x.shape), x)
    for _, result in ipairs{x:sum(), x:sum(1), x:mean(2), np.exp(x.T):sum(), x:argmax(1), totals,
                            x:reshape{-1}:dot(x:reshape{-1}), np.random.poisson(x * x):sum(1)} do
      show(result)
    end]]
  local one = run(script, "--device", "cpu", "--threads", "1")
  lu.assertStrMatches(one, ("%-?%d+\n"):rep(8))
  for _, threads in ipairs{"2", "3", "7"} do
    lu.assertEquals(run(script, "--device", "cpu", "--threads", threads), one, threads)
  end
end

return suite
