import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const MODULES = resolve('node_modules');
const IMPORTS = [
  ['assert', 'node:assert'],
  ['{ Atomis }', 'atomis'],
  ['{ assertNoRaces }', 'atomis/testing'],
  ['{ Redis }', 'ioredis'],
  ['{ createClient }', 'redis'],
];
const imported = IMPORTS.map(([names, from]) => `import ${names} from '${from}';`).join('\n');
const required = IMPORTS.map(([names, from]) => `const ${names} = require('${from}');`).join('\n');

const SUITE = `
let db, ioredis, nodeRedis;
beforeAll(async () => {
  db = await Atomis.open();
  ioredis = new Redis(db.ioredisOptions());
  nodeRedis = await createClient({ url: (await db.listen()).url }).connect();
});
afterAll(() => nodeRedis.close().then(() => db.close()));

test('both clients follow the test clock', async () => {
  db.clock.freeze();
  await ioredis.set('key', 'value', 'EX', 60);
  assert.strictEqual(await nodeRedis.get('key'), 'value');
  db.clock.advance(60001);
  assert.strictEqual(await nodeRedis.get('key'), null);
});

const counting = (connect, add) => ({
  connect,
  actors: { A: add, B: add },
  check: async (redis) => assert.strictEqual(await redis.get('count'), '2'),
  stallMs: 30000,
});
const nap = () => new Promise((resolve) => setTimeout(resolve, 3600000));

test('INCR is cleared', async () => {
  const options = counting((url) => createClient({ url }).connect(), (redis) => nap().then(() => redis.incr('count')));
  assert.strictEqual((await assertNoRaces(options)).exhaustive, true);
});

test('the order on a shared client is varied', async () => {
  const add = () => nap().then(() => ioredis.incr('count'));
  const { exhaustive, schedules } = await assertNoRaces({ on: db, actors: { A: add, B: () => nodeRedis.incr('count') } });
  assert.deepStrictEqual([exhaustive, schedules], [true, 2]);
});

test('GET then SET is convicted', () =>
  assertNoRaces(counting((url) => new Redis(url), async (redis) => redis.set('count', Number(await redis.get('count')) + 1))));
`;

const RUNNERS = [
  {
    name: 'Vitest',
    file: 'shop.test.mjs',
    head: `import { afterAll, beforeAll, test } from 'vitest';\n${imported}`,
    args: [join(MODULES, 'vitest/vitest.mjs'), 'run', '--testTimeout=60000', '--hookTimeout=60000'],
    summary: /1 failed \| 3 passed/,
  },
  {
    name: 'Jest',
    file: 'shop.test.js',
    head: required,
    args: [join(MODULES, 'jest/bin/jest.js'), '--runInBand', '--config={"transform":{},"testTimeout":60000}'],
    summary: /1 failed, 3 passed/,
  },
  {
    name: 'node:test',
    file: 'shop.test.mjs',
    head: `import { after as afterAll, before as beforeAll, test } from 'node:test';\n${imported}`,
    args: ['--test', '--test-reporter=spec', 'shop.test.mjs'],
    summary: /pass 3\n.*fail 1/,
  },
];

/** A project that has the built package and the clients installed. */
function projectWith(file, source) {
  const folder = mkdtempSync(join(tmpdir(), 'atomis-runner-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/atomis'));
  for (const name of ['ioredis', 'redis', 'vitest'])
    symlinkSync(join(MODULES, name), join(folder, 'node_modules', name));
  writeFileSync(join(folder, 'package.json'), '{}');
  writeFileSync(join(folder, file), source);
  return folder;
}

test.each(RUNNERS)(
  '$name runs the set-up, prints the timeline of a race, and exits',
  async ({ file, head, args, summary }) => {
    const options = {
      cwd: projectWith(file, head + SUITE),
      env: { PATH: process.env.PATH, NO_COLOR: '1' },
      timeout: 100_000,
    };
    const { code, output } = await new Promise((done) => {
      execFile(process.execPath, args, options, (error, stdout, stderr) =>
        done({ code: error?.code, output: stdout + stderr }),
      );
    });
    expect(output).toMatch(summary);
    expect(output).toMatch(/│ SET count 1 → OK +│.* count: nil → "1"/);
    expect(output).toContain('To run this order again');
    expect(output).not.toMatch(/did not exit|Unhandled/);
    expect(code).toBe(1);
  },
);
