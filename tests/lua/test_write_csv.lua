-- np.write_csv: what it writes, and that read_csv gives the same back.
local lu = require "luaunit"
local np = require "neap"
local files = require "files"
local oracle = require "oracle"
local support = require "support"

local nan = np.nan
local tests = {tearDown = files.tear_down}

local function written(columns, options)
  np.write_csv(files.path("out.csv"), columns, options)
  return files.read(files.path("out.csv"))
end

local function comes_back(columns, options)
  local text = written(columns, options)
  local back, names = np.read_csv(files.path("out.csv"), {device = "cpu"})
  lu.assertEquals(names, options.names, text)
  for _, name in ipairs(names) do
    if type(columns[name][1]) == "string" then
      lu.assertEquals(back[name], columns[name], text)
    else
      local x = np.array(columns[name], {device = "cpu"})
      support.typed(back[name], x.dtype, x, text)
    end
  end
end

function tests.test_the_text()
  local columns = {site = {"north", 'a "b", c'}, n = np.array{3, -4}, x = {0.1, nan},
                   ok = {true, false}}
  lu.assertEquals(written(columns), 'n,ok,site,x\n3,TRUE,north,0.1\n-4,FALSE,"a ""b"", c",\n')
  local for_excel = {names = {"x", "n"}, decimal = ",", newline = "\r\n", bom = true}
  lu.assertEquals(written(columns, for_excel), "\u{feff}x;n\r\n0,1;3\r\n;-4\r\n")
  lu.assertEquals(written({{1}, {"a"}}, {names = {"n", "s"}, delimiter = "\t"}), "n\ts\n1\ta\n")
  lu.assertEquals(written{s = {"007", "SEPT2", "1-2", "€5", "=A1", "3M", "B12"}},
    's\n"\'007"\n"\'SEPT2"\n"\'1-2"\n"\'€5"\n"\'=A1"\n3M\nB12\n')
  lu.assertEquals(written{SEPT2 = {1}}, '"\'SEPT2"\n1\n')
  lu.assertEquals(written({["2020"] = {"007", "-a"}}, {verbatim = true}), "2020\n007\n-a\n")
  lu.assertEquals(written{s = {}, x = np.zeros{0}}, "s,x\n")
end

function tests.test_text_that_no_spreadsheet_changes_gets_no_apostrophe()
  for _, text in ipairs{"NA", "-", "<5", "65+", "T1", "PM10", "'90", '"Hi"', " a", "a, -5"} do
    local columns = {s = {"x", text}, ["2B"] = {1, 2}}
    lu.assertEquals(written(columns), written(columns, {verbatim = true}))
    comes_back(columns, {names = {"2B", "s"}})
  end
end

function tests.test_dates_that_were_read_are_written_as_dates()
  local text = "a,b,c\n2024-01-31,2024-01-31 18:30:00,1969-12-31 23:59:59.25\n"
    .. "0001-01-01,9999-12-31 00:00:00,1970-01-01 00:00:00.50\n"
  local columns = np.read_csv(files.write("in.csv", text))
  lu.assertEquals(written(columns), text)
  lu.assertEquals(written({c = columns.c, e = {0, 86400}}, {dates = "e"}),
    "c,e\n-0.75,1970-01-01\n0.5,1970-01-02\n")
end

function tests.test_numbers_and_dates_come_back()
  math.randomseed(4)
  local when = support.list(500, function(i) return (math.random() - 0.2) * 10 ^ (i % 10 + 2) end)
  when[7] = nan
  comes_back({when = when, x = when}, {names = {"when", "x"}, dates = {"when"}})
  comes_back({when = {1.5, nan}}, {names = {"when"}, dates = {"when"}})
  local columns = {x = {1.234, nan, 2.0}, y = {nan, nan, nan}, n = {math.mininteger, 1, 234},
                   ok = {true, false, true}, s = {"", "", ""}}
  for _, names in ipairs{{"x"}, {"y"}, {"s"}, {"x", "y"}, {"y", "s"}, {"n", "ok", "x"}} do
    for _, options in ipairs{{}, {decimal = ","}, {delimiter = ";"}, {delimiter = "\t"}} do
      options.names = names
      comes_back(columns, options)
    end
  end
