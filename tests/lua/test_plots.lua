-- Plots, read back as the ASCII that a pipe gets, or as SVG.
local lu = require "luaunit"
local np = require "neap"
local pictures = require "pictures"
local support = require "support"

local suite = {}

local MANY = support.size(200000, 12000)
local KINDS = {"plot", "scatter", "hist", "imshow"}

local printed, area, svg_texts = pictures.printed, pictures.area, pictures.svg_texts

local function marks(row) return select(2, row:gsub("%S", "")) end

local function on_host(values) return np.array(values, {device = "cpu"}) end

local function drawn_file(suffix, draw, data, options)
  return pictures.saved(suffix, function(path)
    options.file = path
    draw(data, options)
  end)
end

function suite.test_a_line_with_its_axes_and_texts()
  local picture = printed(np.plot, {0, 5, 10}, {0, 20, 0},
    {size = {30, 12}, title = "Peak", xlabel = "t", ylabel = "y"})
  lu.assertEquals("\n" .. picture, [[

              Peak
y
20 +           .-.
   |         .-' '-.
   |       .-'     '-.
10 +     .-'         '-.
   |   .-'             '-.
   | .-'                 '-.
 0 +-'                     '-
   ++-----------+-----------+
    0           5          10
                t]])
end

function suite.test_series_come_as_columns_or_as_a_list()
  local options = {labels = {"up", "down"}}
  local picture = printed(np.plot, np.array{{1, 3}, {2, 2}, {3, 1}}, options)
  lu.assertStrContains(picture, "* up   o down")
  lu.assertEquals(printed(np.plot, {on_host{1, 2, 3}, on_host{3, 2, 1}}, options), picture)
  local rows = area(np.plot, np.array{{1, 3}, {2, 2}, {3, 1}})
  lu.assertStrMatches(rows[2], " +o+ +%*+")
end

function suite.test_plots_are_methods()
  local x = on_host{{1, 2}, {4, 3}}
  for _, kind in ipairs(KINDS) do lu.assertEquals(printed(x[kind], x), printed(np[kind], x)) end
end

function suite.test_nan_and_infinity_leave_gaps()
  for _, missing in ipairs{np.nan, np.inf, -np.inf} do
    local rows = area(np.plot, {1, 1, missing, 1, missing, 1, 1})
    lu.assertStrMatches(table.concat(rows), " *%S%S+ +%S +%S%S+")
    lu.assertEquals(printed(np.hist, {1.5, missing, 2, 2}, 4), printed(np.hist, {1.5, 2, 2}, 4))
  end
end

function suite.test_no_data_gives_empty_axes()
  for _, kind in ipairs(KINDS) do
    for _, x in ipairs{np.zeros{0, 1, device = "cpu"}, on_host{{np.nan}, {np.inf}}} do
      lu.assertStrMatches(table.concat(area(np[kind], x)), " *", nil, nil, kind)
    end
  end
end

function suite.test_constant_and_extreme_data_show()
  local largest = 1.7976931348623157e308
  for _, kind in ipairs(KINDS) do
    for _, values in ipairs{{0, 0}, {7.5}, {largest}, {-largest, largest}, {5e-324, 1e-323}} do
      local x = on_host(values):reshape{-1, 1}
      lu.assertTrue(marks(table.concat(area(np[kind], x))) > 0, kind .. support.show(values))
    end
  end
  lu.assertTrue(marks(table.concat(area(np.hist, {largest}, {logx = true}))) > 0)
end

function suite.test_limits_and_logarithms_move_the_points()
  local function places(...) return area(np.scatter, ...) end
  local size, ends = {40, 13}, {1, 3}
  lu.assertEquals(places({1, 10, 100}, {1, 2, 3}, {size = size, xlim = {1, 100}, logx = true}),
    places({1, 2, 3, 50}, {1, 2, 3, 99}, {size = size, xlim = ends}))
  lu.assertStrMatches(places(ends, ends, {xlim = {3, 1}, ylim = ends})[1], "%*")
end

