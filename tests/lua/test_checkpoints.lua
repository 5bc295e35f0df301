-- np.save and np.load of nested tables.
local lu = require "luaunit"
local np = require "neap"
local files = require "files"
local oracle = require "oracle"
local support = require "support"

local fails, refused, typed = support.fails, support.refused, support.typed
local path, save = files.path, files.save

local suite = {tearDown = files.tear_down}

local function round_trip(value, options)
  return np.load(save("x.npz", value, options or {checkpoint = true}))
end

local function bits(value)
  return math.type(value) == "float" and ("float %q"):format(("d"):pack(value))
    or type(value) .. " " .. tostring(value)
end

-- Of a table without cycles.
local function assert_kept(actual, expected, where)
  where = where or ""
  lu.assertEquals(type(actual), type(expected), where)
  if type(expected) == "userdata" then
    lu.assertEquals(actual.shape, expected.shape, where)
    typed(actual, expected.dtype, expected, where)
  elseif type(expected) == "table" then
    for key, item in next, expected do assert_kept(actual[key], item, where .. "/" .. bits(key)) end
    for key in next, actual do lu.assertNotNil(rawget(expected, key), where .. "/" .. bits(key)) end
  else
    lu.assertEquals(bits(actual), bits(expected), where)
  end
end

local function member_names(file)
  return oracle.run("[n for n in np.load(p) if not n.startswith('__neap__')]", {p = file})
end

local function awkward_values()
  return {
    numbers = {one = 1, float = 1.0, nan = 0 / 0, other_nan = -(0 / 0), zero = -0.0, tiny = 5e-324,
               most = math.maxinteger, least = math.mininteger, up = math.huge, down = -math.huge},
    yes = true, no = false,
    strings = {empty = "", text = "größe 😀", inner = "a\0b", last = "a\0", bytes = "\255\192\128",
               surrogate = "\u{d800}"},
    lists = {integers = {1, math.maxinteger}, floats = {1.0, 0 / 0}, mixed = {0, 0.5, -0.0, 2.0},
             wide = {(1 << 53) + 1, 0.5}, flags = {true, false}, words = {"", "é", "a\0b"},
             blanks = {"", ""}, blobs = {"a\0", "", "\255"}, any = {1, "1", true, {}},
             rows = {{1, 2}, {3}}},
    empty = {}, holes = {1, nil, 3}, both = {1, 2, n = 2},
    keys = {[1] = "integer", ["1"] = "string", [0] = 0, [-1] = -1, [1.5] = 1.5, [true] = 1,
            [false] = 0, ["true"] = 2, [""] = 3, ["\0"] = 4, ["\255"] = 5, ["%FF"] = 6,
            [math.huge] = 7, [("é"):rep(40000)] = 8},
    ["a/b"] = 1, a = {b = 2, ["b~2"] = 3}, ["a.b"] = 4, ["lists/blobs/bytes"] = 5,
    __neap__ = {entries = 6, strings = {"\255"}}, ["__neap__/entries"] = 7,
  }
end

function suite.test_every_value_comes_back_as_it_was()
  local state = awkward_values()
  state.arrays = {np.array{{1, 2}}.T, np.array(2.5, "float32"), np.array(true), np.zeros{0, 2}}
  for _, compress in ipairs{false, true} do
    assert_kept(round_trip(state, {compress = compress}), state)
  end
  oracle.run("[a for a in np.load(p, allow_pickle=False).values()] and None", {p = path "x.npz"})
end

function suite.test_so_does_a_value_that_stays_in_the_index()
  support.skip_on_standin()
  local state = support.list(1001, function(i) return i % 2 == 0 end)
  state.values = awkward_values()
  assert_kept(round_trip(state), state)
  lu.assertEquals(member_names(path "x.npz"), {})
end

function suite.test_any_table_may_be_the_whole()
  for _, value in ipairs{{}, {1, 2}, {"a"}, {np.array{1}, np.array{2.5}}, {x = 1}, {[5] = {}}} do
    assert_kept(round_trip(value), value)
  end
  assert_kept(round_trip({np.array{1}, 2}, {}), {np.array{1}, 2})
  assert_kept(np.load(save("no_suffix", {"a", 2})), {"a", 2})
