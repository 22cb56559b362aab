import { expect, test } from 'vitest';
import { atomisNode, caughtUp, skipSeconds } from './nodes.js';
import { dial } from './wire.js';

const QUIET = { 'repl-ping-replica-period': 3600 };

async function attached(primary) {
  const tap = dial(primary, 'PSYNC ? -1');
  const [, id, offset] = (await tap.line()).split(' ');
  await tap.snapshot();
  return { tap, id, offset: Number(offset) };
}

test('until a replica comes, nothing listens to commits and no check is added', async () => {
  const primary = await atomisNode();
  await primary.call('SET', 'k', 'v');
  expect(primary.engine.unit.effectsCommitted.isHeard).toBe(false);
  expect(primary.engine.guards.active).toEqual([]);
  expect(await primary.call('ROLE')).toEqual(['master', 0, []]);
});

test('the backlog is freed after repl-backlog-ttl without a replica', async () => {
  const primary = await atomisNode();
  const { tap, id, offset } = await attached(primary);
  tap.socket.destroy();
  await primary.shows({ connected_slaves: '0' });
  skipSeconds(primary, 3000);
  expect(await primary.info()).toMatchObject({ repl_backlog_active: '1' });
  skipSeconds(primary, 601);
  expect(await primary.info()).toMatchObject({ repl_backlog_active: '0' });
  expect(primary.engine.unit.effectsCommitted.isHeard).toBe(false);
  expect(await dial(primary, `PSYNC ${id} ${offset + 1}`).line()).toMatch(/^\+FULLRESYNC/);
});

test('PSYNC resumes only at an offset that is held, under the right id', async () => {
  const primary = await atomisNode({ ...QUIET, 'repl-backlog-size': 40 });
  const { id } = await attached(primary);
  await primary.call('SET', 'key', 'x'.repeat(100));
  const end = Number((await primary.info()).master_repl_offset);
  const answer = async (...words) => (await dial(primary, `PSYNC ${words.join(' ')}`).line()).split(' ')[0];
  expect(await answer(id, end + 1)).toBe('+CONTINUE');
  expect(await answer(id, end - 39)).toBe('+CONTINUE');
  for (const offset of [end - 40, end + 2, -1]) expect(await answer(id, offset)).toBe('+FULLRESYNC');
  await primary.call('DEBUG', 'CHANGE-REPL-ID');
  expect(await answer(id, end + 1)).toBe('+FULLRESYNC');
});

test('writes made while snapshots are sent arrive exactly once, down a chain too', async () => {
  const [primary, first, second, last] = await Promise.all([1, 2, 3, 4].map(() => atomisNode()));
  await primary.pipeline([
    ['DEBUG', 'POPULATE', 5000],
    ['SELECT', 5],
  ]);
  let isSyncing = true;
  const writing = (async () => {
    for (let round = 0; isSyncing; round++) {
      await primary.pipeline([['MULTI'], ['INCR', 'count'], ['RPUSH', `list:${round % 7}`, round], ['EXEC']]);
    }
  })();
  await Promise.all([first.follow(primary).then(() => last.follow(first)), second.follow(primary)]);
  isSyncing = false;
  await writing;
  await caughtUp(primary, first, second, last);
  const digest = await primary.call('DEBUG', 'DIGEST');
  expect(digest).toMatch(/^[0-9a-f]{40}$/);
  for (const replica of [first, second, last]) expect(await replica.call('DEBUG', 'DIGEST')).toBe(digest);
});

test('a replica that reads nothing is dropped at its output limit, and frees the snapshot', async () => {
  const primary = await atomisNode();
  await primary.call('CONFIG', 'SET', 'client-output-buffer-limit', 'replica 1mb 0 0');
  await primary.call('DEBUG', 'POPULATE', 300, 'key', 100_000);
  dial(primary, 'REPLCONF capa eof', 'PSYNC ? -1').socket.pause();
  await primary.shows({ slave0: expect.stringContaining('state=send_bulk') });
  await primary.pipeline([['FLUSHALL'], ['SET', 'big', 'x'.repeat(1_100_000)]]);
  await primary.shows({ connected_slaves: '0', client_output_buffer_limit_disconnections: '1' });
  const replica = await atomisNode();
  await replica.follow(primary);
  expect(await replica.call('STRLEN', 'big')).toBe(1_100_000);
});

test('a replica is pinged, and dropped when it stays silent', async () => {
  const primary = await atomisNode({ 'repl-ping-replica-period': 1 });
  const { tap } = await attached(primary);
  skipSeconds(primary, 30);
  expect(await tap.command()).toBe('ping');
  skipSeconds(primary, 31);
  await tap.closed;
  expect(primary.log.join('\n')).toContain('silent for longer than repl-timeout');
});

test('WAIT does not count a replica that has yet to load its snapshot', async () => {
  const primary = await atomisNode();
  await primary.call('SET', 'k', 'v');
  const { tap, offset } = await attached(primary);
  expect(await primary.call('WAIT', 1, 10)).toBe(0);
  const waited = primary.call('WAIT', 1, 0);
  tap.write(`REPLCONF ACK ${offset}\r\n`);
  expect(await waited).toBe(1);
});

test('a write in the transaction that demotes a primary is undone by a full sync', async () => {
  const [primary, replica] = await Promise.all([atomisNode(QUIET), atomisNode()]);
  await replica.follow(primary);
  await replica.call('REPLICAOF', 'no', 'one');
  await primary.pipeline([['MULTI'], ['SET', 'stray', 1], ['REPLICAOF', '127.0.0.1', replica.port], ['EXEC']]);
  await primary.shows({ master_link_status: 'up' });
  expect(await primary.call('DBSIZE')).toBe(0);
});

test('a BITFIELD that only creates its key is replicated', async () => {
  const [primary, replica] = await Promise.all([atomisNode(), atomisNode()]);
  await replica.follow(primary);
  expect(await primary.call('BITFIELD', 'bits', 'OVERFLOW', 'FAIL', 'SET', 'i1', 30, -59)).toEqual([null]);
  await caughtUp(primary, replica);
  expect(await replica.call('GET', 'bits')).toBe(await primary.call('GET', 'bits'));
});

test('closing a primary first hands its last writes to the replicas', async () => {
  const [primary, replica] = await Promise.all([atomisNode(), atomisNode()]);
  await replica.follow(primary);
  await primary.call('SET', 'last', 1);
  await primary.stop();
  expect(await replica.call('GET', 'last')).toBe('1');
});

test.each([
  ['REPLCONF a', '-ERR syntax error'],
  ['REPLCONF a b', '-ERR Unrecognized REPLCONF option: a'],
  ['REPLCONF rdb-only 2', '-ERR value is out of range, value must between 0 and 1'],
  ['REPLCONF rdb-filter-only keys', '-ERR Unsupported rdb-filter-only option: keys'],
  ['REPLICAOF 127.0.0.1 70000', '-ERR Invalid master port'],
  ['PSYNC a b', '-ERR value is not an integer or out of range'],
  ['WAIT 1 soon', '-ERR timeout is not an integer or out of range'],
])('%s is refused', async (request, refusal) => {
  expect(await (await atomisNode()).call(...request.split(' '))).toBe(refusal);
});
