-- Finds the name that a misspelt one was meant to be.

---The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local older, old = {}, {}
  for j = 0, #b do old[j] = j end
  for i = 1, #a do
    local row = {[0] = i}
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(old[j] + 1, row[j - 1] + 1, old[j - 1] + change)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], older[j - 2] + 1)
      end
    end
    older, old = old, row
  end
  return old[#b]
end

---The nearest of `names`, if any is near: about one slip in three letters, case aside. Of two as
---near, the one with the same first letter wins, and then the one of the same length.
---@param word string
---@param names string[]
---@return string?
return function(word, names)
  local most = math.min(#word // 3, 3)
  local best, least = nil, most + 1
  for _, name in ipairs(names) do
    if name ~= word and math.abs(#name - #word) <= most then
      local cost = distance(word:lower(), name:lower())
        + (name:byte() == word:byte() and 0 or 0.5) + (#name == #word and 0 or 0.25)
      if cost < least or (cost == least and best and name < best) then best, least = name, cost end
    end
  end
  return best
end
