-- What `make install` and `make dist` give. scripts/check-release goes on to build from scratch.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local build = shell.command:match("^(.*)/")

local function make(...)
  lu.skipIf(shell.device ~= "cpu" or not io.open(build .. "/Makefile"), "needs the build tree")
  local result = shell.run{"make", "-s", "-C", build, env = {MAKEFLAGS = ""}, ...}
  lu.assertEquals(result.status, 0, result.err)
end

function suite.test_an_installed_neap_works_by_itself()
  make("install", "prefix=" .. shell.path("prefix"), "DESTDIR=")
  local result = shell.run{shell.root .. "/scripts/check-installed", shell.path("prefix")}
  lu.assertStrContains(shell.output(result), "cpu")
end

function suite.test_the_tarball_holds_every_source()
  local tracked = shell.run{"git", "-C", shell.root, "ls-files", "--error-unmatch", "."}
  lu.skipIf(not tracked.out:find("\nconfigure.ac\n"), "needs a git checkout")
  make("distdir", "distdir=" .. shell.path("dist"))
  for name in tracked.out:gmatch("[^\n]+") do
    local file <close> = io.open(shell.path("dist/" .. name))
    lu.assertTrue(file ~= nil or name:find("^%.git") ~= nil or name == ".ci/run", name)
  end
end

return suite
