-- np.loadtxt: tables as people save them give the clean table, or an error that names the way out.
local lu = require "luaunit"
local np = require "neap"
local oracle = require "oracle"
local support = require "support"

local same, fails, nan = support.same, support.fails, np.nan
local tests = {}

local function read(text, options)
  local path = os.tmpname()
  local _ <close> = setmetatable({}, {__close = function() os.remove(path) end})
  assert(io.open(path, "wb")):write(text):close()
  return np.loadtxt(path, options)
end

local function gives(text, options, values, names)
  local x, found = read(text, options)
  same(x, values, ("%q"):format(text))
  lu.assertEquals(found, names, text)
end

local function refused(text, options, ...)
  return fails(function() return read(text, options) end, ...)
end

local function in_units(text, format)
  local units = {}
  for _, code in utf8.codes(text) do units[#units + 1] = string.pack(format, code) end
  return table.concat(units)
end

local CLEAN = "x,y\n1.5,-2\n3,4000.25\n"
local VALUES, NAMES = {{1.5, -2}, {3, 4000.25}}, {"x", "y"}

function tests.test_the_same_table_in_many_forms()
  for _, text in ipairs{
    CLEAN, CLEAN:sub(1, -2), (CLEAN:gsub("\n", "\r\n")), (CLEAN:gsub("\n", "\r")),
    (CLEAN:gsub("\n", "\r\r\n")), (CLEAN:gsub(",", ";")), (CLEAN:gsub(",", "\t")),
    (CLEAN:gsub(",", " ")), (CLEAN:gsub(",", ", ")), (CLEAN:gsub(",", ",\t")),
    (CLEAN:gsub(",", " ; ")), (CLEAN:gsub("[^,\n]+", '"%0"')), (CLEAN:gsub("\n", ",\n")),
    "\u{feff}" .. CLEAN, in_units("\u{feff}" .. CLEAN, "<I2"), in_units("\u{feff}" .. CLEAN, ">I2"),
    in_units("\u{feff}" .. CLEAN, "<I4"), "sep=|\n" .. CLEAN:gsub(",", "|"),
    "   x        y\n 1.5       -2 \n   3\t4000.25\n", "x\ty\n1.5\t\t-2\n3\t4000.25\n",
    "x;y\n1,5;-2\n3;4000,25\n", "x y\n1,5 -2\n3 4000,25\n", "x\ty\n1,5\t-2\n3\t4.000,25\n",
    'x,y\n"1,5",-2\n3,"4000,25"\n', 'x,y\n1.5,-2\n3,"4,000.25"\n', "x;y\n1,5;-2\n3;4 000,25\n",
    "x;y\n1.5;\u{2212}2\n3;4'000.25\n", "x;y\n1,5\u{a0};-2\n3;4\u{202f}000,25\n",
    "x,y\n+.15e1,-2.\n0.3D1,400025E-2\n", "x,y\n1.5,-2,\n3,4000.25,,\n",
    "Report\n" .. CLEAN, "Report,\n,\n" .. CLEAN, "Report, March\n\n" .. CLEAN,
    "Run 3 of 2024\n" .. CLEAN:gsub(",", " "), "Sensor,A,12\n" .. CLEAN,
    "```csv\n" .. CLEAN .. "```\n",
    "\n\nx,y\n\n1.5,-2\n,\n  \n3,4000.25\n,\n\n", "x    y\n---  ---\n1.5 -2\n3 4000.25\n",
    "# made by: \"me\nx,y\n1.5,-2 # first, of two\n# 7,8\n3,4000.25\n", "# " .. CLEAN,
    "# about\n# x y\n1.5 -2 #first\n#7 8\n3 4000.25\n",
  } do
    gives(text, nil, VALUES, NAMES)
  end
end

function tests.test_without_a_header()
  gives("1,2\n3,4\n", nil, {{1, 2}, {3, 4}})
  gives("1 100\n2 200\n", nil, {{1, 100}, {2, 200}})
  gives("1,5;2,5\n3,5;4,5\n", nil, {{1.5, 2.5}, {3.5, 4.5}})
  gives("1,5;2,5\n3,5;4,5\n", {usecols = 1}, {1.5, 3.5})
  gives("1,5 2,5\n3,5 4,5\n", nil, {{1.5, 2.5}, {3.5, 4.5}})
  gives("1 ,2 ,3\n", nil, {1, 2, 3})
  gives("A long title\n1.5 2\n3 4\n", nil, {{1.5, 2}, {3, 4}})
  gives("Title,,\n1,2,3\n4,5,6\n", nil, {{1, 2, 3}, {4, 5, 6}})
  gives("# a comment\n1\n2\n", nil, {1, 2})
end

function tests.test_shapes_are_numpys()
  for _, text in ipairs{"5\n", "1 2 3\n", "1\n2\n3\n", "1 2 3\n4 5 6\n"} do
    for ndmin = 0, 2 do
      for _, unpack in ipairs{false, true} do
        oracle.assert_matches((read(text, {ndmin = ndmin, unpack = unpack})),
          "np.loadtxt(text.splitlines(), ndmin=ndmin, unpack=unpack)",
          {text = text, ndmin = ndmin, unpack = unpack})
      end
    end
  end
end

function tests.test_no_rows()
  lu.assertEquals(read("").shape, {0})
  lu.assertEquals(read("# nothing\n", {usecols = {1, 2}}).shape, {0, 2})
  for _, text in ipairs{"x,y\n", "x y", "Report\nx;y\n"} do
    local x, names = read(text)
    lu.assertEquals({x.shape, names}, {{0, 2}, NAMES}, text)
  end
  refused("Dear all,\nno numbers\nhere\n", nil, "line 2", "is not a number")
  refused("1,2\na;b\n", {delimiter = ";"}, "line 2")
  refused("", {usecols = "x"}, "no rows")
  refused("1|2\n3|4\n", nil, "line 1", 'delimiter = "|"')
  refused("a|b\n1|2\n", nil, "line 2", 'delimiter = "|"')
end

function tests.test_missing_values()
  gives("a,b,c\n,2,\nNA,#N/A,nan\n", nil, {{nan, 2, nan}, {nan, nan, nan}}, {"a", "b", "c"})
  gives("x\ty\n\t2\n3\t\n", nil, {{nan, 2}, {3, nan}}, NAMES)
  gives("x,y\n1,\n3,\n", nil, {{1, nan}, {3, nan}}, NAMES)
  gives("1,\n3,4\n", nil, {{1, nan}, {3, 4}})
  gives("NA,NA\n3,4\n", nil, {{nan, nan}, {3, 4}})
  gives("x,y\n#N/A,NA\n3,4\n", nil, {{nan, nan}, {3, 4}}, NAMES)
  gives("x,y\nNA,NA\n", nil, {nan, nan}, NAMES)
  gives('x\n1\n""\n3\n', nil, {1, nan, 3}, {"x"})
  gives('Report\n""\nx\n1\n3\n', nil, {1, 3}, {"x"})
  gives('""\n""\n', nil, {nan, nan})
  gives('""\n""\n""\n', {header = 1}, {nan, nan}, {""})
  gives('x\n""\n3\n', nil, {nan, 3}, {"x"})
  gives("Na,NA\n1,2\n", nil, {1, 2}, {"Na", "NA"})
  gives("x,y\n?,-999\n3,4\n", {missing_values = {"?", "-999"}}, {{nan, nan}, {3, 4}}, NAMES)
  gives("1,,nan\n", {dtype = "int8", filling_values = -1}, {1, -1, -1})
  refused("x,y\n1,2\n3,\n", "int64", "line 3, column 2 (y)", "filling_values")
end

function tests.test_columns()
  local text = 'id,Name,Mass ,when\n1,"Bob, ""Jr""\nthe 2nd",2.5,1/2/2024\n2,Flat #3,4,3/4/2024\n'
  gives(text, {usecols = {"mass", "id"}}, {{2.5, 1}, {4, 2}}, {"Mass", "id"})
  gives(text, {usecols = {-2, 3}}, {{2.5, 2.5}, {4, 4}}, {"Mass", "Mass"})
  refused(text, nil, "line 2, column 2 (Name)", "np.read_csv", "usecols")
  refused(text .. "3,Cy,heavy,\n", {usecols = 3}, "line 5, column 3 (Mass)", "'heavy'")
  refused(text, {usecols = "size"}, "'size'", "'id', 'Name', 'Mass', 'when'")
  refused(text, {usecols = 5}, "usecols has 5", "4 columns")
  refused(text, {usecols = -5}, "usecols has -5")
  refused("x,x\n1,2\n", {usecols = "x"}, "column 1 is also called 'x'")
  refused("1,2\n", {usecols = "x"}, "no header")
  gives("X,x\n1,2\n3,4\n", {usecols = "x"}, {2, 4}, {"x"})
  gives("Room 12,5\nRoom 14,6\n", {usecols = 2, delimiter = ","}, {5, 6})
  gives("name,x\nBob,\nAnn,3\n", {usecols = 2}, {nan, 3}, {"x"})
  gives("a,b,c\n1,2;3;4,5\n6,7;8;9,0\n", {usecols = 3}, {5, 0}, {"c"})
  gives('"","x"\n"1",5\n"2",6\n', {usecols = "x"}, {5, 6}, {"x"})
end

-- The error names the place and an option, and that option gives these values.
function tests.test_ambiguities_are_refused_and_options_settle_them()
  for _, case in ipairs{
    {"x;y\n1,234;2\n", "line 2, column 1 (x)", 'decimal = ","', {1.234, 2}},
    {"x;y\n1,234;2\n", "line 2, column 1 (x)", 'thousands = ","', {1234, 2}},
    {"x;y\n2;1.234\n", "line 2, column 2 (y)", 'decimal = "."', {2, 1.234}},
    {"x;y\n2,5;1.234\n", "line 2, column 2 (y)", 'thousands = "."', {2.5, 1234}},
    {'x,y\n"1,234",2.5\n', "line 2, column 1", 'thousands = ","', {1234, 2.5}},
    {"1,234\n5,678\n", "line 1, column 1", 'delimiter = ","', {{1, 234}, {5, 678}}},
    {"1,234\n5,678\n", "line 1, column 1", 'thousands = ","', {1234, 5678}},
    {"1,05\n2,5\n", "line 1, column 1", 'decimal = ","', {1.05, 2.5}},
    {"mass\n1,5\n2,25\n", "line 2, column 1", 'decimal = ","', {1.5, 2.25}},
    {"mass\n1\n2\n2,25\n", "line 4, column 2", 'decimal = ","', {1, 2, 2.25}},
    {"1,5\n2,5\n3\n", "line 3, column 2", 'decimal = ","', {1.5, 2.5, 3}},
    {"mass\n1 234\n20 000\n", "line 2, column 1", 'thousands = " "', {1234, 20000}},
    {"1 234\t5\n", "line 1, column 1", 'thousands = " "', {1234, 5}},
    {"1 234\t5\n", "line 1, column 1", 'delimiter = " "', {1, 234, 5}},
    {"1.234\t1\n1,5\t2\n", "line 2, column 1", 'decimal = ","', {{1234, 1}, {1.5, 2}}},
    {"1\t\t2\n3\t\t4\n", "line 1, column 2", 'delimiter = " "', {{1, 2}, {3, 4}}},
    {"1\t\t2\n", "line 1, column 2", 'delimiter = "\\t"', {1, nan, 2}},
    {"t,m\ns,kg\n1,2\n", "line 2", "header = 1", {1, 2}},
    {"t,m\n-,$\n1,2\n", "line 2, column 1", "header = 1", {1, 2}},
    {"My data\nx y\n1 2\n", "line 2", "header = 2", {1, 2}},
    {"1st,2nd\n1,2\n", "line 1, column 1", "header = 1", {1, 2}},
    {"x,2,3\n4,5,6\n", "line 1", "header = true", {4, 5, 6}},
    {",0,1\n0,5,6\n", "line 1", "header = true", {0, 5, 6}},
    {"rate,100\nx,y\n1,2\n3,4\n", "line 1, column 1", "skiprows = 1", {{1, 2}, {3, 4}}},
    {"2\n1.5 2\n3 4\n", "line 1, column 2", "skiprows = 1", {{1.5, 2}, {3, 4}}},
    {"A, b, c\n1,2\n3,4\n", "line 1", "skiprows = 1", {{1, 2}, {3, 4}}},
    {"1,2\n3,4\nBy us\n\nThe end\n\n", "line 3, column 2", "skip_footer = 2", {{1, 2}, {3, 4}}},
    {"1,2\n#3,4\n", "line 2, column 1", 'comments = "#"', {1, 2}},
    {"1,2#a\n3,4\n", "line 1, column 2", 'comments = "#"', {{1, 2}, {3, 4}}},
    {"1 2\n% c\n3 4\n", "line 2, column 1", 'comments = "%"', {{1, 2}, {3, 4}}},
    {"1,2,3\n4,5\n", "line 2, column 3", "ragged = true", {{1, 2, 3}, {4, 5, nan}}},
    {"x,y\n1,2\n3,4,5\n", "line 3, column 3", "ragged = true", {{1, 2}, {3, 4}}},
    {"1,2\n3,#DIV/0!\n", "line 2, column 2", 'missing_values = "#DIV/0!"', {{1, 2}, {3, nan}}},
    {in_units("1,2\n", "<I2"), "not text", 'encoding = "utf-16le"', {1, 2}},
  } do
    local text, place, option, values = table.unpack(case)
    refused(text, nil, place, option)
    same(read(text, load("return {" .. option .. "}")()), values, option)
  end
end

function tests.test_other_numbers_settle_a_mark()
  gives("x;y\n1,234;2\n3;4,5\n", nil, {{1.234, 2}, {3, 4.5}}, NAMES)
  gives("x;y\n20.000;2\n1.234,5;4\n", nil, {{20000, 2}, {1234.5, 4}}, NAMES)
  gives("x;y\n0,125;1,234\n", nil, {0.125, 1.234}, NAMES)
  gives("1.234 2.345\n", nil, {1.234, 2.345})
  gives("m\n1 234,5\n20 000\n", {thousands = " ", decimal = ","}, {1234.5, 20000}, {"m"})
  refused("x;y\n1,5;2.5\n", nil, "line 2, column 2", "'2.5'")
  refused("1.5\n", {decimal = ","}, "'1.5' is not a number with decimal")
end

function tests.test_no_row_is_lost_or_invented()
  for _, cell in ipairs{"about 1", "$1", "€1", "1kg", "(1)", "1-", "１", "#DIV/0!", "1..2", "1e",
                        "0x10", "1_0", "--1", "1'2", "."} do
    refused(("x,y\n%s,2\n3,4\n"):format(cell), nil, "line 2, column 1", cell)
    refused(("x\n%s\n3\n"):format(cell), nil, "line 2")
    refused(("%s,2\n3,4\n"):format(cell), nil, "line 1")
    if cell ~= "about 1" then refused(("%s\n3\n4\n"):format(cell), nil, "line 1") end
  end
  refused("1,2\nx,y\n3,4\n", nil, "line 2")
  refused("a,1\nb,oops\nc,3\nd,4\n", {usecols = 2}, "line 2")
  refused("x,y\n1,5,2,5\n3,5,4,5\n", nil, "line 1", "2 cells")
  refused("name,x\nBob, Jr,1\nAnn,2\nCy,3\n", {usecols = 2}, "line 2", "3 cells")
  refused("Title,,\nAnn,1,2\n", {usecols = 2}, "line 1", "skiprows = 1")
  refused("Room 1,5\nRoom 2,5\n", {usecols = 2}, "delimiter")
  refused("name,2020,2021\nAnn,1,2\n", {usecols = 2}, "header = true")
  gives("name,2020,2021\nA,1,2\nB,3,4\n", {usecols = "2021", header = true}, {2, 4}, {"2021"})
  refused("id,x\n#1,5\n#2,6\n", {usecols = 2}, "line 2", "comments = false")
  gives("id,x\n#1,5\n#2,6\n", {usecols = 2, comments = false}, {5, 6}, {"x"})
  local stray = 'a,x\n"5 inch,1\n"6 inch,2\nb,3\n'
  refused(stray, {usecols = 2}, "line 2, column 1", "quotechar = false")
  gives(stray, {usecols = 2, quotechar = false}, {1, 2, 3}, {"x"})
  refused('1,2\n3,"4\n', nil, "line 2, column 2", "quote")
end

function tests.test_a_first_row_that_is_no_plain_number_is_not_a_header()
  gives("-nan(ind)\n2\nNaN(0x8)\n", nil, {nan, 2, nan})
  gives("nan(snan),-nan(ind)\n2,3\n", nil, {{nan, nan}, {2, 3}})
  for _, cell in ipairs{"about 1.5", "\u{2013}1.5", "\u{2212}1kg", "±1", "≈1", "∞", "-∞", "<NA>",
                        "missing", "\\N", "1.#INF"} do
    refused(cell .. "\n2\n3\n", nil, "line 1")
  end
  refused("nan|1\n", nil, "line 1", 'delimiter = "|"')
  refused("missing,missing\n2,3\n", nil, "line 1")
  gives("missing\n2\n3\n", {missing_values = "missing"}, {nan, 2, 3})
  for _, name in ipairs{"PM2.5", "Run 3", "µ", "℃", "°C", "质量", "Na"} do
    gives(name .. "\n2\n3\n", nil, {2, 3}, {name})
  end
end

function tests.test_header_true_takes_no_row_of_data_below_other_text()
  for _, text in ipairs{'"a" "b"\n"1" 10 20\n"2" 30 40\n', "a b\nr1 10 20\nr2 30 40\n",
                        "a,b\n1,10,20\n2,30,40\n", '"a"\n"1" 10\n"2" 30\n',
                        "# time (s) mass\n1 10\n2 30\n"} do
    refused(text, {header = true}, "line 2", "row names", "skiprows = 1")
    gives(text, {skiprows = 1, usecols = 2}, {10, 30})
  end
  refused('"a"\n"1" 10\n"2" 30\n', nil, "line 1", "row names")
  gives("Report\nid,2020,2021\nA,1,2\n", {usecols = {2, 3}, header = true}, {1, 2},
    {"2020", "2021"})
  gives("\n5,6\n1,2\n", {header = true}, {1, 2}, {"5", "6"})
end

function tests.test_names_are_not_lost_to_a_comment()
  for _, text in ipairs{"t #n v\n1 2 3\n", "t v #n\n1 2 3\n", "t, # n, v\n1,2,3\n",
                        "t, v, # n\n1,2,3\n"} do
    refused(text, nil, "line 1", "comments = false")
    refused(text, {header = true}, "line 1", "comments = false")
    lu.assertEquals(#select(2, read(text, {comments = false})), 3)
  end
  gives("Run #3\n1 2 3\n", nil, {1, 2, 3})
  for _, mark in ipairs{"%", "!", "//", "%%", ";"} do
    for _, text in ipairs{" x y\n1.5 -2\n3 4000.25\n", " " .. CLEAN} do
      refused(mark .. text, nil, "line 1", ('comments = "%s"'):format(mark))
      gives(mark .. text, {comments = mark}, VALUES, NAMES)
    end
    refused(mark .. " x y\n1 2 3\n", nil, "line 1", "comments")
  end
  gives("% made by a program\n1 2\n", nil, {1, 2})
  gives("% fat,x\n1,2\n", {header = 1}, {1, 2}, {"% fat", "x"})
  gives("%fat,x\n1,2\n", nil, {1, 2}, {"%fat", "x"})
end

function tests.test_other_formats_are_named()
  local market = "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1.5\n"
  refused(market, nil, "line 1", "MatrixMarket")
  refused(market, {comments = "%"}, "line 1", "MatrixMarket")
  refused("5 999;\n6 100;\n", nil, "line 1", "one number or several")
  gives(market, {skiprows = 2}, {1, 2, 1.5})
  for _, text in ipairs{"1.0 2.5-101\n2.0 3.0\n", "2.5+101\n3.0\n", "1.0 2.0\n3.0 4.0\n1.0-2.0\n",
                        "2.5-101 1.5-101\n2.0 3.0\n"} do
    refused(text, nil, "Fortran")
  end
end

function tests.test_the_mark_of_a_comment_is_no_delimiter()
  gives("1.5 ;2\n;9\n3 ;4\n", {comments = ";"}, {1.5, 3})
  gives("1 2;7\n3 4;8\n", {comments = ";"}, {{1, 2}, {3, 4}})
  gives("1.5,2\n3,4\n", {comments = ","}, {1.5, 3})
end

function tests.test_advice_fits_the_fault()
  refused("x\n#DIV/0!\n1\n2\n", nil, "line 2, column 1", 'missing_values = "#DIV/0!"')
  refused("a,1\nb,\nc,3\n", nil, "line 1, column 1", "np.read_csv")
  refused("1.500\t2\n1.250.000\t3\n", nil, "line 2, column 1", 'give thousands = "."')
  gives("1.500\t2\n1.250.000\t3\n", {thousands = "."}, {{1500, 2}, {1250000, 3}})
  refused('"a" "b"\n"1" 1.5 2\n"2" 3 4\n', nil, "line 1", "skiprows = 1")
end

function tests.test_a_row_of_totals()
  for _, text in ipairs{"id,x\na,1\nb,2\nTotal:,3\n", "id,x\n7,1\n8,2\nYhteensä,3\n"} do
    refused(text, {usecols = "x"}, "line 4, column 1", "skip_footer = 1")
    gives(text, {usecols = "x", skip_footer = 1}, {1, 2}, {"x"})
    gives(text, {usecols = "x", skip_footer = 0}, {1, 2, 3}, {"x"})
  end
end

function tests.test_one_table_of_several()
  local text = "a b\n1 2\n\n3 4\nc;d;e\n5;6;7\n8;9;10\n11;12;13\n"
  refused(text, nil, "line 2", "skiprows = 4")
  gives(text, {max_rows = 2}, {{1, 2}, {3, 4}}, {"a", "b"})
  gives(text, {skiprows = 4, max_rows = 1}, {5, 6, 7}, {"c", "d", "e"})
  lu.assertEquals(read(text, {max_rows = 0}).shape, {0, 2})
  lu.assertEquals(read(text, {skiprows = 100}).shape, {0})
end

function tests.test_a_fault_far_down()
  local rows = ("1.5,2\n"):rep(5000)
  refused(rows .. "1.5;2\n" .. rows, nil, "line 5001, column 2")
  gives(("1;\n"):rep(300) .. "1;2,5\n", {usecols = -1, skiprows = 299}, {nan, 2.5})
  same(read(("1;\n"):rep(300) .. "1;2,5\n")[301], {1, 2.5})
end

-- Listing a missing value turns off the short cut for plain rows.
function tests.test_plain_rows_read_as_others_do()
  local cells = {"0", "7", "-3", "007", "1.5", "-0.00", "2,5", "1.234", "1e3", "1e", "1.", "300",
    "", " 4", "4 ", "\t4", "a", '"5"', '"5,6"', "#", "5 # 6",
    "0.000000000000000000000012345678901234567", "18446744073709551616", "1e1000", "1\r"}
  math.randomseed(3)
  for round = 1, 3000 do
    local delimiter = ({",", ";", "\t", " "})[round % 4 + 1]
    local row = support.list(3, function() return cells[math.random(math.random(#cells))] end)
    local text = ("1.0|2|3\n"):rep(3):gsub("|", delimiter) .. table.concat(row, delimiter) .. "\n"
    local options = {device = "cpu", dtype = ({"float64", "uint8"})[math.random(2)],
      usecols = ({{3, 1}, {2}})[math.random(3)]}
    local ok, quick = pcall(read, text, options)
    options.missing_values = "absent"
    local also_ok, slow = pcall(read, text, options)
    lu.assertEquals(ok, also_ok, text)
    if ok then same(quick, slow, text) end
  end
end

function tests.test_encodings()
  gives("\xb0C\n1\n2\n", {encoding = "cp1252"}, {1, 2}, {"°C"})
  gives("n,x\nZo\xeb,1\nA,2\n", {usecols = 2}, {1, 2}, {"x"})
  refused("x;y\n1\xa0234;2\n", nil, "'1\\xa0234'", "encoding")
  refused("\xff\xfe1\0\n", nil, "byte 5", "UTF-16")
  refused("1\n", {encoding = "nonesuch"}, "unknown encoding")
  refused("\x93NUMPY\1\0v\0", nil, "not text")
end

function tests.test_integers_are_exact()
  local text = "9223372036854775807 -9223372036854775808 9007199254740993 12.0 1.5e3 -0 "
    .. "9.007199254740993000000e15"
  support.typed(read(text, "int64"), "int64",
    {math.maxinteger, math.mininteger, (1 << 53) + 1, 12, 1500, 0, (1 << 53) + 1})
  support.typed(read("18446744073709551615 1e19", "uint64"), "uint64", {-1, 0x8ac7230489e80000})
  support.typed(read("0 1 TRUE false", "bool"), "bool", {false, true, true, false})
  for dtype, cells in pairs{
    int64 = {"9223372036854775808", "-9223372036854775809", "1.5", "1e19", "inf", "1e-400",
             "1.000000000000000000001", "1e99999999999999999999"},
    uint64 = {"18446744073709551616", "-1"}, int8 = {"128", "-129"}, uint16 = {"65536"},
  } do
    for _, cell in ipairs(cells) do refused("1\n" .. cell, dtype, "line 2", cell, dtype) end
  end
end

function tests.test_float64_is_rounded_as_python_rounds()
  math.randomseed(1)
  local cells = {}
  for i = 1, 6000, 2 do
    local any_double = string.unpack("d", string.pack("i8", math.random(0x7fe << 52)))
    cells[i] = ("%de%d"):format(math.random(0) >> math.random(63), math.random(-i, i) // 17)
    cells[i + 1] = ("%." .. math.random(30) .. "e"):format(any_double)
  end
  for _, cell in ipairs{"9007199254740993", "9007199254740995", "4503599627370496.5", "1e23",
    "9007199254740993." .. ("0"):rep(900) .. "1", "2.4703282292062327e-324", "-0.0", "1e400",
    "2.4703282292062328e-324", "1.7976931348623158e308", "0." .. ("0"):rep(900) .. "1e901",
    "-Infinity", "0e999"} do
    cells[#cells + 1] = cell
  end
  same(read(table.concat(cells, "\n")), oracle.run("[float(c) for c in cells]", {cells = cells}))
end

-- Just beside a tie, where going through float64 would round twice, and wrongly.
function tests.test_narrow_floats_are_rounded_once()
  for dtype, bits in pairs{float16 = 11, bfloat16 = 8, float32 = 24} do
    local tie = 1 << bits
    for _, digits in ipairs{18 - #tostring(tie), 60} do
      local text = ("%d %d.%s1 %d.%s %d"):format(tie + 1, tie + 1, ("0"):rep(digits), tie + 2,
        ("9"):rep(digits + 1), tie + 3)
      support.typed(read(text, dtype), dtype, {tie, tie + 2, tie + 2, tie + 4}, text)
    end
  end
end

function tests.test_devices()
  lu.assertEquals(read(CLEAN).device, np.device())
  lu.assertEquals(read(CLEAN, {device = "cpu"}).device, "cpu")
  same(read(CLEAN, {pinned = true}), VALUES)
end

function tests.test_mistakes()
  support.refused(function() np.loadtxt("/no/such.csv") end, "'/no/such.csv'", "No such file")
  support.refused(function() np.loadtxt("/") end, "Is a directory")
  support.refused(function() np.loadtxt() end, "the path")
  for options, words in pairs{
    [{sep = ","}] = "unknown option 'sep'", [{usecols = 0}] = "count from 1", [{1}] = "by name",
    [{usecols = {}}] = "empty", [{usecols = {true}}] = "a column", [{skiprows = -1}] = "negative",
    [{delimiter = "ab"}] = "one character", [{delimiter = ""}] = "one character",
    [{decimal = ";"}] = "decimal must", [{decimal = ",", thousands = ","}] = "both",
    [{header = 0}] = "header", [{header = 9}] = "ends before", [{ndmin = 3}] = "ndmin",
    [{header = 1, skiprows = 1}] = "after", [{comments = " "}] = "comments",
    [{dtype = "f"}] = "dtype",
    [{dtype = "int8", filling_values = 0.5}] = "0.5 does not fit", [{comments = "a\0"}] = "NUL",
  } do
    refused(CLEAN, options, words)
  end
end

function tests.test_nist()
  local folder = os.getenv("NEAP_TEST_DATA")
  lu.skipIf(not folder, "NEAP_TEST_DATA is not set")
  for _, name in ipairs(require("harness").list(folder .. "/strd", "^.+%.dat$")) do
    local path = folder .. "/strd/" .. name
    local x = np.loadtxt(path, {skiprows = 60})
    oracle.assert_matches(x, "np.loadtxt(p, skiprows=60)", {p = path})
    fails(function() np.loadtxt(path) end, "skiprows = 60")
  end
end

return tests
