-- Figures: their layers, panels, legends, dates and sizes.
local lu = require "luaunit"
local np = require "neap"
local pictures = require "pictures"
local support = require "support"

local suite = {}

local printed, svg_texts = pictures.printed, pictures.svg_texts

-- An area of 21 columns and 11 rows, with a column for each half of x and a row for each y.
local SQUARED = {xlim = {0, 10}, ylim = {0, 10}}

local function on_host(values) return np.array(values, {device = "cpu"}) end

local function figure_of(add)
  local fig, ax = np.subplots()
  add(ax)
  return fig
end

local function rows_of(add, options)
  local fig = figure_of(function(ax)
    ax:set(options or SQUARED)
    add(ax)
  end)
  return pictures.area(fig.show, fig, {size = {26, 13}})
end

local function saved(fig, suffix, options)
  return pictures.saved(suffix, function(path) fig:savefig(path, options) end)
end

-- ---- Layers ----

function suite.test_layers_share_one_set_of_axes()
  local fig = figure_of(function(ax)
    ax:errorbar({2, 8}, np.array{5, 5}, np.array{{1, 3}, {4, 0}}, {label = "data"})
    ax:plot({0, 10}, {0, 0}, {label = "fit"})
    ax:axhline(10)
  end)
  lu.assertEquals("\n" .. printed(fig.show, fig, {size = {26, 14}}), [[

10 +---------------------
   |    |
   |    |
   |    |
   |    |
 5 +    *           *
   |    |           |
   |                |
   |                |
   |
 0 + ooooooooooooooooooo
   +-+--------+--------+-
     0        5       10
       * data   o fit]])
end

function suite.test_an_error_bar_runs_off_a_logarithmic_axis()
  local rows = rows_of(function(ax) ax:errorbar({5}, {10}, 20) end,
    {xlim = {0, 10}, ylim = {1, 100}, logy = true})
  lu.assertEquals(table.concat(rows):gsub(" ", ""), "||*|||||")
end

function suite.test_a_band_has_gaps_and_is_cut_at_the_frame()
  local rows = rows_of(function(ax)
    ax:fill_between({-10, 2, 5, 8, 10}, {2, 2, np.nan, 4, 4}, {6, 6, 6, 1e6, 1e6})
  end)
  lu.assertEquals({rows[1], rows[5], rows[6], rows[7], rows[9]}, {
    "                .....", ".....           .   .", ".   .           .   .",
    ".   .           .....", "....."})
end

function suite.test_a_band_of_many_points_keeps_a_spike()
  support.skip_on_standin()
  local x, top = np.linspace(0, 10, 12001), np.full({12001}, 2.0)
  top[6001] = 50
  local rows = rows_of(function(ax) ax:fill_between(x, -50, top) end)
  lu.assertEquals({rows[1], rows[11]}, {"          .", ("."):rep(21)})
  lu.assertStrMatches(rows[9], "%.+ ?%.+")
end

function suite.test_bars_stack_on_their_categories()
  local fig = figure_of(function(ax)
    ax:bar({"one", "two"}, {2, -1}, {ylim = {-1, 4}})
    ax:bar({"six", "one"}, {1, 2}, {bottom = {0, 2}})
  end)
  lu.assertEquals("\n" .. printed(fig.show, fig, {size = {26, 8}}), [[

4 + oooooo
  | oooooo
2 + oooooo
  | ******        oooooo
0 + ****** ****** oooooo
  |        ******
  +---+-------+------+---
     one     two    six]])
end

function suite.test_y_follows_what_crosses_the_limits_of_x()
  local function same(add, xlim, ylim, log)
    lu.assertEquals(rows_of(add, {xlim = xlim, logx = log, logy = log}),
      rows_of(add, {xlim = xlim, ylim = ylim, logx = log, logy = log}))
  end
  same(function(ax) ax:plot({0, 100}, {0, 200}) end, {10, 20}, {19.2, 40.8})
  same(function(ax) ax:plot({1, 1e4}, {1, 1e8}) end, {10, 100}, {10 ^ 1.92, 10 ^ 4.08}, true)
  same(function(ax) ax:fill_between({0, 100}, 30, {30, 130}) end, {10, 20}, {29.2, 50.8})
  same(function(ax) ax:bar({1, 2}, {5, 10}) end, {0.5, 2.1}, {0, 10.4})
end

