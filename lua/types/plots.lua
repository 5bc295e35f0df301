---@meta
-- luacheck: no unused

---@class neap
local np = {}

---@class neap.FigureOptions
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field file? string a `.png` or `.svg` file to draw to, rather than the terminal
---@field size? integer[] `{width, height}`, in a file's pixels or the terminal's characters

---@class neap.PlotOptions: neap.FigureOptions
---@field labels? string|string[] one for each series, for a legend
---@field xlim? number[] `{low, high}`; an end that is nil follows the data
---@field ylim? number[] the same for y
---@field logx? boolean
---@field logy? boolean

---@class neap.HistOptions: neap.PlotOptions
---@field bins? integer|neap.Operand how many, or their edges
---@field range? number[] `{low, high}`, the first and the last edge
---@field density? boolean scale the bars to an area of 1

---@class neap.ImshowOptions: neap.FigureOptions
---@field cmap? "viridis"|"gray"|"coolwarm"
---@field clim? number[] `{low, high}`, the values at the ends of the colour map
---@field origin? "upper"|"lower" where the first row goes
---@field aspect? "equal"|"auto" keep elements square, or fill the picture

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

---Draws a matrix in colours with gnuplot, in the terminal or to a file, and waits. A third axis
---holds red, green, blue and perhaps opacity: floats from 0 to 1, or integers from 0 to 255.
---```lua
---local t = np.linspace(-3, 3, 100)
---np.imshow(np.outer(t, t):sin(), {cmap = "coolwarm", file = "field.png"})
---```
---@param x neap.Operand
---@param options? neap.ImshowOptions
function np.imshow(x, options) end
