-- The disk cache of compiled kernels. The comments name public reports on GitHub.
local lu = require "luaunit"
local harness = require "harness"
local shell = require "shell"

local suite = {}

local script = [[
  print((np.array{1, 2, 3} * 2 + 1):sum():item(), np.stats().compiles, np.stats().cache_hits)]]

local function start(directory)
  lu.skipIf(shell.device == "cpu", "only a GPU compiles to disk")
  return shell.start(shell.neap_job{"-e", script,
                                    env = {NEAP_CACHE_DIR = directory or shell.path("cache")}})
end

-- Checks the answer, and returns the compiles and the cache hits.
local function finish(wait)
  local answer, compiles, hits = shell.output(wait()):match("^(%d+)\t(%d+)\t(%d+)\n$")
  lu.assertEquals(answer, "15")
  return tonumber(compiles), tonumber(hits)
end

local function damage_each_entry(damage)
  local find <close> = assert(io.popen("find " .. harness.quote(shell.path("cache")) .. " -type f"))
  local count = 0
  for path in find:lines() do
    shell.write(path, damage(shell.read(path)))
    count = count + 1
  end
  lu.assertTrue(count > 0)
end

-- cupy#7391
function suite.test_a_second_process_compiles_nothing()
  lu.assertTrue(finish(start()) > 0)
  local compiles, hits = finish(start())
  lu.assertEquals({compiles, hits > 0}, {0, true})
end

-- pytorch#186346
function suite.test_a_damaged_entry_is_compiled_again()
  finish(start())
  for _, damage in ipairs{
    function(bytes) return bytes:sub(1, #bytes // 2) end,
    function() return "" end,
    function(bytes)
      local middle = #bytes // 2
      local flipped = string.char(bytes:byte(middle) ~ 1)
      return bytes:sub(1, middle - 1) .. flipped .. bytes:sub(middle + 1)
    end,
  } do
    damage_each_entry(damage)
    lu.assertTrue(finish(start()) > 0)
  end
  lu.assertEquals(finish(start()), 0)
end

-- pytorch#186346
function suite.test_eight_processes_share_an_empty_cache()
  local waits = {}
  for i = 1, 8 do waits[i] = start() end
  for _, wait in ipairs(waits) do finish(wait) end
  lu.assertEquals(finish(start()), 0)
end

function suite.test_a_cache_that_cannot_be_written_only_costs_time()
  lu.assertTrue(finish(start(shell.file("plain-file", "") .. "/cache")) > 0)
end

function suite.test_a_loop_that_cannot_be_compiled_leaves_no_garbage()
  lu.skipIf(not os.getenv("NEAP_TEST_STANDIN"), "only the stand-in's compiler can be made to fail")
  local output = shell.output(shell.neap{"-e", [[
    local x, kept = np.empty{20000}, np.array({7}, {device = "cpu"})
    for _ = 1, 100 do x = x * 0.5 + 1 end
    print(pcall(np.sync))
    print(pcall(x.totable, x))
    print(kept[1])]], env = {NEAP_CACHE_DIR = shell.path("cache"), TMPDIR = shell.path("missing")}})
  lu.assertStrMatches(output, "false\t.*could not compile.*\nfalse\t.*has no values.*\n7\n")
end

return suite
