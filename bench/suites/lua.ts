import { awaited } from '../support/awaited.js';
import { compare, type Row } from '../support/compare.js';
import { type Options, withServers } from '../support/servers.js';

/** Each runs long enough for its round trip not to count. */
const PROGRAMS = {
  'fill and sum tables of 1,000':
    'local s = 0 for j = 1, 50 do local t = {} for i = 1, 1000 do t[i] = i * 2 end for i = 1, #t do s = s + t[i] end end return s',
  'fill and sum a table of 50,000':
    'local t, s = {}, 0 for i = 1, 50000 do t[i] = i * 2 end for i = 1, #t do s = s + t[i] end return s',
  sieve: `local composite, count = {}, 0 for i = 1, 30000 do composite[i] = false end
    for i = 2, 30000 do if not composite[i] then count = count + 1 for j = i * 2, 30000, i do composite[j] = true end end end
    return count`,
  'records and fields': `local items, total = {}, 0 for i = 1, 10000 do items[i] = {price = i * 0.5, count = i % 7} end
    for _, item in ipairs(items) do total = total + item.price * item.count end return math.floor(total)`,
  'string keys': `local seen, n = {}, 0 for i = 1, 10000 do local k = 'k' .. i % 1000 seen[k] = (seen[k] or 0) + 1 end
    for _, count in pairs(seen) do n = n + count end return n`,
  'recursion, fib(22)':
    'local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(22)',
  'closures and pcall': `local n = 0 for i = 1, 10000 do local ok, v = pcall(function() return i + n end) n = v % 1000 end return n`,
  coroutines: `local next = coroutine.wrap(function() for i = 1, 10000 do coroutine.yield(i) end end)
    local s = 0 for i = 1, 10000 do s = s + next() end return s`,
};

const step = (
  serial: number,
  index: number,
): string => `local v${index} = tonumber(redis.call('GET', KEYS[1]) or '${serial}')
if v${index} > ${serial + index} then
  total = total + v${index} * ${index}
else
  total = total + #('item:' .. v${index})
end`;

const unseenScript = (serial: number): string =>
  ['local total = 0', ...Array.from({ length: 8 }, (_, index) => step(serial, index)), 'return total'].join('\n');

export const lua = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (servers) => {
    const time = (name: string, sourceFor: () => string): Promise<Row[]> => {
      const sides = servers.map((server) => ({
        name: server.name,
        run: awaited(1, () => server.call('EVAL', sourceFor(), 1, 'k')),
      }));
      return compare(options, name, sides, { firstCount: 50 });
    };
    const rows: Row[] = [];
    for (const [name, source] of Object.entries(PROGRAMS)) rows.push(...(await time(name, () => source)));
    let serial = 0;
    return [...rows, ...(await time('an unseen 50-line script', () => unseenScript(serial++)))];
  });
