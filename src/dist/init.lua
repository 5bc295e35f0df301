-- The module neap.dist. lua/types/dist.lua documents it.
local np = require "neap"
local check = require "src.dist.check"
local collectives = require "src.dist.collectives"
local files = require "src.dist.files"
local native = require "src.dist.native"
local publish = require "src.dist.call"
local shares = require "src.dist.shares"

---@param _ neap.dist.Call
---@param rows any
---@param rank any
---@return integer first
---@return integer last
local function range(_, rows, rank)
  return shares.range(check.integer(rows, "the number of rows", 0),
    check.integer(rank or native.rank, "the rank", 1, native.size))
end

---@param call neap.dist.Call
---@param rows any
---@param seed any
---@return neap.Generator
local function generator(call, rows, seed)
  local first, last = range(call, rows)
  seed = seed ~= nil and check.integer(seed, "the seed", math.mininteger) or nil
  call:agree(("for %d rows with %s"):format(np.item(rows), seed and "seed " .. seed or "no seed"))
  seed = seed or np.random.integers(0, math.maxinteger, {1, device = "cpu"})[1]
  return np.random.generator(collectives.spread(call, seed, 1, "cpu", true),
    {first = first, last = last})
end

---@type table<string, any>
local dist = {rank = native.rank, size = native.size, cuda_aware = native.cuda_aware}

dist.range = publish(dist, "range", range, true)
for name, body in next, {
  allreduce = collectives.allreduce,
  allgather = collectives.allgather,
  broadcast = collectives.broadcast,
  barrier = collectives.barrier,
  exchange = require "src.dist.exchange",
  lstsq = require "src.dist.lstsq",
  generator = generator,
  load = files.load,
  save = files.save,
} do
  dist[name] = publish(dist, name, body)
end

return dist
