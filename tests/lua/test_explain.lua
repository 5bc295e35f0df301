-- np.explain: what it says must be what ran.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {is_about_the_tape = true}

-- The account is the same on both devices, and on the CPU it costs no kernels.
local function ones(shape) return np.ones(shape, {device = "cpu"}) end

-- Explains source text, whose lines are called "job:1" and so on, with x and m in scope.
local function explain(source)
  local names = {np = np, x = ones{100}, m = ones{100, 100}, collectgarbage = collectgarbage,
                 next = next}
  return np.explain(assert(load(source, "=job", "t", names)))
end

local function says(text, ...)
  for _, words in ipairs{...} do lu.assertStrContains(text, words) end
end

function suite.test_a_chain_is_one_step()
  lu.assertEquals(explain("local y = np.exp(x) * 2\n\nreturn (y + 1):sum()"),
    "summary: 1 launch, 0 syncs\n\n" ..
    "job:1,3: run once, in 1 launch\n  job:1,3: exp, multiply, add, sum over {100} on cpu\n")
end

function suite.test_the_summary_names_the_busiest_lines()
  local text = explain([[x:set(x + 1)
    for _ = 1, 50 do
      x:set(x / x:max())
      if x[1] < 0 then break end
    end
    for _ = 1, 100 do x:set(x / x:sum()) end]])
  lu.assertStrMatches(text, "summary: 10%d launches, 50 syncs\n  loops: [^\n]*1 rolled\n" ..
    "  most launches: job:3: 98\n  most waits: job:4: 50\n.*")
end

function suite.test_repeats_are_folded()
  says(explain("return (((x * 2 + 1) * 2 + 1) * 2 + 1):exp()"), "3 x (multiply, add), exp over")
  says(explain("return m:matmul(m):sort():cumsum()"), "between devices (each of these 3)")
  says(explain("for _ = 1, 3 do x:set(x:sort():cumsum()) end"), "sort on cpu (3 times)")
  local text = explain([[for _, dtype in next, {"int8", "int16", "int32"} do
    x:astype(dtype):max():item() end]])
  says(text, "job:2: run 3 times, in 3 launches")
  text = explain([[for _, f in next, {np.sin, np.cos, np.exp, np.tanh, np.abs, np.sqrt} do
    f(x):max():item() end]])
  says(text, "sin, max", "cos, max", "run 4 times, in 4 launches", "or in 3 other forms")
  lu.assertNotStrContains(text, "sqrt")
end

function suite.test_work_queued_before_is_left_out()
  local x = ones{3}
  x:set(x + 1)
  lu.assertEquals(np.explain(function() end), "nothing ran\n")
  t.same(x, {2, 2, 2})
end

function suite.test_each_cut_has_its_reason()
  says(explain("return x / x:sum()"), "in 2 launches", "cut: later work needs the finished")
  says(explain("x['2:-1'] = x['1:-2']"), "cut: later work touches the same array")
  says(explain("np.when(x:at(1), function() x:set(2) end)"), "if its condition holds")
end

function suite.test_a_loop_tells_its_lines_trips_and_launches()
  local x, text = np.array{1.0, 2, 3}, nil
  local loop = load([[local x = ...
    for _ = 1, 1000 do
      local top = x:max()
      x:set(x / top + 1)
    end]], "=job")
  local cost = t.cost(function() text = np.explain(function() loop(x) end) end)
  says(text, ("job:3-4: a loop of 1000 iterations, in %d launches"):format(cost.launches),
    "\n  job:3: max over {3} on " .. np.device(), "\n  job:4: divide, add, set over {3}")
  lu.assertNotStrContains(text, "not rolled")
  lu.assertEquals(cost.syncs, 0)
end

function suite.test_independent_iterations()
  says(explain("for i = 1, 100 do m[i] = x * 2 end"), "100 independent iterations, in 1 launch")
end

function suite.test_a_read_that_stops_rolling_is_named()
  says(explain("for _ = 1, 50 do\nx:set(x + 1)\nif x:sum() < 0 then break end end"),
    "run 50 times, in 50 launches", "not rolled: the read at job:3", "compile")
end

function suite.test_a_rolled_loop_that_is_read_now_and_then()
  local text = explain("for _ = 1, 5 do for _ = 1, 40 do x:set(x / x:sum()) end\ny = x[1] end")
  says(text, "a loop of 200 iterations", "cut: the read at job:2 waits for it 5 times")
  lu.assertNotStrContains(text, "not rolled")
end

function suite.test_other_reasons_for_not_rolling()
  says(explain("for _ = 1, 3 do x:set(x - x:min()) end"), "not rolled", "is in 3 steps", "too few")
  says(explain([[local f = {np.sin, np.cos, np.exp, np.tanh, np.abs, np.sqrt, np.floor, np.log}
    for i = 1, #f do x:set(f[i](x) / x:sum()) end]]), "not rolled", "job:2 is in 8 steps", "differ")
  says(explain("for _ = 1, 30 do m:set(m:matmul(m) / 100) end"),
    "a loop of 30 iterations", "launched step by step: a library call")
end

function suite.test_long_steps_are_launched_one_by_one()
  lu.skipIf(t.standin or not t.gpu, "needs a real GPU")
  local x = np.ones({1 << 21}, "float32")
  local text = np.explain(function()
    for _ = 1, 12 do x:set(x / x:max()) end
  end)
  says(text, "launched step by step: its steps are long enough to hide their launches\n")
end

function suite.test_a_long_line_is_not_taken_for_a_loop()
  lu.assertNotStrContains(explain("return (x + x + x + x + x) / x:sum()"), "not rolled")
end

function suite.test_results_stay_alive_and_the_rest_is_dropped()
  local text = explain("np.exp(m)\nlocal y = x + 1\ncollectgarbage()\nreturn y")
  says(text, "in 1 launch\n", "exp over {100, 100} on cpu\n    dropped", "job:2: add over {100}")
  local large = ones{1000000}
  text = np.explain(function() return 1, large * 2 end)
  says(text, "in 1 launch\n")
  lu.assertNotStrContains(text, "dropped")
end

function suite.test_an_outer_account_holds_the_inner()
  local x, inner = ones{3}, nil
  local outer = np.explain(function()
    x:set(x + 1)
    inner = np.explain(function() x:set(x * 5) end)
  end)
  says(outer, "add, set", inner:match("\n\n(.+)"))
  says(inner, "multiply, set")
  lu.assertNotStrContains(inner, "add")
  t.same(x, {10, 10, 10})
end

-- An account left open would be the one that the outer call closes.
function suite.test_an_error_passes_through_and_closes_the_account()
  local x, thrown = ones{3}, {}
  says(np.explain(function()
    x:set(x + 1)
    local ok, caught = pcall(np.explain, function() error(thrown) end)
    lu.assertFalse(ok)
    lu.assertIs(caught, thrown)
    t.fails(coroutine.wrap(function() np.explain(coroutine.yield) end), "yield")
  end), "add, set")
end

function suite.test_misuse()
  t.refused(function() np.explain(3) end, "explain", "a function")
  t.refused(function() np.when(1, function() np.explain(print) end) end, "explain", "np.when")
end

return suite
