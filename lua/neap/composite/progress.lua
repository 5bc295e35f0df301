-- A loop that shows how far it has come.
---@class neap
local np = ...
local native = require "neap.native"
local text = require "neap.text"

local LONGEST_LABEL = 30

---Counts from 1 to `n` in a `for` loop, under a bar with the rate and the time left, which shows
---only if stderr is a terminal and goes when the loop ends. It counts an iteration once the work
---that it queued has finished, and never waits for that.
---```lua
---local x = np.zeros(3)
---for i in np.progress(100, "adding") do x:set(x + i) end
---print(x[1]) --> 5050.0
---```
---@param n integer below 1, the loop does not run
---@param label? string stands before the bar
---@return fun(): integer? iterator
---@return nil
---@return nil
---@return userdata closer
function np.progress(n, label)
  local total = native.integer(n, "n")
  label = label == nil and "" or text.fit(text.printable(label, "the label"), LONGEST_LABEL)
  return native.progress(total > 0 and total or 0, label, label == "" and 0 or text.width(label))
end
