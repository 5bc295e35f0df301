-- What an entry at the prompt means.
local np = require "neap"
local complete = require "cli.complete"
local errors = require "cli.errors"
local hints = require "cli.hints"
local locals = require "cli.locals"
local scope = require "cli.scope"
local show = require "cli.show"

local session = {}

---An entry is an expression if it can be, and else statements.
---@param text string
---@param margin string
---@return string? code
---@return string? as_expression why it is not one
---@return string? as_statements
local function parse(text, margin)
  local chunk, as_expression = load(margin .. "return " .. text, errors.PROMPT, "t")
  if chunk then return "return " .. text, nil, nil end
  local statements, as_statements = load(margin .. text, errors.PROMPT, "t")
  return statements and text or nil, as_expression, as_statements
end

---A method with no arguments yet is far more often a slip than a line that will go on.
---@param message? string
---@return boolean
local function wants_more(message)
  return message ~= nil and message:find("<eof>$") ~= nil and not message:find("function arguments")
end

---@param text string
---@return string? subject
local function question(text)
  if text:find("^%s*help%s*$") then return "" end
  return text:match("^%s*%?+%s*(.-)%s*$") or text:match("^%s*([%w_.:]+)%?+%s*$")
end

---@param text string
---@return boolean
function session.is_unfinished(text)
  local opening = scope.bare_code(text):match("^%s*(%a+) [^\n]*:%s*$")
  if opening == "for" or opening == "if" or opening == "while" then return false end -- as in Python
  local code, as_expression, as_statements = parse(text .. "\n", "")
  return not code and (wants_more(as_expression) or wants_more(as_statements))
end

---@param subject string the name of a function or a topic, or else of a variable that holds one
---@return string
local function answer(subject)
  local found, text = pcall(np.help, subject ~= "" and subject or nil)
  if found then return text end
  local value, holder = scope.follow(subject, locals.kept)
  if value == nil then error(text, 0) end
  return np.help(scope.is_array(holder) and holder or value)
end

---Runs an entry, and prints its values.
---@param text string
---@param width integer
function session.run(text, width)
  local margin = ("\n"):rep(errors.add_entry(text))
  local subject = question(text)
  if subject then
    print(answer(subject))
    return
  end
  local code, as_expression, as_statements = parse(text, margin)
  if not code then error(text:find("^%s*[%a_(:;]") and as_statements or as_expression, 0) end
  local values = table.pack(locals.compile(code, margin, errors.PROMPT)())
  if values.n > 0 then print(show(values, width)) end
  if values[1] ~= nil then rawset(_G, "_", values[1]) end
  local hint = hints.for_success(text, values.n == 1 and values[1] == nil, locals.kept)
  if not hint then return end
  io.stdout:flush()
  io.stderr:write("hint: ", hint, "\n")
end

---@param line string up to the cursor
---@param width integer
---@return string insertion
---@return string? choices
function session.complete(line, width) return complete(line, locals.kept, width) end

return session
