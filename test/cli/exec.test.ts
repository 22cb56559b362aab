import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { tempDir } from '../helpers/processes.js';

const cwd = tempDir();
const EXEC = [resolve('dist/cli.js'), 'exec'];
afterAll(() => rmSync(cwd, { recursive: true }));

const exec = (...args) => spawnSync(process.execPath, [...EXEC, ...args], { cwd, encoding: 'utf8', timeout: 25_000 });
/** A command that sends inline requests, and prints the replies. */
const sending = (...requests) => [
  '--',
  process.execPath,
  '-e',
  `const { REDIS_HOST, REDIS_PORT, REDIS_URL } = process.env;
   console.log(REDIS_URL.replace(REDIS_PORT, 'PORT'));
   net.connect(REDIS_PORT, REDIS_HOST).end(${JSON.stringify(`${requests.join('\r\n')}\r\n`)}).pipe(process.stdout);`,
];

test('the command finds a server with the given settings, which leaves no file', () => {
  const flags = ['--requirepass', 'p@$&', '--maxmemory', '1mb'];
  const { status, stdout, stderr } = exec(...flags, ...sending('AUTH p@$&', 'SET k v', 'CONFIG GET maxmemory'));
  expect(stdout).toMatch(/^redis:\/\/default:p%40%24%26@127.0.0.1:PORT\n\+OK\r\n\+OK\r\n.*1048576/s);
  expect([status, stderr, readdirSync(cwd)]).toEqual([0, '', []]);
});

test("it ends with the command's status, and leaves --help to the command", () => {
  expect(exec('--', process.execPath, '-e', 'process.exit(7)', '--', '--help')).toMatchObject({
    status: 7,
    stdout: '',
  });
});

test('--doctor fails on a finding, and only then', () => {
  expect(exec('--doctor', ...sending('PING')).status).toBe(0);
  expect(exec('--doctor', ...sending('EVAL "return 1.5" 0'))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('[lost-fraction]'),
  });
});

test('--cluster gives the first of its nodes, and works with --doctor', () => {
  const { status, stdout, stderr } = exec('--cluster', '3', '--doctor', ...sending('GET a', 'EVAL "return 1.5" 1 b'));
  expect(stdout).toMatch(/-MOVED 15495 127.0.0.1:\d+\r\n:1/);
  expect([status, stderr]).toEqual([1, expect.stringContaining('[lost-fraction]')]);
});

test.each([
  ['npm test', 'after --'],
  ['--nonsense 1 -- true', 'unknown setting'],
  ['--appendonly yes -- true', 'with --dir'],
  ['--cluster three -- true', 'whole number of primaries'],
  ['--cluster 3 --dir . -- true', "takes no 'dir'"],
  ['--cluster-replicas 1 -- true', 'needs --cluster'],
  ['-- ./no-such-command', 'no such command'],
])('%s is a wrong call', (line, message) => {
  expect(exec(...line.split(' '))).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test.each([
  ['SIGTERM', '', 143],
  ['SIGINT', "process.on('SIGINT', () => process.exit(5));", 5],
])('%s is passed on', async (signal, handler, status) => {
  const code = `${handler} console.log(process.pid); setTimeout(() => {}, 20000)`;
  const parent = spawn(process.execPath, [...EXEC, '--', process.execPath, '-e', code]);
  const [pid] = await once(parent.stdout, 'data');
  parent.kill(signal);
  expect(await once(parent, 'exit')).toEqual([status, null]);
  expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
});
