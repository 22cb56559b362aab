// Runs the shell blocks of docs/scaling.md, on free ports and in a folder of their own.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { ATOMIS_CLI, freePort, tempDir } from '../../../helpers/processes.js';
import { eventually, nodeOf } from '../../../node/replication/nodes.js';

const PAGE = readFileSync(new URL('../../../../docs/scaling.md', import.meta.url), 'utf8');
const PORTS = /\b(700\d|26379)\b/g;
const SERVER = /^(atomis|redis-server|redis-sentinel) /;
const READY = /Ready to accept connections|\+monitor/;

/** `step` runs the section's next block, and gives what it printed. The test must run them all. */
export async function section(title) {
  const text = PAGE.split(/^## /m).find((part) => part.startsWith(title));
  const blocks = [...text.matchAll(/```sh\n(.*?)\n```/gs)].map(([, block]) => block);
  const ports = new Map();
  for (const port of new Set(text.match(PORTS))) ports.set(port, await freePort());
  const cwd = tempDir();
  const servers = [];
  onTestFinished(async () => {
    for (const { child } of servers) child.kill('SIGKILL');
    await Promise.all(servers.map(({ exited }) => exited));
    rmSync(cwd, { recursive: true, force: true });
  });

  async function serve(line) {
    const bus = line.includes('--cluster-enabled') ? `--cluster-port ${await freePort()}` : '';
    const command = line.replace(/^atomis/, `"${process.execPath}" "${ATOMIS_CLI}"`);
    const child = spawn('bash', ['-c', `exec ${command} --bind 127.0.0.1 ${bus} 2>&1`], { cwd });
    servers.push({ child, exited: once(child, 'close') });
    let log = '';
    child.stdout.on('data', (chunk) => {
      log += chunk;
    });
    await eventually(() => expect(log).toMatch(READY));
    return '';
  }

  const run = async (line) => (await promisify(execFile)('bash', ['-c', line], { cwd, timeout: 60_000 })).stdout;

  return {
    blocks,
    node: (port) => nodeOf({ port: ports.get(`${port}`) }),
    async step() {
      let printed = '';
      for (const line of blocks
        .shift()
        .replace(PORTS, (port) => ports.get(port))
        .split('\n')) {
        printed += await (SERVER.test(line) ? serve(line) : run(line));
      }
      return printed;
    },
  };
}
