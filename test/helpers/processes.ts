import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { REFERENCES } from './compat.js';

export const ATOMIS_CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export const tempDir = () => mkdtempSync(join(tmpdir(), 'atomis-'));

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** Starts a server on loopback and resolves once its log says it is ready. A missing program rejects. */
export async function startServer(command, args, { port, dir, ready = /Ready to accept connections/ } = {}) {
  const folder = dir ?? tempDir();
  const chosenPort = port ?? (await freePort());
  const [program, ...programArgs] = command;
  const flags = ['--port', String(chosenPort), '--bind', '127.0.0.1', '--dir', folder, ...args];
  const child = spawn(program, [...programArgs, ...flags], { stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = new Promise((resolve) => child.once('close', (code, signal) => resolve(code ?? signal)));
  let log = '';
  await new Promise((resolve, reject) => {
    const collect = (chunk) => {
      log += chunk;
      if (ready.test(log)) resolve();
    };
    child.stdout.on('data', collect);
    child.stderr.on('data', collect);
    child.once('error', reject);
    exited.then((status) => reject(new Error(`${program} ended with ${status} before it was ready:\n${log}`)));
  });
  return {
    port: chosenPort,
    url: `redis://127.0.0.1:${chosenPort}`,
    dir: folder,
    child,
    exited,
    log: () => log,
    /** Ends the process. A folder that the caller gave is left in place. */
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      const status = await exited;
      if (dir === undefined) rmSync(folder, { recursive: true, force: true });
      return status;
    },
  };
}

const TEST_FLAGS = ['--save', '', '--appendonly', 'no', '--enable-debug-command', 'yes'];

/** The installed Redis, for tests that any Redis will do for. Persistence is off unless `args` turn it on. */
export const startRedis = (args = [], options = {}) => startServer(['redis-server'], [...TEST_FLAGS, ...args], options);

const SERVERS_DIR = process.env.ATOMIS_SERVERS || fileURLToPath(new URL('../../.servers/bin', import.meta.url));

/** The program of a server that `.ci/servers` provides, such as `redis8.0`. */
export function launcherOf(name) {
  const launcher = join(SERVERS_DIR, `${name}-server`);
  if (!existsSync(launcher)) throw new Error(`${launcher} is missing: run .ci/servers ${name}`);
  return launcher;
}

/** Such a server, with persistence off unless `args` turn it on. */
export const startPeer = async (name, args = [], options = {}) =>
  startServer([launcherOf(name)], [...TEST_FLAGS, ...args], options);

/** The server that decides every question of behaviour under `compat`. Those for x86-64 may be emulated, slowly. */
export const startReference = (args = [], { compat = 'redis-7.0', ...options } = {}) =>
  startPeer(REFERENCES[compat], args, options);

/** The built `atomis` command, with persistence off unless `args` turn it on. */
export const startAtomis = (args = [], options = {}) =>
  startServer([process.execPath, ATOMIS_CLI], [...TEST_FLAGS, ...args], options);
