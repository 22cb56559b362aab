import { expect, test } from 'vitest';
import { AOF, askAfterRestart, HOURLY, openOn, RDB, until } from './harness.js';
import { SimulatedDisk } from './simulated-disk.js';

const RDB_ONLY = { appendonly: false, save: HOURLY };
const savedValue = (disk, key) =>
  askAfterRestart(new SimulatedDisk({ [RDB]: disk.afterPowerCut().files[RDB] }), ['GET', key]);
const messagesOf = (replies) => Promise.all(replies).then((all) => all.map((reply) => reply.message ?? reply));

test('BGSAVE stores the instant of the command, and refuses a second one meanwhile', async () => {
  const disk = new SimulatedDisk();
  const { call, idle, info } = await openOn(disk, RDB_ONLY);
  const lines = ['SET a 1', 'BGSAVE', 'SET a 2', 'BGSAVE', 'SAVE', 'BGSAVE NOW'];
  expect(await messagesOf(lines.map((line) => call(...line.split(' '))))).toEqual([
    'OK',
    'Background saving started',
    'OK',
    'ERR Background save already in progress',
    'ERR Background save already in progress',
    'ERR syntax error',
  ]);
  await idle();
  expect(await savedValue(disk, 'a')).toBe('1');
  expect(await info('rdb_changes_since_last_save')).toBe('1');
});

test('inside a transaction, a save and a rewrite wait for its end', async () => {
  const disk = new SimulatedDisk();
  const { call, idle } = await openOn(disk);
  const lines = ['MULTI', 'INCR a', 'BGSAVE', 'BGREWRITEAOF', 'INCR a', 'EXEC'];
  const replies = await Promise.all(lines.map((line) => call(...line.split(' '))));
  expect(replies.at(-1)).toEqual([
    1,
    'Background saving scheduled',
    'Background append only file rewriting scheduled',
    2,
  ]);
  await idle();
  expect(await savedValue(disk, 'a')).toBe('2');
  expect(await askAfterRestart(disk.afterPowerCut(), ['GET', 'a'])).toBe('2');
});

test('a save point needs both its time and its changes', async () => {
  const disk = new SimulatedDisk();
  const { call, engine } = await openOn(disk, { appendonly: false });
  await call('CONFIG', 'SET', 'save', '60 2');
  const ticks = () => new Promise((resolve) => engine.ticked.listen(resolve));
  const startSeconds = await call('LASTSAVE');
  await call('INCR', 'a');
  engine.clock.advance(61_000);
  await ticks();
  expect(await call('INFO', 'persistence')).toContain('rdb_saves:0');
  await call('INCR', 'a');
  await until(async () => (await call('LASTSAVE')) > startSeconds + 60);
  await call('MSET', 'a', 9, 'b', 9);
  await ticks();
  expect(await call('INFO', 'persistence')).toContain('rdb_saves:1');
  expect(await savedValue(disk, 'a')).toBe('2');
});

test('FLUSHALL empties the RDB file before it answers, also during a save', async () => {
  const disk = new SimulatedDisk();
  const { call } = await openOn(disk, RDB_ONLY);
  await call('SET', 'a', 1);
  await call('SAVE');
  await Promise.all([call('BGSAVE'), call('FLUSHALL')]);
  expect(await savedValue(disk, 'a')).toBe(null);
});

test.each([
  [[], HOURLY, true],
  [[], [], false],
  [['NOSAVE'], HOURLY, false],
  [['SAVE', 'NOW'], [], true],
])('SHUTDOWN %j with the save points %j saves: %s', async (options, save, saves) => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { appendonly: false, save });
  await server.call('SET', 'a', 1);
  expect((await server.call('SHUTDOWN', 'SAVE', 'NOSAVE')).message).toBe('ERR syntax error');
  expect((await server.call('SHUTDOWN', 'ABORT')).message).toBe('ERR No shutdown in progress.');
  const late = [server.call('SHUTDOWN', ...options), server.connect().call('SET', 'a', 2)];
  expect(await messagesOf(late)).toEqual(['The connection is closed', 'The connection is closed']);
  await server.instance.closed;
  expect(await askAfterRestart(disk.afterPowerCut(), ['GET', 'a'])).toBe(saves ? '1' : null);
});

