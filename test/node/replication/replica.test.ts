// A replica of a primary that the test plays by hand, with cuts and damage at chosen bytes.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { asking, FULL_RESYNC, following, logged, measured, snapshotAfter } from './following.js';
import { atomisNode, eventually, skipSeconds } from './nodes.js';
import { dial, encode, fakePrimary, PRIMARY_ID } from './wire.js';

const END_MARK = 'e7'.repeat(20);

test('the stream may follow a snapshot in the same packet, after keep-alives', async () => {
  const { replica, link } = await asking();
  const stream = encode('INCR n');
  expect(link.request).toBe('PSYNC ? -1');
  link.write(`\n\n${FULL_RESYNC}\n${measured(await snapshotAfter(['SET', 'n', 1]))}${stream}`);
  await replica.shows({ slave_repl_offset: `${1000 + stream.length}`, master_replid: PRIMARY_ID });
  expect(await replica.call('MGET', 'old', 'n')).toEqual([null, '2']);
});

test('an end mark is found when it comes in pieces', async () => {
  const { replica, link } = await asking();
  const snapshot = await snapshotAfter(['SET', 'n', 1]);
  link.write(`${FULL_RESYNC}$EOF:${END_MARK}\r\n${snapshot}${END_MARK.slice(0, 25)}`);
  await replica.shows({ master_sync_in_progress: '1', master_sync_read_bytes: `${snapshot.length + 25}` });
  expect(await replica.call('GET', 'old')).toBe('1');
  link.write(END_MARK.slice(25));
  expect(await link.command()).toBe('REPLCONF ACK 1000');
  expect(await replica.call('KEYS', '*')).toEqual(['n']);
});

test.each([
  ['is cut', [], (snapshot) => measured(snapshot).slice(0, -5), /closed the connection/],
  ['claims a terabyte', [], (snapshot) => `$${2 ** 40}\r\n${snapshot}`, /closed the connection/],
  ['has a changed byte', [], (snapshot) => measured(snapshot.replace('value', 'vague')), /checksum/],
  ['is of a newer version', [], (snapshot) => measured(snapshot.replace('0010', '0099')), /version 99/],
  ['uses a database too many', [['SELECT', 20]], measured, /database 20/],
  ['is an error', [], () => '-ERR BGSAVE failed\r\n', /BGSAVE failed/],
])('a snapshot that %s leaves the data as it was', async (_name, requests, spoil, reason) => {
  const { replica, link } = await asking();
  link.socket.end(FULL_RESYNC + spoil(await snapshotAfter(...requests, ['SET', 'key', 'value'])), 'latin1');
  await logged(replica, reason);
  expect(await replica.call('KEYS', '*')).toEqual(['old']);
  expect(await replica.info()).toMatchObject({ master_link_status: 'down', master_link_down_since_seconds: '-1' });
});

test('clients get LOADING, and never part of the data, while a snapshot loads', async () => {
  const { replica, link } = await asking();
  link.write(FULL_RESYNC + measured(await snapshotAfter(['DEBUG', 'POPULATE', 3000, 'key', 2000])));
  const seen = new Set();
  while (!seen.has(3000)) seen.add(await replica.call('DBSIZE'));
  seen.delete(1);
  expect([...seen]).toEqual(['-LOADING Redis is loading the dataset in memory', 3000]);
});

test('a promotion in the middle of a transfer keeps the old data', async () => {
  const { replica, link } = await asking();
  link.write(`${FULL_RESYNC}$500\r\nREDIS`);
  await replica.shows({ master_sync_read_bytes: '5' });
  await replica.call('REPLICAOF', 'no', 'one');
  await link.closed;
  expect(await replica.call('INCR', 'old')).toBe(2);
});

