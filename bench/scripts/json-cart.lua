-- KEYS: cart, a JSON document. ARGV: the item to add, as JSON.
-- Keeps the five latest items, totals them and returns the total in cents.
local stored = redis.call('GET', KEYS[1])
local cart = stored and cjson.decode(stored) or {
  version = 0,
  currency = 'EUR',
  customer = {name = 'Sample Customer', email = 'customer@example.com', verified = true},
  items = {},
}
table.insert(cart.items, cjson.decode(ARGV[1]))
if #cart.items > 5 then table.remove(cart.items, 1) end

local total = 0
for _, item in ipairs(cart.items) do total = total + item.price * item.quantity end
cart.total = total
cart.version = cart.version + 1
redis.call('SET', KEYS[1], cjson.encode(cart))
return math.floor(total * 100 + 0.5)
