import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { realFolder } from './folders.js';
import { AOF, askAfterRestart, expectRefusal, HOURLY, openOn, RDB } from './harness.js';
import { SimulatedDisk } from './simulated-disk.js';

const INCREMENT = `${AOF}.1.incr.aof`;
const MANIFEST = 'file appendonly.aof.1.incr.aof seq 1 type i\n';
const request = (line) => encodeRequest(line.split(' '));
const FIRST = request('SET a 1');
const TRANSACTION = ['MULTI', 'INCR a', 'SET b 22', 'EXEC'].map(request).join('');
const diskWithLog = (log, files = {}) =>
  new SimulatedDisk({ [`${AOF}.manifest`]: MANIFEST, [INCREMENT]: log, ...files });

describe('a torn tail', () => {
  test.each([0, 5000])('is cut back to the last whole unit, with %i zeros after it', async (zeroCount) => {
    for (let kept = 1; kept < TRANSACTION.length; kept++) {
      const disk = diskWithLog(FIRST + TRANSACTION.slice(0, kept) + '\0'.repeat(zeroCount));
      const server = await openOn(disk);
      expect(disk.files[INCREMENT]).toBe(FIRST);
      expect(server.log[0]).toContain(`${INCREMENT} is truncated to offset ${FIRST.length}`);
      await server.call('SET', 'c', 3);
      expect(await askAfterRestart(disk.afterPowerCut(), ['MGET', 'a', 'b', 'c'])).toEqual(['1', null, '3']);
      await server.close();
    }
  });

  test('stops the start if aof-load-truncated is off', async () => {
    await expectRefusal(diskWithLog(`${FIRST}*3\r`), 'aof-load-truncated is off', { 'aof-load-truncated': false });
  });
});

describe('damage stops the start, names its place and changes no file', () => {
  test.each([
    ['text', 'hello\r\n'],
    ['zeros', '\0\0\0\0'],
    ['a short length', '*2\r\n$3\r\nDEL\r\n$1\r\nab\r\n'],
    ['a length beyond the end', '*2\r\n$3\r\nDEL\r\n$99999999999\r\na\r\n'],
    ['a false count', '*9\r\n$3\r\nDEL\r\n$1\r\na\r\n'],
    ['an unknown command', request('SXT a 2')],
    ['a command that fails', request('LPUSH a 2')],
    ['a database that does not exist', request('SELECT 99')],
    ['an EXEC with no MULTI', request('EXEC')],
    ['a command that is no write', request('SHUTDOWN')],
  ])('%s', async (_name, damage) => {
    await expectRefusal(diskWithLog(FIRST + damage + TRANSACTION), `${INCREMENT}: at offset ${FIRST.length}:`);
  });

  test('a torn file that is not the last', async () => {
    const manifest = `${MANIFEST}file appendonly.aof.2.incr.aof seq 2 type i\n`;
    const disk = diskWithLog(`${FIRST}*3`, { [`${AOF}.manifest`]: manifest, [`${AOF}.2.incr.aof`]: FIRST });
    await expectRefusal(disk, `${INCREMENT}: at offset ${FIRST.length}: it ends inside`);
  });

  test('a missing file, a missing manifest and a bad manifest', async () => {
    await expectRefusal(new SimulatedDisk({ [`${AOF}.manifest`]: MANIFEST }), `${INCREMENT}: the manifest names it`);
    await expectRefusal(new SimulatedDisk({ [INCREMENT]: FIRST }), 'appendonly.aof.manifest is missing');
    for (const line of ['file ../x seq 2 type i', 'file x seq 1 type i', 'file x type b']) {
      await expectRefusal(diskWithLog(FIRST, { [`${AOF}.manifest`]: MANIFEST + line }), 'manifest: line 2');
    }
  });

  test('a changed byte in the base, or an empty base', async () => {
    const disk = new SimulatedDisk();
    const server = await openOn(disk);
    await server.call('SET', 'key', 'value');
    await server.call('BGREWRITEAOF');
    await server.idle();
    await server.close();
    const base = `${AOF}.2.base.rdb`;
    disk.put(base, disk.files[base].replace('value', 'vAlue'));
    await expectRefusal(disk, /2\.base\.rdb: at offset \d+: the checksum is wrong/);
    disk.put(base, '');
    await expectRefusal(disk, 'the file is empty');
  });
});

