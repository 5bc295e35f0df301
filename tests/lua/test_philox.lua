-- A Philox in plain Lua, checked against cuRAND, predicts what the device draws.
local lu = require "luaunit"
local np = require "neap"

local suite = {}

local WORD = 0xffffffff

-- The four words that follow curand_init(seed, subsequence, 4 * index).
local function philox(seed, subsequence, index)
  local key0, key1 = seed & WORD, seed >> 32
  local a, b, c, d = index & WORD, index >> 32, subsequence & WORD, subsequence >> 32
  for _ = 1, 10 do
    local first, second = a * 0xD2511F53, c * 0xCD9E8D57
    a, b, c, d = second >> 32 ~ b ~ key0, second & WORD, first >> 32 ~ d ~ key1, first & WORD
    key0, key1 = (key0 + 0x9E3779B9) & WORD, (key1 + 0xBB67AE85) & WORD
  end
  return {a, b, c, d}
end

-- Each element takes half of an output, and keeps the leading `precision` bits.
local function predict(seed, draw, count, precision)
  local values = {}
  for element = 0, count - 1 do
    local words, half = philox(seed, draw, element // 2), element % 2 * 2
    local bits = words[half + 1] | words[half + 2] << 32
    values[element + 1] = (bits >> (64 - precision)) / 2 ^ precision
  end
  return values
end

-- Taken from curandGenerate, with CURAND_RNG_PSEUDO_PHILOX4_32_10.
function suite.test_the_model_is_curands()
  local seed = 0x0123456789abcdef
  lu.assertEquals(philox(seed, 0, 0), {0xb850222e, 0xc58cb04b, 0x14a7a020, 0x7a84fff9})
  lu.assertEquals(philox(seed, 1, 0), {0xfa9dff5e, 0x6c10844b, 0x6979c717, 0x0590ff83})
  lu.assertEquals(philox(seed, 65535, 0), {0x58dca8a5, 0xabdd269d, 0x3a07afaa, 0xa2b781ba})
  lu.assertEquals(philox(seed, 0, 1), {0xadca1466, 0x523e0d85, 0x65401425, 0xb299da3f})
  lu.assertEquals(philox(seed, 5, 3), {0xc58f49d0, 0x6282e75e, 0x76ba0b28, 0x57d5c794})
end

function suite.test_float64_draws_follow_the_model()
  for _, seed in ipairs{0, 42, 0x0123456789abcdef} do
    local generator = np.random.generator(seed)
    for draw, count in ipairs{5, 1001, 2500} do
      lu.assertEquals(generator:random({count}):totable(), predict(seed, draw - 1, count, 53))
    end
  end
end

function suite.test_float32_draws_follow_the_model()
  local values = np.random.generator(7):random({1001}, "float32")
  lu.assertEquals(values:totable(), predict(7, 0, 1001, 24))
end

return suite
