-- Sends a small matrix to the device, multiplies it there, and brings the product back.
local np = require "neap"

local device = np.device() -- "cuda", or "cpu" where there is no GPU

local input = np.random.random{32, 32, dtype = "float32", device = "cpu"}
local weights = np.random.random{32, 32, dtype = "float32", device = device}

local function trip()
  return input:to(device):matmul(weights):to("cpu") -- all three queue; a read of the result waits
end

assert(np.allclose(trip(), input:matmul(weights:to("cpu"))), "the product is wrong")
print(("32x32 product, to %s and back: %.1f microseconds"):format(device, 1e6 * np.timeit(trip)))