test('a manifest that an editor has saved, and annotations in the log, are read', async () => {
  const files = { [`${AOF}.manifest`]: `\xef\xbb\xbf# note\r\n\r\n${MANIFEST.trim()}\r\n` };
  expect(await askAfterRestart(diskWithLog(`#TS:1700000000\r\n${FIRST}`, files), ['GET', 'a'])).toBe('1');
});

test('a file name with spaces and quotes survives the manifest', async () => {
  const disk = new SimulatedDisk();
  const settings = { appendfilename: 'my "log" é' };
  await askAfterRestart(disk, ['SET', 'a', 1], settings);
  expect(await askAfterRestart(disk, ['GET', 'a'], settings)).toBe('1');
});

test('the single file of an older Redis is loaded, scripts included, and replaced', async () => {
  const script = encodeRequest(['EVAL', "for i = 1, 3e6 do end redis.call('incr', 'a') error('late')", 0]);
  const disk = new SimulatedDisk({ '/data/appendonly.aof': FIRST + script + TRANSACTION });
  expect(await askAfterRestart(disk, ['GET', 'a'])).toBe('3');
  expect(disk.files['/data/appendonly.aof']).toBeUndefined();
  expect(await askAfterRestart(disk, ['GET', 'a'])).toBe('3');
});

describe('the newest data is loaded', () => {
  const MODES = { aof: {}, both: { save: HOURLY }, rdb: { appendonly: false, save: HOURLY } };

  test('whatever the settings were in the two runs before', async () => {
    const names = Object.keys(MODES);
    for (const runs of names.flatMap((first) =>
      names.flatMap((second) => names.map((third) => [first, second, third])),
    )) {
      const disk = new SimulatedDisk();
      for (const [index, mode] of runs.entries()) {
        expect(await askAfterRestart(disk, ['INCR', 'runs'], MODES[mode]), runs.join()).toBe(index + 1);
      }
    }
  });

  test('after appendonly was turned off at run time', async () => {
    const disk = new SimulatedDisk();
    const server = await openOn(disk);
    await Promise.all(
      [['INCR', 'n'], ['CONFIG', 'SET', 'appendonly', 'no'], ['INCR', 'n'], ['SAVE']].map((args) =>
        server.call(...args),
      ),
    );
    const next = await openOn(disk.afterPowerCut());
    expect(await next.call('GET', 'n')).toBe('2');
    expect(next.log).toContain(`Loaded 1 keys from ${RDB}, which has the newest data although appendonly is on.`);
  });
});

describe('the lock on a real folder', () => {
  test('keeps a second instance out until the first has closed, and is no file', async () => {
    const dir = realFolder();
    const first = await openOn(undefined, { dir });
    await first.call('SET', 'a', 1);
    await expect(openOn(undefined, { dir: `${dir}/.` })).rejects.toThrow('is in use by another Atomis instance');
    expect(readdirSync(dir)).toEqual(['appendonlydir']);
    await first.close();
    expect(await askAfterRestart(undefined, ['GET', 'a'], { dir })).toBe('1');
  });

  test('is not needed by instances that store nothing by themselves', async () => {
    const settings = { dir: realFolder(), appendonly: false };
    const servers = [await openOn(undefined, settings), await openOn(undefined, settings)];
    await servers[1].call('SET', 'a', 1);
    expect(readdirSync(settings.dir)).toEqual([]);
    for (const server of servers) expect(await server.call('SAVE')).toBe('OK');
    expect(await askAfterRestart(undefined, ['GET', 'a'], settings)).toBe('1');
    expect(readdirSync(settings.dir)).toEqual(['dump.rdb']);
  });
});

test('data that would exhaust the heap stops the start', async () => {
  const disk = diskWithLog(request(`SET a ${'x'.repeat(300_000)}`));
  const heap = () => ({ usedBytes: 99e6, limitBytes: 100e6, externalBytes: 0, machineBytes: 1e10 });
  await expect(openOn(disk, {}, { heap, collectGarbage() {} })).rejects.toThrow('does not fit in the memory');
});
