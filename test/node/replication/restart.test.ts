import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { tempDir } from '../../helpers/processes.js';
import { atomisNode, caughtUp, LIBRARY } from './nodes.js';

function folder() {
  const dir = tempDir();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test("a replica's append-only file holds the snapshot and the stream, and none of the old data", async () => {
  const durable = { dir: folder(), appendonly: true };
  const [primary, replica] = await Promise.all([atomisNode({ dir: folder(), appendonly: true }), atomisNode(durable)]);
  await replica.call('SET', 'old', 1);
  await primary.pipeline([
    ['SET', 'stock', 5],
    ['FUNCTION', 'LOAD', LIBRARY],
  ]);
  await replica.follow(primary);
  await primary.call('FCALL', 'sell', 1, 'stock');
  expect(await primary.call('WAIT', 1, 0)).toBe(1);
  await replica.stop();
  const reopened = await atomisNode(durable);
  expect(await reopened.call('KEYS', '*')).toEqual(['stock']);
  expect(await reopened.call('FCALL', 'left', 1, 'stock')).toBe('4');
});

test('a replica that restarts from dump.rdb resumes where it saved', async () => {
  const primary = await atomisNode();
  const settings = { dir: folder(), replicaof: { host: '127.0.0.1', port: primary.port } };
  const replica = await atomisNode(settings);
  await replica.shows({ master_link_status: 'up' });
  await primary.pipeline([
    ['SELECT', 7],
    ['INCR', 'n'],
    ['WAIT', 1, 0],
  ]);
  expect(await replica.call('SAVE')).toBe('OK');
  await replica.stop();
  await primary.call('INCR', 'n');
  const reopened = await atomisNode(settings);
  await caughtUp(primary, reopened);
  await reopened.call('SELECT', 7);
  expect(await reopened.call('GET', 'n')).toBe('2');
  expect(await primary.info()).toMatchObject({ sync_full: '1', sync_partial_ok: '1' });
});
