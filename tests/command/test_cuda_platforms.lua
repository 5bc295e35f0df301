-- Drivers, GPUs and toolkits other than this machine's, as the stand-in plays them.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local function run(script, env)
  lu.skipIf(not os.getenv("NEAP_TEST_STANDIN"), "only the stand-in can play another GPU")
  env.NEAP_CACHE_DIR = shell.path("cache")
  return shell.neap{"-e", script, env = env}
end

local sum = "print((np.array{1, 2, 3} * 2 + 1):sum():item(), np.stats().compiles > 0)"

-- `auto` passes the GPU by, and asking for it gives the reason.
local function assert_unusable(env, ...)
  env.NEAP_DEVICE = "auto"
  lu.assertEquals(shell.output(run("print(np.device())", env)), "cpu\n")
  env.NEAP_DEVICE = "cuda"
  lu.assertStrContains(run(sum, env).err, ...)
end

function suite.test_a_gpu_that_nvrtc_does_not_know_runs_ptx()
  for _, architecture in ipairs{"120", "87"} do
    local env = {NEAP_STANDIN_ARCHITECTURE = architecture}
    lu.assertEquals(shell.output(run(sum, env)), "15\ttrue\n")
    env.LD_DEBUG = "files"
    local warm = run(sum, env)
    lu.assertEquals(warm.out, "15\tfalse\n")
    lu.assertStrContains(warm.err, "libcuda")
    lu.assertNotStrContains(warm.err, "libnvrtc")
  end
end

function suite.test_a_gpu_that_is_too_old_is_not_chosen()
  assert_unusable({NEAP_STANDIN_ARCHITECTURE = "70"}, "compiles only for 7.5 and later")
  assert_unusable({NEAP_STANDIN_ARCHITECTURE = "61"}, "capability 6.1, but neap needs 7.0")
end

function suite.test_an_old_driver_is_called_old()
  -- Each lacks functions that neap needs, as a real old driver does.
  for version, reason in pairs{[11080] = "too old: it is for CUDA 11.8",
                               [99000] = "too old: libcuda.so.1 lacks"} do
    local source = ("int cuDriverGetVersion(int *v) { *v = %d; return 0; }"):format(version)
    shell.output(shell.run{"cc", "-shared", "-fPIC", "-o", shell.path("libcuda.so.1"),
                           shell.file("driver.c", source)})
    assert_unusable({LD_LIBRARY_PATH = shell.path("")}, reason)
  end
end

function suite.test_long_arguments_wait_for_nvrtc_12_1()
  local script = [[
    local x = np.arange(300, {device = "cpu", dtype = "float64"})
    print((x:to("cuda") * 2):to("cpu"):sum():item())]]
  lu.assertEquals(shell.output(run(script, {NEAP_STANDIN_NVRTC_VERSION = "12000"})), "89700.0\n")
end

function suite.test_a_refused_cooperative_launch_gives_the_same_bits()
  local script = [[
    local x = np.linspace(0, 1, 60000)
    np.sync(x)
    local before = np.stats().launches
    for _ = 1, 40 do
      x["2:-2"] = (x["1:-3"] + x["3:-1"]) / 2
      x = x / x:sum() + 1e-5
    end
    np.sync(x)
    local launches = np.stats().launches - before
    print(("%a %a %a"):format(x[2], x[30000], x:sum():item()), launches)]]
  local function try(blocks)
    local output = shell.output(run(script, {NEAP_STANDIN_COOPERATIVE_BLOCKS = blocks}))
    local bits, launches = output:match("^(.*)\t(%d+)\n$")
    return bits, tonumber(launches)
  end
  local expected, launches = try("4")
  lu.assertTrue(launches < 10, launches)
  for _, blocks in ipairs{"1", "0"} do -- too many blocks, and no such launches at all
    local bits, more = try(blocks)
    lu.assertEquals({bits, more >= 80}, {expected, true})
  end
end

return suite
