import { expect, onTestFinished, test } from 'vitest';
import { inMemorySettings } from '../../../src/config/settings.js';
import { Instance } from '../../../src/node/instance/instance.js';
import { nodePlatform } from '../../../src/node/instance/platform.js';
import { SimulatedDisk, systemError } from '../persistence/simulated-disk.js';
import { atomisNode, eventually, nodeOf, skipSeconds } from './nodes.js';
import { dial } from './wire.js';

/** An Atomis at `appendfsync always`, whose disk the test can hold up or break. */
async function durableNode() {
  const disk = new SimulatedDisk();
  const settings = { ...inMemorySettings(), dir: '/data', appendonly: true, 'repl-ping-replica-period': 3600 };
  const instance = await Instance.open(
    nodePlatform(() => {}),
    settings,
    { disk },
  );
  const { port } = await instance.listeners.listen({ port: 0 });
  const mend = () => {
    disk.onOperation = () => {};
  };
  onTestFinished(() => {
    mend();
    return instance.close();
  });
  /** Resolves, once a sync has begun, with the function that lets it end. */
  const holdSync = () =>
    new Promise((onBegun) => {
      disk.onOperation = (kind) => {
        if (kind !== 'sync') return undefined;
        mend();
        return new Promise((resolve) => onBegun(resolve));
      };
    });
  const fill = () => {
    disk.onOperation = () => {
      throw systemError('ENOSPC');
    };
  };
  return nodeOf({ port, engine: instance.engine, holdSync, fill, mend });
}

async function tapOf(primary) {
  const tap = dial(primary, 'SYNC');
  await tap.snapshot();
  return tap;
}

test('a write reaches no replica before it is on disk', async () => {
  const primary = await durableNode();
  const tap = await tapOf(primary);
  const { link } = [...primary.engine.clients.values()].find(({ kind }) => kind === 'replica');
  const syncing = primary.holdSync();
  const written = primary.call('SET', 'a', 1);
  const endSync = await syncing;
  await eventually(() => expect(link.outputBytes).toBeGreaterThan(0));
  expect(tap.received).toBe('');
  endSync();
  await written;
  expect([await tap.command(), await tap.command()]).toEqual(['SELECT 0', 'SET a 1']);
});

test('a write that the disk refused reaches no replica', async () => {
  const primary = await durableNode();
  const tap = await tapOf(primary);
  primary.fill();
  expect(await primary.call('SET', 'a', 1)).toMatch(/^-MISCONF/);
  await tap.closed;
  expect(tap.received).toBe('');
  expect(await primary.call('SYNC')).toMatch(/^-MISCONF/);
});

test('a replica acknowledges no write that its disk refused', async () => {
  const [primary, replica] = await Promise.all([atomisNode(), durableNode()]);
  await replica.follow(primary);
  expect(await primary.call('WAIT', 1, 0)).toBe(1);
  replica.fill();
  await primary.call('SET', 'a', 1);
  await replica.shows({ aof_last_write_status: 'err' });
  skipSeconds(replica, 1);
  expect(await primary.call('WAIT', 1, 50)).toBe(0);
  replica.mend();
  skipSeconds(replica, 1);
  expect(await primary.call('WAIT', 1, 0)).toBe(1);
});
