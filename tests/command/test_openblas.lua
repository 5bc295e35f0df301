-- OpenBLAS under the limits of a process, and on a processor that it does not know.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local output = shell.output

function suite.setUp()
  lu.skipIf(shell.device ~= "cpu", "OpenBLAS serves the CPU")
  lu.skipIf(os.getenv("NEAP_TEST_PRELOAD") ~= nil, "the sanitizers need terabytes of address space")
end

-- Every way into BLAS and LAPACK, at sizes that use their threads. Prints "right" or an error.
local ALGEBRA = [[
  local n, linalg = 300, np.linalg
  local function near(x, want) assert(np.abs(x - want):max() < 1e-8) end
  local ok, message = pcall(function()
    local a, ones = np.eye(n) * 4, np.ones{n}
    near(a:matmul(a), a * 4)
    near(a:astype("float32"):matmul(a:astype("float32")), a * 4)
    near(a:matmul(ones), 4)
    near(linalg.inv(a), a / 16)
    near(linalg.solve(a, ones), 0.25)
    near(linalg.cholesky(a), a / 2)
    near(linalg.eigh(a), 4)
    near(select(2, linalg.svd(a)), 4)
    near(np.abs((select(2, linalg.qr(a)))), a)
    near(linalg.lstsq(a, ones), 0.25)
    near(linalg.lstsq(np.broadcast_to(a["1:40, 1:4"], {50, 40, 4}), np.ones{50, 40}), 0.25)
  end)
  io.write(ok and "right" or message)]]

local function limited(limit, ...)
  return output(shell.run{"sh", "-c", "ulimit " .. limit .. ' && exec "$@"', "sh",
    "timeout", "300", shell.command, "--device", "cpu", ...})
end

function suite.test_a_small_stack_is_enough()
  for _, kib in ipairs{128, 1024, 4096} do
    lu.assertEquals(limited("-s " .. kib, "--threads", "2", "-e", ALGEBRA), "right")
  end
end

function suite.test_a_limit_on_memory_costs_only_threads()
  for _, limit in ipairs{"-v 400000", "-v 600000", "-d 350000"} do
    lu.assertEquals(limited(limit, "-e", ALGEBRA), "right")
    lu.assertEquals(limited(limit, "--threads", "8", "-e", ALGEBRA), "right")
  end
end

function suite.test_too_little_address_space_is_an_error()
  lu.assertStrContains(limited("-v 120000", "--threads", "2", "-e", ALGEBRA), "address space")
  lu.assertStrContains(limited("-v 120000", "--info"), "address space")
end

function suite.test_a_product_can_be_tried_again_when_there_is_room()
  lu.assertEquals(limited("-v 400000", "--threads", "1", "-e", [[
    local a, ballast = np.ones{300, 300}, ("x"):rep(150 << 20)
    ballast = {ballast, ("y"):rep(60 << 20)}
    local function product() return a:matmul(a)[1][1] end
    print(select(2, pcall(product)):match("address space"))
    ballast = nil
    collectgarbage()
    print(product())]]), "address space\n300.0\n")
end

-- ---- Kernels ----

function suite.test_info_names_the_kernels()
  lu.assertStrMatches(output(shell.neap{"--info"}), ".*\nOpenBLAS +%S+, %w+ kernels\n.*")
end

-- Intel's model 207 is later than OpenBLAS 0.3.21. QEMU can give it AVX2, but not AVX-512.
local function on_model_207(job)
  lu.skipIf(shell.run{"qemu-x86_64", shell.command, "--version"}.status ~= 0, "needs qemu-user")
  local result = shell.run{env = job.env, "qemu-x86_64", "-cpu", "Haswell,model=207",
    shell.command, "--device", "cpu", table.unpack(job)}
  lu.assertEquals(result.status, 0, result.err)
  return result.out
end

function suite.test_an_unknown_processor_gets_kernels_by_its_features()
  lu.assertStrContains(on_model_207{"--info"}, "Haswell kernels")
  lu.assertEquals(on_model_207{"-e", [[
    local a = np.ones{100, 100}
    print(a:matmul(a):min(), np.linalg.inv(np.eye(100) * 2):max())
    print(os.getenv("OPENBLAS_CORETYPE"))]]}, "100.0\t0.5\nnil\n")
end

function suite.test_the_users_choice_of_kernels_wins()
  lu.assertStrContains(on_model_207{"--info", env = {OPENBLAS_CORETYPE = "Nehalem"}},
    "Nehalem kernels")
end

return suite
