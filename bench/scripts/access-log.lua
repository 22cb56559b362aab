-- KEYS: hits by route. ARGV: one line of an access log.
-- Counts the request under its route, with ids left out, and returns a summary.
local address, method, target, status, size =
  string.match(ARGV[1], '^(%S+) %S+ %S+ %b[] "(%u+) (%S+) [^"]*" (%d+) (%d+)')
if not address then return redis.error_reply('ERR not a log line') end

local path, query = target:match('^([^?]*)%??(.*)$')
local route = path:lower():gsub('/%d+', '/:id')
local parameters = {}
for name, value in query:gmatch('([^&=]+)=([^&]*)') do
  value = value:gsub('%+', ' '):gsub('%%(%x%x)', function(hex) return string.char(tonumber(hex, 16)) end)
  parameters[#parameters + 1] = string.format('%s=%q', name, value)
end

local hits = redis.call('HINCRBY', KEYS[1], string.format('%s %s %sxx', method, route, status:sub(1, 1)), 1)
local network = address:gsub('%d+$', '0')
return string.format('%-15s %s #%d %.1f kB %s', network, route, hits, size / 1024, table.concat(parameters, ' '))
