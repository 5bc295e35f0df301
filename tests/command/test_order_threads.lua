-- Running totals, sorts and counts on the CPU, which cut their work by the number of threads.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local SCRIPT = [[
  local x = np.random.normal(0, 1, {500, 601})
  local flat, ties = x:reshape(-1), (x * 3):astype("int16"):reshape(-1)
  for _, result in ipairs{flat:cumsum(), x:cumsum(1), x:cumprod(2), ties:cumsum(), flat:sort(),
                          x:sort(1), ties:argsort(), np.exp(flat * 50):argsort(), (x:histogram(50)),
                          (x:histogram{weights = x}), flat:sort():searchsorted(x)} do
    local hash = 0
    for _, value in ipairs(result:reshape(-1):totable()) do
      hash = hash * 1000003 + string.unpack("i8", string.pack("d", value))
    end
    print(hash)
  end]]

local function run(threads)
  return shell.output(
    shell.neap{"--device", "cpu", "--seed", "3", "--threads", threads, "-e", SCRIPT})
end

function suite.test_any_number_of_threads_gives_the_same_bits()
  local one = run("1")
  lu.assertStrMatches(one, ("%-?%d+\n"):rep(11))
  lu.assertEquals({run("3"), run("7")}, {one, one})
end

return suite
