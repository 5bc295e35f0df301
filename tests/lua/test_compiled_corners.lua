-- Rare paths of the translator, which random programs seldom take. Each is the body of a loop,
-- which must be compiled, and must leave what Lua's interpreter leaves, or fail as it does.
local compiled = require "compiled"
local lu = require "luaunit"
local np = require "neap"

local suite = {}

-- `late` is true once, well after the loop was compiled.
local PROGRAM = [[
local np, kept, log = ...
local x, mask = np.array{1.5, 2.5, 3.5, 4.5}, np.array{true, false}
local single, unsigned = np.array({0}, "float32"), np.array({0}, "uint64")
local frozen = np.broadcast_to(x, {1, 4})[1]
local guarded = setmetatable({}, {__newindex = function(_, key, v) log(key, v) end})
local sum, last, list = 0, 0, {0}
local function get_last() return last end
local function store(n) x[1] = n return n, -n, 2 * n end
local function some(n) if n %% 100 > 0 then return n, n end end
local function constant(n) return function() return n end end
local function finish() return sum, last, list, x, single, unsigned end
kept[1] = finish
for i = 1, 300 do
  local late = i == 250
  %s
end]]

local BODIES = {
  -- Exits
  a_draw_of_lua_is_not_repeated = "sum = sum + math.random(9) if late then log() end",
  a_list_store_is_not_repeated = "list[1] = list[1] + 1 if late then log() end",
  results_wait_for_an_open_call = "if late then log(i, store(i)) end",
  results_wait_for_two_open_calls = "if late then log(math.max(store(i))) end",
  a_table_has_two_names = "local a = {i} local b = a for _ = 1, i % 3 do "
    .. "if i == 7 then b = nil end end if late then log(a == b) end",
  a_shape_is_held = "local shape = x[{{1, i % 4 + 1}}].shape x[1] = i if late then log(shape) end",

  -- Joins
  only_a_closure_reads_a_variable = "if late then last = 'word' end",
  a_variable_is_read_after_an_exit = "local v = i if late then v = 'word' end x[1] = i "
    .. "if i > 240 then log(v) end",
  nil_passes_along_a_chain = "local a, b, c, d, e = i > 1, i > 2, i > 3, i > 4, i > 5 "
    .. "for j = 1, 9 do sum = sum + (a == nil and 1 or 0) a, b, c, d = b, c, d, e "
    .. "if j == 2 then e = nil else e = j > 3 end end",
  one_array_is_read_only = "local target = not late and x or frozen target[2] = i",
  either_of_two_tables = "local t = late and {1} or {2, 3} sum = sum + t[1] + #t",
  the_second_operand_reads_the_target = "local v = i % 2 == 0 and i last = v or last + 1 "
    .. "sum = sum + last",
  one_copy_of_a_loop_has_no_float = "local t, half = {1, 2, i}, i / 2 for j = 1, 3 do "
    .. "sum = sum + t[j] if i == (j == 2 and half) then sum = 0 end end",
  returns_differ_in_number = "sum = sum + #{some(i)}",

  -- Closures and tables
  a_closure_is_returned = "if late then local f, m = constant(i), 5 sum = f() + m end",
  a_closure_outlives_its_block = "if late then local f do local n = i f = function() return n end "
    .. "end local m = 5 sum = f() * m end",
  a_table_holds_itself = "if i > 290 then local t = {} t.me = t sum = sum + (t.n or 1) t.n = 5 end",
  a_table_ends_in_nil = "sum = sum + #{1, not late and 2 or nil}",
  a_new_field_calls_a_metamethod = "if late then guarded.field = i end",
  each_copy_of_a_loop_makes_its_own_table = "local t = {0} for _, d in ipairs{1, 2, 3} do "
    .. "local old = t t = {d} sum = sum + old[1] end",
  the_truth_of_an_array = "if late and mask then sum = 1 end",

  -- Numbers
  an_integer_is_no_float = "if 2 ^ 53 + i % 2 * 2 < 9007199254740993 then sum = sum + 1 end",
  a_limit_is_beyond_the_integers = "for _ = math.maxinteger, late and 1e30 or 2 ^ 62, -(1 << 62) "
    .. "do sum = sum + 1 end",
  a_limit_is_not_a_number = "for _ = 3, late and 0 / 0 or 1, -1 do sum = sum + 1 break end",
  an_integer_is_rounded_once = "single[1] = (1 << 53) + (1 << 29) + i // 300",
  a_negative_float_is_not_unsigned = "unsigned[1] = -i unsigned[1] = late and -1.0 or 1.0",
  a_boolean_is_stored_as_a_number = "x[1], x[2] = late, late or i sum = sum + x[1] + x[2]",

  -- Ranges
  a_range_runs_backwards = "sum = sum + #x[{{late and 4 or 1, 2}}]",
  a_range_is_empty = "sum = sum + #x[{{late and 3 or 1, 2}}]",
  a_range_has_no_step = "sum = sum + #x[{{1, 4, late and 0 or i}}]",
}

for name, body in pairs(BODIES) do
  local program = assert(load(PROGRAM:format(body), "=" .. name))
  suite["test_" .. name] = function()
    compiled.enters(1, math.huge, function()
      local kept, logged = {}, {}
      local function log(...) logged[#logged + 1] = table.pack(...) end
      local ok, message = pcall(program, np, kept, log)
      return ok, message, logged, kept[1]()
    end)
  end
end

function suite.test_a_step_only_looks_constant()
  local function count(step)
    local counted = 0
    for i = 1, 900, step or 2 do counted = counted + i end
    return counted
  end
  lu.assertEquals(compiled.throughout(function() return count(3) end), 134850)
end

return suite