test('half a transaction is not shown, counted or passed on', async () => {
  const { primary, replica, link } = await following();
  const next = dial(replica, `PSYNC ${PRIMARY_ID} 1001`);
  expect(await next.line()).toBe('+CONTINUE');
  const whole = `${encode('SELECT 0')}ping\r\n`;
  const transaction = encode('MULTI', 'INCR a', 'SELECT 1', 'INCR b', 'EXEC');
  const offset = 1000 + whole.length;
  link.write(whole + transaction.slice(0, -3));
  await replica.shows({ slave_read_repl_offset: `${offset + transaction.length - 3}`, slave_repl_offset: `${offset}` });
  expect(await replica.call('GET', 'a')).toBe(null);
  link.socket.destroy();

  const again = await primary.accept();
  expect(again.request).toBe(`PSYNC ${PRIMARY_ID} ${offset + 1}`);
  again.write(`+CONTINUE ${PRIMARY_ID}\r\n${transaction}`);
  expect(await next.take(whole.length + transaction.length)).toBe(whole + transaction);
  expect(await replica.call('GET', 'a')).toBe('1');
});

test('the stream waits for a long script on the replica, and then goes on', async () => {
  const { replica, link } = await following({ 'busy-reply-threshold': 10 });
  const script = (await replica.connect()).call('EVAL_RO', 'while true do end', 0);
  await eventually(async () => expect(await replica.call('PING')).toMatch(/^-BUSY/));
  const stream = encode('INCR n', 'INCR n');
  link.write(stream);
  await eventually(() => expect(replica.engine.dispatcher.postponedClients).toHaveLength(1));
  await replica.call('SCRIPT', 'KILL');
  await script;
  await replica.shows({ slave_repl_offset: `${1000 + stream.length}` });
  expect(await replica.call('GET', 'n')).toBe('2');
});

test('CLIENT PAUSE holds the stream, which is still received', async () => {
  const { replica, link } = await following();
  const stream = encode('INCR n');
  await replica.call('CLIENT', 'PAUSE', 600_000, 'WRITE');
  for (const count of [1, 2]) {
    link.write(stream);
    await replica.shows({ slave_read_repl_offset: `${1000 + count * stream.length}`, slave_repl_offset: '1000' });
  }
  await replica.call('CLIENT', 'UNPAUSE');
  await eventually(async () => expect(await replica.call('GET', 'n')).toBe('2'));
});

test('a stream that cannot be parsed leads to a full sync', async () => {
  const { primary, link } = await following();
  link.write('*1\r\n:1\r\n');
  expect((await primary.accept()).request).toBe('PSYNC ? -1');
});

test('a silent primary is given up after repl-timeout', async () => {
  const { primary, replica } = await following();
  skipSeconds(replica, 61);
  expect((await primary.accept()).request).toBe(`PSYNC ${PRIMARY_ID} 1001`);
  await logged(replica, /silent for longer than repl-timeout/);
});

test('a refused password is logged without the password', async () => {
  const primary = await fakePrimary();
  const replica = await atomisNode({ replicaof: { host: '127.0.0.1', port: primary.port }, masterauth: 'hunter2' });
  (await primary.next()).write("+PONG\r\n-ERR unknown command 'AUTH', with args beginning with: 'hunter2'\r\n");
  await logged(replica, /Unable to AUTH/);
  expect(replica.log.join()).not.toContain('hunter2');
});

test('a closed replica leaves nothing that keeps the process alive', async () => {
  const program = `
    import { Atomis } from 'atomis';
    const [primary, linked, retrying] = [await Atomis.open(), await Atomis.open(), await Atomis.open()];
    const { port } = await primary.listen({ port: 0 });
    await linked.connect().call('REPLICAOF', '127.0.0.1', port);
    await primary.connect().call('WAIT', 1, 0);
    const conn = retrying.connect();
    await conn.call('CONFIG', 'SET', 'masterauth', 'not wanted');
    await conn.call('REPLICAOF', '127.0.0.1', port);
    do await new Promise(setImmediate);
    while ((await conn.call('ROLE'))[3] !== 'connect');
    for (const db of [retrying, linked, primary]) await db.close();
    console.log(process.getActiveResourcesInfo().includes('Timeout'));`;
  const options = { cwd: new URL('../../..', import.meta.url), timeout: 25_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
  expect(stdout).toContain('false');
});
