// What atomis/jest and atomis/vitest add to a test file. Usage: tsx bench/setup-cost.ts [rounds] [files]
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packedProject, run } from '../test/helpers/packed.js';
import { tempDir } from '../test/helpers/processes.js';
import { median } from './support/compare.js';

const ROUNDS = Number(process.argv[2] ?? 5);
const FILES = Number(process.argv[3] ?? 20);

const root = tempDir();
const project = await packedProject(root, 'jest', 'jest-environment-node', 'vitest');
for (let index = 0; index < FILES; index++) {
  writeFileSync(join(project, `file${index}.test.js`), "test('adds', () => expect(1 + 1).toBe(2));\n");
}
writeFileSync(join(project, 'with.config.mjs'), "export default { test: { setupFiles: ['atomis/vitest'] } };\n");
writeFileSync(join(project, 'without.config.mjs'), 'export default {};\n');

const JEST = ['node_modules/jest/bin/jest.js', '--runInBand'];
const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--globals', '--maxWorkers=1'];
const RUNNERS = {
  Jest: { without: [...JEST, '--env=node'], with: [...JEST, '--env=atomis/jest'] },
  Vitest: { without: [...VITEST, '--config=without.config.mjs'], with: [...VITEST, '--config=with.config.mjs'] },
};

async function timeMs(args: string[]): Promise<number> {
  const startMs = performance.now();
  await run(project, process.execPath, ...args);
  return performance.now() - startMs;
}

for (const [name, sides] of Object.entries(RUNNERS)) {
  // Jest loads an environment once for each worker, so a file on its own pays the most.
  for (const [count, filter] of [[1, ['file0.test.js']] as const, [FILES, []] as const]) {
    const rounds: number[][] = [];
    while (rounds.length <= ROUNDS) {
      rounds.push([await timeMs([...sides.without, ...filter]), await timeMs([...sides.with, ...filter])]);
    }
    // The first round fills the caches.
    const [withoutMs, withMs] = [0, 1].map((side) => median(rounds.slice(1).map((round) => round[side])) / count);
    const figures = `${withoutMs.toFixed(0)} ms a file without, ${withMs.toFixed(0)} ms with`;
    console.log(`${name}, ${count} at a time: ${figures}; the set-up adds ${(withMs - withoutMs).toFixed(0)} ms`);
  }
}
rmSync(root, { recursive: true });
