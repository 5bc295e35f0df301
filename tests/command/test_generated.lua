-- A quick batch of tests/programs: random programs, run in many ways, against NumPy.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local python = os.getenv("NEAP_TEST_PYTHON") or "python3"

local function check(count, ...)
  local lacks = shell.run{python, "-c", "import ml_dtypes, numpy, scipy"}.status ~= 0
  lu.skipIf(lacks and not os.getenv("NEAP_TEST_PYTHON"), "python3 lacks NumPy, SciPy or ml_dtypes")
  local result = shell.run{python, "-B", shell.root .. "/tests/programs/check.py", shell.command,
    "--count", tostring(count), ...}
  lu.assertStrMatches(result.out .. result.err, count .. " programs in %d+ ways: 0 failed\n")
end

function suite.test_every_way_on_the_cpu()
  lu.skipIf(shell.device ~= "cpu", "runs on the CPU")
  check(400)
end

-- Nearly every statement is a new kernel.
function suite.test_the_gpu()
  lu.skipIf(shell.device == "cpu", "needs a GPU")
  check(12, "--length", "3", "cpu", "cuda")
end

function suite.test_the_generator_knows_every_elementwise_operation()
  local known = shell.read(shell.root .. "/tests/programs/operations.py")
  local definitions = shell.read(shell.root .. "/kernels/ops.def")
  local count = 0
  for name in definitions:gmatch('\n%u+%([%u%d_]+, "([%w_]+)", %d') do
    lu.assertTrue(known:find("%f[%w_]" .. name .. "%f[^%w_]") ~= nil, name)
    count = count + 1
  end
  lu.assertTrue(count > 60)
end

function suite.test_each_planted_fault_still_has_its_place()
  lu.skipIf(not os.getenv("NEAP_TEST_PYTHON"), "NEAP_TEST_PYTHON is not set")
  local plant = shell.root .. "/tests/programs/plant.py"
  shell.output(shell.run{os.getenv("NEAP_TEST_PYTHON"), "-B", plant, "--check"})
end

return suite
