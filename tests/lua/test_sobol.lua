-- Sobol' points.
local lu = require "luaunit"
local np = require "neap"
local harness = require "harness"
local oracle = require "oracle"
local t = require "support"

local suite = {}

local function need_curand()
  local found, message = pcall(np.random.sobol, {0})
  lu.skipIf(not found and message:find("cannot open libcurand"), "cuRAND is not installed")
end

local function assert_is_scipys(points, dimensions, offset)
  local engine = ("scipy.stats.qmc.Sobol(%d, scramble=False)"):format(dimensions)
  oracle.assert_matches(np.random.sobol{points, dimensions, scramble = false, offset = offset},
    ("%s.random(%d)[%d:]"):format(engine, offset + points, offset))
end

function suite.test_plain_points_are_scipys()
  need_curand()
  assert_is_scipys(1, 1, 0)
  assert_is_scipys(300, 7, 0)
  assert_is_scipys(77, 40, 100003)
  assert_is_scipys(2, 20000, 61)
  t.typed(np.random.sobol({4}, "float32", false), "float32", {0, 0.5, 0.75, 0.25})
  t.same(np.random.sobol{1, scramble = false, offset = (1 << 50) - 1}, {2 ^ -50})
end

-- The first two dimensions put one of 256 points in each box of any grid of 256 that halving makes.
function suite.test_a_scramble_keeps_the_points_even()
  need_curand()
  for _, dtype in ipairs(t.cover(t.float_types, 4)) do
    local points = np.random.generator(1):sobol({256, 2}, dtype):totable()
    for bits = 0, 8 do
      local filled = {}
      for _, point in ipairs(points) do
        local row, column = point[1] * 2 ^ bits // 1, point[2] * 2 ^ (8 - bits) // 1
        filled[1 + row * 2 ^ (8 - bits) + column] = true
      end
      t.same(filled, t.list(256, function() return true end), dtype)
    end
  end
end

function suite.test_a_scrambled_point_is_uniform()
  need_curand()
  local fifth = np.random.generator(2):sobol{1, 5000, offset = 4}[1]
  lu.assertTrue(oracle.run("scipy.stats.kstest(x, 'uniform').pvalue > 1e-5", {x = fifth}))
end

function suite.test_the_state_picks_the_scramble()
  need_curand()
  local function draw(options) return np.random.generator(3):sobol(options) end
  local whole = draw{1000, 3}
  t.same(draw{1000, 3, device = "cpu"}, whole)
  t.same(draw{10, 3}, whole["1:10"])
  t.same(draw{333, 3, offset = 667}, whole["668:-1"])
  local g = np.random.generator(3)
  lu.assertNotEquals(g:sobol{4, 3}:totable(), g:sobol{4, 3}:totable())
end

function suite.test_mistakes()
  t.refused(function() np.random.sobol{4, 20001} end, "sobol", "20000", "20001")
  t.refused(function() np.random.sobol{2, 2, 2} end, "sobol", "{2, 2, 2}")
  t.refused(function() np.random.sobol() end, "sobol", "shape")
  t.refused(function() np.random.sobol({4}, "int32") end, "sobol", "int32")
  t.refused(function() np.random.sobol{4, offset = -1} end, "sobol", "offset -1")
  t.refused(function() np.random.sobol{4, offset = math.maxinteger} end, "sobol", "offset")
end

-- Another library under cuRAND's name hides the real one, wherever that is installed.
function suite.test_without_curand_it_says_so()
  local first = -1
  while arg[first - 1] do first = first - 1 end
  local maps <close> = assert(io.open("/proc/self/maps"))
  local script = [[folder=$(mktemp -d) && ln -s %s "$folder/libcurand.so.10" &&
    LD_LIBRARY_PATH="$folder:$LD_LIBRARY_PATH" %s --device cpu -e 'np.random.sobol{4}' 2>&1
    rm -r "$folder"]]
  local other = harness.quote(maps:read("a"):match("/%S*/libm[.-]%S*"))
  local child <close> = assert(io.popen(script:format(other, harness.quote(arg[first]))))
  lu.assertStrContains(child:read("a"), "sobol: needs NVIDIA's cuRAND library")
end

return suite
