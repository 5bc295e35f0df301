-- Looks up a vector for each token of a batch, as the first layer of a language model does.
local np = require "neap"

local vocabulary, width = 2048, 256
local sentences, length = 8, 256

local vectors = np.random.random({vocabulary, width}, "float32"):astype("bfloat16")
local tokens = np.random.integers(1, vocabulary, {sentences, length}, "int32")

local embedded = vectors[tokens] -- a row of `vectors` in place of each token
for s = 1, sentences do
  assert(np.array_equal(embedded[s][length], vectors[tokens[s][length]]), "the wrong row")
end

-- A lookup fuses with what follows it, so these rows are averaged without being stored.
local pooled = vectors[tokens]:mean(2)
assert(np.allclose(pooled, embedded:mean(2), {rtol = 0.01}), "the averages are wrong")

local seconds = np.timeit(function() return vectors[tokens] end)
print(("%s tokens to %s %s values on %s: %.3f ms"):format(table.concat(tokens.shape, "x"),
  table.concat(embedded.shape, "x"), embedded.dtype, np.device(), 1e3 * seconds))
print("the first sentence's average starts with", pooled["1, 1:4"])
