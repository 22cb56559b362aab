import { once } from 'node:events';
import { appendFileSync, cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, startAtomis } from '../../helpers/processes.js';
import { encodeRequest, RawClient } from '../../helpers/raw-client.js';
import { contentsOf, realFolder } from './folders.js';
import { askAfterRestart, openOn } from './harness.js';

const INCREMENT = 'appendonlydir/appendonly.aof.1.incr.aof';

async function takenPort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe.each([
  ['is empty', () => {}],
  [
    'has a torn log',
    (dir) => {
      cpSync(new URL('stored-by-0.1.0', import.meta.url), dir, { recursive: true });
      appendFileSync(join(dir, 'appendonlydir/appendonly.aof.2.incr.aof'), '*3\r\n');
    },
  ],
])('a folder that %s stays as it is when the command fails on', (_name, fill) => {
  test.each([
    ['a port', async () => ['--port', await takenPort()], 'already in use'],
    ['TLS', async () => ['--tls-port', await freePort(), '--tls-cert-file', 'no', '--tls-key-file', 'no'], 'tls-'],
    ['a Unix socket', () => ['--unixsocket', 'absent/socket'], 'Cannot listen on'],
    ['having nowhere to listen', () => ['--port', 0], 'nowhere to listen'],
    ['an ACL file', () => ['--aclfile', 'absent.acl'], 'absent.acl'],
  ])('%s', async (_cause, flags, message) => {
    const dir = realFolder();
    fill(dir);
    const before = contentsOf(dir);
    await expect(startAtomis(['--appendonly', 'yes', ...(await flags()).map(String)], { dir })).rejects.toThrow(
      message,
    );
    expect(contentsOf(dir)).toEqual(before);
  });
});

test('a client that connects while the data loads is answered from all of it', async () => {
  const [dir, port] = [realFolder(), await freePort()];
  writeFileSync(join(dir, 'appendonly.aof'), encodeRequest(['INCR', 'n']).repeat(200_000));
  const starting = startAtomis(['--appendonly', 'yes'], { dir, port });
  onTestFinished(async () => void (await (await starting).stop()));
  let client;
  while (client === undefined) client = await RawClient.connect(port).catch(() => sleep(5));
  expect(await client.call('GET', 'n')).toBe('200000');
});

test('the lock sees through a link to the folder of the log', async () => {
  const [dir, other] = [realFolder(), realFolder()];
  await openOn(undefined, { dir });
  symlinkSync(join(dir, 'appendonlydir'), join(other, 'appendonlydir'));
  const before = contentsOf(dir);
  await expect(openOn(undefined, { dir: other })).rejects.toThrow('is in use by another Atomis instance');
  const late = await openOn(undefined, { dir: other, appendonly: false });
  await late.call('CONFIG', 'SET', 'appendonly', 'yes');
  expect((await late.call('SET', 'a', 1)).message).toMatch(/^MISCONF.*in use/);
  expect(contentsOf(dir)).toEqual(before);
});

test('the folder of the log may be a link to its own dir', async () => {
  const dir = realFolder();
  symlinkSync(dir, join(dir, 'appendonlydir'));
  await askAfterRestart(undefined, ['SET', 'a', 1], { dir });
  expect(await askAfterRestart(undefined, ['GET', 'a'], { dir })).toBe('1');
});

describe.each(['always', 'everysec'])('with appendfsync %s', (appendfsync) => {
  test('what somebody else appends to the log is not overwritten', async () => {
    const dir = realFolder();
    const server = await openOn(undefined, { dir, appendfsync });
    await server.call('SET', 'a', 1);
    appendFileSync(join(dir, INCREMENT), encodeRequest(['SET', 'b', 2]));
    const log = readFileSync(join(dir, INCREMENT));
    expect((await server.call('SET', 'c', 3)).message).toMatch(/^MISCONF.*has written to the file/);
    await expect(server.close()).rejects.toThrow('has written to the file');
    expect(readFileSync(join(dir, INCREMENT))).toEqual(log);
  });

  test('a write to a log that was removed is not acknowledged', async () => {
    const dir = realFolder();
    const server = await openOn(undefined, { dir, appendfsync });
    rmSync(join(dir, INCREMENT));
    expect((await server.call('SET', 'a', 1)).message).toMatch(/^MISCONF.*has removed the file/);
  });
});
