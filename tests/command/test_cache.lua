-- The disk cache of compiled kernels. The comments name public reports on GitHub.
local lu = require "luaunit"
local harness = require "harness"
local shell = require "shell"

local suite = {}

local script = [[
  print((np.array{1, 2, 3} * 2 + 1):sum():item(), np.stats().compiles, np.stats().cache_hits)]]

-- `wrapper` is the words of a command that runs neap in turn.
local function start(directory, wrapper)
  lu.skipIf(shell.device == "cpu", "only a GPU compiles to disk")
  local job = shell.neap_job{"-e", script,
                             env = {NEAP_CACHE_DIR = directory or shell.path("cache")}}
  for i, word in ipairs(wrapper or {}) do table.insert(job, i, word) end
  return shell.start(job)
end

-- Runs shell commands in the cache's folder, and returns their output.
local function in_cache(commands)
  return shell.output(shell.run{"sh", "-ec", 'mkdir -p -m 700 "$0"; cd "$0"; ' .. commands,
                                shell.path("cache")})
end

local function is_root() return in_cache("id -u") == "0\n" end

local function skip_unless_it_runs(wrapper)
  local job = {table.unpack(wrapper)}
  job[#job + 1] = "true"
  lu.skipIf(shell.run(job).status ~= 0, wrapper[1] .. " is not allowed here")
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

function suite.test_a_read_only_cache_is_read_and_left_alone()
  local wrapper = {"env"}
  if is_root() then -- who may write anywhere
    wrapper = {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"}
  end
  skip_unless_it_runs(wrapper)
  in_cache("chmod 500 .")
  lu.assertTrue(finish(start(nil, wrapper)) > 0)
  lu.assertEquals(in_cache("ls -A; chmod 700 ."), "")
  finish(start())
  in_cache("chmod a-w . *")
  local compiles = finish(start(nil, wrapper))
  in_cache("chmod 700 .")
  lu.assertEquals(compiles, 0)
end

function suite.test_a_full_disk_only_costs_time_and_keeps_no_draft()
  in_cache("true")
  for _, size in ipairs{"4k", "12k"} do -- room for no entry, and for the compiler's but no kernel
    local wrapper = {"unshare", "--map-root-user", "--mount", "sh", "-ec", [[
      mount -t tmpfs -o size=]] .. size .. [[,mode=700 full "$0"
      echo >"$0/filler"
      "$@"
      ! ls "$0" | grep part]], shell.path("cache")}
    skip_unless_it_runs(wrapper)
    lu.assertTrue(finish(start(nil, wrapper)) > 0)
  end
end

function suite.test_what_others_could_have_written_is_not_trusted()
  local changes = {"chmod o+w .", "chmod g+w .", "chmod 1777 .", "chmod o+w *"}
  if is_root() then table.move({"chown 1 .", "chown 1 *"}, 1, 2, #changes + 1, changes) end
  finish(start())
  for _, change in ipairs(changes) do
    local before = in_cache(change .. "; ls -i")
    lu.assertTrue(finish(start()) > 0, change)
    local after = in_cache("ls -i; chmod 700 .; chown $(id -u) .")
    if change:find("%.$") then lu.assertEquals(after, before, "it wrote in the folder") end
  end
  lu.assertEquals(finish(start()), 0)
end

function suite.test_an_entry_that_is_no_plain_file_is_a_miss()
  finish(start())
  for _, make in ipairs{"mkfifo", "ln -s /dev/zero", "mkdir"} do
    in_cache('for entry in *; do rm "$entry"; ' .. make .. ' "$entry"; done')
    lu.assertTrue(finish(start()) > 0, make)
  end
end

function suite.test_a_loop_that_cannot_be_compiled_leaves_no_garbage()
  lu.skipIf(not os.getenv("NEAP_TEST_STANDIN"), "only the stand-in's compiler can be made to fail")
  local output = shell.output(shell.neap{"-e", [[
    local x, kept = np.empty{20000}, np.array({7}, {device = "cpu"})
    for _ = 1, 100 do x = x * 0.5 + 1 end
    print(pcall(np.sync))
    print(pcall(x.totable, x))
    print(kept[1])]],
    env = {NEAP_CACHE_DIR = shell.path("cache"), NEAP_STANDIN_IMAGES = "",
           TMPDIR = shell.path("missing")}})
  lu.assertStrMatches(output, "false\t.*could not compile.*\nfalse\t.*has no values.*\n7\n")
end

return suite