test.each([
  ['SHUTDOWN NOSAVE', (server) => server.call('SHUTDOWN', 'NOSAVE')],
  ['close', (server) => server.close()],
])('%s beside a busy script stores nothing of it', async (_name, end) => {
  const disk = new SimulatedDisk();
  const server = await openOn(disk, { save: HOURLY, 'busy-reply-threshold': 1 });
  await server.call('SET', 'a', 'before');
  await server.call('BGREWRITEAOF');
  void server.connect().call('EVAL', "redis.call('set', 'a', 'half') while true do end", 0);
  await until(async () => (await server.call('PING')) instanceof Error);
  expect((await server.call('SHUTDOWN')).message).toMatch(/^BUSY/);
  await end(server);
  await server.instance.closed;
  expect(await askAfterRestart(disk, ['GET', 'a'])).toBe('before');
});

test('CONFIG SET dir moves later saves, but not a running log', async () => {
  const disk = new SimulatedDisk({ '/other/note': '' });
  const { call } = await openOn(disk);
  expect((await call('CONFIG', 'SET', 'dir', '/other')).message).toContain("cannot change while 'appendonly' is on");
  await call('CONFIG', 'SET', 'appendonly', 'no');
  expect((await call('CONFIG', 'SET', 'dir', '/none')).message).toContain('No such file or directory');
  expect(await call('CONFIG', 'SET', 'dir', '../other', 'dbfilename', 'copy.rdb')).toBe('OK');
  await call('SAVE');
  expect(disk.files['/other/copy.rdb']).toMatch(/^REDIS0010/);
  expect(await askAfterRestart(disk, ['DBSIZE'])).toBe(0);
});

test('DEBUG RELOAD and LOADAOF bring back what the files hold', async () => {
  const disk = new SimulatedDisk();
  const { call } = await openOn(disk);
  await call('RPUSH', 'list', 'a');
  expect(await call('DEBUG', 'RELOAD')).toBe('OK');
  await call('RPUSH', 'list', 'b');
  expect(await call('DEBUG', 'LOADAOF')).toBe('OK');
  expect(await call('LRANGE', 'list', 0, -1)).toEqual(['a', 'b']);
  expect(await call('DEBUG', 'RELOAD', 'NOSAVE')).toBe('OK');
  expect(await askAfterRestart(disk.afterPowerCut(), ['LRANGE', 'list', 0, -1])).toEqual(['a']);
  disk.put(RDB, disk.files[RDB].slice(0, -20));
  expect((await call('DEBUG', 'RELOAD', 'NOSAVE')).message).toMatch(/^ERR Error trying to load the RDB dump/);
  expect(await call('LLEN', 'list')).toBe(1);
});

test('BGREWRITEAOF with the log off writes a base that later saves outdate', async () => {
  const disk = new SimulatedDisk();
  const { call, idle } = await openOn(disk, { appendonly: false });
  await Promise.all([call('INCR', 'n'), call('BGREWRITEAOF'), call('INCR', 'n'), call('BGSAVE', 'SCHEDULE')]);
  await idle();
  expect(disk.files[`${AOF}.manifest`]).toMatch(/^file appendonly.aof.1.base.rdb seq 1 type b\n#.*\n$/);
  expect(await askAfterRestart(disk.afterPowerCut(), ['GET', 'n'])).toBe('2');
});

test('an instance in memory refuses whatever needs a file', async () => {
  const { call } = await openOn(undefined, { dir: '', appendonly: false });
  for (const line of [
    'SAVE',
    'BGSAVE',
    'BGREWRITEAOF',
    'SHUTDOWN SAVE',
    'CONFIG SET appendonly yes',
    'CONFIG SET dir /',
  ]) {
    expect((await call(...line.split(' '))).message, line).toContain('this instance lives in memory');
  }
});
