---@meta
-- luacheck: no unused

---@class neap
local np = {}

---@alias neap.LegendPlace boolean|"best"|"outside"|string

---@class neap.FileOptions
---@field size? (number|string)[] `{width, height}` in pixels or characters, or as in `{8, 6, "cm"}`
---@field fontsize? number in points; by default it follows the size
---@field dpi? number for a PNG; 300 by default, if the size has a unit

---@class neap.PanelOptions
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field xlim? number[] `{low, high}`; an end that is nil follows the data
---@field ylim? number[] the same for y
---@field logx? boolean
---@field logy? boolean
---@field xdate? boolean x is in seconds since 1970 UTC
---@field legend? neap.LegendPlace such as "upper left" or "lower center"; false for none
---@field grid? boolean
---@field aspect? "equal"|"auto" make a unit as long in x as in y, or fill the picture

---@class neap.FigureOptions: neap.FileOptions, neap.PanelOptions
---@field file? string a `.pdf`, `.png` or `.svg` file to draw to, rather than the terminal

---@class neap.FillOptions: neap.FigureOptions
---@field label? string for the legend
---@field labels? string|string[] one for each series
---@field color? string|string[] a name, "#rrggbb" or "C0" to "C9"; or one for each series
---@field alpha? number the opacity, from 0 to 1

---@class neap.LineOptions: neap.FillOptions
---@field linestyle? "-"|"--"|":"|"-."|"none"
---@field linewidth? number in points, beside text of 10

---@class neap.ErrorOptions
---@field yerr? neap.Operand the lengths of error bars: a number, a vector, or `{below, above}`
---@field xerr? neap.Operand the same for x
---@field capsize? number half the width of their caps, in points

---@class neap.PlotOptions: neap.LineOptions, neap.ErrorOptions
---@field marker? "o"|"s"|"^"|"v"|"D"|"x"|"+"
---@field markersize? number in points

---@class neap.BarOptions: neap.FillOptions, neap.ErrorOptions
---@field width? number of a bar, or of a group of them, along x
---@field bottom? neap.Operand where the bars start, so as to stack them

---@class neap.HistOptions: neap.FillOptions
---@field bins? integer|neap.Operand how many, or their edges
---@field range? number[] `{low, high}`, the first and the last edge
---@field density? boolean scale the bars to an area of 1

---@class neap.ColourOptions
---@field cmap? "viridis"|"gray"|"coolwarm"
---@field clim? number[] `{low, high}`, the values at the ends of the colour map

---@class neap.ContourOptions: neap.LineOptions, neap.ColourOptions
---@field levels? integer|neap.Operand how many at most, or the levels

---@class neap.ImshowOptions: neap.FigureOptions, neap.ColourOptions
---@field label? string for the colour bar
---@field origin? "upper"|"lower" where the first row goes
---@field extent? number[] `{left, right, bottom, top}`, the places of the image's edges

---@class neap.SubplotsOptions: neap.FileOptions
---@field title? string over all the panels
---@field sharex? boolean|"col"|"row" which panels have one x axis
---@field sharey? boolean|"col"|"row"
---@field height_ratios? number[] one for each row
---@field width_ratios? number[] one for each column

---Draws lines through points with gnuplot, in the terminal or to a file, and waits. With no `y`, it
---draws `x` against 1, 2, 3 and so on; NaN and infinity leave gaps.
---```lua
---local t = np.linspace(0, 10, 200)
---np.plot(t, {t:sin(), t:cos()}, {labels = {"sin", "cos"}, file = "waves.png"})
---```
---@param x neap.Operand a vector, a matrix whose columns are series, or a list of vectors
---@param y? neap.Operand the same
---@param options? neap.PlotOptions
---@overload fun(x: neap.Operand, options: neap.PlotOptions)
function np.plot(x, y, options) end

---As `np.plot`, with a dot for each point. Over 10,000 points are shown by their density, in which
---a lone one is still a dot.
---```lua
---local x = np.random.normal(0, 1, {500})
---np.scatter(x, x * x + np.random.random{500}, {file = "cloud.svg"})
---```
---@param x neap.Operand a vector, a matrix whose columns are series, or a list of vectors
---@param y? neap.Operand the same
---@param options? neap.PlotOptions
---@overload fun(x: neap.Operand, options: neap.PlotOptions)
function np.scatter(x, y, options) end

---As `np.scatter`, with an error bar through each point.
---```lua
---np.errorbar({1, 2, 3}, {2.1, 3.9, 6.2}, {0.2, 0.3, 0.3}, {capsize = 3, file = "errors.pdf"})
---```
---@param x neap.Operand|string[] as for `np.plot`, or the names of categories
---@param y neap.Operand
---@param yerr? neap.Operand a number, a vector, or `{below, above}`
---@param options? neap.PlotOptions
---@overload fun(x: neap.Operand|string[], y: neap.Operand, options: neap.PlotOptions)
function np.errorbar(x, y, yerr, options) end

