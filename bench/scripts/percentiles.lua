-- KEYS: latest samples. ARGV: a new sample, how many to keep.
-- Returns the median, the 90th and 99th percentiles, the mean and the standard deviation.
redis.call('LPUSH', KEYS[1], ARGV[1])
redis.call('LTRIM', KEYS[1], 0, ARGV[2] - 1)

local samples, sum = {}, 0
for index, text in ipairs(redis.call('LRANGE', KEYS[1], 0, -1)) do
  samples[index] = tonumber(text)
  sum = sum + samples[index]
end
table.sort(samples, function(a, b) return a < b end)

local mean, squares = sum / #samples, 0
for index = 1, #samples do squares = squares + (samples[index] - mean) ^ 2 end

local report = {}
for _, fraction in ipairs({0.5, 0.9, 0.99}) do report[#report + 1] = samples[math.ceil(#samples * fraction)] end
report[#report + 1] = mean
report[#report + 1] = math.sqrt(squares / #samples)
return report
