-- KEYS: session, in MessagePack. ARGV: page visited, seconds to live.
-- Records the visit, keeps the eight latest, and returns the number of visits.
local stored = redis.call('GET', KEYS[1])
local session = stored and cmsgpack.unpack(stored) or {
  visits = 0,
  roles = {'reader', 'editor'},
  preferences = {theme = 'dark', language = 'en', pageSize = 50, beta = false},
  recent = {},
}
session.visits = session.visits + 1
session.seen = tonumber(redis.call('TIME')[1])
table.insert(session.recent, 1, {page = ARGV[1], at = session.seen})
session.recent[9] = nil
redis.call('SET', KEYS[1], cmsgpack.pack(session), 'EX', ARGV[2])
return session.visits
