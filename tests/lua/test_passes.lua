-- NEAP_DISABLE changes no result: other suites pass with each instruction set and each pass off.
local lu = require "luaunit"
local quote = require("harness").quote
local t = require "support"

local suite = {}

local function passes_without(disabled, tests)
  lu.skipIf(t.gpu, "runs on the CPU")
  local first = -1
  while arg[first - 1] do first = first - 1 end
  local child = assert(io.popen(("NEAP_DISABLE=%s %s --device cpu %s %s 2>&1"):format(
    disabled, quote(arg[first]), quote(arg[0]), tests)))
  local output = child:read("a")
  lu.assertTrue(child:close(), output)
end

for _, isa in ipairs{"avx512", "avx2"} do
  suite["test_the_loops_without_" .. isa] = function()
    passes_without(isa, "operators types reductions philox")
  end
end

for _, pass in ipairs{"fuse", "prune", "roll", "coalesce", "pool"} do
  suite["test_random_loops_without_" .. pass] = function()
    passes_without(pass, "random_loops.test_small_loops random_loops.test_small_loops_over_rows")
  end
end

return suite
