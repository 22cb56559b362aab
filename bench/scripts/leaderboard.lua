-- KEYS: board. ARGV: player, points won.
-- Returns the player's place and score, and the players just above and below.
local score = redis.call('ZINCRBY', KEYS[1], ARGV[2], ARGV[1])
local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])
local first = math.max(rank - 2, 0)
local rows = redis.call('ZREVRANGE', KEYS[1], first, rank + 2, 'WITHSCORES')

local nearby = {}
for index = 1, #rows, 2 do
  nearby[#nearby + 1] = {first + #nearby + 1, rows[index], tonumber(rows[index + 1])}
end
return {rank + 1, score, nearby}
