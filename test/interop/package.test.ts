// Installs the package as a user would, and uses it on each supported Node version.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { install, pack, run } from '../helpers/packed.js';
import { startServer, tempDir } from '../helpers/processes.js';
import { RawClient } from '../helpers/raw-client.js';

const root = tempDir();
const project = join(root, 'project');

const USE = `
  const db = await Atomis.open();
  const reply = await db.connect().call('EVAL', 'return redis.call("INCR", KEYS[1])', 1, 'n');
  console.log(reply, typeof transact, typeof explore);`;
const PROGRAMS = {
  'use.mjs': `import { Atomis } from 'atomis'; import { transact } from 'atomis/client';
    import { explore } from 'atomis/testing'; ${USE}`,
  'use.cjs': `const { Atomis } = require('atomis'); const { transact } = require('atomis/client');
    const { explore } = require('atomis/testing'); (async () => { ${USE} })();`,
};

let packedFiles;
let tarball;
beforeAll(async () => {
  ({ files: packedFiles, tarball } = await pack(root));
  await install(project, tarball);
  for (const [name, code] of Object.entries(PROGRAMS)) writeFileSync(join(project, name), code);
});
afterAll(() => rmSync(root, { recursive: true }));

test('it holds the build and the playground, and no tests or benchmarks', () => {
  expect(packedFiles.filter((path) => !/^(dist|docs|examples)\//.test(path)).sort()).toEqual([
    'CHANGELOG.md',
    'CONTRIBUTING.md',
    'LICENSE',
    'README.md',
    'lua-definitions/redis.lua',
    'package.json',
  ]);
  expect(packedFiles).toContain('dist/playground/index.html');
});

async function checkTypes(folder) {
  const code = `import { Atomis } from 'atomis'; import { transact } from 'atomis/client';
    import { explore } from 'atomis/testing';
    export const port = async (): Promise<number> => (await (await Atomis.open()).listen()).port;
    // @ts-expect-error An object is no argument.
    export const wrong = (db: Atomis) => db.connect().call('SET', 'k', {});
    export const used = [transact, explore];`;
  for (const name of ['types.mts', 'types.cts']) writeFileSync(join(folder, name), code);
  const flags = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    resolve('node_modules/@types'),
  ];
  expect(await run(folder, resolve('node_modules/.bin/tsc'), ...flags, 'types.mts', 'types.cts')).toBe('');
}

test('its types work from both module systems, with neither client installed', () => checkTypes(project));

test.each(['redis@4 ioredis@4', 'redis@5 ioredis@5'])('it installs, runs and checks beside %s', async (clients) => {
  const folder = join(root, clients.replace(/\W/g, '-'));
  await install(folder, ...clients.split(' '));
  await run(folder, 'npm', 'install', '--prefer-offline', tarball);
  expect(await run(folder, process.execPath, '-e', PROGRAMS['use.cjs'])).toBe('1 function function\n');
  await checkTypes(folder);
});

test('it installs from a git URL', async () => {
  const folder = join(root, 'from-git');
  await install(folder, `git+file://${resolve('.')}`);
  expect(await run(folder, 'npx', '--no-install', 'atomis', '--version')).toMatch(/\d+\.\d+\.\d+/);
  expect(readdirSync(join(folder, 'node_modules/atomis/dist'))).toContain('playground');
}, 240_000);

describe.each([20, 22, 24])('on Node %i', (major) => {
  const cli = join(project, 'node_modules/.bin/atomis');
  // The package `node` gets its binary from this one, by an install script.
  const binaryPackage = `node-${process.platform === 'darwin' && process.arch === 'arm64' ? 'bin-' : ''}${process.platform}-${process.arch}`;
  const node = join(root, `node-${major}`, 'node_modules', binaryPackage, 'bin/node');
  beforeAll(() => install(join(root, `node-${major}`), `${binaryPackage}@${major}`), 180_000);

  test.each(Object.keys(PROGRAMS))('%s runs, and exits with an instance still open', async (name) => {
    expect(await run(project, node, name)).toBe('1 function function\n');
  });

  test('the command serves large and small requests, and stops on SIGTERM', async () => {
    const server = await startServer([node, cli], []);
    const client = await RawClient.connect(server.port);
    const large = 'x'.repeat(3_000_000);
    expect([await client.call('SET', 'k', large), (await client.call('GET', 'k')) === large]).toEqual(['OK', true]);
    expect(await server.stop('SIGTERM')).toBe(0);
  });
});
