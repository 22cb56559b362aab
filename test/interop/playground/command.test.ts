import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ATOMIS_CLI } from '../../helpers/processes.js';
import { startPlayground } from './browser.js';

let playground;
beforeAll(async () => {
  playground = await startPlayground();
});
afterAll(() => playground?.stop());

const run = (...args) =>
  spawnSync(process.execPath, [ATOMIS_CLI, 'playground', ...args], { encoding: 'utf8', timeout: 30_000 });

test('serves its own files on loopback, and nothing else', async () => {
  const { url } = playground;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect((await fetch(`${url}?from=readme`)).headers.get('content-type')).toBe('text/html; charset=utf-8');
  for (const path of ['cli.js', '..%2fcli.js', '%']) expect((await fetch(url + path)).status).toBe(404);
  expect((await fetch(url, { method: 'POST' })).status).toBe(405);
});

test('ships the licences of what it bundles', async () => {
  const notices = await (await fetch(`${playground.url}licenses.txt`)).text();
  for (const name of ['preact', '@codemirror/view', 'buffer', 'ieee754', '@noble/hashes']) {
    expect(notices).toMatch(new RegExp(`^${name} \\d[^-]+Copyright`, 'm'));
  }
});

test('names the cause when its port is busy', () => {
  const { status, stderr } = run('--port', new URL(playground.url).port);
  expect(stderr).toMatch(/^atomis: Cannot listen on 127\.0\.0\.1:\d+: another program is using that port/);
  expect(status).toBe(1);
});

test.each(['--port', '--port x', '--port 65536', '--dir .'])('refuses %s', (flags) => {
  const { status, stderr } = run(...flags.split(' '));
  expect(stderr).toContain('takes only --port N');
  expect(status).toBe(2);
});
