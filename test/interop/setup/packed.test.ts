// Each way to put Atomis under a test suite, by its documented line, in a project that has only the packed package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { install, packedProject, run } from '../../helpers/packed.js';
import { startServer, tempDir } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';

const root = tempDir();
const cli = join(root, 'project/node_modules/atomis/dist/cli.js');
let project;
const node = (...args) => run(project, process.execPath, ...args);

beforeAll(async () => {
  project = await packedProject(root, 'jest', 'jest-environment-node', 'vitest', 'ioredis', 'redis', 'bullmq');
  cpSync(join(import.meta.dirname, 'project'), project, { recursive: true });
});
afterAll(() => rmSync(root, { recursive: true }));

const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=1'];
const VITEST_CASES = [...VITEST, '--reporter=json', '--exclude=stall.*'];

// A runner that is left with an open client never exits, and fails by timeout.
test.each([
  ['Jest', ['node_modules/jest/bin/jest.js', '--runInBand', '--json']],
  ['Vitest', VITEST_CASES],
  ['Vitest with one worker for all files', [...VITEST_CASES, '--no-isolate', '--pool=threads']],
])('%s gives each file an instance that follows its fake timers', async (_, args) => {
  expect(JSON.parse(await node(...args))).toMatchObject({ success: true, numPassedTests: 11 });
});

test('a test that hangs on fake timers is told which option to change', async () => {
  const runner = spawn(process.execPath, [...VITEST, '--pool=threads', 'stall'], { cwd: project });
  const closed = once(runner, 'close');
  let advice;
  for await (const line of createInterface(runner.stderr)) {
    if (!line.startsWith('atomis:')) continue;
    advice = line;
    runner.kill('SIGKILL');
  }
  await closed;
  expect(advice).toContain('take them out of `toFake`');
});

test.each(['jest', 'vitest'])('atomis/%s declares the type of the instance', async (runner) => {
  const code = 'export const now: number = atomis.clock.now();\n// @ts-expect-error\natomis.clock.advance("1");';
  writeFileSync(join(project, 'types.mts'), `/// <reference types="atomis/${runner}" />\n${code}`);
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'types.mts'];
  expect(await run(project, resolve('node_modules/.bin/tsc'), ...flags)).toBe('');
});

test('under exec, a Python test moves the clock', async () => {
  const program = `import os, redis
r = redis.from_url(os.environ['REDIS_URL'])
r.set('session', 'ann', ex=3600)
r.execute_command('ATOMIS', 'CLOCK', 'ADVANCE', 3600001)
print(r.dbsize())`;
  const line = ['--no-install', 'atomis', 'exec', '--', '/usr/bin/python3', '-c', program];
  expect(await run(project, 'npx', ...line)).toBe('0\n');
});

test('openCluster redirects, moves a slot and fails over, under ioredis and node-redis', async () => {
  expect(await node('cluster.mjs')).toBe('2 3\n');
});

test('under exec --cluster, redis-py follows a slot that moves, and a failover', async () => {
  const line = ['exec', '--cluster', '3', '--cluster-replicas', '1', '--', '/usr/bin/python3', 'cluster.py'];
  expect(await run(project, 'npx', '--no-install', 'atomis', ...line)).toBe('3 3 [1, 2, 3, 4] True 0\n');
});

test('the installed pages link only to files that are installed', () => {
  const folder = join(project, 'node_modules/atomis');
  const pages = ['README.md', ...readdirSync(join(folder, 'docs')).map((name) => `docs/${name}`)];
  const targets = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      [...readFileSync(join(folder, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, target]) =>
        join(folder, dirname(page), target),
      ),
    );
  expect(targets).not.toEqual([]);
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

// The packages `bun` and `deno` get their programs from these, by an install script.
const { platform, arch } = process;
describe.each([
  ['Bun', `@oven/bun-${platform}-${arch === 'arm64' ? 'aarch64' : arch}`, '1.5', 'bin/bun', []],
  ['Deno', `@deno/${platform}-${arch}${platform === 'linux' ? '-glibc' : ''}`, '2.9', 'deno', ['run', '-A']],
])('on %s', (name, binaryPackage, version, file, flags) => {
  const runtime = [join(root, name, 'node_modules', binaryPackage, file), ...flags];
  beforeAll(async () => {
    // No crash report and no check for updates.
    Object.assign(process.env, { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' });
    await install(join(root, name), `${binaryPackage}@${version}`);
  }, 180_000);

  test('an embedded instance runs a long script, keeps its data, listens, and lets the process end', async () => {
    expect(await run(project, ...runtime, 'runtime.mjs', join(root, `${name}-embedded`))).toBe('29999997\n');
  });

  test('the command keeps a write through a kill, locks its folder, and stops on SIGTERM', async () => {
    const dir = join(root, name);
    const start = () => startServer([...runtime, cli], ['--appendonly', 'yes'], { dir });
    const large = 'x'.repeat(3_000_000);
    const killed = await start();
    const reply = await (await RawClient.connect(killed.port)).call('SET', 'k', large).finally(() => killed.stop());
    const server = await start();
    try {
      const client = await RawClient.connect(server.port);
      expect([reply, (await client.call('GET', 'k')) === large]).toEqual(['OK', true]);
      await expect(start()).rejects.toThrow('in use by another Atomis instance');
    } finally {
      expect(await server.stop('SIGTERM')).toBe(0);
    }
  });
});
