-- However a script ends, its queued errors are reported and its saves are complete.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

-- With the status that each gives if nothing has gone wrong.
local endings = {
  [""] = 0, ["os.exit()"] = 0, ["os.exit(true, true)"] = 0, ["os.exit(7)"] = 7,
  ["error('stop')"] = 1, ["pcall(os.exit, 7)"] = 7, ["coroutine.wrap(os.exit)(7)"] = 7,
  ["np.when(np.ones{1}, function() os.exit(7) end)"] = 7,
  ["np.explain(function() os.exit(7) end)"] = 7,
  ["local _ <close> = setmetatable({}, {__close = function() os.exit(7) end})"] = 7,
  ["setmetatable({}, {__gc = function() os.exit(7) end}); collectgarbage()"] = 7,
}

function suite.test_a_queued_error_is_reported_once()
  for ending in pairs(endings) do
    local result = shell.neap{shell.file("script.lua", "\nnp.gather(np.ones{3}, {77})\n" .. ending)}
    lu.assertEquals({result.status, select(2, result.err:gsub("script.lua:2: gather[^\n]*77", ""))},
      {1, 1}, ending .. "\n" .. result.err)
  end
end

function suite.test_a_queued_error_is_reported_when_the_prompt_ends()
  shell.failed(shell.neap{"-i", stdin = "x = np.gather(np.ones{3}, {77}) os.exit()\n"}, 1, "77")
end

function suite.test_saves_are_complete()
  local names = {"x.npy", "x.npz", "x.safetensors", "x.csv"}
  local script = ([[
    local folder, x = %q, np.range(1, 3000) * 2
    np.save(folder .. "x.npy", x)
    np.save(folder .. "x.npz", {x = x}, {compress = true})
    np.save(folder .. "x.safetensors", {x = x})
    np.savetxt(folder .. "x.csv", x)
  ]]):format(shell.path(""))
  local function take_files()
    local contents = {}
    for i, name in ipairs(names) do
      contents[i] = shell.read(shell.path(name))
      assert(os.remove(shell.path(name)))
    end
    return contents
  end
  lu.assertEquals(shell.output(shell.neap{"-e", script .. [[
    print(np.load(folder .. "x.npy"):sum(), np.load(folder .. "x.npz").x:sum(),
          np.load(folder .. "x.safetensors").x:sum(), np.loadtxt(folder .. "x.csv"):sum())]]}),
    "9003000\t9003000\t9003000\t9003000.0\n")
  local whole = take_files()
  for ending, status in pairs(endings) do
    lu.assertEquals(shell.neap{"-e", script .. ending}.status, status, ending)
    local found = take_files()
    lu.assertEquals({found[1], #found[2], found[3], found[4]},
      {whole[1], #whole[2], whole[3], whole[4]}, ending) -- an archive holds the time
  end
end

return suite
