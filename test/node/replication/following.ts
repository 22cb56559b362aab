// Brings a replica to a chosen point with a primary that the test plays by hand.
import { expect } from 'vitest';
import { atomisNode, eventually } from './nodes.js';
import { dial, fakePrimary, PRIMARY_ID } from './wire.js';

export const FULL_RESYNC = `+FULLRESYNC ${PRIMARY_ID} 1000\r\n`;
export const measured = (snapshot) => `$${snapshot.length}\r\n${snapshot}`;

export async function snapshotAfter(...requests) {
  const source = await atomisNode({ databases: 32 });
  await source.pipeline(requests);
  return dial(source, 'SYNC').snapshot();
}

/** A replica that holds `old`, and has just asked for data. */
export async function asking(settings = {}) {
  const [primary, replica] = await Promise.all([fakePrimary(), atomisNode(settings)]);
  await replica.call('SET', 'old', 1);
  await replica.call('REPLICAOF', '127.0.0.1', primary.port);
  return { primary, replica, link: await primary.accept() };
}

/** A replica with no keys, at offset 1000. */
export async function following(settings = {}) {
  const setup = await asking(settings);
  setup.link.write(FULL_RESYNC + measured(await snapshotAfter()));
  expect(await setup.link.command()).toBe('REPLCONF ACK 1000');
  return setup;
}

/** Gives the list of the pauses that the node takes before it tries its primary again, and cuts each short. */
export function recordPauses({ engine: { platform } }) {
  const pauses = [];
  const { setTimer } = platform;
  platform.setTimer = (callback, delayMs, isAwaited) => {
    if (isAwaited) pauses.push(delayMs);
    return setTimer(callback, isAwaited ? 1 : delayMs, isAwaited);
  };
  return pauses;
}

export const logged = (node, pattern) => eventually(() => expect(node.log.join('\n')).toMatch(pattern));
