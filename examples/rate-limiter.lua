#!lua name=example_rate_limiter

-- A sliding window: the sorted set holds one member for each request that was let in, scored by its time.
-- Answers 0, or how many milliseconds to wait.
redis.register_function('example_admit', function(keys, args)
  local limit, windowMs, requestId = tonumber(args[1]), tonumber(args[2]), args[3]
  local time = redis.call('TIME')
  local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)

  redis.call('ZREMRANGEBYSCORE', keys[1], '-inf', nowMs - windowMs)
  if redis.call('ZSCORE', keys[1], requestId) then return 0 end
  if redis.call('ZCARD', keys[1]) >= limit then
    local oldest = redis.call('ZRANGE', keys[1], 0, 0, 'WITHSCORES')
    return oldest[2] + windowMs - nowMs
  end
  redis.call('ZADD', keys[1], nowMs, requestId)
  redis.call('PEXPIRE', keys[1], windowMs)
  return 0
end)
