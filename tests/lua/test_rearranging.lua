-- Moving axes, joining, splitting, repeating and padding, against NumPy.
local lu = require "luaunit"
local np = require "neap"
local support = require "support"
local versus = require "versus"

local tests = {}

local SHAPE, ODD_SHAPES = {4, 3, 2}, {{4, 0, 2}, {4, 1, 1}}

function tests.test_views()
  versus.sweep({"bool", "int16", "float64"}, SHAPE, ODD_SHAPES, {
    {"np.flip(x)"}, {"x:flip{1, -1}", "np.flip(x, (0, -1))"}, {"np.fliplr(x)"}, {"np.flipud(x)"},
    {"np.rot90(x)"}, {"np.rot90(x, 2)"}, {"np.rot90(x, -4)"},
    {"x:rot90(3, {3, 1})", "np.rot90(x, 3, (2, 0))"}, {"np.squeeze(x)"},
    {"x:expand_dims(2):squeeze(2)", "x"}, {"np.ravel(x)"}, {"x:flatten()", "x.flatten()"},
    {"x:moveaxis(1, -1)", "np.moveaxis(x, 0, -1)"},
    {"x:moveaxis({3, 1}, {1, 2})", "np.moveaxis(x, (2, 0), (0, 1))"},
    {"x:swapaxes(1, -1)", "x.swapaxes(0, -1)"}, {"np.matrix_transpose(x)"},
    {"x:permute_dims{2, 3, 1}", "x.transpose(1, 2, 0)"},
    {"np.atleast_1d(x, 5)"},
    {"np.atleast_3d(x[1], 2.5)", "np.atleast_3d(x[0], 2.5)"},
    {"np.broadcast_arrays(x, x[1], 7)", "np.broadcast_arrays(x, x[0], 7)"},
    {"np.unstack(x)"}, {"x:unstack(2)", "np.unstack(x, axis=1)"}, {"np.split(x, 2)"},
    {"x:split({2, -1, 9}, 2)", "np.split(x, (1, -1, 8), 1)"}, {"np.array_split(x, 3)"},
    {"np.vsplit(x, 4)"}, {"x:hsplit{2}", "np.hsplit(x, (1,))"},
  })
  lu.assertEquals(np.broadcast_shapes({3, 1}, 4, {}, {0, 1, 1}), {0, 3, 4})
end

function tests.test_joins()
  versus.sweep(support.types, SHAPE, ODD_SHAPES, {
    {"np.concatenate{x, x[{{2, 3}}]}", "np.concatenate((x, x[1:3]))"},
    {"np.concat({x, x, x}, -1)", "np.concat((x, x, x), -1)"},
    {"np.concatenate(x)"}, {"np.stack{x, x:flip(), axis = 3}", "np.stack((x, np.flip(x)), 2)"},
    {"np.hstack(x)"}, {"np.vstack(x)"}, {"np.dstack(x)"}, {"np.column_stack(x)"},
    {"np.append(x, x)"}, {"x:append(x, 2)", "np.append(x, x, 1)"},
  })
  versus.agree({x = np.array({1, 2}, "int8"), y = np.array({0.5, 2}, "float32")}, support.cover({
    {"np.concatenate{x, y}", "np.concatenate((x, y))"}, {"np.hstack{x, 3}", "np.hstack((x, 3))"},
    {"np.column_stack{x, x}", "np.column_stack((x, x))"}, {"np.atleast_2d(x)"},
    {"np.stack({x, x}, 'float32')", "np.stack((x, x), dtype='float32')"},
  }, 1))
  support.same(np.hstack(support.list(100, tonumber)), support.list(100, tonumber))
end

function tests.test_rolls()
  versus.sweep(support.types, SHAPE, ODD_SHAPES, {
    {"np.roll(x, 5)"}, {"np.roll(x:copy(), -31)", "np.roll(x, -31)"},
    {"x:roll(1, 1)", "np.roll(x, 1, 0)"}, {"x:roll(-7, {axis = -2})", "np.roll(x, -7, -2)"},
    {"x:roll(0, 3)", "x"}, {"x:roll({1, 2}, {3, 1})", "np.roll(x, (1, 2), (2, 0))"},
    {"x:roll(1, {1, 2, 1})", "np.roll(x, 1, (0, 1, 0))"},
    {"x:roll({1, 2}, 1)", "np.roll(x, 3, 0)"},
  })
  support.same(np.range(1, 6)["-1:1:-2"]:roll(math.mininteger), {2, 6, 4})
  support.same(np.roll(7, 1), 7)
end

function tests.test_a_roll_may_be_stored_over_its_source()
  local n = support.size(300001, 70001)
  local x = np.arange(n)
  x:set(x:roll(3))
  lu.assertTrue(np.array_equal(x, (np.arange(n) - 3) % n))
