-- One file for all shares. Each rank reads its own rows. Rank 1 alone writes, a piece at a time,
-- so a save is as atomic as np.save's, on any file system.
local np = require "neap"
local check = require "src.dist.check"
local native = require "src.dist.native"
local shares = require "src.dist.shares"

local PIECE_BYTES = 16 << 20

local files = {}

---@param call neap.dist.Call
---@param path any
---@param options any
---@return neap.Array share
---@return integer rows
function files.load(call, path, options)
  options = check.options(options, "name", "device")
  local name = options.name ~= nil and check.text(options.name, "name") or nil
  local device = options.device or np.device()
  if device ~= "cpu" and device ~= "cuda" then check.refuse(device, "device", '"cpu" or "cuda"') end
  local source = ("from '%s'%s"):format(check.text(path, "the path"), name and " as " .. name or "")
  call:agree(source) -- a rank that comes later may still be writing it
  local reader = call:own(native.reader(path))
  local dtype, shape = reader:describe(name)
  local first, last = shares.range(shape[1] or 0, native.rank)
  local share = reader:load(name, first, last, device)
  call:conclude(("of %s %s"):format(check.shape_text(dtype, shape), source))
  return share, shape[1]
end

---Takes `count` of the owner's rows to rank 1, through `buffer`.
---@param call neap.dist.Call
---@param owner integer
---@param buffer neap.Array
---@param count integer
local function pass_on(call, owner, buffer, count)
  local message = {rank = native.rank == 1 and owner or 1, span = native.span(buffer), offset = 0,
                   bytes = count * shares.row_bytes(buffer)}
  call:agree()
  native.transfer({native.rank == owner and message or nil}, {native.rank == 1 and message or nil})
end

---@param call neap.dist.Call
---@param path any
---@param x any
function files.save(call, path, x)
  x = check.rows(x, "x")
  local counts = call:agree(("of %s to '%s'"):format(check.describe_rows(x),
    check.text(path, "the path")), #x)
  local total = shares.total(counts)
  local writer = native.rank == 1 and call:own(native.writer(path, x, total))
  if writer then writer:append(x) end

  local most = math.max(PIECE_BYTES // math.max(shares.row_bytes(x), 1), 1)
  local buffer = call:buffer(shares.shape(x, math.min(most, total - counts[1])), x.dtype, x.device)
  for owner = 2, native.size do
    for skipped = 0, counts[owner] - 1, most do
      local count = math.min(most, counts[owner] - skipped)
      local piece <close> = shares.rows(buffer, 0, count)
      if native.rank == owner then piece:set(shares.rows(x, skipped, count)) end
      pass_on(call, owner, buffer, count)
      if writer then writer:append(piece) end
    end
  end
  call:agree() -- no rank has failed, even one with no rows
  if writer then writer:commit() end
  call:conclude()
end

return files