function suite.test_xlim_does_not_change_a_density()
  local function rows(bins)
    return rows_of(function(ax) ax:hist({0.5, 0.5, 1.5, 7, np.nan}, bins, {density = true}) end,
      {xlim = {0, 2}, ylim = {0, 1}})
  end
  lu.assertEquals(rows(2), rows{0, 1, 2, 8})
end

function suite.test_the_contour_of_a_cone_is_a_closed_circle()
  local t = np.linspace(-2, 2, 41, {device = "cpu"})
  local fig = figure_of(function(ax)
    local cone = np.hypot(t, t:reshape{41, 1}):to(np.device())
    ax:contour(t, t, cone, {levels = {1.05}, color = "#123456"})
    ax:set{aspect = "equal"}
  end)
  local picture = saved(fig, ".svg")
  local _, places = svg_texts(picture)
  local path = {}
  for part in picture:gmatch("rgb%( 18,  52,  86%)'%s+d='(.-)'") do path[#path + 1] = part end
  local x, y, left, right, top, bottom = {}, {}, np.inf, 0, np.inf, 0
  for a, b in table.concat(path):gmatch("([%d.]+),([%d.]+)") do
    x[#x + 1], y[#y + 1] = tonumber(a), tonumber(b)
    left, right = math.min(left, x[#x]), math.max(right, x[#x])
    top, bottom = math.min(top, y[#y]), math.max(bottom, y[#y])
  end
  lu.assertEquals({x[1], y[1], select(2, table.concat(path):gsub("M", ""))}, {x[#x], y[#y], 1})
  local radii = np.hypot(on_host(x) - (left + right) / 2, on_host(y) - (top + bottom) / 2)
  local unit = (places["−1.5"].y - places["1.5"].y) / 3
  support.at_most(np.abs(radii / unit - 1.05):max(), 0.005)
end

function suite.test_a_saddle_joins_the_corners_on_the_side_of_its_middle()
  local function rows_at(level)
    return rows_of(function(ax)
      ax:contour({0, 10}, {0, 10}, {{1, 0}, {0, 1}}, {levels = {level}})
    end)
  end
  lu.assertEquals({#rows_at(0.2)[3], #rows_at(0.8)[3]}, {1, 21})
end

function suite.test_an_image_lies_at_its_extent_under_other_layers()
  local rows = rows_of(function(ax)
    ax:scatter({1}, {1})
    ax:imshow({{0, 9}, {4, 4}}, {extent = {-5, 5, 0, 10}, aspect = "auto"})
  end)
  lu.assertEquals({rows[1], rows[9]}, {"@@@@@@@@@@@", "==*========"})
end

function suite.test_a_layer_keeps_the_values_that_it_was_given()
  local y = on_host{2.0, 2.0}
  local rows = rows_of(function(ax)
    ax:plot({0, 10}, y)
    y:set(7)
    ax:plot({0, 10}, {y})
    y:free()
  end)
  lu.assertEquals({rows[4], rows[9]}, {("o"):rep(21), ("*"):rep(21)})
end

function suite.test_nothing_and_nan_give_empty_axes()
  for _, none in ipairs{on_host{}, on_host{np.nan, np.nan}} do
    local rows = rows_of(function(ax)
      for _, kind in ipairs{"errorbar", "fill_between"} do ax[kind](ax, none, none, none) end
      ax:bar(none, none, {yerr = 1})
      ax:contour(on_host{{1, 1}, {1, 1}} * none:sum())
      ax:axvline(np.nan)
    end, {})
    lu.assertEquals(table.concat(rows), "")
  end
end

-- ---- Panels and legends ----

function suite.test_panels_share_an_axis_and_line_up()
  local fig, ax = np.subplots(2, {sharex = true, height_ratios = {3, 1}})
  ax[1]:plot({0, 40}, {1000, 3000}, {ylabel = "upper"})
  ax[2]:plot({20, 60}, {1, 3}, {ylabel = "lower"})
  local texts, at = svg_texts(saved(fig, ".svg"))
  lu.assertEquals({texts["10"], texts["60"], at.upper.x, at["3000"].x},
    {1, 1, at.lower.x, at["3.0"].x})
  lu.assertAlmostEquals((at["1000"].y - at["3000"].y) / (at["1.0"].y - at["3.0"].y), 3, 0.03)
  local bases = {}
  for base in printed(fig.show, fig):gmatch("\n( +%+[-+]+)\n") do bases[#bases + 1] = base end
  lu.assertEquals(bases, {bases[1], bases[1]})
end

function suite.test_a_grid_is_a_list_of_rows()
  local fig, ax = np.subplots(2, 2, {title = "All"})
  for row = 1, 2 do
    for column = 1, 2 do ax[row][column]:set{title = ("r%dc%d"):format(row, column)} end
  end
  local _, at = svg_texts(saved(fig, ".svg"))
  lu.assertEquals({at.r1c1.x, at.r1c1.y}, {at.r2c1.x, at.r1c2.y})
  lu.assertTrue(at.r1c1.x < at.r2c2.x and at.All.y < at.r1c1.y and at.r1c1.y < at.r2c2.y)
  lu.assertStrMatches(printed(fig.show, fig), " +All\n +r1c1 +r1c2\n.* r2c1 +r2c2\n.*")
end

function suite.test_a_legend_avoids_the_data_or_goes_where_it_is_put()
  local fig, ax = np.subplots()
  local function corner()
    local at = select(2, svg_texts(saved(fig, ".svg"))).rising
    return at and (at.y < 280 and "upper " or "lower ") .. (at.x < 400 and "left" or "right")
  end
  ax:plot({0, 1}, {label = "rising"})
  lu.assertEquals(corner(), "upper left")
  ax:legend("lower right")
  lu.assertEquals(corner(), "lower right")
  ax:set{legend = false}
  lu.assertNil(corner())
end

function suite.test_a_label_may_be_a_number_and_an_empty_one_has_no_entry()
  local fig = figure_of(function(ax)
    ax:plot({0, 1}, {label = ""})
    ax:plot({1, 0}, {label = 300})
  end)
  lu.assertStrMatches(printed(fig.show, fig), ".*\n +o 300")
end

function suite.test_a_legend_has_no_dashes_or_markers_that_its_line_has_lost()
  support.skip_on_standin()
  local function picture(options)
    return saved(figure_of(function(ax) ax:plot(np.zeros(10001), options) end), ".svg")
  end
  lu.assertTrue(picture{label = "a", linestyle = "--", marker = "s"} == picture{label = "a"})
end

function suite.test_a_legend_counts_what_does_not_fit()
  local labels = {}
  for i = 1, 30 do labels[i] = "series " .. i end
  local fig = figure_of(function(ax) ax:plot(np.ones{2, 30, device = "cpu"}, {labels = labels}) end)
  local texts, shown = svg_texts(saved(fig, ".svg", {size = {300, 200}})), 0
  while texts[labels[shown + 1]] do shown = shown + 1 end
  lu.assertEquals(texts[("and %d more"):format(30 - shown)], 1)
end

function suite.test_a_label_that_is_longer_than_its_panel_takes_more_lines()
  local fig, ax = np.subplots{height_ratios = {5, 1}}
  ax[2]:set{ylabel = "Residual (standard deviations)"}
  local _, at = svg_texts(saved(fig, ".svg"))
  lu.assertTrue(0 < at.Residual.x and at.Residual.x < at["(standard"].x)
  lu.assertTrue(at["(standard"].x < at["deviations)"].x)
end

function suite.test_names_of_categories_stay_text()
  local names = {"`echo ran`", [["; print 1; "]], "a_b^2 50% \\n", "1e-3", "<é&>"}
  local texts = svg_texts(saved(figure_of(function(ax) ax:bar(names, {1, 2, 3, 4, 5}) end), ".svg"))
  for _, name in ipairs(names) do lu.assertEquals(texts[name], 1, name) end
end

-- ---- Dates ----

function suite.test_dates_have_round_ticks_at_every_scale()
  local leap_day, day = 1709164800, 86400
  for _, case in ipairs{
    {leap_day - 0.5, 1, "23:59:59.5 00:00:00.0 00:00:00.5 / 28 Feb 2024 29 Feb 2024"},
    {leap_day + 10, 60, "00:00:15 00:00:30 00:00:45 00:01:00 / 29 Feb 2024"},
    {-day / 2, day, "12:00 18:00 00:00 06:00 12:00 / 31 Dec 1969 1 Jan 1970"},
    {0, day, "00:00 06:00 12:00 18:00 00:00"},
    {leap_day - 2 * day, 4 * day, "27 Feb 28 Feb 29 Feb 1 Mar 2 Mar / 2024"},
    {-2203891200 - 2 * day, 4 * day, "27 Feb 28 Feb 1 Mar 2 Mar 3 Mar / 1900"},
    {leap_day, 35 * day, "1 Mar 8 Mar 15 Mar 22 Mar 1 Apr / 2024"},
    {leap_day, 400 * day, "Mar May Jul Sep Nov Jan Mar / 2024 2025"},
    {leap_day - 1.3e10, 1.3e10, "1700 1800 1900 2000"},
  } do
    local picture = printed(np.plot, {}, {xdate = true, xlim = {case[1], case[1] + case[2]}})
    local labels = picture:match("%-%+*\n(.*)"):gsub("\n", " / "):gsub(" +", " ")
    lu.assertEquals(labels:match("^ ?(.*)"), case[3])
  end
end

-- ---- Sizes ----

function suite.test_a_pdf_has_the_size_that_was_asked_for()
  local picture = saved(np.subplots{size = {8.5, 6, "cm"}}, ".pdf")
  lu.skipIf(picture:find("/ObjStm"), "this cairo compresses the size of the page")
  lu.assertEquals(picture:match("^%%PDF.-/MediaBox %[ (.-) %]"), "0 0 241 170")
end

function suite.test_a_png_and_an_svg_have_the_size_that_was_asked_for()
  local fig = np.subplots{size = {12.7, 7.62, "cm"}}
  lu.assertStrContains(saved(fig, ".svg", {size = {3.5, 2, "in"}}),
    'width="252.000pt" height="144.000pt"')
  lu.assertEquals({(">I4I4xxxxxxxxxxxxxc4I4xxxxxI4"):unpack(saved(fig, ".png", {dpi = 72}), 17)},
    {360, 216, "pHYs", 2835, 0x009a9c18, 55})
end

function suite.test_text_scales_with_the_figure()
  local function points(options)
    local picture = saved(np.subplots(), ".svg", options)
    local width, pixels = picture:match('width="([%d.]+)pt".-viewBox="0 0 (%d+)')
    return picture:match('font%-size="([%d.]+)"') * width / pixels
  end
  lu.assertAlmostEquals({points{size = {8.5, 6, "cm"}}, points{size = {32, 24, "cm"}},
    points{size = {32, 24, "cm"}, fontsize = 9}}, {7, 20, 9}, 0.2)
end

function suite.test_a_character_that_no_font_has_does_not_cover_the_picture()
  local function titled(title) return saved(np.subplots{title = title}, ".png") end
  lu.assertTrue(titled("a\u{50000}") == titled("a?"))
end

function suite.test_mistakes_are_named()
  local refused, x = support.refused, on_host{1, 2, 3}
  local fig, ax = np.subplots()
  refused(function() ax:errorbar(x, x, {1, 2}) end, "errorbar", "yerr has 2 values", "3 points")
  refused(function() ax:errorbar(x, x, -1) end, "yerr must not be negative")
  refused(function() ax:errorbar(x, x) end, "needs yerr")
  refused(function() ax:fill_between(x, {1, 2}) end, "fill_between", "y1 has 2 values")
  refused(function() ax:bar({"a", "b"}, x) end, "bar", "2 points", "has 3")
  refused(function() ax:contour(x, x, {{1, 2}, {3, 4}}) end, "x must have a value for each column")
  refused(function() ax:plot(x, {color = "reed"}) end, "color", "red", "reed")
  refused(function() ax:plot(x, x, "r--", {label = "a"}) end, "no format", 'linestyle = "--"')
  refused(function() np.plot(x, "o") end, "no format", "scatter")
  refused(function() ax:plot(x:astype("complex64")) end, "plot", "real numbers", "np.abs")
  refused(function() ax:plot(x, {file = "a.png"}) end, "unknown option 'file'")
  refused(function() ax:legend("top") end, "upper right", "top")
  refused(function() ax.plot(x, x) end, "write ax:plot(")
  refused(function() ax:set_xlabel("t") end, "write ax:set{xlabel = ...}")
  refused(function() ax.title = "t" end, "write ax:set{title = ...}")
  refused(function() fig:savefig("a.pdf", {size = {6, 4}}) end, "savefig", '{6, 4, "in"}')
  refused(function() np.subplots{size = {6.4, 4.8}} end, "subplots", "unless a unit follows")
  refused(function() np.subplots(2, 1, {height_ratios = {1}}) end, "1 ratios for 2 rows")
  refused(function() np.plot({1.7e12}, {1}, {xdate = true}) end, "seconds since 1970")
  lu.assertEquals(printed(fig.show, fig), printed(fig.show, (np.subplots())))
end

return suite
