import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync('docs').map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map((path) => [path, readFileSync(path, 'utf8').replaceAll('\r\n', '\n')]);

const samples = pages.flatMap(([path, text]) =>
  [...text.matchAll(/^```js\n(.*?)^```$/gms)].map(([, code], index) => [path, index + 1, code]),
);

const runNode = (...args) => promisify(execFile)(process.execPath, args);

test('every sample is found', () => {
  expect(samples.length).toBeGreaterThan(0);
  expect(samples).toHaveLength(pages.flatMap(([, text]) => text.match(/^\s*```js\b/gm) ?? []).length);
});

// A sample that leaves something running never exits, and fails by timeout.
test.concurrent.each(samples)('%s: sample %i runs', async (_path, _position, code) => {
  expect((await runNode('--input-type=module', '--eval', code)).stderr).toBe('');
});

test.each(pages)('%s links only to files that exist', (path, text) => {
  const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#\s]+)[^)]*\)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(dirname(path), target)))).toEqual([]);
});

test('the demo oversells only where it has no guard', async () => {
  const { stdout } = await runNode('--import', 'tsx', 'examples/flash-sale-demo.ts');
  expect(stdout).toMatch(/WATCH with retry +│ 100 +│ 0 /);
  expect(stdout).toMatch(/Lua +│ 100 +│ 0 /);
});
