import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connected, folderForTest, infoOf } from '../helpers/connected.js';
import { ATOMIS_CLI, freePort, startAtomis, startServer } from '../helpers/processes.js';
import { RawClient } from '../helpers/raw-client.js';

function run(args, input = '') {
  const options = { cwd: folderForTest(), input, encoding: 'utf8', timeout: 20_000 };
  return spawnSync(process.execPath, [ATOMIS_CLI, ...args], options);
}

async function stoppedAtEnd(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return { ...server, client: await RawClient.connect(server.port) };
}

test('--help and --version answer and leave', () => {
  expect(run(['--help'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Usage: atomis/) });
  expect(run(['--version'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Atomis \d.*8\.8\.0/) });
});

test('a failure to start is one line that names the cause', async () => {
  const { port } = await connected();
  const busy = `atomis: Cannot listen on 127.0.0.1:${port}: the address is already in use (EADDRINUSE)\n`;
  expect(run(['--port', port])).toMatchObject({ status: 1, stderr: busy });
  expect(run(['--port', port, '--daemonize', 'yes'])).toMatchObject({ status: 1, stderr: busy });
  expect(run(['-'], '\nport x')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^atomis: standard input, line 2: 'port'.*\n$/),
  });
});

test.each(['SIGINT', 'SIGTERM', 'SHUTDOWN'])(
  'it says where it listens, and %s ends it with its data saved',
  async (stop) => {
    const dir = folderForTest();
    const server = await stoppedAtEnd(startAtomis(['--save', '3600 1', '--pidfile', 'my.pid'], { dir }));
    expect(server.log()).toContain(`Listening on ${server.url}\n`);
    expect(server.log()).toContain(`Data is kept in ${join(dir, 'dump.rdb')}`);
    expect(readFileSync(join(dir, 'my.pid'), 'utf8')).toBe(`${server.child.pid}\n`);
    await server.client.call('SET', 'kept', 'yes');
    if (stop === 'SHUTDOWN') server.client.write('SHUTDOWN\r\n');
    else server.child.kill(stop);
    expect(await server.exited).toBe(0);
    expect(existsSync(join(dir, 'my.pid'))).toBe(false);
    expect(readFileSync(join(dir, 'dump.rdb'), 'latin1')).toContain('kept');
  },
);

test("one process serves, with the machine's memory for its heap", async () => {
  const { client, child } = await stoppedAtEnd(startAtomis());
  const info = await infoOf(client);
  expect(Number(info.process_id)).toBe(child.pid);
  expect(info.heap_limit / Math.min(totalmem(), process.constrainedMemory() || Infinity)).toBeGreaterThan(0.8);
});

test('daemonize returns once the server answers', async () => {
  const [port, dir] = [await freePort(), folderForTest()];
  const { status, stdout } = run(['--port', port, '--dir', dir, '--daemonize', 'yes', '--logfile', 'my.log']);
  expect(status).toBe(0);
  const client = await RawClient.connect(port);
  try {
    expect(stdout).toContain(`as process ${(await infoOf(client)).process_id}.`);
  } finally {
    client.write('SHUTDOWN NOSAVE\r\n');
  }
  await expect
    .poll(() => readFileSync(join(dir, 'my.log'), 'utf8'), { timeout: 20_000 })
    .toMatch(/Ready to accept.*has stopped/s);
});

test('what CONFIG REWRITE wrote is in force after a restart', async () => {
  const dir = folderForTest();
  const path = join(dir, 'my.conf');
  writeFileSync(path, '# mine\nappendonly no\n', { mode: 0o640 });
  const start = () => stoppedAtEnd(startServer([process.execPath, ATOMIS_CLI, path], [], { dir }));
  const first = await start();
  await first.client.call('CONFIG', 'SET', 'maxmemory', '1gb', 'requirepass', 'two words');
  await first.client.call('ACL', 'SETUSER', 'shop', 'on', '>secret', '~"a*', '+get', '(~b* +set)');
  const users = await first.client.call('ACL', 'LIST');
  expect(await first.client.call('CONFIG', 'REWRITE')).toBe('OK');
  await first.stop();
  const { client } = await start();
  expect(await client.call('AUTH', 'two words')).toBe('OK');
  expect(await client.call('ACL', 'LIST')).toEqual(users);
  expect(await client.call('CONFIG', 'GET', 'maxmemory')).toEqual(['maxmemory', String(2 ** 30)]);
  expect(statSync(path).mode & 0o777).toBe(0o640);
});
