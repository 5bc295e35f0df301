-- Use after x:free() is an error, wherever the array is given.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

local makers = {
  v = function() return np.array{1.0, 2.0, 3.0} end,
  i = function() return np.array{1, 2, 3} end,
  m = function() return np.array{{4.0, 1, 0}, {1, 5, 1}, {0, 1, 6}} end,
  n = function() return np.array(2) end,
  p = function() return np.array(0.5) end,
}

local function nothing() end

-- Arguments, with the makers' letters for arrays. Any function that takes a list is tested on it.
local calls = {
  {"v"}, {"i"}, {"m"}, {"n"}, {"p"}, {{"v", "v"}}, {{"n", "n"}},
  {"v", "v"}, {"i", "i"}, {"m", "m"}, {"m", "v"}, {"v", "i"}, {"v", "p"}, {"m", "n"}, {"n", "n"},
  {"n", "p"}, {"v", 1}, {"v", 3}, {"v", "float32"}, {"v", "cpu"}, {"v", {"n", 3}}, {"i", {3}},
  {{3}, "p"}, {{"m", "m"}, "n"}, {"n", nothing}, {"p", "n", nothing},
  {"v", "v", "v"}, {"v", "i", "v"}, {"v", "v", "n"}, {"n", "n", "n"}, {"m", 1, "n"}, {"v", "i", 1},
  {"v", 3, "v", 3, "n", 1},
  {"m", {axis = "n"}}, {"v", {weights = "v"}}, {"v", {prepend = "v"}}, {"i", {p = "v"}},
}

-- Makes the arrays of `call`, and lists them.
local function arguments_of(call, arrays)
  if makers[call] then
    arrays[#arrays + 1] = makers[call]()
    return arrays[#arrays]
  end
  if type(call) ~= "table" then return call end
  local copy = {}
  for key, value in pairs(call) do copy[key] = arguments_of(value, arrays) end
  return copy
end

-- Whether `f` took the call; if so, it has refused it with each array freed in turn.
local function refuses_freed(name, f, call, accepted)
  local arrays = {}
  if not pcall(f, table.unpack(arguments_of(call, arrays))) or not pcall(np.sync) then
    pcall(np.sync)
    return false
  end
  for turn = 1, #arrays do
    local fresh = {}
    local arguments = arguments_of(call, fresh)
    fresh[turn]:free()
    local ok, message = pcall(f, table.unpack(arguments))
    if ok or not message:find("freed") then
      accepted[#accepted + 1] = ("%s%s, array %d: %s"):format(name, t.show(call), turn, message)
    end
  end
  return true
end

local function list_functions(prefix, module, into)
  for name, value in pairs(module) do
    if type(value) == "function" then into[prefix .. name] = value end
    if type(value) == "table" then list_functions(prefix .. name .. ".", value, into) end
  end
  return into
end

function suite.test_every_function()
  lu.skipIf(t.gpu, "the binding refuses these, whatever the device")
  local path = os.tmpname()
  local functions = list_functions("", np, {})
  functions.free, functions.help, functions.progress = nil, nil, nil
  local function with_one(f)
    return function(x, more)
      assert(more == nil)
      f(x)
    end
  end
  functions.isdtype = with_one(function(x) np.isdtype(x, "numeric") end)
  functions.sync = with_one(function(x) np.sync(assert(type(x) == "userdata"), x) end)
  functions.save = with_one(function(x) np.save(path, x) end)
  functions.save_named = with_one(function(x) np.save(path, {x = x}) end)
  functions.savetxt = with_one(function(x) np.savetxt(path, x) end)
  for _, name in ipairs{"plot", "scatter", "bar", "hist", "contour", "imshow"} do
    functions[name] = with_one(function(x) np[name](x, {file = path .. ".svg"}) end)
  end
  functions.errorbar = with_one(function(x) np.errorbar(x, {yerr = 1, file = path .. ".svg"}) end)
  local sparse = np.sparse.csr(makers.m())
  for name, call in pairs{
    apply_along_axis = function(x) np.apply_along_axis(np.sum, 1, x) end,
    einsum = function(x) np.einsum("i,i", x, x) end,
    piecewise = function(x) np.piecewise(x, {{true, false, true}}, {1, 2}) end,
    select = function(x) np.select({{true, false, true}}, {x}) end,
    ["random.multinomial"] = function(x) np.random.multinomial(x, {0.5, 0.5}) end,
    ["random.triangular"] = function(x) np.random.triangular(0, x, 9) end,
    ["sparse.divide"] = function(x) np.sparse.divide(sparse, x) end,
    ["sparse.matmul"] = function(x) np.sparse.matmul(sparse, x) end,
    ["sparse.multiply"] = function(x) np.sparse.multiply(sparse, x) end,
  } do functions[name] = with_one(call) end
  local untested, accepted = {}, {}
  for name, f in pairs(functions) do
    local tested = false
    for _, call in ipairs(calls) do tested = refuses_freed(name, f, call, accepted) or tested end
    if not tested then untested[#untested + 1] = name end
  end
  os.remove(path)
  os.remove(path .. ".svg")
  table.sort(accepted)
  lu.assertEquals(accepted, {})
  lu.assertItemsEquals(untested, {
    "clock", "device", "dofile", "explain", "get_printoptions", "load", "loadtxt", "mask_indices",
    "factorize", "read_csv", "write_csv",
    "random.get_state", "random.set_state", "sparse.astype", "sparse.conj", "sparse.diagonal",
    "sparse.find", "sparse.negative", "sparse.to", "sparse.toarray", "sparse.transpose", "stats",
    "timeit"})
end

function suite.test_operators_keys_and_fields()
  local x, live = np.array{{1, 2}, {2, 1}}, np.array{{1, 2}, {2, 1}}
  lu.assertEquals(x[1][2], 2) -- a row is cached
  x:free()
  local function refuses(code)
    t.fails(function() assert(load("local x, live = ...; " .. code))(x, live) end, "freed")
  end
  for expression in ([[x+live live-x 2*x x/2 x//2 x%2 x^2 -x ~x x&1 1|x x~1 x<<1 x>>1 x<1 1<=x
      x==live 1~=x #x x[1] x[1][2] x["1:2"] x[{1,1}] x[live] live[x] live[{x,1}] x.shape x.T
      x.dtype x.ndim x.size x.device x:sum() x.."" math.floor(x) ipairs(x)(x,0)]]):gmatch("%S+") do
    refuses("return " .. expression)
  end
  for statement in ([[x[1]=1 x[{1,1}]=1 x["1:2"]=1 live[1]=x live[x]=1 live[{1,1}]=x
      live:set(x)]]):gmatch("%S+") do
    refuses(statement)
  end
  t.same(live, {{1, 2}, {2, 1}})
end

return suite
