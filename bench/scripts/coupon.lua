-- KEYS: coupon, its users. ARGV: user, price in cents.
-- Redeems a coupon once for each user while uses are left, and returns the price to pay.
local fields = redis.call('HGETALL', KEYS[1])
if #fields == 0 then return {-1, 'unknown'} end
local coupon = {}
for index = 1, #fields, 2 do coupon[fields[index]] = fields[index + 1] end

local price = tonumber(ARGV[2])
if price < tonumber(coupon.minimum) then return {-1, 'too cheap'} end
if tonumber(coupon.left) < 1 then return {-1, 'used up'} end
if redis.call('SADD', KEYS[2], ARGV[1]) == 0 then return {-1, 'already used'} end
redis.call('HINCRBY', KEYS[1], 'left', -1)
local off = coupon.kind == 'percent' and math.floor(price * coupon.amount / 100) or tonumber(coupon.amount)
return {math.max(0, price - off), coupon.kind}
