-- KEYS: holds by seat, their deadlines. ARGV: buyer, seconds, the seats.
-- Holds all of the seats or none, after letting go of the holds that have run out.
local holds, deadlines = KEYS[1], KEYS[2]
local now = tonumber(redis.call('TIME')[1])
local lapsed = redis.call('ZRANGEBYSCORE', deadlines, '-inf', now)
if #lapsed > 0 then
  redis.call('HDEL', holds, unpack(lapsed))
  redis.call('ZREM', deadlines, unpack(lapsed))
end

local seats = {unpack(ARGV, 3)}
for index, holder in ipairs(redis.call('HMGET', holds, unpack(seats))) do
  if holder and holder ~= ARGV[1] then return {0, seats[index]} end
end
for _, seat in ipairs(seats) do
  redis.call('HSET', holds, seat, ARGV[1])
  redis.call('ZADD', deadlines, now + ARGV[2], seat)
end
return {1, #seats}
