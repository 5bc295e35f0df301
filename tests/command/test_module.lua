-- require "neap" in the stock interpreter, whose chunks neap has not loaded.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local output = shell.output

local function lua(script)
  return shell.run{"lua5.4", "-e", "local np = require 'neap'; " .. script,
                   env = {NEAP_DEVICE = shell.device, LD_PRELOAD = os.getenv("NEAP_TEST_PRELOAD")}}
end

function suite.test_arrays_work_and_no_global_appears()
  lu.assertEquals(output(lua "print(np.array{1, 2} * 2, np.device(), _G.np, _G.neap)"),
    ("[2 4]\t%s\tnil\tnil\n"):format(shell.device))
end

function suite.test_a_full_reduction_is_a_plain_number()
  lu.assertEquals(output(lua [[
    local x = np.array{1, -1}
    print(math.type(x:sum()), x:sum() ~= 0, np.item(x:max()), x:sum{keepdims = true})]]),
    "integer\tfalse\t1\t[0]\n")
end

function suite.test_other_scalars_are_plain_numbers_too()
  lu.assertEquals(output(lua(([[
    local x, path = np.array{1, 2}, %q
    np.save(path, {step = 5})
    local _, _, rank = np.linalg.lstsq(np.eye(2), x)
    print(x:at(2) == 2, np.load(path).step == 5, rank == 2, type(np.random.choice(x)),
          type(np.random.normal(0, 1, "float32")))]]):format(shell.file("saved.npz", "")))),
    "true\ttrue\ttrue\tnumber\tnumber\n")
end

function suite.test_a_reduction_inside_when_stays_queued()
  lu.assertEquals(output(lua [[
    local x = np.array{1, 2}
    np.when(x:max{keepdims = true}, function() x:set(x:sum()) end)
    print(x)]]), "[3 3]\n")
end

function suite.test_dofile_gives_a_chunk_zero_dimensional_arrays()
  local script = shell.file("script.lua", [[
    local total = require("neap").array{1, -1}:sum()
    return type(total), total == 0]])
  lu.assertEquals(output(lua(("print(np.dofile(%q))"):format(script))), "userdata\ttrue\n")
end

function suite.test_an_error_is_an_ordinary_lua_error()
  shell.failed(lua "\nlocal x = np.zeros{2} + np.zeros{3}", 1, "(command line):2:")
end

function suite.test_the_host_closes_cleanly_with_threads_started_and_work_queued()
  lu.assertEquals(output(lua [[
    print(np.ones{1000000, device = "cpu"}:sum())
    kept = np.array{1, 2} + 1
    late = setmetatable({}, {__gc = function() print(kept[2]) end})]]), "1000000.0\n3\n")
end

function suite.test_the_hosts_collector_is_left_as_it_was()
  lu.assertEquals(output(lua [[
    collectgarbage("stop")
    local x = np.ones{300000}
    print((x * 2 + 1):sum(), collectgarbage("isrunning"))]]), "900000.0\tfalse\n")
end

-- The interpreter's own lua_ident cannot be overridden, so a copy of it gets another.
function suite.test_a_lua_that_neap_cannot_run_in_is_refused()
  local path = output(shell.run{"sh", "-c", "command -v lua5.4"}):match("[^\n]+")
  local binary = shell.read(path)
  lu.skipIf(not binary:find("$LuaVersion: ", 1, true), "lua5.4 has Lua in a shared library")
  for release, works in pairs{["5.4.0 "] = false, ["5.4.3 "] = false, ["5.5.0 "] = false,
                              ["5.4.4 "] = true, ["5.4.10"] = true} do
    local copy = shell.file("lua", (binary:gsub("(%$LuaVersion: Lua )......", "%1" .. release)))
    output(shell.run{"chmod", "+x", copy})
    local result = shell.run{copy, "-e", 'io.write(#require("neap").ones{2, device = "cpu"})',
                             env = {LD_PRELOAD = os.getenv("NEAP_TEST_PRELOAD")}}
    if works then
      lu.assertEquals(output(result), "2")
    else
      shell.failed(result, 1, "needs Lua 5.4.4 or a later 5.4, not Lua " .. release:sub(1, 5))
    end
  end
end

-- A function that the command lacked would come from neap.so, a second copy of the library.
function suite.test_the_command_offers_the_whole_c_api_to_modules()
  local exported, count = shell.output(shell.run{"nm", "-D", "--defined-only", shell.command}), 0
  for name in shell.read(shell.root .. "/src/neap.h"):gmatch("\nNEAP_API [^(]-(neap_[%w_]+)%(") do
    lu.assertNotNil(exported:find(" " .. name .. "\n"), name)
    count = count + 1
  end
  lu.assertTrue(count > 100)
end

return suite
