import { describe, expect, test } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { AOF, askAfterRestart, expectRefusal, HOURLY, openOn, RDB } from './harness.js';
import { SimulatedDisk } from './simulated-disk.js';

const INCREMENT = `${AOF}.1.incr.aof`;
const GET = ['GET', 'a'];
const MODES = [{ save: HOURLY }, { appendonly: false, save: HOURLY }];
const short = (text) => String.fromCharCode(text.length) + text;

/** As another program writes it, with the one key `a`. */
function rdbOf(value, aux) {
  const fields = Object.entries(aux).map(([name, text]) => `\xfa${short(name)}${short(`${text}`)}`);
  return `REDIS0010${fields.join('')}\x00\x01a${short(value)}\xff${'\0'.repeat(8)}`;
}

const logOf = (...lines) => ({
  [`${AOF}.manifest`]: 'file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i\n',
  [`${AOF}.1.base.rdb`]: rdbOf('base', { ctime: 1000 }),
  [INCREMENT]: lines.map((line) => encodeRequest(line.split(' '))).join(''),
});

const logFilesOf = (disk) => Object.fromEntries(Object.entries(disk.files).filter(([path]) => path.startsWith(AOF)));

describe.each(MODES)('with %o', (settings) => {
  test('a snapshot that the log never led through stops the start, which says how to choose', async () => {
    const files = { ...logOf('SET a old'), [RDB]: rdbOf('new', { ctime: 2000 }) };
    await expectRefusal(new SimulatedDisk(files), /Cannot tell which is newer.*move \/data\/appendonlydir/, settings);
  });

  test('a difference in expiry alone counts', async () => {
    const files = { ...logOf('SET a v PXAT 99999999999999'), [RDB]: rdbOf('v', { ctime: 2000 }) };
    await expectRefusal(new SimulatedDisk(files), 'Cannot tell', settings);
  });

  test.each([
    ['leads through the snapshot', rdbOf('2', { ctime: 2000 })],
    ['ends at the snapshot', rdbOf('3', { ctime: 2000 })],
    ['began after the snapshot', rdbOf('other', { ctime: 500 })],
    ['is not named by a snapshot of 0.1.0', rdbOf('other', { ctime: 2000, 'atomis-supersedes-aof': '' })],
  ])('a log that %s is loaded, and the snapshot is kept', async (_name, rdb) => {
    const disk = new SimulatedDisk({ ...logOf('SET a 1', 'INCR a', 'SET b 1', 'INCR a', 'DEL b'), [RDB]: rdb });
    expect(await askAfterRestart(disk, ['INCR', 'a'], settings)).toBe(4);
    expect(await askAfterRestart(disk, GET, settings)).toBe('4');
    expect(Object.values(disk.files)).toContain(rdb);
  });

  test('a log that a snapshot of 0.1.0 outdates is kept', async () => {
    const log = logOf('SET a old');
    const sizes = `appendonly.aof.1.base.rdb:${log[`${AOF}.1.base.rdb`].length} appendonly.aof.1.incr.aof:29`;
    const disk = new SimulatedDisk({ ...log, [RDB]: rdbOf('new', { 'atomis-supersedes-aof': sizes }) });
    const server = await openOn(disk, settings);
    await server.call('CONFIG', 'SET', 'appendonly', 'yes');
    await server.idle();
    await server.close();
    expect(await askAfterRestart(disk, GET)).toBe('new');
    expect(Object.values(disk.files)).toEqual(expect.arrayContaining(Object.values(log)));
  });

  test('an old copy of the log loses to a later snapshot of the same instance', async () => {
    const disk = new SimulatedDisk();
    await askAfterRestart(disk, ['SET', 'a', 'old']);
    const log = logFilesOf(disk);
    await askAfterRestart(disk, ['SET', 'a', 'new'], { save: HOURLY });
    const mixed = new SimulatedDisk({ ...log, [RDB]: disk.files[RDB] });
    expect(await askAfterRestart(mixed, GET, settings)).toBe('new');
    expect(Object.values(mixed.files)).toContain(log[INCREMENT]);
  });

  test('the files of two instances stop the start', async () => {
    const [one, other] = [new SimulatedDisk(), new SimulatedDisk()];
    await askAfterRestart(other, ['SET', 'a', 2], { save: HOURLY });
    await askAfterRestart(one, ['SET', 'a', 1]);
    one.put(RDB, other.files[RDB]);
    await expectRefusal(one, 'Cannot tell', settings);
  });

  test('a snapshot that cannot be read stops the start', async () => {
    await expectRefusal(new SimulatedDisk({ ...logOf('SET a 1'), [RDB]: 'REDIS9999' }), `Cannot load ${RDB}`, settings);
  });
});

test('crashes, saves and rewrites leave no second copy of anything', async () => {
  let disk = new SimulatedDisk({ [RDB]: rdbOf('0', { ctime: 99999999999 }) });
  for (const [index, command] of ['PING', 'SAVE', 'PING', 'BGREWRITEAOF', 'SAVE', 'PING'].entries()) {
    const server = await openOn(disk);
    await server.call(command);
    await server.idle();
    expect(await server.call('INCR', 'a')).toBe(index + 1);
    disk = disk.afterPowerCut();
    expect(Object.keys(disk.files).join()).not.toContain('outdated');
  }
});

test('a snapshot that somebody puts into the folder of a running instance is not overwritten', async () => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { save: HOURLY });
  const rdb = rdbOf('backup', { ctime: 2000 });
  disk.put(RDB, rdb);
  await server.close();
  expect(Object.values(disk.files)).toContain(rdb);
});

test('a first base that has lost its manifest is not overwritten', async () => {
  const base = rdbOf('only copy', {});
  const disk = new SimulatedDisk({ [`${AOF}.1.base.rdb`]: base });
  const server = await openOn(disk);
  expect(server.log.join()).toContain('1.base.rdb was not loaded, and is kept as');
  expect(Object.values(disk.files)).toContain(base);
});

test('a log that is started over from the snapshot wins after a crash', async () => {
  const disk = new SimulatedDisk();
  for (const request of [['BGREWRITEAOF'], ['SET', 'a', 1]]) await askAfterRestart(disk, request, { save: HOURLY });
  const restored = new SimulatedDisk({ [RDB]: disk.files[RDB] });
  await (await openOn(restored)).call('INCR', 'a');
  expect(await askAfterRestart(restored.afterPowerCut(), GET)).toBe('2');
});
