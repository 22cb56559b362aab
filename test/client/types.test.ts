import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const FLAGS = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node --listFiles'.split(' ');

it.each([
  ['ioredis', /node_modules\/@?redis\//],
  ['redis', /node_modules\/@?ioredis/],
  ['redis5', /node_modules\/@?ioredis/],
])('gives the callback the types of %s, without loading those of the other client', (name, otherClient) => {
  const args = [pathOf('../../node_modules/typescript/bin/tsc'), ...FLAGS, pathOf(`./types/${name}.ts`)];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect(stdout.split('\n').filter((line) => line.includes('error TS'))).toEqual([]);
  expect(status).toBe(0);
  expect(stdout).toContain(`node_modules/${name}/`);
  expect(stdout).not.toMatch(otherClient);
});