end

function tests.test_rolls_of_a_large_matrix()
  local x = np.arange(256 * 260):reshape{256, 260}:astype("float32")
  local ids = np.indices{256, 260} - 1
  local expected = (ids[1] - 5) % 256 * 260 + ids[2] + ids[1] * 260 + (ids[2] + 3) % 260
  lu.assertTrue(np.array_equal(x:roll(5, 1) + x:roll(-3, 2), expected))
end

function tests.test_repeats()
  versus.sweep(support.types, SHAPE, ODD_SHAPES, {
    {"np.tile(x, 2)"}, {"np.tile(x, 0)"}, {"x:tile{2, 1, 3}", "np.tile(x, (2, 1, 3))"},
    {"x:tile{2, 1, 1, 1}", "np.tile(x, (2, 1, 1, 1))"},
    {"x:repeat_interleave(2)", "x.repeat(2)"}, {"x:repeat_interleave({3}, 2)", "x.repeat(3, 1)"},
    {"x:repeat_interleave(0, -1)", "x.repeat(0, -1)"},
  })
  local x = np.zeros(3)
  x:tile(1):set(1)
  x:repeat_interleave(1):set(1)
  support.same(x, {0, 0, 0})
end

function tests.test_repeats_by_a_count_for_each_element()
  versus.agree({x = versus.strided({4, 3}, "float64"), counts = np.array({0, 3, 1}, "uint8")}, {
    {"x:repeat_interleave({2, 0, 0, 1}, 1)", "x.repeat((2, 0, 0, 1), 0)"},
    {"x:repeat_interleave(counts, 2)", "x.repeat(counts, 1)"},
    {"x:repeat_interleave({0, 0, 0}, 2)", "x[:, :0]"},
    {"x['1:0']:repeat_interleave({})", "np.zeros(0)"},
  })
end

function tests.test_repeats_with_no_room_for_another_axis()
  versus.agree({x = support.counting{2, 1, 1, 1, 1, 2, 3}}, support.cover({
    {"x:tile{2, 1, 2, 1, 1, 2, 2}", "np.tile(x, (2, 1, 2, 1, 1, 2, 2))"},
    {"x:expand_dims(1):repeat_interleave(2, -1)", "x[None].repeat(2, -1)"},
  }, 1))
end

function tests.test_pads()
  local cases = {
    {"np.pad(x, 1)"}, {"np.pad(x, 0)"},
    {"x:pad({{1, 0}, {2, 1}}, {constant_values = {{1, 0}, {0, 1}}})",
     "np.pad(x, ((1, 0), (2, 1)), constant_values=((1, 0), (0, 1)))"},
  }
  versus.agree({x = np.zeros{0, 2}}, cases)
  for _, mode in ipairs{"edge", "reflect", "symmetric", "wrap"} do
    for _, widths in ipairs{"{1, 2}", "{{0, 3}, {4, 0}}", "{23, 14}"} do
      local python = widths:gsub("[{}]", {["{"] = "(", ["}"] = ")"})
      cases[#cases + 1] = {("x:pad(%s, '%s')"):format(widths, mode),
                           ("np.pad(x, %s, '%s')"):format(python, mode)}
    end
  end
  versus.sweep({"bool", "uint8", "int64", "float16", "float64"}, {3, 4}, {{1, 2}}, cases)
end

function tests.test_pads_with_ramps_and_statistics()
  local cases = {{"x:pad({{3, 0}, {2, 5}}, 'linear_ramp', {end_values = {7, 1}})",
                  "np.pad(x, ((3, 0), (2, 5)), 'linear_ramp', end_values=(7, 1))"}}
  for _, mode in ipairs{"linear_ramp", "maximum", "minimum", "mean", "median"} do
    cases[#cases + 1] = {("x:pad({2, 3}, '%s')"):format(mode),
                         ("np.pad(x, (2, 3), '%s')"):format(mode)}
  end
  versus.sweep({"uint8", "int64", "float32", "float64"}, {3, 4}, {{1, 2}}, cases, {atol = 1e-6})
end

function tests.test_picks_along_an_axis()
  for _, dtype in ipairs(support.cover({"bool", "int8", "bfloat16", "float64"}, 4)) do
    local given = {x = versus.strided({3, 4}, dtype), ids = np.array{{3, 1}, {-1, 2}, {2, 2}}}
    versus.agree(given, {
      {"x:take_along_axis(ids)", "np.take_along_axis(x, ids - (ids > 0), -1)"},
      {"x:take_along_axis({{3}, {1}}, 1)", "x[[2, 0]]"},
      {"x:take_along_axis(ids[{{}, {1, 0}}], 2)", "x[:, :0]"},
    })
  end
  support.fails(function() np.take_along_axis({1, 2}, {3}):totable() end, "index 3 is out of range")
