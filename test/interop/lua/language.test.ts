import { afterAll, beforeAll, expect, test } from 'vitest';
import { LuaError } from '../../../src/lua/index.js';
import { startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import cases from '../../lua/language-cases.json';
import { LIMIT_CASES } from '../../lua/language-limit-cases.js';
import { createMachine, createStutteringMachine, evaluate, withShow } from '../../lua/language-machine.js';
import { askRedis, outcomeOf } from './language-oracle.js';
import { generateMutant, generateProgram } from './language-programs.js';

// The long run: ATOMIS_LUA_PROGRAMS=100000, and ATOMIS_LUA_SEED to start elsewhere.
const COUNT = Number(process.env.ATOMIS_LUA_PROGRAMS ?? 400);
const FIRST_SEED = Number(process.env.ATOMIS_LUA_SEED ?? 1);
const BATCH = 100;
const TIMEOUT_MS = 60_000 + COUNT * 100;

let redis;
let client;

beforeAll(async () => {
  redis = await startReference();
  client = await RawClient.connect(redis.port);
});

afterAll(async () => {
  client.close();
  await redis.stop();
});

/** Hides what depends on the machine, and what an error reply cannot carry. */
function comparable(outcome) {
  return outcome
    .replace(/0x[0-9a-f]{8,}/g, 'address')
    .replace(/[\r\n]/g, ' ')
    .trimEnd();
}

async function forEachSeed(generate, ask, check) {
  for (let first = FIRST_SEED; first < FIRST_SEED + COUNT; first += BATCH) {
    const sources = Array.from({ length: BATCH }, (_, at) => generate(first + at));
    const answers = await Promise.all(sources.map(ask));
    for (const [at, source] of sources.entries()) check(source, comparable(answers[at]), `seed ${first + at}`);
    await client.call('SCRIPT', 'FLUSH');
  }
}

test("the unit tests' right values are Redis's", async () => {
  for (const [source, expected] of Object.values(cases).flat()) {
    expect(await askRedis(client, withShow(source)), source).toBe(expected);
  }
  for (const [name, source, expected] of LIMIT_CASES) expect(await askRedis(client, source), name).toBe(expected);
});

test('generated programs do what they do in Redis, also when suspended at every point', {
  timeout: TIMEOUT_MS,
}, async () => {
  const machines = [createMachine(), createStutteringMachine()];
  await forEachSeed(
    generateProgram,
    (source) => askRedis(client, source),
    (source, expected, seed) => {
      for (const vm of machines) expect.soft(comparable(evaluate(vm, source)), seed).toBe(expected);
    },
  );
});

test("damaged programs compile, or get Redis's syntax error", { timeout: TIMEOUT_MS }, async () => {
  const vm = createMachine();
  await forEachSeed(
    generateMutant,
    async (source) => {
      const reply = await client.call('SCRIPT', 'LOAD', source);
      return reply instanceof Error ? outcomeOf(reply) : 'compiled';
    },
    (source, expected, seed) => {
      const main = vm.compile(source, '@user_script');
      expect.soft(comparable(main instanceof LuaError ? `syntax: ${main.value}` : 'compiled'), seed).toBe(expected);
    },
  );
});
