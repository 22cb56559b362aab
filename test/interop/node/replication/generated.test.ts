// A replica stops at a command that fails, so all that a primary of Redis 7.0's kind sends must succeed on it.
import { expect, test } from 'vitest';
import { generatedCommands } from '../../../helpers/generators/index.js';
import { play } from '../../../helpers/transcript.js';
import { atomisNode } from '../../../node/replication/nodes.js';
import { CONTEXTS, scenario } from '../../commands/differential/scenario.js';
import { FIRST_SEED } from '../../commands/differential/settings.js';
import { redisNode } from './redis-node.js';

const commands = generatedCommands.filter((name) => name !== 'pfselftest');
const background = commands.filter((name) => !/^flush|^swapdb/.test(name));

test.for([
  ['Atomis', atomisNode],
  ['Redis', redisNode],
])('a replica applies all that generated commands make %s send', async ([, startPrimary]) => {
  const [primary, replica] = await Promise.all([startPrimary(), atomisNode()]);
  await replica.follow(primary);
  for (const context of Object.keys(CONTEXTS)) {
    const steps = scenario(FIRST_SEED, context, commands, background).map(({ step }) => step);
    await play(primary.port, steps, { protocol: 2 });
  }
  await primary.call('SET', 'last', 1);
  const acknowledgements = await primary.call('WAIT', 1, 10_000);
  expect([acknowledgements, (await replica.info()).master_link_down_reason]).toEqual([1, undefined]);
});
