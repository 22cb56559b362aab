// The settings of persistence, each by what it changes.
import { expect } from 'vitest';
import { askAfterRestart, HOURLY, openOn, RDB } from '../node/persistence/harness.js';
import { SimulatedDisk } from '../node/persistence/simulated-disk.js';
import { eventually } from '../node/replication/nodes.js';
import { encode } from '../node/replication/wire.js';
import { effectOf } from './effects.js';

async function written(settings, disk = new SimulatedDisk()) {
  const server = await openOn(disk, settings);
  await server.call('SET', 'a', 1);
  return { ...server, disk };
}

effectOf('dir dbfilename appenddirname appendfilename', async () => {
  const names = { dir: '/shop', dbfilename: 'my.rdb', appenddirname: 'logs', appendfilename: 'my.aof' };
  const { call, disk } = await written(names, new SimulatedDisk({ '/shop/note': '' }));
  await call('SAVE');
  expect(Object.keys(disk.files)).toEqual(expect.arrayContaining(['/shop/my.rdb', '/shop/logs/my.aof.manifest']));
});

effectOf('save', async () => {
  const { call, disk, info } = await written({ appendonly: false, save: [{ seconds: 1, changes: 4 }] });
  expect(disk.files[RDB]).toBeUndefined();
  await call('ZADD', 'z', 1, 'a', 2, 'b', 3, 'c');
  await eventually(async () => expect(await info('rdb_changes_since_last_save')).toBe('0'));
  expect(disk.files[RDB]).toBeDefined();
});

effectOf('stop-writes-on-bgsave-error', async () => {
  const { call, disk } = await written({ appendonly: false, save: HOURLY });
  disk.onOperation = (operation) => {
    if (/^write/.test(operation)) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
  };
  await call('BGSAVE');
  await eventually(async () => expect((await call('SET', 'a', 2)).message).toMatch(/^MISCONF/));
  await call('CONFIG', 'SET', 'stop-writes-on-bgsave-error', 'no');
  expect(await call('SET', 'a', 2)).toBe('OK');
});

effectOf('appendonly appendfsync', async () => {
  const afterPowerCut = async (settings) =>
    askAfterRestart((await written(settings)).disk.afterPowerCut(), ['GET', 'a']);
  expect(await afterPowerCut({})).toBe('1');
  expect(await afterPowerCut({ appendfsync: 'no' })).toBe(null);
  expect(await afterPowerCut({ appendonly: false })).toBe(null);
});

effectOf('auto-aof-rewrite-percentage auto-aof-rewrite-min-size', async () => {
  const rewritesWith = async (percentage, minSize) => {
    const settings = { 'auto-aof-rewrite-percentage': percentage, 'auto-aof-rewrite-min-size': minSize };
    const { call, engine, idle, info } = await written(settings);
    const before = await info('aof_rewrites');
    await call('SET', 'a', 'v'.repeat(5000));
    for (let tick = 0; tick < 10; tick++) engine.ticked.emit();
    await idle();
    return (await info('aof_rewrites')) - before;
  };
  expect(await rewritesWith(100, 4000)).toBe(1);
  expect(await rewritesWith(100, 9000)).toBe(0);
  expect(await rewritesWith(1_000_000, 4000)).toBe(0);
});

effectOf('aof-load-truncated', async () => {
  const torn = () => new SimulatedDisk({ '/data/appendonly.aof': encode('SET a 1', 'SET a 2').slice(0, -3) });
  expect(await askAfterRestart(torn(), ['GET', 'a'])).toBe('1');
  await expect(openOn(torn(), { 'aof-load-truncated': false })).rejects.toThrow('aof-load-truncated');
});
