-- Breaks text into lines.

---Fills lines of up to `width` characters. The first starts with `lead`, and the rest with as many
---spaces.
---@param text string
---@param width integer
---@param lead? string
---@return string
return function(text, width, lead)
  lead = lead or ""
  local lines, line = {}, nil
  for word in text:gmatch("%S+") do
    if line and #line + 1 + #word > width then
      lines[#lines + 1], line = line, (" "):rep(#lead) .. word
    else
      line = line and line .. " " .. word or lead .. word
    end
  end
  lines[#lines + 1] = line or lead:match("^(.-) *$")
  return table.concat(lines, "\n")
end