function suite.test_one_spike_among_many_points_survives()
  local y = np.zeros(MANY)
  y[MANY // 4], y[3 * MANY // 4 + 1] = 1, -1
  y[{{MANY // 2 - MANY // 10, MANY // 2 + MANY // 10}}] = np.nan
  local rows = area(np.plot, y, {size = {46, 13}, ylim = {-1, 1}})
  lu.assertEquals({marks(rows[1]), marks(rows[3]), marks(rows[9]), marks(rows[11])}, {1, 1, 1, 1})
  lu.assertAlmostEquals(#rows[1] / #rows[6], 1 / 4, 0.04)
  lu.assertAlmostEquals(#rows[11] / #rows[6], 3 / 4, 0.04)
  lu.assertStrMatches(rows[6], " ?%S+       ?%S+")
end

function suite.test_a_spike_survives_where_two_pieces_meet()
  support.skip_on_standin()
  local y = np.zeros((1 << 21) + 2, "int8")
  for _, at in ipairs{1 << 21, (1 << 21) + 1, -1} do
    y:set(0)
    y[at] = 100
    lu.assertEquals(marks(area(np.plot, y)[1]), 1)
  end
end

function suite.test_a_reduced_line_may_turn_back_and_jump()
  local corners, options = np.array{{0.0, 0}, {9, 0}, {9, 9}, {0, 9}}, {size = {40, 13}}
  local many = corners[np.arange(MANY) * 4 // MANY + 1]:to("cpu")
  lu.assertEquals(area(np.plot, many:col(1), many:col(2), options),
    area(np.plot, corners:col(1), corners:col(2), options))
end

function suite.test_a_tangle_of_long_segments_keeps_its_outlier()
  support.skip_on_standin()
  local x, y = np.arange(MANY) % 2, np.random.random{MANY}
  y[MANY // 2] = 10
  local rows = area(np.plot, x, y, {ylim = {0, 10}})
  lu.assertTrue(#rows[1] > 65 and marks(rows[1]) < 6, rows[1])
  lu.assertTrue(marks(rows[#rows // 2]) > 0)
  lu.assertStrMatches(rows[#rows], " ?|+")
end

function suite.test_one_outlier_among_many_points_survives()
  local x, y = np.random.random{MANY}, np.random.random{MANY}
  x[77], y[77] = 9, 9
  local rows = area(np.scatter, x, y, {size = {40, 13}})
  lu.assertEquals({marks(table.concat(rows, "", 1, 8)), marks(rows[1])}, {1, 1})
  rows = area(np.hist, x, 9, {size = {40, 13}})
  lu.assertStrMatches(rows[#rows], "#+%.* +%.+")
end

function suite.test_bars_are_as_high_as_their_counts()
  local values, options = {1, 1, 1, 1, 2, 2, 4}, {size = {20, 10}, ylim = {0, 4}}
  local rows = area(np.hist, values, options)
  lu.assertEquals({rows[1], rows[4], rows[5], rows[6], rows[7]},
    {"####", "####", "########", "########", "########    ####"})
  lu.assertEquals(area(np.hist, values, {0.5, 1.5, 2.5, 3.5, 4.5}, options), rows)
  options.density, options.ylim = true, {0, 4 / 7}
  lu.assertEquals(support.map(area(np.hist, values, options), function(row) return #row > 4 end),
    support.map(rows, function(row) return #row > 4 end))
end

function suite.test_an_image_has_its_first_row_on_top()
  local image, options = on_host{{9, 0}, {np.nan, 4}}, {size = {20, 8}, aspect = "auto"}
  local rows = area(np.imshow, image, options)
  lu.assertEquals({rows[1], rows[#rows]}, {"@@@@@@@@........", "        ========"})
  options.origin = "lower"
  lu.assertEquals(area(np.imshow, image, options)[1], rows[#rows])
  local white_and_black = on_host{{{255, 255, 255}, {0, 0, 0}}}:astype("uint8")
  lu.assertEquals(area(np.imshow, white_and_black, options)[1], rows[1])
end

function suite.test_a_large_image_is_smoothed_but_keeps_a_hot_pixel()
  local side = support.size(1000, 200)
  local image = (np.arange(side):reshape{side, 1} + np.arange(side)) % 2 * 1.0
  image[{2, side - 1}] = 10
  local rows = area(np.imshow, image, {size = {40, 13}})
  lu.assertStrMatches(rows[1], "%.+@")
  lu.assertStrMatches(table.concat(rows, "", 2), "%.+")
end

function suite.test_each_kind_makes_both_kinds_of_file()
  local x = on_host{{1, 2}, {4, 3}}
  for _, kind in ipairs(KINDS) do
    local png = drawn_file(".PNG", np[kind], x, {size = {321, 234}})
    lu.assertEquals({(">c8xxxxxxxxI4I4"):unpack(png)}, {"\137PNG\r\n\26\n", 321, 234, 25})
    lu.assertEquals(svg_texts(drawn_file(".svg", np[kind], x, {title = kind}))[kind], 1)
  end
end

function suite.test_a_file_does_not_grow_with_the_data()
  support.skip_on_standin()
  local y = np.random.normal(0, 1, {1e6})
  for _, kind in ipairs{"plot", "scatter", "hist"} do
    support.at_most(#drawn_file(".svg", np[kind], y, {}), 500000, kind)
  end
end

function suite.test_text_stays_text()
  for _, text in ipairs{
    "`echo ran`", [["; print 1; "]], "it's '.'quoted", [[\n \101 \U+221E \]], "@macro $1 #1 %d %s",
    "a_b^2 {/Bold c} ~d", "<b>&amp; &#xZ; ]]>", "!echo ran", "(1)2", "température 温度",
  } do
    local options = {title = text, xlabel = text, ylabel = text, labels = {text}}
    local _, count = printed(np.plot, {1, 2}, options):gsub(text:gsub("%p", "%%%0"), "")
    lu.assertEquals(count, 4, text)
    options.size = {1200, 400}
    lu.assertEquals(svg_texts(drawn_file(".svg", np.plot, {1, 2}, options))[text], 4, text)
  end
end

function suite.test_control_characters_are_replaced()
  local options, shown = {title = "a\nprint 1\0\27[2J\255"}, "a print 1??[2J?"
  lu.assertStrContains(printed(np.plot, {1, 2}, options), shown)
  lu.assertEquals(svg_texts(drawn_file(".svg", np.plot, {1, 2}, options))[shown], 1)
end

function suite.test_mistakes_are_named()
  local refused, x = support.refused, on_host{1, 2, 3}
  refused(function() np.plot(x, {1, 2}) end, "plot", "3 points", "has 2")
  refused(function() np.plot() end, "plot", "the data")
  refused(function() np.scatter("x") end, "scatter", "an array or a list")
  refused(function() np.plot(x:reshape{1, 1, 3}) end, "{1, 1, 3}")
  refused(function() np.plot(x, {colour = "red"}) end, "unknown option 'colour'")
  refused(function() np.plot(x, {title = {}}) end, "title", "a string")
  refused(function() np.plot(x, {labels = {"a", "b"}}) end, "2 labels for 1 series")
  refused(function() np.plot(x, {file = "plot.jpg"}) end, ".png or .svg", "plot.jpg")
  refused(function() np.plot(x, {file = "a\0.png"}) end, "zero byte")
  refused(function() np.plot(x, {size = {800, 600}}) end, "characters", "{800, 600}")
  refused(function() np.plot(x, {ylim = {2, 2}}) end, "ylim must differ")
  refused(function() np.plot(x, {xlim = {0, 2}, logx = true}) end, "xlim", "above 0")
  refused(function() np.hist(x, 0) end, "hist", "bins, not 0")
  refused(function() np.hist(x, {2, 1}) end, "increase")
  refused(function() np.imshow(x) end, "imshow", "{3}")
  refused(function() np.imshow({{1}}, {cmap = "jet"}) end, "viridis", "jet")
  refused(function() np.when(x:sum(), function() np.plot(x) end) end, "plot", "np.when")
end

return suite
