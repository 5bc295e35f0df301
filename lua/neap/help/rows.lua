-- Writes the LuaCATS comment for a row of one of the .def tables.
local luacats = require "neap.help.luacats"

local rows = {}

---@param name string with its holder: "np.sum"
---@param summary string
---@param example string
---@param parameters string[] each a name and a type: "axis? neap.Axes"
---@param result string
---@return neap.help.Block
local function describe(name, summary, example, parameters, result)
  local comment, arguments = {"---" .. summary, "---```lua"}, {}
  for line in example:gmatch("[^\n]+") do table.insert(comment, "---" .. line) end
  table.insert(comment, "---```")
  for i, parameter in ipairs(parameters) do
    table.insert(comment, "---@param " .. parameter)
    arguments[i] = parameter:match("^[%w_]+")
  end
  table.insert(comment, "---@return " .. result)
  return luacats.block(comment, ("function %s(%s)"):format(name, table.concat(arguments, ", ")))
end

---@param op neap.help.Operation
---@return neap.help.Block
function rows.operation(op)
  local parameters = {}
  for i = 1, op.arity do parameters[i] = ("abc"):sub(i, i) .. " neap.Operand" end
  table.insert(parameters, "options? neap.Dtype|neap.ElementwiseOptions")
  return describe("np." .. op.name, ("Elementwise: %s."):format(op.summary), op.example, parameters,
    "neap.Array")
end

---@param row neap.help.Row
---@return neap.help.Block
function rows.scan(row)
  return describe("np." .. row.name, row.summary, row.example,
    {"x neap.Operand", "axis? neap.Integer|neap.Dtype|neap.ScanOptions",
     "dtype? neap.Dtype|neap.ScanOptions"}, "neap.Array")
end

local REDUCED = {ARRAY = "neap.Array", INTEGER = "integer|neap.Array",
                 BOOLEAN = "boolean|neap.Array"}

---@param row neap.help.Reduction
---@return neap.help.Block
function rows.reduction(row)
  local options = row.takes_dtype and "neap.Dtype|neap.SumOptions" or "neap.ReduceOptions"
  return describe("np." .. row.name, row.summary, row.example,
    {"x neap.Operand", "axis? neap.Axes|" .. options, "options? " .. options}, REDUCED[row.gives])
end

---@param row neap.help.Distribution
---@return neap.help.Block
function rows.distribution(row)
  local parameters = {}
  for name, default in row.parameters:gmatch("([%w_]+)=(%S+)") do
    table.insert(parameters, name .. (default == "REQUIRED" and "" or "?") .. " neap.Operand")
  end
  table.insert(parameters, "shape? neap.Shape|neap.Dtype")
  table.insert(parameters, "options? neap.Dtype|neap.CreateOptions")
  return describe("random." .. row.name, row.summary, row.example, parameters,
    row.dtype == "bool" and "neap.Array|boolean" or "neap.Array")
end

return rows
