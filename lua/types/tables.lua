---@meta
-- luacheck: no unused

---@class neap
local np = {}

---@class neap.TableOptions
---@field device? neap.Device
---@field pinned? boolean
---@field delimiter? string one character, or " " for any run of spaces and tabs
---@field decimal? "."|","
---@field thousands? ","|"."|" "|"'"
---@field header? boolean|integer whether there is one, or its line
---@field usecols? integer|string|(integer|string)[] columns by number, from 1, or by name
---@field skiprows? integer lines to leave out at the top
---@field skip_footer? integer rows to leave out at the end
---@field max_rows? integer
---@field comments? string|false what starts a comment
---@field quotechar? string|false
---@field encoding? string such as "cp1252"
---@field missing_values? string|string[] more spellings of a missing value
---@field filling_values? number|boolean what a missing value becomes; NaN by default
---@field ragged? boolean allows rows of other lengths

---@class neap.LoadtxtOptions: neap.TableOptions
---@field dtype? neap.Dtype float64 by default
---@field ndmin? 0|1|2 the fewest axes that the result may have
---@field unpack? boolean transposes the result

---@alias neap.ColumnType neap.Dtype|"text"|"date"|"time"

---@class neap.ReadCsvOptions: neap.TableOptions
---@field dtype? neap.ColumnType|table<string|integer, neap.ColumnType> of all columns, or of some
---@field date_order? "dmy"|"mdy"|"ymd" for dates such as 01/02/2024
---@field first_year? integer of the hundred that a year of two digits can mean

---@class neap.WriteCsvOptions
---@field names? string[] the columns to write, in order; by default all, sorted by name
---@field dates? string|string[] the columns that hold seconds since 1970 UTC
---@field delimiter? ","|";"|"\t"|"|" a tab for .tsv and else a comma, by default
---@field decimal? "."|","
---@field newline? "\n"|"\r\n"
---@field bom? boolean starts with a byte-order mark, by which Excel knows UTF-8
---@field verbatim? boolean puts no apostrophe before text that a spreadsheet would change

---@class neap.SavetxtOptions
---@field header? string[]|string a row of names, or text for a comment
---@field footer? string text for a comment
---@field comments? string|false what starts each line of such text; "# " by default
---@field delimiter? string a comma for .csv, a tab for .tsv and else a space, by default
---@field newline? string
---@field decimal? "."|","
---@field fmt? string|string[] a conversion such as "%.3f", or one for each column

---Reads a table of numbers, and the names of its columns if it has a header. Unlike NumPy's, it
---finds the delimiter, the decimal mark and the header, and reads an empty cell as NaN. Text that
---could be read in two ways is an error that names the option to give.
---```lua
---assert(io.open("runs.csv", "w")):write("run;time;mass\nA;0,5;12\nB;1,5;\n"):close()
---local x, names = np.loadtxt("runs.csv", {usecols = {"time", "mass"}})
---print(names[1] .. " " .. x[2][1]) --> time 1.5
---```
---@param path string
---@param options? neap.LoadtxtOptions|neap.Dtype
---@param more? neap.LoadtxtOptions after a bare type
---@return neap.Array x a row of the table in each row; one row or one column alone is a vector
---@return string[]? names
function np.loadtxt(path, options, more) end

---Writes a matrix as a table, or a vector as one column, with digits enough to read back exactly.
---It waits. If it fails, a file that was there is as it was.
---```lua
---np.savetxt("points.csv", {{0.1, 2}}, {header = {"x", "y"}})
---print((io.open("points.csv"):read("a"):gsub("\n", "|"))) --> x,y|0.1,2.0|
---```
---@param path string
---@param x neap.Operand
---@param options? neap.SavetxtOptions
function np.savetxt(path, x, options) end

---Reads a table into columns by name. Numbers become vectors, text a list of strings, and dates
---seconds since 1970 UTC. It finds the layout as `loadtxt` does. A doubtful date, or a stray word
---among numbers, is an error that names the option to give.
---```lua
---assert(io.open("runs.csv", "w")):write("site,day,n\nnorth,1970-01-02,3\n"):close()
---local runs, names = np.read_csv("runs.csv")
---print(names[1], runs.site[1], runs.day, runs.n) --> site north [86400.] [3]
---```
---@param path string
---@param options? neap.ReadCsvOptions|neap.ColumnType
---@param more? neap.ReadCsvOptions after a bare type
---@return table<string, any> columns each a vector, or a list of strings
---@return string[] names in the file's order
function np.read_csv(path, options, more) end

---Writes columns so that `read_csv` gives them back, and a spreadsheet takes their text as text.
---It waits. If it fails, a file that was there is as it was.
---```lua
---np.write_csv("days.csv", {day = {86400}, site = {"north"}}, {dates = "day"})
---print((io.open("days.csv"):read("a"):gsub("\n", "|"))) --> day,site|1970-01-02,north|
---```
---@param path string
---@param columns table<string|integer, neap.Operand|string[]> by name, or in the order of `names`
---@param options? neap.WriteCsvOptions
function np.write_csv(path, columns, options) end
