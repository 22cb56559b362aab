// The settings of connections and of the process, each by what it changes.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { connect, Server, Socket } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { folderForTest } from '../helpers/connected.js';
import { ATOMIS_CLI, freePort, startAtomis } from '../helpers/processes.js';
import { RawClient } from '../helpers/raw-client.js';
import { atomisNode, eventually, skipSeconds } from '../node/replication/nodes.js';
import { dial } from '../node/replication/wire.js';
import { effectOf, onlyWithWideLoopback } from './effects.js';

const MB = 1024 * 1024;

async function started(...flags) {
  const server = await startAtomis(flags);
  onTestFinished(() => server.stop());
  return server;
}

/** Node offers no way to read these options back from the kernel, so the test sees them on their way there. */
function callsOf(prototype, method) {
  const spy = vi.spyOn(prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

effectOf('port bind', async (context) => {
  onlyWithWideLoopback(context);
  const { port } = await started('--bind', '127.0.0.2');
  expect(await new RawClient(connect(port, '127.0.0.2')).call('PING')).toBe('PONG');
  await expect(RawClient.connect(port)).rejects.toThrow('ECONNREFUSED');
});

effectOf('protected-mode', async (context) => {
  onlyWithWideLoopback(context);
  const { port, call } = await atomisNode();
  const ping = () => new RawClient(connect({ port, host: '127.0.0.1', localAddress: '127.0.0.2' })).send('PING');
  expect(await ping()).toMatch(/^-DENIED/);
  await call('CONFIG', 'SET', 'protected-mode', 'no');
  expect(await ping()).toBe('+PONG\r\n');
});

effectOf('unixsocket unixsocketperm', async () => {
  const path = join(folderForTest(), 'a.sock');
  await started('--unixsocket', path, '--unixsocketperm', '640');
  expect(await new RawClient(connect(path)).call('PING')).toBe('PONG');
  expect(statSync(path).mode & 0o777).toBe(0o640);
});

effectOf('tcp-backlog', async () => {
  const calls = callsOf(Server.prototype, 'listen');
  await atomisNode({ 'tcp-backlog': 77 });
  expect(calls).toMatchObject([[{ backlog: 77 }]]);
});

effectOf('tcp-keepalive', async () => {
  const calls = callsOf(Socket.prototype, 'setKeepAlive');
  for (const seconds of [0, 7]) await (await atomisNode({ 'tcp-keepalive': seconds })).call('PING');
  expect(calls).toEqual([[true, 7000]]);
});

effectOf('timeout', async () => {
  const node = await atomisNode({ timeout: 100 });
  const idle = await node.connect();
  await idle.call('PING');
  for (const seconds of [1, 100]) skipSeconds(node, seconds);
  await idle.closed;
  expect(idle.isClosed).toBe(true);
});

effectOf('maxclients', async () => {
  const node = await atomisNode({ maxclients: 1 });
  await node.call('PING');
  expect(await (await node.connect()).next()).toMatch(/max number of clients/);
});

effectOf('proto-max-bulk-len', async () => {
  const client = await (await atomisNode({ 'proto-max-bulk-len': MB })).connect();
  client.write(`*1\r\n$${MB + 1}\r\n`);
  expect(await client.next()).toMatch(/invalid bulk length/);
});

effectOf('client-query-buffer-limit', async () => {
  const node = await atomisNode({ 'client-query-buffer-limit': MB });
  await dial(node, `SET a ${'v'.repeat(3 * MB)}`).closed;
  expect(await node.call('EXISTS', 'a')).toBe(0);
});

effectOf('client-output-buffer-limit', async () => {
  const node = await atomisNode();
  await node.call('SETRANGE', 'a', 20 * MB, 'x');
  await node.call('CONFIG', 'SET', 'client-output-buffer-limit', 'normal 1mb 0 0');
  const reader = dial(node, 'GET a');
  await reader.closed;
  expect(reader.received.length).toBeLessThan(20 * MB);
});

effectOf('daemonize pidfile logfile', async () => {
  const [port, dir] = [await freePort(), folderForTest()];
  const flags = ['--port', port, '--dir', dir, '--daemonize', 'yes', '--pidfile', 'my.pid', '--logfile', 'my.log'];
  expect(spawnSync(process.execPath, [ATOMIS_CLI, ...flags], { timeout: 20_000 }).status).toBe(0);
  const client = await RawClient.connect(port);
  try {
    expect(await client.call('INFO')).toContain(`process_id:${Number(readFileSync(join(dir, 'my.pid')))}\r`);
  } finally {
    client.write('SHUTDOWN NOSAVE\r\n');
  }
  await eventually(() => expect(readFileSync(join(dir, 'my.log'), 'utf8')).toContain('has stopped'));
});

effectOf('loglevel', async () => {
  const node = await atomisNode();
  const logAt = async (level) => {
    await node.call('CONFIG', 'SET', 'loglevel', level);
    await node.call('EVAL', `redis.log(redis.LOG_NOTICE, 'at ${level}')`, 0);
    return node.log.join().includes(`at ${level}`);
  };
  expect([await logAt('warning'), await logAt('notice')]).toEqual([false, true]);
});

effectOf('shutdown-on-sigint shutdown-on-sigterm', async () => {
  const savesOn = async (signal, setting) => {
    const { child, exited, dir } = await started(setting, 'save');
    child.kill(signal);
    await exited;
    return existsSync(join(dir, 'dump.rdb'));
  };
  const cases = ['SIGINT', 'SIGTERM'].flatMap((signal) =>
    ['--shutdown-on-sigint', '--shutdown-on-sigterm'].map((setting) => savesOn(signal, setting)),
  );
  expect(await Promise.all(cases)).toEqual([true, false, false, true]);
});
