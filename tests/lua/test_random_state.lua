-- A generator's saved state. Users keep these for ever.
local lu = require "luaunit"
local np = require "neap"
local t = require "support"

local suite = {}

-- Seed 42, after three draws. Never change this: add a later version beside it.
local VERSION_1 = "neap-random:1:000000000000002a:0000000000000003:ccc7eeff"

local function after_three_draws()
  local generator = np.random.generator(42)
  for _ = 1, 3 do generator:random{device = "cpu"} end
  return generator
end

local function restored(state)
  local generator = np.random.generator(0)
  generator:set_state(state)
  return generator
end

local function next_numbers(generator) return generator:random{4, device = "cpu"}:totable() end

function suite.test_version_1_is_written_and_restored()
  lu.assertEquals(after_three_draws():get_state(), VERSION_1)
  local wanted = next_numbers(after_three_draws())
  t.same(next_numbers(restored(VERSION_1)), wanted)
  t.same(next_numbers(restored(" " .. VERSION_1 .. "\r\n")), wanted)
  t.same(next_numbers(restored(np.array({VERSION_1:byte(1, -1)}, "uint8"))), wanted)
end

function suite.test_every_bit_of_the_seed_is_kept()
  for _, seed in ipairs{0, -1, math.mininteger, math.maxinteger} do
    local generator = np.random.generator(seed)
    t.same(next_numbers(restored(generator:get_state())), next_numbers(generator))
  end
end

function suite.test_a_checkpointed_run_resumes_with_the_same_numbers()
  local function advance(x, steps)
    for _ = 1, steps do x = np.random.binomial(x + 50, 0.5) end
    return x
  end
  local path = os.tmpname()
  np.random.seed(8)
  local x = advance(np.zeros({20}, "int64"), 10)
  np.save(path .. ".npz", {x = x, random = np.random.get_state("array")})
  local wanted = advance(x, 10)
  np.random.seed(9)
  local saved = np.load(path .. ".npz")
  assert(os.remove(path) and os.remove(path .. ".npz"))
  np.random.set_state(saved.random)
  t.same(advance(saved.x, 10), wanted)
end

function suite.test_any_change_or_cut_is_refused()
  local generator = np.random.generator(1)
  local before = generator:get_state()
  local function refused(state) t.fails(function() generator:set_state(state) end, "set_state") end
  for i = 1, #VERSION_1 do
    refused(VERSION_1:sub(1, i - 1))
    refused(VERSION_1:sub(1, i - 1) .. VERSION_1:sub(i + 1))
    for bit = 0, 7 do
      local flipped = string.char(VERSION_1:byte(i) ~ 1 << bit)
      refused(VERSION_1:sub(1, i - 1) .. flipped .. VERSION_1:sub(i + 1))
    end
  end
  refused(VERSION_1 .. "\0")
  refused(VERSION_1:rep(100))
  refused(np.zeros({0}, "uint8"))
  lu.assertEquals(generator:get_state(), before)
end

function suite.test_the_messages_say_what_is_wrong()
  t.refused(function() np.random.set_state(VERSION_1:sub(1, -2)) end, "damaged")
  t.refused(function() np.random.set_state("neap-random:2:anything") end, "version 2", "newer")
  t.refused(function() np.random.set_state("hello") end, "no generator's state")
  t.refused(function() np.random.set_state(np.zeros{3}) end, "uint8")
  t.refused(function() np.random.set_state(42) end, "get_state")
  t.refused(function() np.random.get_state("json") end, "text", "array")
end

-- ---- Generators for some rows ----

function suite.test_some_rows_are_those_of_the_whole()
  local rates = np.linspace(1, 60, 33):reshape{11, 3}
  local function draws(generator, rate)
    return {generator:random(rate.shape), generator:normal(0, 2, rate.shape),
            generator:poisson(rate), generator:integers(1, 1000, rate.shape)}
  end
  local whole = draws(np.random.generator(7), rates)
  for _, rows in ipairs{{1, 11}, {2, 6}, {11, 11}, {5, 4}} do
    local generator = np.random.generator(7, {first = rows[1], last = rows[2]})
    for i, part in ipairs(draws(generator, rates[{rows}])) do
      t.same(part:totable(), whole[i][{rows}]:totable())
    end
  end
end

function suite.test_rows_past_32_bits_and_through_a_view()
  local first = (1 << 33) + 1
  local function part(from, rows, device)
    local generator = np.random.generator(7, {first = from, last = from + rows - 1})
    return generator:random{rows, 301, device = device}
  end
  local wanted = part(first - 1, 601, "cpu")["2:-1"]:copy()
  lu.assertTrue(np.array_equal((part(first, 600).T + 0):to("cpu"), wanted.T))
  lu.assertFalse(np.array_equal(part(1, 600, "cpu"), wanted))
end

function suite.test_the_rows_outlast_a_change_of_state()
  local generator = np.random.generator(0, {first = 3, last = 4})
  generator:set_state(VERSION_1)
  local whole = after_three_draws()
  t.same(generator:random{2}:totable(), whole:random{4}["3:4"]:totable())
  lu.assertEquals(np.item(generator:random()), np.item(whole:random()))
  lu.assertEquals(generator:get_state(), whole:get_state())
end

function suite.test_what_is_not_those_rows_is_refused()
  local generator = np.random.generator(0, {first = 3, last = 4})
  t.fails(function() generator:random{3} end, "rows 3 to 4", "{3}")
  t.fails(function() generator:choice(5, {2}) end, "only the distributions")
  t.fails(function() np.random.generator(0, {first = 0, last = 4}) end, "no rows 0 to 4")
  t.fails(function() np.random.generator(0, {first = 1}) end, "last")
  local far = np.random.generator(0, {first = 1 << 47, last = 1 << 47})
  t.fails(function() far:random{1, 3} end, "2^48")
  lu.assertEquals(generator:get_state(), np.random.generator(0):get_state())
end

return suite