---Draws bars with gnuplot, in the terminal or to a file, and waits. Those of several series stand
---side by side.
---```lua
---np.bar({"north", "south", "east"}, {12, 7, 9}, {ylabel = "Sightings", file = "bars.svg"})
---```
---@param x neap.Operand|string[] their places, or the names of categories
---@param heights? neap.Operand a vector, a matrix whose columns are series, or a list of vectors
---@param options? neap.BarOptions
---@overload fun(x: neap.Operand, options: neap.BarOptions)
function np.bar(x, heights, options) end

---Draws a histogram of the finite values with gnuplot, in the terminal or to a file, and waits.
---For the counts themselves, use `np.histogram`.
---```lua
---np.hist(np.random.normal(0, 1, {1000}), 20, {title = "Noise", file = "noise.png"})
---```
---@param x neap.Operand an array of any shape, or a list of arrays to compare
---@param bins? integer|neap.Operand how many, or their edges; by default up to 60
---@param options? neap.HistOptions
---@overload fun(x: neap.Operand, options: neap.HistOptions)
function np.hist(x, bins, options) end

---Draws the contours of a matrix with gnuplot, in the terminal or to a file, and waits. Given `z`
---alone, it draws them against the numbers of its columns and rows.
---```lua
---local t = np.linspace(-2, 2, 50)
---np.contour(t, t, np.outer(t:cos(), t:sin()), {levels = {-0.5, 0, 0.5}, file = "contours.pdf"})
---```
---@param x neap.Operand a value for each column of `z`, or for each element
---@param y? neap.Operand a value for each row, or for each element
---@param z? neap.Operand
---@param options? neap.ContourOptions
---@overload fun(x: neap.Operand, options: neap.ContourOptions)
function np.contour(x, y, z, options) end

---Draws a matrix in colours with gnuplot, in the terminal or to a file, and waits. A third axis
---holds red, green, blue and perhaps opacity: floats from 0 to 1, or integers from 0 to 255.
---```lua
---local t = np.linspace(-3, 3, 100)
---np.imshow(np.outer(t, t):sin(), {cmap = "coolwarm", file = "field.png"})
---```
---@param x neap.Operand
---@param options? neap.ImshowOptions
function np.imshow(x, options) end

---Makes a figure with a grid of panels. A panel's methods add layers to it: `plot`, `scatter`,
---`errorbar`, `bar`, `hist`, `contour` and `imshow`, which take what np's functions do, and
---`fill_between(x, y1, y2)`, `axhline(y)` and `axvline(x)`. `ax:set{...}` sets its titles, axes and
---legend. Then `fig:savefig(path)` writes a PDF, PNG or SVG, and `fig:show()` prints it.
---```lua
---local x, y = np.array{1, 2, 3, 4}, np.array{2.1, 3.9, 6.2, 7.9}
---local fig, ax = np.subplots(2, 1, {sharex = true, height_ratios = {3, 1}, size = {12, 9, "cm"}})
---ax[1]:errorbar(x, y, 0.2, {label = "data"})
---ax[1]:plot(x, 2 * x, {label = "fit"})
---ax[2]:errorbar(x, y - 2 * x, 0.2, {xlabel = "Dose", ylabel = "Residual"})
---fig:savefig("fit.pdf")
---```
---@param rows? integer 1 by default
---@param columns? integer 1 by default
---@param options? neap.SubplotsOptions
---@return neap.Figure figure
---@return neap.Panel|any panels one panel, a list for one row or column, or else a list of rows
---@overload fun(options: neap.SubplotsOptions): neap.Figure, neap.Panel|any
---@overload fun(rows: integer, options: neap.SubplotsOptions): neap.Figure, neap.Panel|any
function np.subplots(rows, columns, options) end

---A grid of panels, from `np.subplots`.
---@class neap.Figure
---@field savefig fun(self: neap.Figure, path: string, options?: neap.FileOptions)
---@field show fun(self: neap.Figure, options?: {size: integer[]})

---@alias neap.Places neap.Operand|string[]

---One set of axes, with its layers. Each method that adds one copies its data.
---@class neap.Panel
---@field plot fun(self: neap.Panel, x: neap.Places, y?: any, options?: neap.PlotOptions)
---@field scatter fun(self: neap.Panel, x: neap.Places, y?: any, options?: neap.PlotOptions)
---@field errorbar fun(self: neap.Panel, x: any, y: any, yerr: any, options?: neap.PlotOptions)
---@field fill_between fun(self: neap.Panel, x: any, y1: any, y2?: any, options?: neap.FillOptions)
---@field bar fun(self: neap.Panel, x: neap.Places, heights?: any, options?: neap.BarOptions)
---@field hist fun(self: neap.Panel, x: neap.Operand, bins?: any, options?: neap.HistOptions)
---@field contour fun(self: neap.Panel, x: any, y?: any, z?: any, options?: neap.ContourOptions)
---@field imshow fun(self: neap.Panel, x: neap.Operand, options?: neap.ImshowOptions)
---@field axhline fun(self: neap.Panel, y?: neap.Number, options?: neap.LineOptions)
---@field axvline fun(self: neap.Panel, x?: neap.Number, options?: neap.LineOptions)
---@field set fun(self: neap.Panel, options: neap.PanelOptions)
---@field legend fun(self: neap.Panel, place?: neap.LegendPlace)
