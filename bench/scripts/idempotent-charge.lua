-- KEYS: the request's record, wallet. ARGV: the charge as JSON, seconds to remember it.
-- Charges once: a request that comes again gets the first answer.
local earlier = redis.call('GET', KEYS[1])
if earlier then return cjson.decode(earlier).balance end

local charge = cjson.decode(ARGV[1])
local total = 0
for _, line in ipairs(charge.lines) do total = total + line.cents * line.count end
local balance = redis.call('DECRBY', KEYS[2], total)
redis.call('SET', KEYS[1], cjson.encode({balance = balance, total = total, currency = charge.currency}), 'EX', ARGV[2])
return balance
