-- np.progress as an iterator. tests/command/test_progress.lua has the bar.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"

local suite = {}

local function visited(...)
  local list = {}
  for i in np.progress(...) do list[#list + 1] = tostring(i) end
  return table.concat(list, " ")
end

function suite.test_it_counts_as_a_numeric_for_does()
  lu.assertEquals({visited(3), visited(2.0, "label"), visited(np.array(1))}, {"1 2 3", "1 2", "1"})
  lu.assertEquals({visited(0), visited(-5)}, {"", ""})
end

function suite.test_loops_nest_and_yield()
  local pairs_of = coroutine.wrap(function()
    for i in np.progress(2) do
      for j in np.progress(2) do coroutine.yield(10 * i + j) end
    end
  end)
  lu.assertEquals(support.list(4, pairs_of), {11, 12, 21, 22})
end

function suite.test_mistakes_are_named()
  support.refused(function() np.progress() end, "progress", "n must be")
  support.refused(function() np.progress(2.5) end, "progress", "2.5")
  support.refused(function() np.progress(2, true) end, "progress", "the label")
end

return suite
