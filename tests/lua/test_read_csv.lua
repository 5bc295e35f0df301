-- np.read_csv: each column gets its type and values, or an error that names the way out.
local lu = require "luaunit"
local np = require "neap"
local files = require "files"
local oracle = require "oracle"
local support = require "support"

local nan = np.nan
local tests = {tearDown = files.tear_down}

local DAY = 86400
local JAN_31 = 19753.0 * DAY -- of 2024

local function read(text, options)
  return np.read_csv(files.write("table.csv", text), options)
end

-- Lua's integers, floats and booleans stand for int64, float64 and bool.
local function holds(column, expected, message)
  if type(expected[1]) == "string" then return lu.assertEquals(column, expected, message) end
  local dtype = ({integer = "int64", float = "float64"})[math.type(expected[1]) or ""] or "bool"
  support.typed(column, expected.dtype or dtype, {table.unpack(expected)}, message)
end

-- `expected` has a name and then its values, for each column.
local function gives(text, options, expected)
  local columns, names = read(text, options)
  lu.assertEquals(#names, #expected // 2, text)
  for i, name in ipairs(names) do
    lu.assertEquals(name, expected[2 * i - 1], text)
    holds(columns[name], expected[2 * i], text)
  end
end

local function refused(text, options, ...)
  support.fails(function() return read(text, options) end, "read_csv", ...)
end

local function with_column(cells)
  return 'n,x\n1,"' .. table.concat(cells, '"\n1,"') .. '"\n'
end

local function column_is(cells, expected, options)
  holds(read(with_column(cells), options).x, expected, table.concat(cells, "|"))
end

local CLEAN = "site,day,n,mass\nnorth,2024-01-31,3,1.5\nsouth pole,2024-02-01,4,\n"
local COLUMNS = {"site", {"north", "south pole"}, "day", {JAN_31, JAN_31 + DAY}, "n", {3, 4},
                 "mass", {1.5, nan}}

function tests.test_the_same_table_in_many_forms()
  for _, text in ipairs{
    CLEAN, CLEAN:sub(1, -2), (CLEAN:gsub("\n", "\r\n")), (CLEAN:gsub("\n", "\r\r\n")),
    "\u{feff}" .. CLEAN, (CLEAN:gsub(",", "\t")), (CLEAN:gsub(",", ";"):gsub("%.", ",")),
    (CLEAN:gsub(",", " , ")), (CLEAN:gsub("[^,\n]+", '"%0"')), (CLEAN:gsub("\n", ",\n")),
    "Report\n" .. CLEAN, "Report,,,\n,,,\n" .. CLEAN .. ",,,\n", "Run 3, 2024-02-02\n\n" .. CLEAN,
    "# by me\n" .. CLEAN, "# " .. CLEAN, "#" .. CLEAN,
    'site day n mass\nnorth 31/01/2024 3 1.5\n"south pole" 01/02/2024 4 NA\n',
  } do
    gives(text, nil, COLUMNS)
  end
end

function tests.test_numbers()
  column_is({"1", "-2", "+3"}, {1, -2, 3})
  column_is({"9223372036854775807", "-9223372036854775808"}, {math.maxinteger, math.mininteger})
  for _, cell in ipairs{"2.0", "2.", "2e0"} do column_is({"1", cell}, {1.0, 2.0}) end
  for _, cell in ipairs{"", "NA", "nan", "#N/A"} do column_is({"1", cell}, {1.0, nan}) end
  column_is({"NA", ""}, {nan, nan})
  column_is({"1", "inf"}, {1.0, np.inf})
  column_is({"1,234", "1,234,567"}, {1234, 1234567})
  column_is({"1,234", "5"}, {1234, 5}, {thousands = ","})
  column_is({"1,234", "0,5"}, {1.234, 0.5})
  column_is({"01", "12"}, {1, 12})
  column_is({"-005", "0012"}, {-5, 12})
  column_is({"007.5", "012"}, {7.5, 12})
  column_is({"100000000000000000000", "0.5"}, {1e20, 0.5})
  column_is({"TRUE", "false"}, {true, false})
  column_is({"TRUE", "NA"}, {1.0, nan})
  column_is({"1", ""}, {1.0, -1.0}, {filling_values = -1})
  column_is({"1", ""}, {1, -1}, {filling_values = -1, dtype = {x = "int64"}})
  gives("v;x\n1.5a;1,234\nb;2,5\n1.5;3\n", {dtype = {v = "text"}},
    {"v", {"1.5a", "b", "1.5"}, "x", {1.234, 2.5, 3}})
end

function tests.test_text_is_kept_as_written()
  for _, cells in ipairs{
    {"02134", "10001"}, {"Alien", "1984", "Up"}, {"NA", "", "None", "DE"}, {"$5", "12%"},
    {"a,b", " c ", "two\nlines", "Zoë"}, {"May", "Monday"}, {"'90s", "it's"}, {"1.2.3", "10.0.0.1"},
    {"red", "true", "blue"}, {"Ann", "Nan", "Inf", "Bo"}, {"12-34-5678"}, {"<b>"},
    {"12:34", "3:16"}, {"12:00", "25:00"}, {"1/2/2024", "soon", "later"},
    {"", "", "a"}, {"", "NA", "a"},
  } do
    column_is(cells, cells)
  end
  column_is({'say ""a""'}, {'say "a"'})
  column_is({"a", "?"}, {"a", ""}, {missing_values = "?"})
  gives("n,x\n1,12 # 4\n", nil, {"n", {1}, "x", {"12 # 4"}})
  refused("n,x\n1,2\n3,4 # late\n5,6\n", nil, "line 3", 'comments = "#"')
  gives('n,x\n1,Flat # 3\n2,5" disk\n', nil, {"n", {1, 2}, "x", {"Flat # 3", '5" disk'}})
end

function tests.test_other_programs_text_keeps_its_apostrophes()
  local cells = {"'90", "'123'", "'2024-01-31'", "'", "'-'", "'=a"}
  gives("x\n" .. table.concat(cells, "\n"), nil, {"x", cells})
  gives('"x"\n"' .. table.concat(cells, '"\n"') .. '"', nil, {"x", cells})
  column_is({"['a', '-', '@b']"}, {"['a', '-', '@b']"})
end

function tests.test_names_that_are_no_words()
  gives("#,name\n1,A\n", nil, {"column1", {1}, "name", {"A"}})
  gives("land,1990 [YR1990],2B\nA,1,2\n", nil, {"land", {"A"}, "1990 [YR1990]", {1}, "2B", {2}})
end

function tests.test_layouts_with_few_numbers_or_none()
  gives("a,b\nx;y,12 Main St\nz,14 Oak St\n", nil,
    {"a", {"x;y", "z"}, "b", {"12 Main St", "14 Oak St"}})
  gives('a,"b;c"\nx,"y;z"\n', nil, {"a", {"x"}, "b;c", {"y;z"}})
  gives("name\nAnn Lee\nBo Ray\n", nil, {"name", {"Ann Lee", "Bo Ray"}})
  gives("when\n2024-01-31 00:00:01\n", nil, {"when", {JAN_31 + 1}})
  gives("a,b\n\nA,x\nB,y\nC,5\n", nil, {"a", {"A", "B", "C"}, "b", {"x", "y", "5"}})
  gives('"","name"\n"1","Ann"\n"2","Bo"\n', nil, {"column1", {1, 2}, "name", {"Ann", "Bo"}})
  gives("2024-01-31,Ann\n", nil, {"column1", {JAN_31}, "column2", {"Ann"}})
  gives("a,1,x;y\nb,2,z;w\n", {usecols = 2, header = false}, {"column2", {1, 2}})
  gives("x,x,x_2,\n1,2,3,4\n", nil, {"x", {1}, "x_2", {2}, "x_2_3", {3}, "column4", {4}})
  gives("a,b\nX1,p\n5,q\n6,r\n", {header = 1, dtype = "text"},
    {"a", {"X1", "5", "6"}, "b", {"p", "q", "r"}})
  gives("s,x\nmean,1\nsd,2\nmean,3\n", {usecols = "s"}, {"s", {"mean", "sd", "mean"}})
  local columns, names = read("a,b\n")
  lu.assertEquals({names, columns.b.shape}, {{"a", "b"}, {0}})
  lu.assertEquals({read("")}, {{}, {}})
  refused("", {usecols = 2}, "0 columns")
end

function tests.test_spellings_of_a_date()
  local evening = JAN_31 + 18.5 * 3600
  for cell, seconds in pairs{
    ["2024-01-31"] = JAN_31, ["2024/1/31"] = JAN_31, ["31.01.2024"] = JAN_31,
    ["31. 1. 2024"] = JAN_31, ["1/31/2024"] = JAN_31, ["1/31/24"] = JAN_31, ["31/01/24"] = JAN_31,
    ["31-Jan-24"] = JAN_31, ["31JAN2024"] = JAN_31, ["Jan. 31, 2024"] = JAN_31,
    ["Wednesday, 31 January 2024"] = JAN_31, ["2024-Jan-31"] = JAN_31,
    ["2024-02"] = JAN_31 + DAY, ["Feb 2024"] = JAN_31 + DAY, ["2024-01-31 24:00"] = JAN_31 + DAY,
    ["2024-01-31 18:30"] = evening, ["2024-01-31T18:30:00Z"] = evening,
    ["20240131T183000Z"] = evening, ["2024-02-01T00:00+05:30"] = evening,
    ["2024-01-31 10:30:00 -0800"] = evening, ["2024-01-31 19:30:00+01"] = evening,
    ["Wed, 31 Jan 2024 18:30:00 GMT"] = evening, ["1/31/2024 6:30 PM"] = evening,
    ["1/31/2024, 6:30:00\u{202f}pm"] = evening, ["1/31/2024 12:00 AM"] = JAN_31,
    ["1/31/2024 12 PM"] = JAN_31 + DAY / 2, ["2024-01-31T18:30:00,25"] = evening + 0.25,
    ["2024-01-31 00:00:00.123456789012"] = 1706659200.123456789012,
    ["1969-12-31 23:59:59.9"] = -0.1, ["31.12.69"] = -1.0 * DAY, ["01/01/1970"] = 0.0,
  } do
    column_is({cell, "", "NA"}, {seconds, nan, nan})
  end
  column_is({"01/02/2024", "31/01/2024"}, {JAN_31 + DAY, JAN_31})
  column_is({"02/01/2024", "01/31/2024"}, {JAN_31 + DAY, JAN_31})
  column_is({"18:30", "6:30:00.5 pm", ""}, {66600.0, 66600.5, nan}, {dtype = {x = "time"}})
  refused(with_column{"12:00", "25:00"}, {dtype = {x = "time"}}, "'25:00' is not a time of day")
  column_is({"20240131"}, {JAN_31}, {dtype = {x = "date"}})
  column_is({"24-Jan-31"}, {JAN_31}, {date_order = "ymd"})
end

function tests.test_dates_are_pythons()
  local cells, seconds = table.unpack(oracle.run([=[(lambda d: list(zip(*[
    (x.isoformat(), (x - d.datetime(1970, 1, 1, tzinfo=d.timezone.utc)).total_seconds())
    for i in range(2000) for x in [d.datetime(1, 1, 1, tzinfo=d.timezone(d.timedelta(
      minutes=i % 1500 - 720))) + d.timedelta(days=i * 1826, microseconds=i ** 3 * 11)]])))(
    __import__("datetime"))]=]))
  column_is(cells, seconds)
end

-- The error quotes the cell and names an option, and that option gives these values.
function tests.test_doubts_are_refused_and_options_settle_them()
  local text = 'dtype = {["x"] = "text"}'
  for _, case in ipairs{
    {{"1", "2", "n.d."}, "'n.d.'", 'missing_values = "n.d."', {1.0, 2.0, nan}},
    {{"1", "?", "?", "?"}, "'?'", 'missing_values = "?"', {1.0, nan, nan, nan}},
    {{"7", "<0.5", "<0.2"}, "'<0.5'", text},
    {{"1", "2", "TRUE"}, "'TRUE' is not a number", text},
    {{"TRUE", "FALSE", "?"}, "'?' is not true or false", text},
    {{"2024-01-31", "2024-02-30"}, "'2024-02-30' is not a date", text},
    {{"2024-01-31", "2024-01-31", "45322"}, "'45322' is not a date", text},
    {{"2024-01-31", "2024-01-31", "2024"}, "'2024' is not a date", text},
    {{"31/01/2024", "01/31/2024"}, "'01/31/2024'", text},
    {{"2024-01-31 12:00 CST"}, "names a zone", text},
    {{"007", "12"}, "'007'", 'dtype = {["x"] = "int64"}', {7, 12}},
    {{"9223372036854775808"}, "does not fit", 'dtype = {["x"] = "float64"}', {2.0 ^ 63}},
    {{"9007199254740993", ""}, "lose digits", 'dtype = {["x"] = "float64"}', {2.0 ^ 53, nan}},
    {{"01/02/2024"}, "'01/02/2024'", 'date_order = "dmy"', {JAN_31 + DAY}},
    {{"24/02/01"}, "'24/02/01'", '"ymd"', {JAN_31 + DAY}, {date_order = "ymd"}},
    {{"12/31/68"}, "'12/31/68'", "first_year = 1930", {-366.0 * DAY}},
    {{"2024-01-31T00:00Z", "2024-01-31"}, "no offset", 'dtype = {["x"] = "date"}',
     {JAN_31, JAN_31}},
    {{"1,234"}, "'1,234'", 'thousands = ","', {1234}},
  } do
    local cells, doubt, option, values, options = table.unpack(case, 1, 5)
    refused(with_column(cells), nil, "column 2 (x)", doubt, option)
    column_is(cells, values or cells, options or load("return {" .. option .. "}")())
  end
  refused(with_column{"01/31/2024"}, {date_order = "dmy"}, "no date in that order")
  refused(with_column{"29/02/00"}, {date_order = "dmy", first_year = 1900}, "and century")
  refused("x\n" .. ("1\n"):rep(5000) .. "oops\n1\n", nil, "line 5002", "'oops'")
end

function tests.test_no_row_is_lost_or_invented()
  for _, case in ipairs{
    {"a,x\n-,kg\nA,1\nB,2\n", "header = 1, skiprows = 2"},
    {"Title\na,x\nA,p\nB,q\n", "skiprows = 1"}, {"Title,\na,x\nA,p\nB,q\n", "skiprows = 1"},
    {"a,x\nA,1\nB,2\nTotal,3\n", "skip_footer = 1"}, {"a|x\nA|1\nB|2\n", 'delimiter = "|"'},
    {"a,x\n#f00,p\nA,p\nB,q\n", 'comments = "#"'}, {"#,x\na,x\nA,p\nB,q\n", 'comments = "#"'},
    {"a,2020\nA,1\nB,2\n", "header = true"}, {"a,x\nA,\xe9\nB,q\n", 'encoding = "cp1252"'},
    {"a,\xb0C\nA,1\nB,2\n", 'encoding = "cp1252"'},
  } do
    local text, option, options = table.unpack(case)
    refused(text, nil, option)
    lu.assertEquals(read(text, options or load("return {" .. option .. "}")()).a, {"A", "B"})
  end
  refused("name,note\nA,x\0\n", nil, "line 2", "NUL")
  refused(",400,410\nA,1,2\n", nil, "header = true")
  refused("a,x\n\nA,n.d.\nB,1\nC,2\n", nil, "line 3")
  refused("id,a,b,\nno,p,q,r\n1,s,t,u\n2,v,w,x\n", nil, "line 2", "header = 1")
  refused(",x\nA,n.d.\nB,1\nC,2\n", nil, "line 2")
  refused("a,x\nA,n.d.\nB,1\nC,2\n", {header = 1}, "line 2", "'n.d.'", "skiprows = 2")
  refused("a,x\nunit,\nm,kg\nA,1\nB,2\n", nil, "line 3", "header = 1, skiprows = 3")
  refused('a,x\r\n"A\r\nB",1\r\nC,99999999999999999999\r\n', nil, "line 4, column 2 (x)")
  refused("address\n12 Main\n14 Oak\n", nil, "line 1", 'delimiter = "\\t"')
  refused("a,b\nx,y\nz\nv,w\n", nil, "line 3", "ragged")
end

-- Values are drafted before the types are known, and these rows change what earlier ones mean.
function tests.test_later_rows_settle_earlier_ones()
  lu.assertEquals(1 / read("x\n-0\n0.5\n").x[1], -np.inf)
  gives("v\tx\n1.5\t1,234\na\t2,5\nb\t3\n", nil, {"v", {"1.5", "a", "b"}, "x", {1.234, 2.5, 3}})
  refused("x\tv\n1,234\t2,5\n3\ta\n4\tb\n", nil, "'1,234' could have a decimal mark")
  gives("x;y\n1.234;2\n1.000,5;3\n", nil, {"x", {1234.0, 1000.5}, "y", {2, 3}})
  refused("x\ty\n1,5\t2\n3\t4\n5\t6.5\n", nil, "line 4", "'6.5'")
end

function tests.test_options()
  gives(CLEAN, {usecols = {"N", 1}, max_rows = 1}, {"n", {3}, "site", {"north"}})
  gives(CLEAN, {usecols = {2, 3}, dtype = "float32"},
    {"day", {JAN_31, JAN_31 + DAY}, "n", {3, 4, dtype = "float32"}})
  gives(CLEAN, {usecols = {3, 4}, dtype = {n = "uint8", [-1] = "text", day = "text"}},
    {"n", {3, 4, dtype = "uint8"}, "mass", {"1.5", ""}})
  lu.assertEquals({read(CLEAN).n.device, read(CLEAN, {device = "cpu"}).day.device},
    {np.device(), "cpu"})
  lu.assertEquals(read(("1,"):rep(299) .. "7\n", {device = "cpu"}).column300[1], 7)
  for options, words in pairs{
    [{dtype = {size = "text"}}] = "dtype names 'size'", [{dtype = {n = "str"}}] = '"text"',
    [{dtype = {n = "text", [3] = "int8"}}] = "twice", [{dtype = {[0] = "text"}}] = "from 1",
    [{dtype = {n = "complex64"}}] = "real", [{dtype = {mass = "int64"}}] = "does not fit",
    [{dtype = {n = "int8"}, filling_values = 0.5}] = "0.5", [{dtype = {n = "date"}}] = "not a date",
    [{date_order = "dym"}] = "date_order", [{first_year = 30}] = "first_year",
    [{unpack = true}] = "loadtxt", [{sep = ","}] = "unknown option",
  } do
    refused(CLEAN, options, words)
  end
end

function tests.test_factorize()
  local text = {"b", "a", "b", ""}
  local ids, labels, id = np.factorize(text)
  holds(ids, {1, 2, 1, 3})
  lu.assertEquals({labels, id}, {{"b", "a", ""}, {b = 1, a = 2, [""] = 3}})
  holds(np.factorize(text, {sort = true}), {3, 2, 3, 1})
  holds(np.factorize(text, {labels = {"a", "c", "", "b"}}), {4, 1, 4, 3})
  lu.assertEquals(np.factorize({}, {device = "cpu"}).dtype, "int64")
  support.refused(function() np.factorize(text, {labels = {"b"}}) end, "item 2, 'a'")
  support.refused(function() np.factorize(text, {labels = {"b", "b"}}) end, "twice")
  support.refused(function() np.factorize{"a", 1} end, "item 2")
  support.refused(function() np.factorize(ids) end, "unique_inverse")
end

return tests
