import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { ATOMIS_CLI, startServer } from './processes.js';
import { RawClient } from './raw-client.js';

const SMALL_HEAP = '--max-old-space-size=64';
export const NO_ROOM = /^OOM the result would not fit/;
export const ROLLED_BACK = /^OOM not enough memory, so the (script|transaction) was rolled back/;

async function serverForTest(nodeFlags, flags, options) {
  const allFlags = ['--appendonly', 'no', '--save', '', ...flags];
  const server = await startServer([process.execPath, ...nodeFlags, ATOMIS_CLI], allFlags, options);
  onTestFinished(() => server.stop());
  return { ...server, connect: () => RawClient.connect(server.port) };
}

/** The built command with a 64 MB heap, where a missing check is a crash. */
export const smallServerForTest = (flags = [], heapFlag = SMALL_HEAP, options = {}) =>
  serverForTest([heapFlag], flags, options);

/** The built command, told that its container has this much memory. */
export function containerForTest(megabytes, flags = [], options = {}) {
  vi.stubEnv('NODE_OPTIONS', `--require ${JSON.stringify(fileURLToPath(new URL('container.cjs', import.meta.url)))}`);
  vi.stubEnv('CONTAINER_MB', `${megabytes}`);
  onTestFinished(() => vi.unstubAllEnvs());
  return serverForTest([], flags, options);
}

/** Runs the code with `db` and `conn` in a host with a small heap, and gives what it prints. */
export function runInHost(code, options = {}) {
  const program = `
    const { Atomis } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
    const db = await Atomis.open(${JSON.stringify(options)});
    const conn = db.connect();
    ${code}
    await db.close();`;
  const flags = [SMALL_HEAP, '--input-type=module', '-e', program];
  const { stdout, stderr, status } = spawnSync(process.execPath, flags, { encoding: 'utf8', timeout: 50_000 });
  expect(status, stderr).toBe(0);
  return stdout.trim();
}

export const numbers = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
