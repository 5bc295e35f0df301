-- What np.load and np.save refuse.
local lu = require "luaunit"
local np = require "neap"
local files = require "files"
local oracle = require "oracle"
local support = require "support"

local fails, refused = support.fails, support.refused
local npy, path, safetensors, save = files.npy, files.path, files.safetensors, files.save

local suite = {tearDown = files.tear_down}

local function assert_unreadable(name, bytes, ...)
  local file = files.write(name, bytes)
  refused(function() np.load(file) end, "load: cannot read", file, ...)
end

function suite.test_what_is_no_array_file()
  refused(function() np.load(path "missing.npy") end, "missing.npy", "No such file")
  refused(function() np.load(path "") end, "not a regular file")
  assert(os.execute("mkfifo " .. path "pipe"))
  refused(function() np.load(path "pipe") end, "not a regular file")
  assert_unreadable("x.npy", "", "empty")
  assert_unreadable("x.csv", "1,2,3\n4,5,6\n", "loadtxt")
  assert_unreadable("x.safetensors", "version https://git-lfs.github.com/spec/v1\n", "Git LFS")
end

function suite.test_pickles()
  oracle.run([[
import pickle, zipfile
np.save(p + 'objects.npy', np.array([{}]))
np.savez(p + 'objects.npz', a=np.array([{}]), b=np.arange(2))
with open(p + 'plain.npy', 'wb') as f: pickle.dump(np.arange(3), f)
with zipfile.ZipFile(p + 'model.pt', 'w') as f: f.writestr('model/data.pkl', pickle.dumps(1))]],
    {p = path ""})
  for _, name in ipairs{"objects.npy", "objects.npz", "plain.npy", "model.pt"} do
    refused(function() np.load(path(name)) end, "pickles are refused")
  end
  support.same(np.load(path "objects.npz", {name = "b"}), {0, 1})
end

function suite.test_a_foreign_type_is_named()
  for descr, name in pairs{["<c32"] = "clongdouble", ["<f16"] = "longdouble", ["<U3"] = "str",
                           ["|S3"] = "bytes", ["<M8[ns]"] = "datetime64", ["|V4"] = "void",
                           ["<i3"] = "'<i3'"} do
    assert_unreadable("x.npy", npy(descr, "(0,)"), name, "not supported")
  end
end

function suite.test_a_file_cut_at_any_byte()
  local x = np.array{1, 2}
  for _, whole in ipairs{save("x.npy", x), save("x.npz", {x = x}), save("x.safetensors", {x = x}),
                         save("small.npz", {x = x}, {compress = true})} do
    local bytes = files.read(whole)
    for length = 9, #bytes - 1 do assert_unreadable("cut", bytes:sub(1, length), "cut off") end
    for length = 0, 8 do assert_unreadable("cut", bytes:sub(1, length)) end
  end
end