end

function suite.test_numpy_finds_entries_under_their_paths()
  oracle.run([[
import scipy.sparse
f = np.load(p, allow_pickle=False)
match(f['model/layers/2/w'], np.array([3, 4], 'float32'))
match(f['step'], np.array(7)); match(f['losses'], np.array([1, 0.5]))
assert f['title'] == 'größe' and f['cities'].tolist() == ['Oslo', '', 'Köln']
assert f['raw'].tobytes() == b'\xff\0' and f['1'] == 'string' and f['1~2'] == 'integer'
A = scipy.sparse.csr_array((f['A/data'], f['A/indices'], f['A/indptr']), f['A/shape'])
assert A.toarray().tolist() == [ [0, 5, 0], [6, 0, 0] ] ]],
    {p = save("x.npz", {model = {layers = {{}, {w = np.array({3, 4}, "float32")}}}, step = 7,
      losses = {1, 0.5}, title = "größe", cities = {"Oslo", "", "Köln"}, raw = "\255\0",
      [1] = "integer", ["1"] = "string",
      A = np.sparse.csr({{0, 5, 0}, {6, 0, 0}}, {device = "cpu"})})})
end

function suite.test_a_table_that_serves_as_arrays_is_no_checkpoint()
  local x = np.array{1, 2}
  local flat = {x = x, n = 1, list = {1, 2.5}, rows = {x, {3, 4}}, none = {}, __neap__ = {1}}
  local loaded = round_trip(flat, {})
  lu.assertEquals(oracle.run("list(np.load(p))", {p = path "x.npz"}),
    {"__neap__", "list", "n", "none", "rows", "x"})
  typed(loaded.rows, "int64", {{1, 2}, {3, 4}})
  typed(loaded.__neap__, "int64", {1})
  assert_kept(round_trip(flat), flat)
end

function suite.test_what_is_shared_stays_shared()
  local w, list, inner = np.array{1.0, 2.0}, {1, 2}, {}
  local state = {a = {w = w, list = list, inner = inner}, b = {w, list, inner}}
  state.self, inner.up = state, state.a
  local got = round_trip(state)
  lu.assertTrue(rawequal(got.a.w, got.b[1]) and got.a.list == got.b[2] and got.a.inner == got.b[3])
  lu.assertTrue(got.self == got and got.a.inner.up == got.a)
  lu.assertEquals(member_names(path "x.npz"), {"a/list", "a/w"})
  local loop = {}
  loop[1] = loop
  got = round_trip({loop = loop}, {}).loop
  lu.assertIs(got[1], got)
end

function suite.test_depth_has_no_limit()
  support.skip_on_standin()
  local chain = {x = np.array{1}}
  for _ = 1, 5000 do chain = {next = chain} end
  local got, depth = round_trip(chain), 0
  while got.next do got, depth = got.next, depth + 1 end
  lu.assertEquals({depth, got.x[1]}, {5000, 1})
end

function suite.test_many_values_take_few_members()
  support.skip_on_standin()
  local state = {x = np.zeros(3), ids = {}, records = {}}
  state.words = support.list(20000, function(i) return "w" .. i end)
  state.uneven = support.list(2000, function(i) return i == 1 and ("x"):rep(10000) or "" end)
  for i = 1, 2000 do state.ids["w" .. i], state.records[i] = i, {step = i, at = {i, i}} end
  assert_kept(round_trip(state), state)
  lu.assertEquals(member_names(path "x.npz"), {"words", "uneven/bytes", "uneven/lengths", "x"})
end

function suite.test_only_the_fields_of_an_object_are_kept()
  local meta = {__index = error, __len = error, __pairs = error, __eq = error}
  local got = round_trip{list = setmetatable({1, 2}, meta), object = setmetatable({k = "v"}, meta),
                         shape = np.zeros{2, 3}.shape}
  assert_kept(got, {list = {1, 2}, object = {k = "v"}, shape = {2, 3}})
  lu.assertNil(getmetatable(got.object))
end

