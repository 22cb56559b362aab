-- KEYS: paying account, receiving account, ledger. ARGV: cents, opening balance of a new account.
-- Moves money unless that would overdraw, and keeps the latest thousand entries of the ledger.
local amount = tonumber(ARGV[1])
if not amount or amount <= 0 then return redis.error_reply('ERR the amount must be positive') end

local function balanceOf(account)
  local balance = redis.call('HGET', account, 'balance')
  if not balance then redis.call('HSET', account, 'balance', ARGV[2]) end
  return tonumber(balance or ARGV[2])
end

if balanceOf(KEYS[1]) < amount then return {0, 'insufficient funds'} end
balanceOf(KEYS[2])
local left = redis.call('HINCRBY', KEYS[1], 'balance', -amount)
redis.call('HINCRBY', KEYS[2], 'balance', amount)
redis.call('LPUSH', KEYS[3], KEYS[1] .. '>' .. KEYS[2] .. ':' .. amount)
redis.call('LTRIM', KEYS[3], 0, 999)
return {1, left}
