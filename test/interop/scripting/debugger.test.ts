import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReference, tempDir } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { openServer } from '../../helpers/server.js';

let servers;
beforeAll(async () => {
  servers = await Promise.all([openServer(), startReference([], { compat: 'redis-8.8' })]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

/** After the commands, it steps to the end, and looks around at each stop. */
async function transcript({ port }, mode, source, commands) {
  const [client, other] = [await RawClient.connect(port), await RawClient.connect(port)];
  await other.call('FLUSHALL');
  await other.call('SET', 'stock', 5);
  await client.call('SCRIPT', 'DEBUG', mode);
  const lines = [await client.send('EVAL', source, 1, 'stock', '2', 'a "b"\n')];
  for (let turn = 0; !lines.at(-1).includes('<endsession>'); turn++) {
    const command = commands[turn] ?? ['print', 'trace', 'step'][(turn - commands.length) % 3];
    lines.push(`> ${command}\n${await client.send(...command.split(' '))}`);
  }
  lines.push(await client.next());
  await client.closed;
  lines.push(await other.send('GET', 'stock'));
  other.close();
  return lines.join('').replaceAll(/@0x[0-9a-f]+/g, '@address');
}

const BUY = `local stock = tonumber(redis.call('GET', KEYS[1]))
local wanted = tonumber(ARGV[1])

if stock < wanted then
  return redis.error_reply('sold out')
end
redis.call('DECRBY', KEYS[1], wanted)
return {stock - wanted, 'left'}
`;
const CALLS = `local function twice(n)
  local doubled = n * 2
  return doubled
end
local shop = {}
function shop:price(n, ...)
  local base = twice(n)
  return twice(base)
end
local total = shop:price(3, 4)
table.sort({2, 1}, function(a, b)
  return a < b
end)
return total`;

const SESSIONS = {
  'a purchase': [BUY],
  'CRLF and a shebang': [`#!lua\n${BUY}`.replaceAll('\n', '\r\n'), 'w'],
  breakpoints: [BUY, 'b', 'b 4 7 99 x', 'b 4', 'b', 'c', 'l', 'b -7', 'b -7', 'l 2 1', 'l 0 0', 'b 8', 'c', 'b 0', 'c'],
  eval: [
    BUY,
    's',
    'e 1+1',
    'e KEYS',
    'e stock',
    'e local a = 1',
    'e +',
    'e error("x")',
    'e redis.call("incr","stock")',
    'e',
    'c',
  ],
  redis: [
    BUY,
    'r set stock 9',
    'r get none',
    'r hset h a 1',
    'r hgetall h',
    'r incr h',
    'r nope',
    'r get',
    'r',
    'what',
    'r mget 1 2 3 4 5 6 7 8 9 10 11',
  ],
  'a refusal': [BUY, 'r set stock 0'],
  abort: [BUY, 'b 8', 'c', 'a'],
  calls: [CALLS],
  'locals of callers': [
    CALLS,
    'b 3',
    'c',
    'p doubled',
    'p n',
    'p shop',
    'p KEYS',
    'p ARGV',
    'p redis',
    't',
    'c',
    't',
    'c',
  ],
  loops: [
    "local sum = 0\nfor i = 1, 2 do\n  sum = sum + i\nend\nfor k, v in ipairs({'a'}) do\n  sum = sum + k\nend\nwhile sum < 6 do\n  sum = sum + 1\nend\nrepeat\n  local less = sum - 1\n  sum = less\nuntil less < 5\nfor i = 1, 2 do sum = sum + 1 end",
  ],
  'calls over several lines': [
    "local t = {\n  a = 1,\n  'x',\n}\nredis.call(\n  'SET',\n  KEYS[1],\n  t[1]\n)\nreturn redis.call('GET',\n  KEYS[1]\n)",
  ],
  'redis.debug and redis.breakpoint': [
    "redis.debug('a', 1.5, {1, {x = true}}, nil)\nlocal on = redis.breakpoint()\n\nredis.debug()\nreturn on",
    'c',
  ],
  'long values': [
    "local long, ring = string.rep('x', 300), {}\nring[1] = ring\nlocal big, f = 1234567.5, type\nreturn 1",
    ...['b 4', 'c', 'p', 'm', 'm 5', 'p long', 'm 0', 'p long', 'c'],
  ],
  errors: [
    "local a = redis.pcall('HGET', KEYS[1], 'f')\nlocal ok = pcall(function()\n  error('x')\nend)\nredis.call('INCR', KEYS[1])\nredis.call('LPOP', KEYS[1])",
  ],
  RESP3: [
    "redis.setresp(3)\nredis.call('ZADD', 'z', 1.5, 'a')\nredis.call('ZSCORE', 'z', 'a')\nredis.call('HSET', 'h', 'a', 1, 'b', 2)\nredis.call('HGETALL', 'h')\nredis.call('SADD', 's', 1)\nredis.call('SMEMBERS', 's')\nredis.call('GET', 'no')",
  ],
  'a coroutine': [
    'local next = coroutine.wrap(function(a)\n  local b = coroutine.yield(a)\n  return b\nend)\nlocal first = next(1)\nreturn next(2)',
  ],
  'a syntax error': ['return +'],
};

test.each(Object.entries(SESSIONS))('%s reads as on Redis', async (_name, [source, ...commands]) => {
  for (const mode of ['yes', 'sync']) {
    const [ours, theirs] = await Promise.all(servers.map((server) => transcript(server, mode, source, commands)));
    expect(ours).toBe(theirs);
  }
});

test.each(['--ldb', '--ldb-sync-mode'])('redis-cli %s prints what it does with Redis', async (flag) => {
  const file = join(tempDir(), 'buy.lua');
  writeFileSync(file, BUY);
  const run = ({ port }) =>
    new Promise((resolve) => {
      const args = ['-p', port, flag, '--eval', file, 'cli', ',', '2'];
      execFile('redis-cli', args, (_error, output) => resolve(output)).stdin.end('redis set cli 5\ns\np\nc\nget cli\n');
    });
  const [ours, theirs] = await Promise.all(servers.map(run));
  expect(ours).toBe(theirs);
  expect(ours).toContain('<value> stock = 5');
});
