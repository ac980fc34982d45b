-- Lua's side of the language workloads: `lua language.lua WORK N REPEATS`.

local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function loop(n)
  local position, speed = 1.0, 0.0
  for _ = 1, n do
    speed = speed - 0.001 * position
    position = position + 0.001 * speed
    if position < 0 then position, speed = -position, -speed end
  end
  return position
end

local function records(n)
  local totals, count = {}, 0
  for i = 0, n - 1 do
    local sale = { shop = "shop" .. i % 500, units = i % 7, price = 2.5 }
    local key = sale.shop:upper()
    if not totals[key] then totals[key], count = 0, count + 1 end
    totals[key] = totals[key] + sale.units * sale.price
  end
  return totals.SHOP7 + count
end

local work = ({ calls = fibonacci, loop = loop, records = records })[arg[1]]
local n, times = tonumber(arg[2]), {}
local score = work(n)
for round = 1, tonumber(arg[3]) do
  local calls, start = 0, os.clock()
  repeat
    work(n)
    calls = calls + 1
  until os.clock() - start >= 0.005
  times[round] = (os.clock() - start) / calls
end
table.sort(times)
print(times[math.ceil(#times / 2)], string.format("%.17g", score))
