-- Runs a chunk under Lua's loader and under neap's, and compares all that it can observe: values,
-- messages and the lines that a hook sees. Then runs it with arrays in place of some numbers.
local native, box_metatable = ...

local MOST_LINES, MOST_KIB = 1000, 16384

local function unbox(value)
  return getmetatable(value) == "box" and debug.getuservalue(value, 1) or value
end

local function box(value)
  return math.type(value) and native.userdata(value, box_metatable) or value
end

box_metatable.__metatable = "box"
for event, code in pairs{add = "a + b", sub = "a - b", mul = "a * b", mod = "a % b", unm = "-a",
                         idiv = "a // b", band = "a & b", shl = "a << b", concat = "a .. b",
                         lt = "a < b", le = "a <= b"} do
  local operator = load("local a, b = ... return " .. code)
  box_metatable["__" .. event] = native.clearing(function(a, b)
    return box(operator(unbox(a), unbox(b)))
  end)
end

local function show(value)
  value = unbox(value)
  if value ~= value then return "nan" end
  return (math.type(value) or type(value) == "string" or type(value) == "boolean")
    and ("%q"):format(value) or type(value)
end

local function identity(...) return ... end

-- Another library's userdata, and a table, whose metamethods log their calls and may give arrays.
local function make_objects(log, boxed)
  local metatable = {}
  for _, event in ipairs{"eq", "lt", "le", "index", "add", "len", "unm", "concat", "call"} do
    metatable["__" .. event] = native.clearing(function()
      log(event)
      return boxed(1)
    end)
  end
  return native.userdata(nil, metatable), native.userdata(nil, metatable),
    setmetatable({}, metatable)
end

