-- Laziness never changes a result: seeded random programs, queued, against two references.
local lu = require "luaunit"
local np = require "neap"
local model = require "model"
local program = require "program"
local t = require "support"

local suite = {}

local dtypes = {"int64", "float32", "int32", "float64"}

local function run(source, library, step)
  local seen = {}
  local function see(value) seen[#seen + 1] = value end
  assert(load(source, "=program"))(library, see, step or function() end)
  return seen
end

local function by_model(source) return run(source, model) end
local function by_steps(source) return run(source, np, np.sync) end

-- A plan is {programs, statements in each}. Nearly every statement is a new kernel on a GPU.
local function check(reference, sizes, first_seed, plans)
  local plan = t.gpu and plans.gpu or plans.cpu
  local count, length = plan[1], plan[2]
  if t.thorough then count, length = 10 * count, 2 * length end
  for seed = first_seed, first_seed + count - 1 do
    local source = program.write(seed, sizes[seed % #sizes + 1], dtypes[seed % #dtypes + 1], length)
    local ok, message = pcall(function() t.same(run(source, np), reference(source)) end)
    if not ok then lu.fail(("seed %d: %s\n%s"):format(seed, message, source)) end
  end
end

function suite.test_short_programs_match_the_model()
  check(by_model, {3, 4, 5}, 1, {cpu = {600, 4}, gpu = {12, 4}})
end

function suite.test_long_programs_match_the_model()
  check(by_model, {4, 7, 9}, 100001, {cpu = {100, 30}, gpu = {3, 16}})
end

-- Large enough for several blocks and threads, and for dead temporaries to be collected.
function suite.test_large_programs_match_their_stepwise_runs()
  local sizes = t.standin and {33} or {67, 130, 401}
  check(by_steps, sizes, 200000, {cpu = {15, 16}, gpu = {3, 6}})
end

return suite
