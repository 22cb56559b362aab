// The settings of replication, each by what it changes.
import { expect } from 'vitest';
import { asking, following, logged } from '../node/replication/following.js';
import { atomisNode, caughtUp, eventually, skipSeconds } from '../node/replication/nodes.js';
import { dial, encode } from '../node/replication/wire.js';
import { effectOf, onlyWithWideLoopback } from './effects.js';

const replicaOf = ({ port }, settings = {}) => atomisNode({ replicaof: { host: '127.0.0.1', port }, ...settings });

/** A primary with a replica that has its snapshot, and from then on says nothing. */
async function withSilentReplica(settings) {
  const primary = await atomisNode(settings);
  const link = dial(primary, 'PSYNC ? -1');
  await link.line();
  await link.snapshot();
  link.write(encode('REPLCONF ACK 0'));
  await primary.shows({ slave0: expect.stringContaining('online') });
  return { primary, link };
}

effectOf('replicaof masteruser masterauth', async () => {
  const primary = await atomisNode();
  await primary.call('ACL', 'SETUSER', 'copier', 'on', '>secret', '+psync', '+replconf', '+ping');
  await primary.call('ACL', 'SETUSER', 'default', '-psync');
  await logged(await replicaOf(primary), /NOPERM/);
  await logged(await replicaOf(primary, { masteruser: 'copier', masterauth: 'wrong' }), /WRONGPASS/);
  await (await replicaOf(primary, { masteruser: 'copier', masterauth: 'secret' })).shows({ master_link_status: 'up' });
});

effectOf('bind-source-addr', async (context) => {
  onlyWithWideLoopback(context);
  const { primary, replica, link } = await asking({ 'bind-source-addr': '127.0.0.2' });
  expect(link.socket.remoteAddress).toBe('127.0.0.2');
  await replica.call('CONFIG', 'SET', 'bind-source-addr', '127.0.0.3');
  link.socket.destroy();
  expect((await primary.next()).socket.remoteAddress).toBe('127.0.0.3');
});

effectOf('replica-read-only', async () => {
  const { replica } = await following();
  expect(await replica.call('SET', 'a', 1)).toMatch(/^-READONLY/);
  await replica.call('CONFIG', 'SET', 'replica-read-only', 'no');
  expect(await replica.call('SET', 'a', 1)).toBe('OK');
});

effectOf('replica-serve-stale-data', async () => {
  const { replica } = await asking();
  expect(await replica.call('GET', 'old')).toBe('1');
  await replica.call('CONFIG', 'SET', 'replica-serve-stale-data', 'no');
  expect(await replica.call('GET', 'old')).toMatch(/^-MASTERDOWN/);
});

effectOf('replica-ignore-maxmemory', async () => {
  const primary = await atomisNode();
  const replica = await replicaOf(primary, { maxmemory: 100_000, 'maxmemory-policy': 'allkeys-lru' });
  await replica.shows({ master_link_status: 'up' });
  await primary.call('SETRANGE', 'a', 200_000, 'x');
  await caughtUp(primary, replica);
  expect(await replica.call('EXISTS', 'a')).toBe(1);
  await replica.call('CONFIG', 'SET', 'replica-ignore-maxmemory', 'no');
  expect(await replica.call('EXISTS', 'a')).toBe(0);
});

effectOf('replica-priority replica-announced', async () => {
  const { replica } = await asking({ 'replica-priority': 7, 'replica-announced': false });
  expect(await replica.info()).toMatchObject({ slave_priority: '7', replica_announced: '0' });
});

effectOf('replica-announce-ip replica-announce-port', async () => {
  const primary = await atomisNode();
  await replicaOf(primary, { 'replica-announce-ip': '127.0.0.9', 'replica-announce-port': 9 });
  await primary.shows({ slave0: expect.stringContaining('ip=127.0.0.9,port=9,') });
});

effectOf('min-replicas-to-write min-replicas-max-lag', async () => {
  const { primary } = await withSilentReplica({ 'min-replicas-to-write': 1, 'min-replicas-max-lag': 40 });
  skipSeconds(primary, 20);
  expect(await primary.call('SET', 'a', 1)).toBe('OK');
  skipSeconds(primary, 21);
  expect(await primary.call('SET', 'a', 1)).toMatch(/^-NOREPLICAS/);
});

effectOf('repl-backlog-size', async () => {
  const answerWith = async (size) => {
    const { primary } = await withSilentReplica({ 'repl-backlog-size': size });
    await primary.pipeline(Array(20).fill(['SET', 'a', 'v'.repeat(10_000)]));
    return dial(primary, `PSYNC ${(await primary.info()).master_replid} 1`).line();
  };
  expect(await answerWith(300_000)).toMatch(/^\+CONTINUE/);
  expect(await answerWith(20_000)).toMatch(/^\+FULLRESYNC/);
});

effectOf('repl-backlog-ttl', async () => {
  const { primary, link } = await withSilentReplica({ 'repl-backlog-ttl': 100 });
  link.socket.destroy();
  await primary.shows({ connected_slaves: '0', repl_backlog_active: '1' });
  skipSeconds(primary, 100);
  expect(await primary.info()).toMatchObject({ repl_backlog_active: '0' });
});

effectOf('repl-ping-replica-period', async () => {
  const { primary, link } = await withSilentReplica({ 'repl-ping-replica-period': 1 });
  for (let beat = 0; beat < 3; beat++) skipSeconds(primary, 0);
  await primary.call('SET', 'a', 1);
  await eventually(() => expect(link.received).toContain('SET'));
  expect(link.received.match(/ping/g).length).toBeGreaterThanOrEqual(3);
});

effectOf('repl-timeout', async () => {
  const { replica } = await following({ 'repl-timeout': 200 });
  skipSeconds(replica, 100);
  expect(await replica.info()).toMatchObject({ master_link_status: 'up' });
  skipSeconds(replica, 101);
  await logged(replica, /repl-timeout/);
});

effectOf('shutdown-timeout', async () => {
  const { primary } = await withSilentReplica({ 'shutdown-timeout': 77 });
  await primary.call('SET', 'unacknowledged', 1);
  const { platform } = primary.engine;
  const { setTimer } = platform;
  const timers = new Map();
  platform.setTimer = (callback, delayMs, isAwaited) => {
    timers.set(delayMs, callback);
    return setTimer(callback, delayMs, isAwaited);
  };
  const shutdown = dial(primary, 'SHUTDOWN');
  await eventually(() => expect(timers.has(77_000)).toBe(true));
  expect(primary.engine.isClosed).toBe(false);
  timers.get(77_000)();
  await shutdown.closed;
});
