-- KEYS: waiting list, leases, payloads, id counter. ARGV: payload, lease in milliseconds, workers.
-- One turn of a busy queue: adds a job, leases the oldest one, and acknowledges one when every worker has a job.
local waiting, leases, payloads = KEYS[1], KEYS[2], KEYS[3]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local id = redis.call('INCR', KEYS[4])
redis.call('HSET', payloads, id, ARGV[1])
redis.call('LPUSH', waiting, id)

local job = redis.call('RPOP', waiting)
redis.call('ZADD', leases, now + ARGV[2], job)
if redis.call('ZCARD', leases) > tonumber(ARGV[3]) then
  local finished = redis.call('ZPOPMIN', leases)[1]
  redis.call('HDEL', payloads, finished)
end
return {job, redis.call('HGET', payloads, job)}
