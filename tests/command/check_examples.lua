-- Runs examples under neap, in the current folder, and reports each that fails on stderr.
-- Usage: neap check_examples.lua [PAGE.md | dist]
--
-- With no page: the example in the help of each function of np, or of neap.dist. With one: its
-- ```lua blocks, as one chunk, but for those that open with "```lua fragment".
--
-- A comment "--> text" gives what the last line before it that prints anything must print, spacing
-- aside. It may go on in more such comments, on lines of their own.
local np = require "neap"

local failures = 0

local function fail(format, ...)
  io.stderr:write(format:format(...), "\n")
  failures = failures + 1
end

local function squeeze(text) return (text:gsub("%s+", " "):match("^ ?(.-) ?$")) end

local function expectations(code)
  local list, number, last = {}, 0, nil
  for line in (code .. "\n"):gmatch("([^\n]*)\n") do
    number = number + 1
    local before, text = line:match("^(.-)%-%->(.*)")
    if text and last and not before:find("%S") then
      last.text = last.text .. " " .. text
    else
      last = text and {line = number, text = text}
      list[#list + 1] = last
    end
  end
  return list
end

-- Gives what each line of the code prints.
local function run(code, name)
  local printed, source = {}, "=" .. name
  local function record(separator, ending, ...)
    local level, words = 2, table.pack(...)
    while debug.getinfo(level, "S").source ~= source do level = level + 1 end
    for i = 1, words.n do words[i] = tostring(words[i]) end
    local line = debug.getinfo(level, "l").currentline
    printed[line] = (printed[line] or "") .. table.concat(words, separator) .. ending
  end
  local environment = setmetatable({
    print = function(...) record(" ", "\n", ...) end,
    io = setmetatable({write = function(...) record("", "", ...) end}, {__index = io}),
  }, {__index = _G})
  assert(load(code, source, "t", environment))()
  np.sync()
  return printed
end

local function check(code, name)
  local ok, printed = pcall(run, code, name)
  if not ok then return fail("%s fails: %s", name, printed) end
  local checked = 0
  for _, expected in ipairs(expectations(code)) do
    local line = expected.line
    while line > checked + 1 and not printed[line] do line = line - 1 end
    local actual, wanted = squeeze(printed[line] or ""), squeeze(expected.text)
    if actual ~= wanted then fail("%s:%d: prints '%s', not '%s'", name, line, actual, wanted) end
    checked = expected.line
  end
end

-- Prose becomes empty lines, so that messages give the page's own line numbers.
local function check_page(path)
  local lines, inside = {}, false
  for line in io.lines(path) do
    local fence = line:match("^%s*```(.*)")
    lines[#lines + 1] = inside and not fence and line or fence and ";" or ""
    if fence then inside = fence == "lua" end
  end
  check(table.concat(lines, "\n"), path:match("[^/]*$"))
end

local function check_function(name, value)
  local found, text = pcall(np.help, value)
  if not found then return fail("%s has no help", name) end
  local documented, meaning = text:match("^([%w_.]+)%(.-\n\n(.-)\n\n")
  if documented ~= name or not meaning:find("%.$") then fail("%s has no meaning", name) end
  local example = text:match("\nExample:\n(.*)")
  if not example then return fail("%s has no example", name) end
  check(example, name)
end

local function check_module(name, module)
  local keys = {}
  for key in pairs(module) do keys[#keys + 1] = key end
  table.sort(keys)
  for _, key in ipairs(keys) do
    local visit = ({table = check_module, ["function"] = check_function})[type(module[key])]
    if visit then visit(name .. "." .. key, module[key]) end
  end
end

if arg[1] == "dist" then
  check_module("dist", require "neap.dist")
elseif arg[1] then
  check_page(arg[1])
else
  check_module("np", np)
end
os.exit(failures == 0)
