import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { createMachine, createStutteringMachine } from '../../lua/language-machine.js';
import examples from '../../lua/library-examples.json' with { type: 'json' };
import { outcomesOf, scriptFor } from '../../lua/library-harness.js';
import { createCases } from './library-cases.js';

// A long run: LUA_LIBRARY_CASES=100000 LUA_LIBRARY_SEED=7 npx vitest run test/interop/lua/library.test.ts
const CASE_COUNT = Number(process.env.LUA_LIBRARY_CASES ?? 4000);
const cases = createCases(Number(process.env.LUA_LIBRARY_SEED ?? 1));
const CASES_PER_SCRIPT = 50;

let redis: Awaited<ReturnType<typeof startReference>>;
let client: RawClient;

beforeAll(async () => {
  redis = await startReference();
  client = await RawClient.connect(redis.port);
});

afterAll(async () => {
  client?.close();
  await redis?.stop();
});

test.for(Object.entries(examples))("the unit tests' right values are Redis's: %s", async ([, pairs]) => {
  const outcomes = await client.call('EVAL', scriptFor(pairs.map(([expression]) => expression)), 0);
  expect(pairs.map(([expression], at) => [expression, outcomes[at]])).toEqual(pairs);
});

test.for([...cases.keys()])('generated calls give what Redis gives: %s', { timeout: 900_000 }, async (kind) => {
  const machines = [createMachine(), createMachine(), createStutteringMachine()];
  const differences = [];
  let errorCount = 0;
  const scriptCount = Math.ceil(CASE_COUNT / cases.size / CASES_PER_SCRIPT);
  for (let script = 0; script < scriptCount; script++) {
    const expressions = Array.from({ length: CASES_PER_SCRIPT }, cases.get(kind));
    const reply = client.call('EVAL', scriptFor(expressions), 0);
    const actual = outcomesOf(machines[script % machines.length], expressions);
    const expected = await reply;
    expect(expected).toHaveLength(CASES_PER_SCRIPT);
    expressions.forEach((expression, at) => {
      if (expected[at].startsWith('!')) errorCount++;
      if (actual[at] !== expected[at]) differences.push({ expression, atomis: actual[at], redis: expected[at] });
    });
  }
  expect(differences.toSorted((a, b) => a.expression.length - b.expression.length).slice(0, 8)).toEqual([]);
  // A generator whose calls mostly fail would compare little.
  expect(errorCount / (scriptCount * CASES_PER_SCRIPT)).toBeLessThan(0.5);
});
