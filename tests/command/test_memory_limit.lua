-- What neap holds besides arrays counts against the limit, and makes way for them.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local function within(limit, script)
  return shell.neap{"--memory-limit", limit, "-e", script}
end

function suite.test_elements_can_be_read_with_little_room_to_spare()
  local output = shell.output(within("1100K", [[
    local n = 1 << 17
    local x, few = np.range(1, n), np.zeros({2}, "int64")
    for k = 1, 3000 do
      local i = k * 7919 % n + 1
      if k % 100 == 0 then few:set(few + x["1:2"]) end
      x[n] = n
      assert(x[i] == i)
    end
    io.write(few[2])]]))
  lu.assertEquals(output, "60")
end

function suite.test_copies_of_elements_make_way_for_an_array()
  local output = shell.output(within("2500K", [[
    local x = np.range(1, 1 << 17)
    for i = 1, #x do assert(x[i] == i) end
    local y = np.ones{1 << 18, device = "cpu", dtype = "float32"}
    local z = np.ones{1 << 18, device = "cpu", dtype = "int8"}
    np.sync(y, z)
    io.write(x[77])]]))
  lu.assertEquals(output, "77")
end

function suite.test_many_writes_stay_within_the_limit()
  local output = shell.output(within("2M", [[
    local x = np.zeros({1 << 16}, "int64")
    for pass = 1, 3 do
      for i = 1, #x do x[i] = pass end
    end
    io.write(x:sum():item(), " ", np.stats().peak_bytes >> 20)]]))
  lu.assertEquals(output, "196608 0")
end

function suite.test_the_text_of_a_table_counts()
  local path = shell.file("wide.csv", ("1" .. (" "):rep(998) .. "\n"):rep(2000))
  local script = ("io.write(np.loadtxt(%q):sum():item())"):format(path)
  shell.failed(within("1M", script), 1, "under the memory limit")
  lu.assertEquals(shell.output(within("3M", script)), "2000")
end

function suite.test_pinned_and_pageable_memory_share_the_limit()
  shell.failed(within("3M", [[
    local x, y = np.ones{1 << 18, device = "cpu"}, np.ones{1 << 18, device = "cpu", pinned = true}
    np.sync(x, y)]]), 1, "under the memory limit")
end

function suite.test_a_pcall_leaves_an_earlier_want_of_memory_alone()
  for call, outcome in pairs{
    ["return np.array{1} // np.array{1}"] = "true",
    ["return (np.array{1} + 1)[1]"] = "true",
    ["return x // x:astype('int64'):sort()[np.array{1}]"] = "false",
    ["setmetatable({}, {__gc = function() return x[1] end}); collectgarbage()"] = "true",
  } do
    local result = within("10M", ([[
      local x = np.zeros{1e6}
      np.sync()
      x:set(x:sort() + 1)
      io.write(tostring((pcall(function() %s end))))
      print(x[1])]]):format(call))
    lu.assertEquals({result.out, result.status}, {outcome, 1}, call)
    lu.assertStrContains(result.err, "out of memory")
  end
end

return suite