end

local TEXTS = {"=1+1", "+a", "-a", "@a", "\t=a", "\r=a", " =a", "\u{ff1d}a", "'=a", "'", "'a'",
  "a,=b", "a;-b", "a\n+b", 'a;"=b', "a;'=b", '"', "007", "'007", "1e5", "nan", "TRUE", "NA", "#a",
  "#N/A", "a # b", "1 2", " a ", "sep=;", "µ°", "---", "% a", "1;2", "\u{feff}a", "```", "a|b",
  "2024-01-31", "Jan 2024", "12:30", "2024-01-31 12:00 CST", "Total", "<5", "12 Main St", "?"}

function tests.test_text_comes_back()
  for _, text in ipairs(TEXTS) do
    local columns = {[text] = {text, "", text}, s = {"a", "b", text}, n = {1, 2, 3}}
    for _, names in ipairs{{text}, {text, "s"}, {"s", "n"}, {"n", text}} do
      comes_back(columns, {names = names})
    end
  end
end

function tests.test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_on()
  lu.assertEquals(oracle.run([[
[cell for delimiter in ",;\t"
  for row in __import__("csv").reader(text.splitlines(True), delimiter=delimiter)
  for cell in row if cell.lstrip().startswith(tuple("=+-@\uff1d"))]
]], {text = written{a = TEXTS, ["=b"] = TEXTS} .. "=seen"}), {"=seen", "=seen", "=seen"})
end

function tests.test_views_and_queued_work()
  local x = np.arange(120000):reshape{-1, 2}
  comes_back({a = x:col(1), b = x:col(2) / 4}, {names = {"b", "a"}})
end

-- On a GPU, each of those stores waits in a cache, and takes room on the tape to be sent.
function tests.test_thousands_of_columns_with_stored_elements()
  local count = 5000
  local columns = support.list(count, function() return np.zeros(3) end)
  np.sync()
  for i, x in ipairs(columns) do x[2] = x[1] + i end
  local names = support.list(count, function(i) return "c" .. i end)
  np.write_csv(files.path("out.csv"), columns, {names = names})
  local stored = np.loadtxt(files.path("out.csv")):row(2)
  support.same(stored, support.list(count, function(i) return i end))
end

function tests.test_a_failure_leaves_the_old_file()
  local path, x = files.write("out.csv", "old"), np.array{1, 2}
  for _, case in ipairs{
    {{a = x, b = {1}}, nil, "'b' has 1 rows, but 'a' has 2"}, {{x}, nil, "needs names"},
    {{x, x}, {names = {"a"}}, "1 names for 2"}, {{a = x}, {names = {"b"}}, "no such column"},
    {{a = x}, {names = {"a", "a"}}, "twice"}, {{[""] = x}, nil, "needs a name"},
    {{a = {"x", 1}}, nil, "column 'a'"}, {{a = {"x\0"}}, nil, "NUL"}, {{}, nil, "no columns"},
    {{a = {"x", "\xe9"}}, nil, "row 2 of column 'a' is not UTF-8"}, {x, nil, "savetxt"},
    {{a = {{1}}}, nil, "must be a vector"}, {{a = np.complex(x, x)}, nil, "complex"},
    {{a = {1e12}}, {dates = "a"}, "years 1 to 9999"},
    {{a = x}, {dates = "b"}, "dates has 'b'"}, {{a = x}, {delimiter = " "}, "delimiter"},
    {{a = x}, {delimiter = ",", decimal = ","}, "delimiter"}, {{a = x}, {newline = ";"}, "newline"},
  } do
    support.fails(function() np.write_csv(path, case[1], case[2]) end, "write_csv", case[3])
  end
  support.fails(function() np.write_csv(path, {a = x[np.array{5}]}) end, "out of range")
  local freed = x:copy()
  freed:free()
  support.fails(function() np.write_csv(path, {a = freed}) end, "freed")
  lu.assertEquals(files.read(path), "old")
  support.refused(function() np.write_csv("/dev/full", {a = x}) end, "No space")
end

return tests
