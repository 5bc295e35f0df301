-- Times loops of ordinary Lua, to show what the loader and the adapted library cost. Run it under
-- both `lua5.4` and `neap`. Prints a name and the best CPU seconds on each line.
local ROUNDS, REPEATS, SIZE = 7, 250, 1000

---@type integer[], table[], string[], integer[]
local numbers, objects, words, ids = {}, {}, {}, {}
for i = 1, SIZE do
  numbers[i], objects[i], words[i], ids[i] = i % 97, {}, "w" .. i % 97, i * 7 % SIZE + 1
end

---@param n integer
---@return boolean
local function is_odd(n) return n % 2 == 1 end

---@param n integer
---@return integer
local function same(n) return n end

---Runs `body` for each `i` up to SIZE, many times over, and prints the best time. The body may
---count in `total`; `wanted` and `other` are numbers that the loader cannot foresee.
---@param name string
---@param body string
local function measure(name, body)
  local loop = assert(load(([[
    local numbers, objects, words, ids, is_odd, same, wanted, other = ...
    local total, counts = 0, {}
    for _ = 1, %d do for i = 1, %d do %s end end
    return total]]):format(REPEATS, SIZE, body)))
  local best = math.huge
  for _ = 1, ROUNDS do
    local start = os.clock()
    loop(numbers, objects, words, ids, is_odd, same, 7, 8)
    best = math.min(best, os.clock() - start)
  end
  print(("%s\t%.6f"):format(name, best))
end

measure("arithmetic", "total = total + numbers[i] * i % 7")
measure("proved-numbers", "if i % 3 == 0 then total = total + 1 end")
measure("string-literal", "if words[i] == 'w7' then total = total + 1 end")
measure("closures", "total = total + (function() return i end)()")
measure("math.floor", "total = total + math.floor(i / 3)")
measure("math.abs", "total = total + math.abs(i - 500)")
measure("math.sqrt", "total = total + math.sqrt(i)")
measure("math.sin", "total = total + math.sin(i)")
measure("math.max", "total = math.max(total, numbers[i])")
measure("math.fmod", "total = total + math.fmod(i, 7)")
measure("math.modf", "total = total + math.modf(i / 3)")
measure("math.type", "if math.type(i) == 'integer' then total = total + 1 end")
measure("math.random", "total = total + math.random()")
measure("math.random-range", "total = total + math.random(1, 6)")
measure("ipairs", "if i % 250 == 0 then for _, n in ipairs(numbers) do total = total + n end end")
measure("ipairs-empty", "for _ in ipairs(objects[i]) do total = total + 1 end")
measure("assert", "assert(numbers[i], 'missing')")
measure("tonumber", "total = total + tonumber('42')")
measure("string.format", "total = total + #string.format('%d:%s', i, words[i])")
measure("table.concat", "total = total + #table.concat(words, ',', 1, 4)")
measure("string.byte", "total = total + words[i]:byte(2)")
measure("string.sub", "total = total + #words[i]:sub(2, 2)")
measure("string.find", "if words[i]:find('7', 1, true) then total = total + 1 end")
measure("table.insert", "table.insert(objects[i], i) table.remove(objects[i])")
measure("table.unpack", "total = total + table.unpack(numbers, i, i)")
measure("t[ids[i]]", "total = total + numbers[ids[i]]")
measure("t[k] = v", "local k = ids[i] counts[k] = i")
measure("t[f(i)]", "total = total + numbers[same(i)]")
measure("if f(i)", "if is_odd(i) then total = total + 1 end")
measure("if f(i), a number", "if same(i) then total = total + 1 end")
measure("short-for", "for j = wanted, other do total = total + j end")
measure("pcall", "pcall(same, i)")
measure("compare-constant", "if wanted == 0 then total = total + 1 end")
measure("compare-counter", "if i == wanted then total = total + 1 end")
measure("compare-locals", "if wanted == other then total = total + 1 end")
measure("compare-elements", "if numbers[i] == wanted then total = total + 1 end")
measure("compare-objects", "if objects[i] == numbers then total = total + 1 end")
