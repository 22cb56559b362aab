import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { inMemorySettings } from '../../../src/config/settings.js';
import { Instance } from '../../../src/node/instance/instance.js';
import { nodePlatform } from '../../../src/node/instance/platform.js';
import { connected, folderForTest } from '../../helpers/connected.js';
import { freePort } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';

/** Reserved for documentation, so no machine has it. It is only ever bound, never connected to. */
const ABSENT_ADDRESS = '192.0.2.1';

async function started(settings, platform = nodePlatform(() => {})) {
  const instance = await Instance.open(platform, { ...inMemorySettings(), port: 0, bind: ['127.0.0.1'], ...settings });
  onTestFinished(() => instance.close());
  await instance.listeners.start();
  return instance;
}

test('an optional address that is absent is passed over, and any other failure is named', async () => {
  const port = await freePort();
  const { listeners } = await started({ port, bind: ['127.0.0.1', `-${ABSENT_ADDRESS}`] });
  expect(listeners.urls).toEqual([`redis://127.0.0.1:${port}`]);
  await expect(started({ port })).rejects.toThrow(`Cannot listen on 127.0.0.1:${port}: the address is already in use`);
  await expect(started({ port, bind: [ABSENT_ADDRESS] })).rejects.toThrow('this machine has no such address');
  await expect(started({})).rejects.toThrow('nowhere to listen');
});

test('CONFIG SET port moves the listener, or changes nothing', async () => {
  const busy = await connected();
  const first = await freePort();
  await started({ port: first });
  const client = await RawClient.connect(first);
  expect((await client.call('CONFIG', 'SET', 'timeout', 9, 'port', busy.port)).message).toMatch(/already in use/);
  const again = await RawClient.connect(first);
  expect(await again.call('CONFIG', 'GET', 'port', 'timeout')).toEqual(['port', String(first), 'timeout', '0']);
  const second = await freePort();
  expect(await client.call('CONFIG', 'SET', 'port', second)).toBe('OK');
  expect(await (await RawClient.connect(second)).call('INFO', 'server')).toContain(`tcp_port:${second}\r\n`);
  expect(await again.call('PING')).toBe('PONG');
});

test('a client cannot make an embedded instance listen elsewhere', async () => {
  const { call, port } = await connected();
  expect((await call('CONFIG', 'SET', 'bind', '127.0.0.2')).message).toMatch(/listens only where its listen\(\) says/);
  expect(await call('CONFIG', 'GET', 'port', 'bind')).toEqual(['port', String(port), 'bind', '127.0.0.1 -::1']);
});

test('a Unix socket replaces a stale one, never a live one or a file, and is removed at the end', async () => {
  const unixsocket = join(folderForTest(), 'a.sock');
  const listenAndDie = "net.createServer().listen(process.argv[1], () => process.kill(process.pid, 'SIGKILL'))";
  await once(spawn(process.execPath, ['-e', listenAndDie, unixsocket]), 'close');
  expect(statSync(unixsocket).isSocket()).toBe(true);
  const instance = await started({ unixsocket, unixsocketperm: 0o600 });
  await expect(started({ unixsocket })).rejects.toThrow('already in use');
  expect(statSync(unixsocket).mode & 0o777).toBe(0o600);
  expect(await new RawClient(connect(unixsocket)).call('PING')).toBe('PONG');
  await instance.close();
  expect(existsSync(unixsocket)).toBe(false);
  writeFileSync(unixsocket, 'mine');
  await expect(started({ unixsocket })).rejects.toThrow('already in use');
  expect(readFileSync(unixsocket, 'utf8')).toBe('mine');
  await expect(started({ unixsocket: unixsocket + 'x'.repeat(120) })).rejects.toThrow('the path is longer than');
});

test('maxclients refuses the connection that is one too many', async () => {
  const server = await connected({ maxclients: 1 });
  await server.call('PING');
  const extra = await server.connect();
  expect(await extra.next()).toBe('-ERR max number of clients reached\r\n');
  await extra.closed;
  expect(await server.call('INFO', 'stats')).toContain('rejected_connections:1\r\n');
});

// Only Linux answers on all of 127.0.0.0/8.
test.runIf(process.platform === 'linux')('protected mode lets others in only once there is a password', async () => {
  const { call, port } = await connected();
  const stranger = () => new RawClient(connect({ port, host: '127.0.0.1', localAddress: '127.0.0.2' }));
  expect((await stranger().call('SET', 'a', 1)).message).toMatch(/^DENIED Redis is running in protected mode/);
  expect(await call('EXISTS', 'a')).toBe(0);
  await call('CONFIG', 'SET', 'requirepass', 'secret');
  expect(await stranger().call('AUTH', 'secret')).toBe('OK');
  await call('CONFIG', 'SET', 'requirepass', '', 'protected-mode', 'no');
  expect(await stranger().call('PING')).toBe('PONG');
});

test('timeout closes an idle client, and spares those that wait', async () => {
  const port = await freePort();
  const real = nodePlatform(() => {});
  const { engine } = await started({ port }, { ...real, monotonicMs: () => real.monotonicMs() * 100 });
  const [idle, subscriber, blocked] = await Promise.all([1, 2, 3].map(() => RawClient.connect(port)));
  await subscriber.call('SUBSCRIBE', 'news');
  blocked.write('BLPOP list 0\r\n');
  await expect.poll(() => engine.blocking.clients.size).toBe(1);
  await idle.call('CONFIG', 'SET', 'timeout', 1);
  await idle.closed;
  expect([...engine.clients.values()].map((client) => client.command.name).sort()).toEqual(['blpop', 'subscribe']);
});
