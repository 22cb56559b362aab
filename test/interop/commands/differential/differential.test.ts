// Plays generated steps on Atomis and on Redis. DIFFERENTIAL_ROUNDS lengthens a run, and DIFFERENTIAL_SEED varies it.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { dataCommands } from '../../../../src/commands/index.js';
import { commandsOf } from '../../../helpers/compat.js';
import { generators as fieldGenerators } from '../../../helpers/generators/fields.js';
import { generatedCommands } from '../../../helpers/generators/index.js';
import { startReference } from '../../../helpers/processes.js';
import { openServer } from '../../../helpers/server.js';
import { comparableEffects, watchEffects, watchReplication } from './observers.js';
import { expectSame, observe, outcomeOf } from './outcome.js';
import { CONTEXTS, isComparable, scenario } from './scenario.js';
import { COMPATS, FIRST_SEED, isSliced, ROUNDS } from './settings.js';

const COMMANDS_PER_SCENARIO = 12;

/** Redis takes seconds over this one, and its answer is known. */
const SLOW = 'pfselftest';
/** Their effects hold what each server drew at random, or what Redis leaves out of its log. */
const OWN_EFFECTS = new Set(['spop', 'xreadgroup']);

test('every data command has a generator', () => {
  const declared = dataCommands.map(({ name }) => name);
  expect(declared.filter((name) => !generatedCommands.includes(name))).toEqual([]);
});

describe.each(COMPATS)('under %s', (compat) => {
  // fields.test.ts has the others.
  const commands = generatedCommands.filter(
    (name) =>
      name !== SLOW && !(name in fieldGenerators) && commandsOf(compat).named(name) && isComparable(compat, name),
  );
  const repeatable = commands.filter((name) => !OWN_EFFECTS.has(name));
  const background = repeatable.filter((name) => !/^flush|^swapdb/.test(name));
  const groups = [[...OWN_EFFECTS]];
  for (let at = 0; at < repeatable.length; at += COMMANDS_PER_SCENARIO)
    groups.push(repeatable.slice(at, at + COMMANDS_PER_SCENARIO));

  let redis;
  let atomis;

  beforeAll(async () => {
    // SORT ALPHA follows Redis's locale, and a short tick ends its blocking timeouts promptly.
    vi.stubEnv('LC_ALL', 'C');
    const [peer, server] = await Promise.all([startReference(['--hz', '500'], { compat }), openServer({ compat })]);
    redis = await observe(peer, await watchReplication(peer.port), compat);
    atomis = await observe(server, watchEffects(server.engine), compat);
  });
  afterAll(() => Promise.all([redis?.stop(), atomis?.stop()]));

  describe.each(Object.keys(CONTEXTS))('commands %s answer, write, notify and replicate alike', (context) => {
    // A slice has each group in one context and one protocol.
    const contexts = Object.keys(CONTEXTS);
    const chosen = groups
      .map((names, index) => [names.join(' '), names, index])
      .filter(
        (_, index) => !isSliced(compat) || contexts[(index + COMPATS.indexOf(compat)) % contexts.length] === context,
      );
    test.for(chosen)('%s', async ([, names, index]) => {
      for (let round = 0; round < (isSliced(compat) ? 1 : 2) * ROUNDS; round++) {
        const seed = FIRST_SEED * 1_000_000 + round * groups.length + index;
        const protocol = 2 + ((round + (index >> 2)) % 2);
        const steps = scenario(seed, context, names, background, [], compat);
        const [actual, expected] = await Promise.all(
          [atomis, redis].map((server) => outcomeOf(server, steps, protocol)),
        );
        for (const part of Object.keys(expected)) {
          if (part === 'effects' && names.some((name) => OWN_EFFECTS.has(name))) continue;
          const [ours, theirs] =
            part === 'effects' ? comparableEffects(actual[part], expected[part]) : [actual[part], expected[part]];
          expectSame(ours, theirs, `${part} of seed ${seed} in RESP${protocol}`);
        }
      }
    });
  });
});
