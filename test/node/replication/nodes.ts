import { expect, onTestFinished, vi } from 'vitest';
import { encodeRequest, RawClient } from '../../helpers/raw-client.js';
import { serverForTest } from '../../helpers/server.js';

/** Retries until the check stops throwing. */
export const eventually = (check, timeout = 25_000) => vi.waitFor(check, { timeout, interval: 10 });

/** A server of either kind, with one connection to it for the length of the test. */
export async function nodeOf(server) {
  const connect = async () => {
    const client = await RawClient.connect(server.port);
    onTestFinished(() => client.close());
    return client;
  };
  let client = await connect();
  const node = {
    ...server,
    connect,
    /** An error reply is given as `-` and its text. */
    async call(...args) {
      if (client.isClosed) client = await connect();
      return showErrors(await client.call(...args));
    },
    /** Sends all requests at once, and gives their replies as bytes. */
    pipeline(requests) {
      client.write(requests.map(encodeRequest).join(''));
      return Promise.all(requests.map(() => client.next()));
    },
    async info(section = 'all') {
      const lines = (await node.call('INFO', section)).matchAll(/^(\w+):(.*)$/gm);
      return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
    },
    /** Waits until INFO has these fields. */
    shows: (fields) => eventually(async () => expect(await node.info()).toMatchObject(fields)),
    async follow(primary) {
      expect(await node.call('REPLICAOF', '127.0.0.1', primary.port)).toBe('OK');
      await node.shows({ master_link_status: 'up' });
    },
  };
  return node;
}

export function showErrors(reply) {
  if (Array.isArray(reply)) return reply.map(showErrors);
  return reply instanceof Error ? `-${reply.message}` : reply;
}

export const atomisNode = async (settings = {}) => nodeOf(await serverForTest(settings));

/** Lets an Atomis in this process see that much real time pass, followed by a second's worth of ticks. */
export function skipSeconds({ engine }, seconds) {
  const { monotonicMs } = engine.platform;
  engine.platform.monotonicMs = () => monotonicMs() + seconds * 1000;
  for (let tick = 0; tick < 10; tick++) engine.ticked.emit();
}

/** Waits until the replicas have applied all that the primary has written so far. */
export async function caughtUp(primary, ...replicas) {
  const { master_replid, master_repl_offset } = await primary.info('replication');
  for (const replica of replicas) {
    await eventually(async () => {
      const info = await replica.info('replication');
      expect(info).toMatchObject({ master_replid, master_link_status: 'up' });
      expect(Number(info.slave_repl_offset)).toBeGreaterThanOrEqual(Number(master_repl_offset));
    });
  }
}

export const LIBRARY = `#!lua name=shop
redis.register_function('sell', function(keys) return redis.call('DECR', keys[1]) end)
redis.register_function{function_name='left', flags={'no-writes'}, callback=function(keys) return redis.call('GET', keys[1]) end}
redis.register_function{function_name='hello', flags={'no-writes', 'allow-stale'}, callback=function() return 'hello' end}`;
