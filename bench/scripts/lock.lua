-- KEYS: lock, fencing counter. ARGV: owner, lease in milliseconds.
-- Takes a free lock and returns a fencing token; called again by the owner, releases it and returns 0.
if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then
  return redis.call('INCR', KEYS[2])
end
if redis.call('GET', KEYS[1]) == ARGV[1] then
  redis.call('DEL', KEYS[1])
  return 0
end
return -redis.call('PTTL', KEYS[1])
