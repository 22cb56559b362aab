import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAtomis, startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { createMachine, createStutteringMachine, evaluate } from '../../lua/language-machine.js';
import { askRedis } from './language-oracle.js';
import { generateTableProgram } from './table-programs.js';

// The long run: ATOMIS_LUA_PROGRAMS=20000, and ATOMIS_LUA_SEED to start elsewhere.
const COUNT = Number(process.env.ATOMIS_LUA_PROGRAMS ?? 400);
const FIRST_SEED = Number(process.env.ATOMIS_LUA_SEED ?? 1);
const TIMEOUT_MS = 60_000 + COUNT * 100;
const SEEDS = Array.from({ length: COUNT }, (_, at) => FIRST_SEED + at);

const servers = [];
let redis;
let atomis;

beforeAll(async () => {
  for (const start of [startReference, startAtomis]) servers.push(await start());
  [redis, atomis] = await Promise.all(servers.map(({ port }) => RawClient.connect(port)));
});

afterAll(async () => {
  redis?.close();
  atomis?.close();
  await Promise.all(servers.map((server) => server.stop()));
});

const askBoth = (...request) => Promise.all([atomis.send(...request), redis.send(...request)]);

test("generated programs see Redis's orders and lengths, and reply with its bytes", {
  timeout: TIMEOUT_MS,
}, async () => {
  let failedCount = 0;
  for (const seed of SEEDS) {
    if (seed % 100 === 0) await askBoth('SCRIPT', 'FLUSH');
    await askBoth('HELLO', 2 + (seed % 2));
    const words = Array.from({ length: seed % 13 }, (_, at) => `w${at}`);
    const source = generateTableProgram(seed, seed % 3 !== 0);
    const [actual, expected] = await askBoth('EVAL', source, Math.min(seed % 7, words.length), ...words);
    expect(actual, `seed ${seed}\n${source}`).toBe(expected);
    if (expected.startsWith('-')) failedCount++;
  }
  // A generator whose programs fail would compare little.
  expect(failedCount / COUNT).toBeLessThan(0.01);
});

test('a walk keeps its place when it is suspended at every point', { timeout: TIMEOUT_MS }, async () => {
  const machines = [createMachine(), createStutteringMachine()];
  for (const seed of SEEDS.slice(0, COUNT / 10)) {
    const source = generateTableProgram(seed);
    const expected = await askRedis(redis, source);
    for (const vm of machines) expect(evaluate(vm, source), `seed ${seed}\n${source}`).toBe(expected);
  }
});

test.for([
  ['string keys', "for i = 1, 70000 do t['user:' .. i] = i end"],
  ['sparse numbers', 'for i = 1, 70000 do t[i * 7919 % 1000003] = i end'],
  ['a list filled backwards, with holes', 'for i = 70000, 1, -1 do t[i] = i % 5 > 0 and i or nil end'],
  ['a queue', 'for i = 1, 200000 do t[i] = i t[i - 3000] = nil end'],
  ['a cache', "for i = 1, 100000 do t['k' .. i] = i t['k' .. i - i % 977 * 3] = nil end"],
  ['long keys', "for i = 1, 200 do t[('x'):rep(17000) .. i] = i t[('x'):rep(17000) .. i - 20] = nil end"],
  ['keys that double', 'for i = 40, 0, -1 do t[2 ^ i] = i end t[3] = 3 t[5] = 5'],
])("a large table has Redis's order: %s", { timeout: 60_000 }, async ([, fill]) => {
  const source = `collectgarbage('stop') local t = {} ${fill}
    local seen = {} for _, value in pairs(t) do seen[#seen + 1] = value end
    return {#seen, #t, redis.sha1hex(table.concat(seen, ' '))}`;
  const [actual, expected] = await askBoth('EVAL', source, 0);
  expect(expected).toMatch(/^\*3/);
  expect(actual).toBe(expected);
});