-- Gives what the chunk logged, how it ended, and its lines; or nothing if it ran for too long.
local function run(chunk, boxed, watched)
  local logged, lines, count = {}, {}, 0
  local function log(...)
    for i = 1, select("#", ...) do logged[#logged + 1] = show((select(i, ...))) .. " " end
    return ...
  end
  local globals = {log = log, box = boxed, gt = identity, ipairs = ipairs, yield = coroutine.yield}
  globals.u, globals.v, globals.o = make_objects(log, boxed)
  debug.setupvalue(chunk, 1, globals)
  local thread, ceiling = coroutine.create(chunk), collectgarbage("count") + MOST_KIB
  local function watch(_, line)
    count = count + 1
    if count > MOST_LINES or collectgarbage("count") > ceiling then error(MOST_LINES) end
    if debug.getinfo(2, "S").source == "=chunk" then lines[#lines + 1] = line end
  end
  if watched then debug.sethook(thread, watch, "l") end
  local function note(ok, ...) return ok and (log(...) and nil) or (not ok and ...) end
  local failure
  repeat
    failure = note(coroutine.resume(thread, boxed(1), 2))
  until coroutine.status(thread) == "dead"
  if failure == MOST_LINES then return end
  return table.concat(logged), failure or "no error", table.concat(lines, " ")
end

local function same(what, actual, expected)
  if actual ~= expected then error(("%s:\n%s\nbut in Lua:\n%s"):format(what, actual, expected)) end
end

local function check(source)
  if source:find("^\27") then return end -- Lua trusts a binary chunk
  local stock, message = load(source, "=chunk")
  if not stock then return same("the refusal", native.load(source), message) end
  local logged, failure, lines = run(stock, identity, true)
  local adapted = native.load(source)
  if not logged then return end
  local dump = string.dump(adapted)
  for name, chunk in pairs{adapted = adapted, reloaded = native.load(dump), dumped = load(dump)} do
    local own_logged, own_failure, own_lines = run(chunk, identity, name == "adapted")
    same(name .. ": the values", own_logged, logged)
    same(name .. ": the error", own_failure, failure)
    if name == "adapted" then same("the lines", own_lines, lines) end
  end
  -- As a key, an array differs from its number. Elsewhere it is the same, or else an error.
  if source:find("[", 1, true) then return end
  local with_arrays, refusal = run(adapted, box, false)
  same("with arrays", with_arrays, refusal == "no error" and logged or logged:sub(1, #with_arrays))
end

local grammar = {
  V = {"a", "b", "c"},
  N = {"0", "1", "2", "1.0", "300", "2.5"},
  E = {"V", "V", "V", "V", "V", "V", "N", "N", "N", "box(N)", "box(N)", "u", "v", "o", "nil",
       "'s'", "...", "{E}", "t.k", "f(E)", "(C)", "(E + E)", "(E * N)", "(E % 2)", "(E & 1)",
       "(- E)", "#o", "(E .. E)", "(E and E)", "(E or E)", "(C and E or E)", "gt(E)", "yield(E)",
       "(function(...) S return E end)(E)", "(o).k", "u:gt(E)", "log(E)", "t[V]", "t[gt(E)]",
       "(gt(E) or E)", "(not gt(E))"},
  C = {"V == N", "V ~= V", "E == E", "E ~= E", "E == E", "E < E", "V >= N", "not (C)", "(C or C)",
       "(C and C)", "gt(E)", "E"},
  S = {"V = E", "V = E", "V = C", "local V = E", "local V, V = E", "V, V = E, E", "log(C)",
       "log(C)", "log(a == 1, b == 1, c == 1)", "V = box(1)", "V = box(1); f()", "t.k = E", "f(E)",
       "log(E, o, u.k, E)", "f = function() log(V == 1, V ~= 1) end",
       "f = function() V = box(1) end", "S\nS", "S S", "do S end", "if C then\nS\nend",
       "if C then S else\nS end", "for V = 1, 2 do\nS\nend", "for _, V in ipairs{E, E} do S\nend",
       "for _ = 1, 3 do S if C then break end\nS end", "while C do\nS\nbreak end",
       "repeat S\nuntil C or true", "local V <const> = N",
       "do if C then goto on end do\nS\nend ::on:: end", "if C then return E end",
       "do local n = 0 ::back:: n = n + 1 do\nS\nend if n < 2 then goto back end end",
       "local function f(V, ...)\nS\nreturn E end", "f = function(...)\nS\nend",
       "local _ <close> = nil", "local gt = gt", "t[gt(N)] = E", "t[1], t[box(2)] = E, E",
       "for V = gt(1), box(2) do\nS\nend"},
}

local function expand(symbol, depth)
  local forms = grammar[symbol]
  local form = forms[math.random(depth > 0 and #forms or math.min(#forms, 7))]
  if depth < -3 and symbol ~= "N" and symbol ~= "V" then form = symbol == "S" and "" or "V" end
  return form:gsub("%u", function(part) return (expand(part, depth - 1)) end)
    .. (symbol == "S" and ";" or "")
end

local function replace_one(source, pattern, replacement)
  local _, count = source:gsub(pattern, "")
  local chosen = math.random(math.max(count, 1))
  return (source:gsub(pattern, function(found)
    chosen = chosen - 1
    return chosen == 0 and replacement(found)
  end))
end

local mutations = {
  {"\n", function() return "\n" .. expand("S", 3) .. "\n" end},
  {";", function() return "; " .. expand("S", 1) end},
  {"%f[%w][abc%d]%f[%W]", function() return expand("E", 1) end},
  {"%f[%w][abc]%f[%W]", function() return expand("V", 0) end},
  {"\n[^\n]*", function() return "" end},
  {"\n", function() return ("\n"):rep(130) end}, -- past what a relative line number holds
}

-- An error hides the rest of a chunk, so few mutations may raise one.
local function mutate(source, seed)
  math.randomseed(seed)
  local may_fail = math.random(8) == 1
  for _ = 1, 10 do
    local mutated = replace_one(source, table.unpack(mutations[math.random(#mutations)]))
    local chunk = load(mutated, "=chunk", "t")
    if chunk and (may_fail or select(2, run(chunk, identity, true)) == "no error") then
      return mutated
    end
  end
  return source
end

return {check = check, mutate = mutate}