function suite.test_generators_go_on()
  local whole, part = np.random.generator(7), np.random.generator(7, {first = 2, last = 3})
  whole:random()
  local got = round_trip({whole = whole, part = part, state = whole:get_state()}, {})
  lu.assertEquals(got.state, got.whole:get_state())
  lu.assertEquals(got.whole:random(), whole:random())
  support.same(got.part:random{2, device = "cpu"}, part:random{2, device = "cpu"})
end

function suite.test_sparse_matrices()
  for _, dense in ipairs{{{0, 0, 0}, {0, 2.5, 1}, {3, 0, 0}, {0, 0, 0}}, {{0.0, 0}}, {{1.5}}} do
    local file = save("x.npz", {A = np.sparse.csr(dense, {device = "cpu"})})
    typed(np.load(file, {device = "cpu"}).A:toarray(), "float64", dense)
  end
  support.skip_on_standin()
  local got = np.load(save("x.npz", np.sparse.csr({{0, 2.0}}, {device = "cpu"})))
  lu.assertEquals(got.device, np.device())
  support.same(got.data, {2})
end

function suite.test_arrays_go_to_the_device_with_no_wait()
  local file = save("x.npz", {a = {x = np.array{1}}, s = "s", n = 1, list = {1}})
  lu.assertEquals(np.load(file, {device = "cpu"}).a.x.device, "cpu")
  local queued, got
  local cost = support.cost(function() queued, got = np.ones(2) + 1, np.load(file) end)
  lu.assertEquals({got.a.x.device, cost.syncs, cost.launches}, {np.device(), 0, 0})
  support.same(queued, {2, 2})
end

function suite.test_one_entry_by_name()
  local state = {big = np.zeros{100000, device = "cpu"}, done = false, ["a/b"] = {n = 1},
                 model = {{w = np.array{1}}, title = "t"}, A = {"\255"}}
  local file = save("x.npz", state)
  for name, value in pairs{model = state.model, ["model/1/w"] = state.model[1].w, done = false,
                           ["model/title"] = "t", ["a/b"] = {n = 1}, A = state.A} do
    assert_kept(np.load(file, {name = name}), value, name)
  end
  typed(np.load(file, {name = "A/bytes"}), "uint8", {255})
  support.at_most(support.extra_peak("", ("np.load(%q, {name = 'model'})"):format(file)), 100000)
  refused(function() np.load(file, {name = "model/2"}) end, "no array 'model/2'")
end

function suite.test_the_same_table_gives_the_same_bytes()
  local up, down = {}, {}
  for i = 1, 50 do up["k" .. i], down["k" .. 51 - i] = "v" .. i, "v" .. 51 - i end
  lu.assertEquals(files.read(save("up.npz", up)), files.read(save("down.npz", down)))
end

function suite.test_what_cannot_be_kept_is_named_and_the_old_file_stays()
  local file, freed = save("x.npz", {s = "old"}), np.zeros(1)
  freed:free()
  refused(function() np.save(file, {m = {{f = print}}}) end, "save: m[1].f is a function")
  refused(function() np.save(file, {["a b"] = io.stdout}) end, '["a b"] is a userdata')
  refused(function() np.save(file, {1, coroutine.create(print)}) end, "[2] is a coroutine")
  refused(function() np.save(file, {a = {x = freed}}) end, "a.x is a freed array")
  refused(function() np.save(file, {a = {[{}] = 1}}) end, "a has a table as a key")
  refused(function() np.save(file, {[np.zeros(2)] = 1}) end, "the table has an array as a key")
  refused(function() np.save(file, 1, {checkpoint = true}) end, "must be a table")
  refused(function() np.save(file, {s = ""}, {metadata = {k = "v"}}) end, "only a .safetensors")
  refused(function() np.save(path "x.npy", {}, {checkpoint = true}) end, "needs .npz")
  refused(function() np.save(path "x.csv", {s = ""}) end, "would not be text")
  local wrong = np.array({1, 2}, {device = "cpu"})[np.array({3}, {device = "cpu"})]
  fails(function() np.save(file, {a = {x = wrong}}) end, "out of range")
  lu.assertEquals(np.load(file), {s = "old"})
end

-- ---- Files that neap has not just written ----

