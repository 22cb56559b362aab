import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';

const JEST_CONFIG = JSON.stringify({ transform: {}, testRegex: 'jest.case.cjs' });

describe.each([
  ['Jest', [resolve('node_modules/jest/bin/jest.js'), '--runInBand', `--config=${JEST_CONFIG}`]],
  ['Vitest', [resolve('node_modules/vitest/vitest.mjs'), 'run']],
])('under the fake timers of %s', (_, args) => {
  test.each(['before', 'after'])(
    'installed %s the import, an instance keeps working',
    { timeout: 100_000 },
    (FAKED) => {
      const { status, stdout, stderr } = spawnSync(process.execPath, [...args, '--testTimeout=15000'], {
        cwd: import.meta.dirname,
        env: { PATH: process.env.PATH, NO_COLOR: '1', FAKED },
        encoding: 'utf8',
        timeout: 90_000,
        killSignal: 'SIGKILL',
      });
      expect(stdout + stderr).toMatch(/Tests:? +10 passed/);
      expect(status).toBe(0);
    },
  );
});
