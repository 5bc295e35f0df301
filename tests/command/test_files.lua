-- np.load and np.save under limits, and at unusual paths.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local NAMES = {"x.npy", "x.npz", "x.safetensors"}
local MIB = 1 << 20

-- In the script, `path` is the file, and `wrap` and `unwrap` give an array the form that it needs.
local function job(path, script, env)
  return shell.neap_job{env = env, "-e", ([[
    local path = %q
    local function wrap(x) return path:find("npy$") and x or {x = x} end
    local function unwrap(value) return path:find("npy$") and value or value.x end
    %s]]):format(path, script)}
end

local function output(...) return shell.output(shell.run(job(...))) end

local function sh(script, ...) return shell.output(shell.run{"sh", "-c", script, "sh", ...}) end

-- The limit on a file's size fails a write half way, as a full disk does, and needs no privileges.
function suite.test_a_failed_write_leaves_the_old_file_and_nothing_else()
  local folder = shell.path("folder")
  sh('mkdir "$1"', folder)
  for _, name in ipairs(NAMES) do
    local path = shell.write(folder .. "/" .. name, "old")
    local limited = job(path, "np.save(path, wrap(np.zeros{1e6, device = 'cpu'}))")
    table.insert(limited, 1, "prlimit")
    table.insert(limited, 2, "--fsize=" .. MIB)
    shell.failed(shell.run(limited), 1, "save: cannot write '" .. path, "File too large")
    lu.assertEquals({shell.read(path), sh('ls -A "$1"', folder)}, {"old", name .. "\n"})
    assert(os.remove(path))
  end
end

function suite.test_a_full_device_is_an_error()
  for _, name in ipairs(NAMES) do
    sh('ln -s /dev/full "$1"', shell.path(name))
    shell.failed(shell.run(job(shell.path(name), "np.save(path, wrap{1})")), 1, "No space left")
  end
end

function suite.test_a_link_and_permissions_stay()
  local target, link = shell.file("target", "old"), shell.path("link.npy")
  sh('chmod 640 "$1" && ln -s target "$2"', target, link)
  output(link, "np.save(path, {1})")
  lu.assertEquals(sh('readlink "$2" && stat -c %a "$1"', target, link), "target\n640\n")
  lu.assertStrContains(shell.read(target), "NUMPY")
end

function suite.test_saving_to_a_pipe()
  local path = shell.path("x.npy")
  local piped = output(path, "np.save(path, {1, 2}) np.save('/dev/stdout', {1, 2})")
  lu.assertEquals(piped, shell.read(path))
  shell.failed(shell.neap{"-e", "np.save('/dev/stdout', {x = {1}})"}, 1, "a stream")
end

-- Under this limit a piece is 64 KiB, and a second copy of the array would not fit.
function suite.test_an_array_that_nearly_fills_the_memory_limit()
  for _, name in ipairs(NAMES) do
    lu.assertEquals(output(shell.path(name), [[
      local x = np.range(1, 3 * 200 * 131):reshape{3, 200, 131}
      np.save(path, wrap(x.T))
      x:free()
      x = unwrap(np.load(path)).T
      for k = 1, 3 do
        print(np.array_equal(x[k], np.range(k * 26200 - 26199, k * 26200):reshape{200, 131}))
      end]], {NEAP_MEMORY_LIMIT = "1M"}), ("true\n"):rep(3))
  end
end

-- The stand-in's GPU is host memory too, so there the array itself counts.
function suite.test_the_host_holds_no_second_copy()
  lu.skipIf(not shell.read("/proc/self/status"):find("VmHWM"), "the system tells no peak")
  local on_host = shell.device == "cpu" or os.getenv("NEAP_TEST_STANDIN")
  local bytes = (on_host and 96 or 256) * MIB
  for _, name in ipairs(NAMES) do
    local path = shell.path(name)
    output(path, ("np.save(path, wrap(np.zeros{%d, device = 'cpu'}))"):format(bytes // 8))
    local grown = output(path, [[
      local function peak()
        return io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)") * 1024
      end
      np.save(path .. ".npy", np.array{1})
      local before = peak()
      np.save(path, np.load(path))
      print(peak() - before)]])
    lu.assertTrue(tonumber(grown) < (on_host and bytes or 0) + bytes * 3 // 4, name .. " " .. grown)
    assert(os.remove(path))
  end
end

function suite.test_libzip_is_opened_only_for_an_archive()
  lu.assertEquals(output(shell.path("x"), [[
    local function opened()
      return io.open("/proc/self/maps"):read("a"):find("libzip") ~= nil
    end
    np.save(path, {1})
    print(opened())
    np.save(path, {x = {1}})
    print(opened())]]), "false\ntrue\n")
end

return suite
