import Redis4 from 'ioredis4';
import * as redis4 from 'redis4';
import { describe, expect, it } from 'vitest';
import { defineScript, transact } from '../../src/client/index.js';
import { lifecycleTests } from './suite/lifecycle.js';
import { startEmbedded } from './support/embedded.js';
import { useClient, useTarget } from './support/fixture.js';
import { NODE_REDIS_6_0 } from './support/oldest-clients.js';

it.each([
  ['ioredis 4', () => new Redis4({ lazyConnect: true })],
  ['ioredis 4', () => new Redis4.Cluster([], { lazyConnect: true })],
  ['node-redis 4', () => redis4.createClient()],
  ['node-redis 4', () => redis4.createCluster({ rootNodes: [] })],
])('refuses %s by name', async (name, create) => {
  const refusal = new RegExp(`does not support ${name}.*: it needs ioredis 5 or 6, or node-redis 5 or 6`);
  await expect(transact(create(), ['a'], () => {})).rejects.toThrow(refusal);
  await expect(defineScript('return 1').run(create(), [], [])).rejects.toThrow(refusal);
});

// The whole suite runs on all the oldest clients in test/interop/client.
describe('node-redis 6.0.0, whose destroy throws on a closed socket', () => {
  lifecycleTests(useClient(useTarget(startEmbedded), NODE_REDIS_6_0));
});
