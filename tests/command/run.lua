-- Runs the suites beside this file, which test the neap command and module from outside.
-- Usage: lua5.4 tests/command/run.lua [-v] [NAME[.test_function]...]
--
-- NEAP               the command
-- NEAP_TEST_DEVICE   cpu (the default) or cuda
-- NEAP_TEST_PRELOAD  a library for lua5.4 to load first, such as a sanitizer's runtime
-- LUA_CPATH          must find the neap module
local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/../?.lua;%s"):format(here, here, package.path)

os.exit(require("harness").run(here, arg, {tearDown = require("shell").clean}), true)
