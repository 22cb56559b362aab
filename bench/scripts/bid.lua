-- KEYS: auction, its latest bids, the stream of all bids. ARGV: bidder, cents over the leading bid.
-- Takes the lead, keeps the five latest bids, and returns the new price with the bidder who was outbid.
local auction = redis.call('HMGET', KEYS[1], 'price', 'leader')
local price = (tonumber(auction[1]) or 100) + ARGV[2]
if auction[2] == ARGV[1] then return {0, 'you lead already'} end

redis.call('HSET', KEYS[1], 'price', price, 'leader', ARGV[1])
redis.call('LPUSH', KEYS[2], ARGV[1] .. ':' .. price)
redis.call('LTRIM', KEYS[2], 0, 4)
redis.call('XADD', KEYS[3], 'MAXLEN', '~', 10000, '*', 'auction', KEYS[1], 'bidder', ARGV[1], 'price', price)
return {price, auction[2] or ''}
