-- One call of a function that all ranks make together.
--
-- Such a function does its local work, calls `agree`, and then moves data with nothing in between
-- that could fail. A rank whose local work does fail casts its next vote as a failure, so the
-- others hear of it at their next `agree`. Every function must therefore end with `agree` or with
-- the moving of data, followed at most by `conclude`d work that no other rank waits for.
local np = require "neap"
local native = require "src.dist.native"

-- Memory that MPI has seen stays on a list that every wait goes through. A script may keep small
-- arrays by the thousand, so MPI sees only copies of those.
local FEW_ELEMENTS = 1 << 14

---@class neap.dist.Call
---@field name string
---@field cuda_aware boolean
---@field scratch any[] what to close at the end
---@field concluded? boolean no other rank expects a further vote
local Call = {}
Call.__index = Call

---Runs queued work. Raises an error unless all ranks make the same claim, and gives their counts.
---@param claim? string what the ranks must have in common
---@param count? integer
---@return integer[]
function Call:agree(claim, count)
  np.sync()
  self.concluded = true
  local answer = native.agree(claim and self.name .. " " .. claim or self.name, count or 0)
  if type(answer) == "string" then error(answer, 0) end
  self.concluded = false
  return answer
end

---The last `agree`.
---@param claim? string
---@param count? integer
---@return integer[]
function Call:conclude(claim, count)
  local counts = self:agree(claim, count)
  self.concluded = true
  return counts
end

---Closes an array or a file when the call ends.
---@generic T
---@param value T
---@return T
function Call:own(value)
  self.scratch[#self.scratch + 1] = value
  return value
end

---A new array in memory that MPI can reach, for data from or for `device`.
---@param shape integer[]
---@param dtype neap.Dtype
---@param device neap.Device
---@return neap.Array
function Call:buffer(shape, dtype, device)
  local staged = device == "cuda" and not self.cuda_aware
  return self:own(np.empty(shape, {dtype = dtype, device = staged and "cpu" or device,
                                   pinned = staged or nil}))
end

---x, or a copy of it that MPI can take.
---@param x neap.Array
---@return neap.Array
function Call:sendable(x)
  local in_reach = x.device == "cpu" or self.cuda_aware
  if in_reach and x.size > FEW_ELEMENTS and native.is_contiguous(x) then return x end
  local copy = self:buffer(x.shape, x.dtype, x.device)
  copy:set(x)
  return copy
end

---A buffer as a result on `device`, which outlasts the call.
---@param buffer neap.Array
---@param device neap.Device
---@return neap.Array
function Call.deliver(_, buffer, device)
  local as_it_is = buffer.device == device and buffer.size > FEW_ELEMENTS
  return as_it_is and buffer:reshape(buffer.shape) or buffer:to(device)
end

---@param message any
---@param prefix string
---@return string
local function without(message, prefix)
  message = tostring(message)
  return message:sub(1, #prefix) == prefix and message:sub(#prefix + 1) or message
end

---@param call neap.dist.Call
---@param ok boolean
---@param ... any
---@return any ...
local function finish(call, ok, ...)
  for _, value in ipairs(call.scratch) do
    local _ <close> = value
  end
  if ok then return ... end
  local where = native.where()
  local reason = without(without((...), where), call.name .. ": ")
  if not call.concluded then
    native.agree(reason)
    if native.size > 1 then reason = ("on rank %d: %s"):format(native.rank, reason) end
  end
  error(("%sdist.%s: %s"):format(where, call.name, reason), 0)
end

---The function that scripts call. `body` takes the call before their arguments.
---@param module table
---@param name string
---@param body fun(call: neap.dist.Call, ...): ...
---@param alone? boolean it involves no other rank
---@return function
return function(module, name, body, alone)
  local most = debug.getinfo(body, "u").nparams - 1

  ---@param call neap.dist.Call
  ---@param ... any
  ---@return any ...
  local function run(call, ...)
    for i = most + 1, select("#", ...) do
      if select(i, ...) ~= nil then
        error(("takes at most %d arguments, not %d"):format(most, i), 0)
      end
    end
    return body(call, ...)
  end

  return native.publish(function(...)
    local call = setmetatable({name = name, cuda_aware = module.cuda_aware, scratch = {},
                               concluded = alone}, Call)
    return finish(call, pcall(run, call, ...))
  end, np.at)
end
