-- KEYS: the time at which the client's allowance is full again. ARGV: burst, requests, seconds, cost.
-- The generic cell rate algorithm. Returns whether it is allowed, what is left, and the seconds until a retry.
local burst, cost = tonumber(ARGV[1]), tonumber(ARGV[4])
local interval = ARGV[3] / ARGV[2]
local time = redis.call('TIME')
local now = (time[1] - 1700000000) + time[2] / 1000000

local due = math.max(tonumber(redis.call('GET', KEYS[1])) or now, now) + interval * cost
local slack = now - (due - interval * burst)
if slack < 0 then return {0, 0, tostring(-slack)} end
redis.call('SET', KEYS[1], due, 'EX', math.ceil(due - now))
return {1, math.floor(slack / interval), '0'}
