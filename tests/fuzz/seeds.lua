-- Writes each target's first inputs in FOLDER/TARGET/, and its words in FOLDER/TARGET.dict.
-- Usage: lua5.4 seeds.lua FOLDER TARGET
local folder, target = ...

local function npy(version, descr, order, shape)
  local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n")
    :format(descr, order, shape)
  return "\x93NUMPY" .. string.pack(version == 1 and "<BBs2" or "<BBs4", version, 0, header)
    .. ("0123456789abcdef"):rep(6)
end

local function numbered(pattern, count)
  local parts = {}
  for i = 1, count do parts[i] = pattern:gsub("#", i) end
  return table.concat(parts)
end

local chunk = "local a, b, c, t, f = 0, 1, 2, {k = 1}, function(x) return x end\n"
local floats = "\12\0\0\0" -- float64, and no option

local targets = {
  loader = {
    chunk .. "log(a == 0, b ~= c);\n",
    chunk .. "for _ = 1, 2 do\nlog(a == 1);\na = box(1);\nend\n",
    chunk .. "local function g()\nb = box(2);\nend\nlog(b == 2);\ng();\nlog(b == 2);\n",
    chunk .. "f = function()\nlog(c == 1);\nend\nf();\nc = box(1);\nf();\n",
    chunk .. "local _ = {" .. numbered("'#',", 260) .. "}\nif gt(a) then\nlog(b == 2.5);\nend\n",
    words = {"==", "~=", " and ", " or ", "not ", "...", "_ENV", "local ", "[a]", "^", "//", "<<"},
  },
  slice = {
    "1, 2, 3", "2:-1, :, -1:1:-2", "..., None, 1.0", " 4:3 ,\t1 ", "None, ..., 2:11:3",
    words = {"...", "None", ".0", ":-1", "9223372036854775807", "9223372036854775808", "12"},
  },
  npy = {
    npy(1, "<f8", "False", "(2, 3)"), npy(2, ">i2", "True", "(2, 3, 4)"),
    npy(1, "<U3", "False", "(2,)"),
    npy(3, "|b1", "False", "()"), npy(1, "<V2", "True", "(0, 1L, 1, 1, 1, 1, 1, 7,)"),
    words = {"True", "False", "u'", "72057594037927936", "9223372036854775807", "1, ", "<u4"},
  },
  safetensors = {
    '{"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},"__metadata__":{"k":"v"}}\n12345678',
    '{"a":{"dtype":"BOOL","shape":[],"data_offsets":[2,3]},"b":{"dtype":"I16","shape":[1],'
      .. '"data_offsets":[0,2]},"":{"dtype":"U8","shape":[0,9],"data_offsets":[3,3]}}\n123',
    string.pack("<s8", "{}"),
    words = {"null", "\\u0000", "BF16", "F8_E4M3", "9223372036854775807", "1,", "1e0", "[]", "{}"},
  },
  table = {
    floats .. "a,b\n1,2.5\n-3e4,\n", floats .. 'Title\n"a";"b ""c"""\n1.234,5;2\nTotal;3\n',
    floats .. "# a b\n 1  2 # note\n3\tnan\n", floats .. "| a | b |\n|---|---|\n| 1 | 2 |\n",
    floats .. "\xff\xfe1\0,\0002\0\n\0", floats .. "sep=;\r\n1,5;NA\r\n",
    floats .. "1.00000005960464477539062500001", floats .. "2.2250738585072011e-308",
    "\4\13\14\0" .. '"20,000.0",1\n9223372036854775807\n', floats .. numbered("#,1\n", 260),
    floats .. 's,a,when\n"x ""y""",007,2024-01-31T18:30:00.25+05:30\n'
      .. '\'=z,010,\nNA,123,20240201T00Z\n',
    floats .. "d;t;ok;x\n01/02/2024;6:30 PM;TRUE;1,234\n31/01/24;18:30:00,5;;2,5\n",
    floats .. 'a,a,\n"Jan 5, 2024",5-Mar-99,p\nFeb 2024,"Wed, 31 Jan 2024 18:30 GMT",q\n',
    floats .. "name\tnote\nAnn Lee\t\nBo\t12 Main St\n1984\t<5\n",
    words = {"\xef\xbb\xbf", "\xe2\x88\x92", "\xc2\xa0", "\xe2\x80\xaf", "```", "#N/A", "true",
             "inf", "1D3", "'=", ",000", "e-400", "18446744073709551615", "\0\0\xfe\xff",
             "2024-02-29", "12/31/68", "0001-01-01", "1970-01-01 00:00:00.001", " 24:00", "Sept",
             " AM", " UTC", "-08", "Total", "9007199254740993"},
  },
}

local function write(name, text)
  local file <close> = assert(io.open(folder .. "/" .. name, "wb"))
  assert(file:write(text))
end

for i, seed in ipairs(targets[target]) do write(("%s/seed-%d"):format(target, i), seed) end
local lines = {}
for i, word in ipairs(targets[target].words) do
  lines[i] = '"' .. word:gsub(".", function(c) return ("\\x%02x"):format(c:byte()) end) .. '"\n'
end
write(target .. ".dict", table.concat(lines))
