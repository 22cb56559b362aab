-- KEYS: stock, buyers. ARGV: amount, buyer.
local left = tonumber(redis.call('GET', KEYS[1]) or '0')
local wanted = tonumber(ARGV[1])
if left < wanted then return 0 end
redis.call('DECRBY', KEYS[1], wanted)
redis.call('SADD', KEYS[2], ARGV[2])
return 1
