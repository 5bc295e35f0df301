-- Makes top-level locals last from entry to entry.
--
-- An entry is compiled as the body of a function, inside a chunk that declares the earlier locals
-- that it names, and its upvalues are then joined to the real ones. At its end it hands over a
-- closure for each name in its text; the closures that see no global hold its own locals. So locals
-- shadow each other, and closures share them, just as in one long chunk.
local scope = require "cli.scope"

local KEEP = "neap_keep_locals"

local locals = {}

locals.kept = {} ---@type neap.cli.Locals

---@param getters neap.cli.Locals
local function keep(getters)
  for name, get in pairs(getters) do
    local upvalue = debug.getupvalue(get, 1)
    if upvalue == name then
      locals.kept[name] = get
    elseif not upvalue then -- a <const> that the compiler has folded
      local value = get()
      locals.kept[name] = function() return value end
    end
  end
end

---@param code string
---@return string declarations of the earlier locals
---@return string handover
local function frame(code)
  local declared, getters, seen = {}, {}, {_ENV = true}
  for name in code:gmatch("%f[%w_][%a_][%w_]*") do
    if not seen[name] and not scope.KEYWORDS[name] then
      seen[name] = true
      if locals.kept[name] then declared[#declared + 1] = name end
      getters[#getters + 1] = ("%s = function() return %s end"):format(name, name)
    end
  end
  local handover = code:find("local") and (";%s{%s}"):format(KEEP, table.concat(getters, ","))
  -- As results of a call, they are tested for arrays wherever the loader would test those.
  local declaration = #declared > 0
    and ("local %s = %s{}"):format(table.concat(declared, ","), KEEP)
  return declaration or "", handover or ""
end

---@param code string a chunk that is known to compile
---@param margin string newlines, to give it its line numbers
---@param name string of the chunk
---@return function
function locals.compile(code, margin, name)
  local declared, handover = frame(code)
  local head = ("%slocal %s = ... %s return function(...) %s\n")
    :format(margin, KEEP, declared, code)
  local chunk = load(head .. handover .. " end", name, "t")
    or assert(load(head .. " end", name, "t")) -- nothing may follow a `return`
  local entry = chunk(keep)
  for i = 1, debug.getinfo(entry, "u").nups do
    local get = locals.kept[debug.getupvalue(entry, i)]
    if get then debug.upvaluejoin(entry, i, get, 1) end
  end
  return entry
end

return locals