-- Each byte is data or padding, or else its damage is noticed.
function suite.test_a_damaged_archive_never_gives_other_values()
  for _, compress in ipairs{false, true} do
    local bytes = files.read(save("x.npz", {x = {1, 2}}, {compress = compress}))
    local noticed = 0
    for at = 1, #bytes do
      local damaged = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 4) .. bytes:sub(at + 1)
      local ok, x = pcall(np.load, files.write("y.npz", damaged), {name = "x", device = "cpu"})
      if ok then support.typed(x, "int64", {1, 2}, "byte " .. at) else noticed = noticed + 1 end
    end
    lu.assertTrue(noticed > #bytes // 2)
  end
end

function suite.test_a_header_that_claims_too_much_takes_no_memory()
  local gigabyte = npy("|u1", "(1000000000,)", "abc")
  files.write("1.npy", gigabyte)
  files.write("2.safetensors",
    safetensors('{"w":{"dtype":"U8","shape":[1000000000],"data_offsets":[0,1000000000]}}', "abc"))
  files.write("3.safetensors",
    safetensors('{"w":{"dtype":"U8","shape":[1000000000],"data_offsets":[0,3]}}', "abc"))
  oracle.run([[
import zipfile
for name, method, lie in (('4', 0, 0), ('5', 0, 10**9), ('6', 8, 10**9)):
    with zipfile.ZipFile(p + name + '.npz', 'w', method) as f:
        f.write(p + '1.npy')
        f.filelist[0].file_size += lie]], {p = path ""})
  local body = {}
  for _, name in ipairs{"1.npy", "2.safetensors", "3.safetensors", "4.npz", "5.npz", "6.npz"} do
    refused(function() np.load(path(name)) end, "load: cannot read", " 1000000")
    body[#body + 1] = ("pcall(np.load, %q)"):format(path(name))
  end
  lu.assertEquals(support.extra_peak("", table.concat(body, "\n")), 0)
  assert_unreadable("x.npy", "\x93NUMPY\2\0\255\255\255\127{}", "claims to be")
  assert_unreadable("x.safetensors", string.pack("<i8", -1) .. "{}", "claims 18446744073709551615")
end

function suite.test_damaged_npy_headers()
  for shape, reason in pairs{["(-1,)"] = "an extent", ["(1.5,)"] = "')'", ["3"] = "a shape",
                             ["(99999999999999999999,)"] = "too large",
                             ["(4294967296, 4294967296)"] = "too large",
                             ["(0, 4294967296, 4294967296)"] = "too large",
                             ["(1, 1, 1, 1, 1, 1, 1, 1, 1)"] = "8 axes",
                             ["(), 'shape': ()"] = "repeated key 'shape'",
                             ["(), 'more': 1"] = "key 'more'", ["()} x"] = "its end"} do
    assert_unreadable("x.npy", npy("|u1", shape, "a"), reason)
  end
  assert_unreadable("x.npy", files.npy_with_header("{'descr': '|u1', 'shape': ()}", "a"),
    "lacks 'fortran_order'")
  assert_unreadable("x.npy", (npy("|u1", "()", "a"):gsub("\1", "\4", 1)), "version 4.0")
end

function suite.test_damaged_safetensors_headers()
  local function tensor(name, shape, offsets)
    return ('"%s":{"dtype":"U8","shape":%s,"data_offsets":%s}'):format(name, shape, offsets)
  end
  local a = tensor("a", "[2]", "[0,2]")
  for fields, reason in pairs{[a .. "," .. tensor("b", "[3]", "[1,4]")] = "'a' and 'b' overlap",
                              [a .. "," .. tensor("b", "[1]", "[3,4]")] = "a gap before 'b'",
                              [a .. "," .. a] = "duplicate", [a] = "last 2 bytes",
                              [tensor("a", "[4]", "[4,0]")] = "data_offsets",
                              [tensor("a", "[-4]", "[0,4]")] = "no valid shape",
                              [tensor("a", "[5]", "[0,4]")] = "takes 5 bytes",
                              ['"a":{"shape":[4],"data_offsets":[0,4]}'] = "no valid dtype",
                              ['"__metadata__":{"k":1}'] = "'k' is no string",
                              ['"a":' .. ("["):rep(5000)] = "damaged"} do
    assert_unreadable("x.safetensors", safetensors("{" .. fields .. "}", "abcd"), reason)
  end
end

function suite.test_bad_arguments_to_load()
  local file = save("x.npy", {1})
  refused(function() np.load(1) end, "the path must be a string")
  refused(function() np.load(file .. "\0") end, "NUL")
  refused(function() np.load(file, "w") end, "a table of options")
  refused(function() np.load(file, {mmap_mode = "r"}) end, "unknown option 'mmap_mode'")
  refused(function() np.load(file, {name = "w"}) end, "no array 'w'", "one with no name")
  refused(function() np.load(file, {device = "cuda", pinned = true}) end, "pinned")
end

function suite.test_bad_arguments_to_save_touch_nothing()
  local x = np.array{1}
  fails(function() save("x.npy", {x = x}) end, "takes one array")
  fails(function() save("x.npz", x) end, "takes arrays by name")
  fails(function() save("x.csv", x) end, "savetxt")
  fails(function() save("x.npy") end, "the value must be an array")
  fails(function() save("x.safetensors", {x = "text"}) end, "entry x is no array", "needs .npz")
  fails(function() save("x.safetensors", {x, y = x}) end, "entry [1]", "needs .npz")
  fails(function() save("x.safetensors", {["\255"] = x}) end, 'entry ["%FF"]', "needs .npz")
  fails(function() save("x.npy", {{1}, {1, 2}}) end, "ragged")
  fails(function() save("x.npz", {[("n"):rep(70000)] = x}) end, "too long")
  fails(function() save("x.npy", x, {compress = true}) end, "compress")
  fails(function() save("x.npz", {x = x}, {metadata = {k = "v"}}) end, "only a .safetensors")
  fails(function() save("x.safetensors", {x = x}, {compress = true}) end, "only a .npz")
  fails(function() save("x.safetensors", {x = x}, {metadata = {k = 1}}) end, "metadata.k")
  fails(function() save("x.safetensors", {__metadata__ = x}) end, "reserves")
  fails(function() save("no/x.npy", x) end, "cannot write", "No such file")
  fails(function() np.when(x, function() save("x.npy", x) end) end, "inside np.when")
  local listing <close> = assert(io.popen("ls -A " .. path ""))
  lu.assertEquals(listing:read("a"), "")
end

function suite.test_an_error_of_queued_work_leaves_the_old_file()
  local file = save("x.npy", {1})
  local wrong = np.array{1, 2}[np.array{3}]
  fails(function() np.save(file, wrong) end, "out of range")
  support.same(np.load(file), {1})
end

function suite.test_no_failure_leaves_a_file_open()
  local function open_files()
    local stat <close> = assert(io.open("/proc/self/stat"))
    local listing <close> = assert(io.popen(("ls -l /proc/%d/fd"):format(stat:read("n"))))
    return select(2, listing:read("a"):gsub(path(""):gsub("%p", "%%%0"), ""))
  end
  local archive, cut = save("x.npz", {x = {1}}), files.write("cut.npz", "PK\3\4 and no more")
  local held <close> = assert(io.open(cut))
  collectgarbage("stop")
  local results = {(pcall(np.load, archive)), (pcall(np.load, archive, {name = "y"})),
                   (pcall(np.load, cut)), open_files()}
  collectgarbage("restart")
  lu.assertEquals(results, {true, false, false, 1}, io.type(held))
end

return suite
