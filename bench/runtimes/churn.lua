-- Allocates, throws and yields, in traces and out of them.
local function fall(depth)
    if depth == 0 then error({ depth = depth }) end
    return fall(depth - 1) + 1
end
local kept, sum = {}, 0
local count = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i) end end)
for i = 1, 1500000 do
    kept[i % 20000] = { text = string.format("item%d", i) }
    sum = sum + #kept[i % 20000].text
    if i % 100 == 0 and not pcall(fall, i % 7) then sum = sum + count() end
end
collectgarbage()
print(sum)
