-- Tables, strings, sorting, calls and garbage, in about equal parts.
local seed = 1
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local function tree(depth)
  return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)}
end

local total = 0
for _ = 1, 8 do
  local words, counts = {}, {}
  for i = 1, 20000 do
    local word = "word" .. random(30000)
    words[i], counts[word] = word, (counts[word] or 0) + 1
  end
  local text = table.concat(words, " ")
  for word in text:gmatch("%w+") do total = total + counts[word] end
  for i = 1, 40 do total = total + (text:find("word" .. i .. "x", 1, true) or 0) end
  table.sort(words, function(a, b) return a < b end)
  total = total + #text:upper() + #tree(14)
  for i = 1, 300000 do total = total + i % 7 * (i // 3) end
end
print(total)
