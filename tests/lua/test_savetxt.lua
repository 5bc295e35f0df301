-- np.savetxt: what it writes, and that loadtxt and NumPy read it back.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local support = require "support"

local same = support.same
local tests = {}

local Scratch = {}
function Scratch:__close()
  for _, path in pairs(self) do os.remove(path) end
end

local function scratch()
  local path = os.tmpname()
  return setmetatable({txt = path, csv = path .. ".csv", tsv = path .. ".tsv"}, Scratch)
end

local function contents(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function written(suffix, x, options)
  local paths <close> = scratch()
  np.savetxt(paths[suffix], x, options)
  return contents(paths[suffix])
end

function tests.test_the_text()
  local x = {{0.1, -2}, {1e-7, np.nan}}
  lu.assertEquals(written("txt", x), "0.1 -2.0\n1.0e-7 nan\n")
  lu.assertEquals(written("csv", x, {header = {"x", "y z"}}), 'x,"y z"\n0.1,-2.0\n1.0e-7,nan\n')
  lu.assertEquals(written("csv", x, {decimal = ",", newline = "\r\n"}),
    "0,1;-2,0\r\n1,0e-7;nan\r\n")
  lu.assertEquals(written("tsv", {{1, 2}}), "1\t2\n")
  lu.assertEquals(written("txt", {true, false}), "1\n0\n")
  lu.assertEquals(written("txt", {0.00025, 1200.0, 1e16, -np.inf}),
    "0.00025\n1200.0\n1.0e16\n-inf\n")
end

function tests.test_numpys_options_give_numpys_text()
  local paths <close> = scratch()
  local x = np.array{{1.25, -0.5}, {1e6, 3}}
  for _, options in ipairs{
    {fmt = "%.18e"}, {fmt = "%d", delimiter = ", "}, {fmt = {"%+08.2f", "%-6g"}, newline = "\r\n"},
    {fmt = "%.3G", header = "one\ntwo", footer = "end"},
    {fmt = "%4i", header = "a b", comments = ""},
  } do
    oracle.run("np.savetxt(path, x, **options)", {path = paths.txt, x = x, options = options})
    local numpys = contents(paths.txt):gsub("\r?\n", options.newline or "\n")
    lu.assertEquals(written("txt", x, options), numpys)
  end
  lu.assertEquals(written("txt", {math.mininteger + 1}, {fmt = "%d"}), "-9223372036854775807\n")
end

function tests.test_floats_read_back_exactly()
  local paths <close> = scratch()
  math.randomseed(2)
  local values = {-0.0, 0.0, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, 1e23, np.inf, np.nan}
  for i = #values + 1, 4000, 2 do
    values[i] = string.unpack("d", string.pack("i8", math.random(0x7fe << 52)))
    values[i + 1] = (math.random() - 0.5) * 10 ^ math.random(-8, 18)
  end
  for _, dtype in ipairs(support.float_types) do
    local x = np.array(values, {dtype = dtype, device = "cpu"}):reshape{-1, 4}
    np.savetxt(paths.txt, x)
    same(np.loadtxt(paths.txt), x, dtype)
    same(np.loadtxt(paths.txt, dtype), x, dtype)
    same(oracle.run("np.loadtxt(path)", {path = paths.txt}), x, dtype)
  end
end

function tests.test_integers_read_back_exactly()
  local paths <close> = scratch()
  local wide = np.array({{math.mininteger, math.maxinteger}, {-1, 0}}, {device = "cpu"})
  for _, dtype in ipairs{"bool", table.unpack(support.integer_types)} do
    np.savetxt(paths.csv, wide:astype(dtype))
    support.typed(np.loadtxt(paths.csv, dtype), dtype, wide:astype(dtype))
  end
  np.savetxt(paths.csv, {{1, 234}, {5, 678}})
  same(np.loadtxt(paths.csv), {{1, 234}, {5, 678}})
end

function tests.test_one_column_with_decimal_commas_reads_back()
  local paths <close> = scratch()
  for _, path in pairs(paths) do
    for _, options in ipairs{{}, {header = {"x"}}, {fmt = "%8.2f"}, {newline = " "}} do
      options.decimal = ","
      np.savetxt(path, {1.5, 2.25, np.nan}, options)
      same(np.loadtxt(path), {1.5, 2.25, np.nan})
    end
  end
  lu.assertEquals(written("csv", {1.5}, {decimal = ","}), '"1,5"\n')
end

function tests.test_views_and_queued_work()
  local paths <close> = scratch()
  local x = np.arange(60000):reshape{200, 300}
  np.savetxt(paths.tsv, x.T)
  same(np.loadtxt(paths.tsv, {dtype = "int64", unpack = true}), x)
  x[1][1] = 7
  np.savetxt(paths.txt, x["1, 1:2"])
  lu.assertEquals(contents(paths.txt), "7\n1\n")
end

local NAMES = {"=1+1", "+a", "-a", "@a", "\t=a", "\r=a", " =a", "\u{ff1d}a", "'=a", "''", "'a'", "",
  "a,=b", "a;-b", "a\t@b", "a\n+b", 'a;"=b', "a;'=b", "a; =b", '"=a', "2024", "1e5", "nan", "TRUE",
  "NA", "#a", "#N/A", "a # b", "a b", " a ", 'say "a"', "sep=;", "µ°", "---", "%",
  "1;-2", "$;-", "\u{feff}a", "% a", "%%MatrixMarket", "```", "missing", "pH 7.4"}

function tests.test_names_read_back_as_given()
  local paths <close> = scratch()
  for _, path in pairs(paths) do
    for _, name in ipairs(NAMES) do
      for _, header in ipairs{{name}, {name, name}, {"x", name}, {name, "y"}} do
        local x = np.array({{1, 234}, {5, 678}}, {device = "cpu"})[{{}, {1, #header}}]
        np.savetxt(path, x, {header = header})
        local back, names = np.loadtxt(path, {ndmin = 2})
        lu.assertEquals(names, header)
        same(back, x, name)
      end
    end
  end
  np.savetxt(paths.csv, {{1, 2}}, {header = "=a,-b"})
  lu.assertEquals(select(2, np.loadtxt(paths.csv)), {"=a", "-b"})
  np.savetxt(paths.csv, np.zeros{0, 2}, {header = {"a", "b"}})
  lu.assertEquals(np.loadtxt(paths.csv).shape, {0, 2})
end

function tests.test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_on()
  local formulas = [[
[cell for delimiter in ",;\t"
  for row in __import__("csv").reader(text.splitlines(True), delimiter=delimiter)
  for cell in row if cell.lstrip().startswith(tuple("=+-@\uff1d"))]
]]
  lu.assertEquals(oracle.run(formulas, {text = "a;=b"}), {"=b"})
  local x = np.zeros{1, #NAMES, device = "cpu"}
  for _, suffix in ipairs{"txt", "csv", "tsv"} do
    for _, header in ipairs{NAMES, table.concat(NAMES, ","), table.concat(NAMES, "\n")} do
      local text = written(suffix, x, {header = header, footer = "=a", comments = ""})
      lu.assertEquals(oracle.run(formulas, {text = text}), {}, text)
    end
  end
end

function tests.test_a_failure_leaves_the_old_file()
  local paths <close> = scratch()
  local path, x = paths.txt, np.array{{1, 2}}
  np.savetxt(path, x)
  for options, words in pairs{
    [{fmt = "%n"}] = "fmt must", [{fmt = "%d %d"}] = "fmt must", [{fmt = "%9999d"}] = "fmt must",
    [{fmt = ""}] = "fmt must", [{fmt = {"%d", "%d", "%d"}}] = "3 conversions for 2",
    [{header = {"a"}}] = "1 names for 2", [{header = {1, 2}}] = "a string",
    [{delimiter = "e"}] = "delimiter", [{delimiter = "\n"}] = "delimiter",
    [{delimiter = " # "}] = "delimiter", [{delimiter = ",,"}] = "delimiter",
    [{newline = " "}] = "newline", [{newline = "0\n"}] = "newline", [{newline = "\n#"}] = "newline",
    [{header = "3 4", comments = ""}] = "as a row", [{footer = "NA 4", comments = ""}] = "as a row",
    [{header = "3 4", comments = "\n"}] = "comments", [{comments = "-"}] = "comments",
    [{delimiter = ",", newline = ";\n"}] = "newline",
    [{delimiter = ""}] = "delimiter", [{delimiter = ",", decimal = ","}] = "delimiter",
  } do
    support.refused(function() np.savetxt(path, x, options) end, words)
  end
  support.refused(function() np.savetxt(path, np.zeros{1, 1, 1}) end, "1 or 2 axes, not 3")
  support.fails(function() np.savetxt(path, x[np.array{5}]) end, "out of range")
  support.fails(function() np.when(x:sum(), function() np.savetxt(path, x) end) end, "np.when")
  lu.assertEquals(contents(path), "1 2\n")
  support.refused(function() np.savetxt("/no/such/folder.csv", x) end, "No such file")
  support.refused(function() np.savetxt("/dev/full", x) end, "No space")
end

return tests
