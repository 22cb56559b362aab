-- KEYS: queue settings, waiting jobs, id counter, events. ARGV: prefix of job keys, name, data, options as JSON.
-- Adds a job in the manner of job-queue libraries, whose scripts are assembled from many small local functions.
local call = redis.call
local settingsKey, waitingKey, counterKey, eventsKey = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local prefix = ARGV[1]

local function toNumber(value, fallback)
  return tonumber(value) or fallback
end

local function clamp(value, least, most)
  return math.max(least, math.min(most, value))
end

local function jobKey(id)
  return prefix .. id
end

local function nowMs()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function readSettings()
  local values = call('HMGET', settingsKey, 'paused', 'maxWaiting', 'maxEvents')
  return {paused = values[1] == '1', maxWaiting = toNumber(values[2], 1000), maxEvents = toNumber(values[3], 100)}
end

local function readOptions(text)
  local options = cjson.decode(text)
  options.priority = clamp(toNumber(options.priority, 0), 0, 2 ^ 20)
  options.attempts = clamp(toNumber(options.attempts, 1), 1, 100)
  return options
end

local function flatten(fields)
  local list = {}
  for name, value in pairs(fields) do
    list[#list + 1] = name
    list[#list + 1] = value
  end
  return list
end

local function emit(settings, event, id)
  if call('LPUSH', eventsKey, event .. ':' .. id) > settings.maxEvents then call('RPOP', eventsKey) end
end

local function scoreOf(priority, id)
  return priority * 2 ^ 32 + id % 2 ^ 32
end

local function storeJob(id, fields)
  call('HSET', jobKey(id), unpack(flatten(fields)))
end

local function removeJob(settings, id)
  call('DEL', jobKey(id))
  emit(settings, 'removed', id)
end

local function dropOverflow(settings)
  while call('ZCARD', waitingKey) > settings.maxWaiting do
    removeJob(settings, call('ZPOPMIN', waitingKey)[1])
  end
end

local function enqueue(settings, id, priority)
  call('ZADD', waitingKey, scoreOf(priority, id), id)
  emit(settings, settings.paused and 'paused' or 'waiting', id)
end

local function addJob(name, data, options)
  local settings = readSettings()
  local id = call('INCR', counterKey)
  storeJob(id, {name = name, data = data, attempts = options.attempts, created = nowMs()})
  enqueue(settings, id, options.priority)
  dropOverflow(settings)
  return id
end

return addJob(ARGV[2], ARGV[3], readOptions(ARGV[4]))
