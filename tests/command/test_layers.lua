-- scripts/check-layers, on a small tree with one fault at a time.
local lu = require "luaunit"
local shell = require "shell"

local suite = {}

local function check(files)
  local root = shell.path("tree")
  files["kernels/prelude.h"] = ""
  files["src/record/element.c"] = '#include "run/flush.h"\nneap_status neap_sync(void) {\n'
  shell.output(shell.run{"rm", "-rf", root})
  for name, text in pairs(files) do
    shell.output(shell.run{"mkdir", "-p", (root .. "/" .. name):match("^(.*)/")})
    shell.write(root .. "/" .. name, text)
  end
  return shell.run{shell.root .. "/scripts/check-layers", root}
end

local function refused(file, text, words)
  local result = check{[file] = text}
  lu.assertEquals(result.status, 1)
  lu.assertStrContains(result.out, words)
end

function suite.test_a_lower_layer_may_be_used()
  shell.output(check{["src/ops/sort.c"] = '#include "base/text.h"\n  neap_sync();\n'})
end

function suite.test_a_higher_layer_may_not()
  refused("src/cpu/sort.c", '#include "run/context.h"\n', "cpu may not include run/context.h")
  refused("src/run/flush.c", "  neap_sync();\n", "run may not call neap_sync(), which is in record")
end

function suite.test_a_header_that_is_allowed_does_not_bring_its_folder()
  shell.output(check{["src/run/context.c"] = '#include "cpu/backend.h"\n'})
  refused("src/run/context.c", '#include "cpu/job.h"\n', "run may not include cpu/job.h")
end

function suite.test_a_new_folder_needs_a_row()
  refused("src/new/new.c", "\n", "new has no row")
end

return suite