end

function tests.test_a_periodic_stencil_is_one_pass()
  local u = np.random.random{20, 30}
  local function step()
    u = u + 0.1 * (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u)
  end
  local heat = u:sum():item()
  lu.assertEquals(support.cost(function() step() np.sync() end).launches, 1)
  local cost = support.cost(function()
    for _ = 1, 40 do step() end
    np.sync()
  end)
  support.at_most(cost.launches, 2, "launches for 40 steps")
  lu.assertAlmostEquals(u:sum():item(), heat, 1e-9)
end

function tests.test_computed_pieces_are_stored_only_in_their_place()
  local setup = "local x = np.ones(200000)"
  local joined = support.extra_peak(setup, "local y = np.concatenate{x + 1, x + 2} np.sync(y)")
  support.at_most(joined, 2.5 * 8 * 200000, "bytes to concatenate")
  local padded = support.extra_peak(setup, "local y = np.pad(x + 1, 2, 'wrap') np.sync(y)")
  support.at_most(padded, 1.5 * 8 * 200000, "bytes to pad")
end

function tests.test_all_queue_on_the_device_of_their_arrays()
  versus.queue({x = np.ones{2, 3, device = "cpu"}}, {
    "np.concatenate{{{1, 2, 3}}, x}", "x:append(1)", "x:roll(1)", "x:tile{2, 2}", "x:pad(1)",
    "x:pad(4, 'reflect')", "x:repeat_interleave(2)", "x:take_along_axis{{1}}",
    "x:pad(1, 'median')", "x:pad(2, 'linear_ramp')",
    "x:pad(1, {constant_values = x:mean()})", "(np.broadcast_arrays(1, x))",
    "x:repeat_interleave({1, 2}, 1)",
  })
end

function tests.test_mistakes()
  versus.refuse({x = np.zeros{2, 3}}, {
    {"x:squeeze(1)", "squeeze: axis 1 of shape {2, 3} has extent 2, not 1"},
    {"x:moveaxis({1, 2}, 1)", "moveaxis: there are 2 sources but 1 destinations"},
    {"x:swapaxes(0, 1)", "axes count from 1"},
    {"np.broadcast_shapes({2}, {3})", "shapes {2} and {3} do not broadcast"},
    {"np.concatenate(x, x)", "concatenate: takes its arrays in one list"},
    {"np.concatenate{}", "needs at least one array"},
    {"np.concatenate{x, x.T}", "array 2 has shape {3, 2} and the first {2, 3}"},
    {"np.stack({x, x}, 'int8')", "stack: cannot store float64 values as int8"},
    {"x:split(2, 2)", "a length of 3 does not make 2 equal pieces"},
    {"x:roll()", "roll: the shift must be an integer"},
    {"x:roll(1, 3)", "roll: axis 3 is out of range"},
    {"x:roll({1, 2, 3}, {1, 2})", "there are 3 shifts but 2 axes"},
    {"x:roll{1, axis = 2}", "the options come after the shift"},
    {"x:tile{2, -1}", "tile: a count is -1, but must not be negative"},
    {"x:tile(1 << 62)", "is too large"},
    {"x:repeat_interleave(1.5)", "repeat_interleave: the count must be an integer"},
    {"x:repeat_interleave({1, 2}, 2)", "the counts have shape {2}, but axis 2 has extent 3"},
    {"x:repeat_interleave(np.array{3, -1}, 1)", "a count is -1"},
    {"x:pad()", "pad: the widths must be an integer or a list"},
    {"x:pad(-1)", "a width is -1"}, {"x:pad(1 << 62)", "is too large"},
    {"x:pad{1, 2, 3}", "the widths must be one number, {before, after}, or such a pair"},
    {"x:pad{1, mode = 'edge'}", "the widths cannot hold options"},
    {"x:pad(1, 'mirror')", 'the mode must be one of "constant", "edge"'},
    {"x:pad(1, {end_values = 1})", 'end_values is for mode "linear_ramp"'},
    {"x:pad(1, 'edge', {constant_values = 1})", 'constant_values is for mode "constant"'},
    {"np.zeros(0):pad(1, 'wrap')", "axis 1 is empty"},
    {"np.pad({1}, 1, {constant_values = 0.5})", "cannot store 0.5 in an array of int64"},
    {"x:take_along_axis{1}", "must have as many axes as shape {2, 3}"},
    {"x:take_along_axis(x)", "the indices must be integers"},
  })
end

return tests
