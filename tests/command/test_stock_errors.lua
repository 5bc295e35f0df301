-- Errors of queued work in the stock interpreter, where pcall is Lua's own.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local function lua(script)
  return shell.run{"lua5.4", "-e", "local np = require 'neap'; " .. script,
                   env = {NEAP_DEVICE = shell.device, LD_PRELOAD = os.getenv("NEAP_TEST_PRELOAD")}}
end

function suite.test_operands_on_the_host_are_checked_at_the_call()
  local mistakes = {
    ["return x[np.array{1, 9}]"] = "index 9",
    ["return x[np.array({{1, 2}, {1, 9}}, 'int8')]"] = "index 9",
    ["local ids = np.array(list); return x[ids]"] = "index 9",
    ["x[np.array{9}] = 0"] = "index 9",
    ["np.scatter_add(x, np.array{1, 9}, x)"] = "index 9",
    ["return x // 0"] = "division",
    ["return x % np.array{1, 0}"] = "division",
    ["return np.random.poisson(np.array{1, -2})"] = "rate is -2",
    ["return np.random.gamma(1, np.array{1, -2.5})"] = "scale is -2.5",
    ["return np.bincount({1, 9}, {length = 2})"] = "value 9",
    ["return np.random.choice(2, {3, p = {0.5, 0.9}})"] = "sum to",
    ["return np.interp({1}, {20, 10}, {1, 2})"] = "20 comes before 10",
    ["return np.interp({1}, np.array({1, 0, 3, 4, 2}, 'int8')['1:5:2'], {1, 2, 3})"] = "before 2",
    ["x[np.array{true, true}] = np.array{1, 2, 3} + 1"] = "3 values",
    ["return np.random.integers(9, np.array{1, 2})"] = "above high",
    ["return np.random.uniform(0, np.array{1, math.huge})"] = "finite",
    ["return np.quantile(x, {0.5, 2})"] = "from 0 to 1",
    ["return np.digitize(x, {1, 3, 2})"] = "decrease",
    ["return np.histogram{1, 0 / 0}"] = "NaN",
    ["return np.polyfit({1, 1, 1}, {1, 2, 3}, 2)"] = "rank",
    ["return np.polyfit({1, 2, 0 / 0}, {1, 2, 3}, 1)"] = "NaN",
    ["return np.linalg.cholesky{{1, 2}, {2, 1}}"] = "positive definite",
    ["return np.linalg.lstsq({{0 / 0}, {1}}, {1, 2})"] = "NaN",
  }
  local lines = {"local x, list = np.array{1, 2}, {}",
                 "for i = 1, 1000 do list[i] = i == 777 and 9 or 1 end"}
  for code, word in pairs(mistakes) do
    lines[#lines + 1] = ([[
      for _ = 1, 3 do local ok, why = pcall(function() %s end)
      assert(not ok and why:find(%q, 1, true), %q) end]]):format(code, word, code)
  end
  local result = lua(table.concat(lines, "\n"))
  lu.assertEquals({result.status, result.err}, {0, ""})
  shell.failed(lua "local y = np.array{1, 2}[np.array{9}]", 1, "out of range")
  shell.failed(lua "local y = np.ones{2, device = 'cpu'}[np.range(1, 3, {device = 'cpu'})]", 1,
               "index 3")
end

function suite.test_sound_operands_still_fuse_and_roll()
  lu.assertEquals(shell.output(lua [[
    local x, ids, rates = np.zeros({4}, "int64"), np.array{4, 3, 2, 1}, np.array{1.0, 2, 3, 4}
    np.sync()
    local before = np.stats()
    for _ = 1, 100 do x:set(x + np.random.poisson(rates)[ids]) end
    np.sync()
    print(np.stats().syncs - before.syncs, np.stats().launches - before.launches <= 3)]]),
    "1\ttrue\n")
  lu.assertEquals(shell.output(lua [[
    local x = np.ones{4}
    for _ = 1, 100 do x:set(x + np.random.poisson(x * 0.01)) end
    np.sync()
    print(np.stats().syncs <= 2, np.stats().launches <= 4)]]), "true\ttrue\n")
  lu.assertEquals(shell.output(lua [[
    local x, high = np.ones{2}, np.array{3, 4}
    for _ = 1, 100 do x:set(x + np.random.uniform(0, high) + np.random.integers(1, high)) end
    np.sync()
    print(np.stats().syncs)]]), "1\n")
end

function suite.test_unread_errors_are_shown_when_the_state_closes()
  local result = lua [[
    local x = np.array{1, 2}
    local function pick(shift) return x[x + shift] end
    local _, first, second = pick(0), pick(6), pick(7)
    pcall(np.totable, first)]]
  lu.assertStrContains(result.err, "(command line):2: index: index 8")
  lu.assertNotStrContains(result.err, "index 7")
end

return suite