local function stored_state()
  local generator = np.random.generator(42, {first = 2, last = 3})
  local shared = {[1.5] = {}, [true] = {}}
  return {x = np.array({{1, 2}}, "int16"), step = 7, title = "größe", raw = "\255\0",
          words = {"a", "bc"}, losses = {1, 0.5}, blobs = {"\255", ""}, g = generator,
          A = np.sparse.csr({{0, 5}, {6, 7}}, {device = "cpu"}), shared, shared,
          bulk = table.move({true, -3, 0.25, "s"}, 1, 4, 1, support.list(1001, math.abs))}
end

local STORED = debug.getinfo(1, "S").source:match("^@(.*)/") .. "/checkpoint_1.npz"

-- Users have such files. This one must never be written anew.
function suite.test_version_1_still_loads()
  local got, expected = np.load(STORED, {device = "cpu"}), stored_state()
  typed(got.A:toarray(), "int64", {{0, 5}, {6, 7}})
  support.same(got.g:random{2, device = "cpu"}, expected.g:random{2, device = "cpu"})
  lu.assertIs(got[1], got[2])
  got.A, got.g, expected.A, expected.g = nil, nil, nil, nil
  assert_kept(got, expected)
end

local function edited(code)
  oracle.run(("f = dict(np.load(old))\n%s\nnp.savez(new, **f)"):format(code),
    {old = STORED, new = path "edited.npz"})
  return np.load(path "edited.npz", {device = "cpu"})
end

function suite.test_values_may_be_edited_in_numpy()
  support.skip_on_standin()
  local got = edited("f.update(step=0.5, title='é', words=np.array(['xyz'], '>U9'), x=[1.5])")
  assert_kept({got.step, got.title, got.words, got.x}, {0.5, "é", {"xyz"}, np.array{1.5}})
end

function suite.test_an_edit_that_breaks_the_checkpoint_is_an_error()
  support.skip_on_standin()
  for code, reason in pairs{
    ["f['__neap__'] = 'neap-checkpoint:2'"] = "version 2", ["f['__neap__'] = 'x'"] = "damaged",
    ["del f['x']"] = "lacks 'x'", ["del f['__neap__/entries']"] = "lacks",
    ["f['more'] = 1"] = "no place for 'more'", ["f['x'] = 'text'"] = "'x' is not",
    ["f['step'] = [1, 2]"] = "'step' is not", ["f['words'] = [['a']]"] = "'words' is not",
    ["f['title'] = np.array(0xd800, 'u4').view('U1')"] = "'title' is not",
    ["f['losses'] = [1.0]"] = "'losses' is not", ["f['blobs/lengths'][:] = 2, -1"] = "'blobs'",
    ["f['A/indices'][0] = 2"] = "'A' is not", ["f['A/indices'][1:] = 1, 0"] = "'A' is not",
    ["f['A/indptr'][1] = 9"] = "'A' is not", ["f['A/data'] = [1]"] = "'A' is not",
    ["f['g/state'] = 'x'"] = "state", ["f['__neap__/entries'] = [1]"] = "damaged",
  } do
    fails(function() edited(code) end, "load: ", reason)
  end
end

function suite.test_a_damaged_index_is_an_error_or_some_table()
  support.skip_on_standin()
  local state = {a = {1, "s", {}}, b = {2}}
  state.a[4] = state
  local count = oracle.run([=[[np.savez(f'{new}{n}.npz', **{**f, '__neap__/entries': np.where(
      np.arange(e.size).reshape(e.shape) == n // 4, (-1, 0, 5, 2**63 - 1)[n % 4], e)})
    for f in [dict(np.load(old))] for e in [f['__neap__/entries']]
    for n in range(4 * e.size)].__len__()]=], {old = save("x.npz", state), new = path ""})
  local noticed = 0
  for n = 0, count - 1 do
    local ok, got = pcall(np.load, path(n .. ".npz"))
    if ok then lu.assertIsTable(got) else lu.assertStrContains(got, "load: cannot read") end
    noticed = noticed + (ok and 0 or 1)
  end
  lu.assertTrue(noticed > count // 2)
end

return suite
