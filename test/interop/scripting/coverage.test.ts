import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ATOMIS_CLI, tempDir } from '../../helpers/processes.js';

const runIn = (cwd, program, ...args) => spawnSync(program, args, { cwd, encoding: 'utf8' });

test('atomis exec --coverage writes what genhtml reads, and keeps the exit code', () => {
  const root = tempDir();
  writeFileSync(join(root, 'pick.lua'), 'if ARGV[1] then\r\n  return 1\r\nend\r\nreturn 0\r\n');
  const tests = ['sh', '-c', 'redis-cli -u "$REDIS_URL" --eval pick.lua; exit 3'];
  const run = runIn(root, process.execPath, ATOMIS_CLI, 'exec', '--coverage', 'out/lua.info', '--', ...tests);
  expect([run.status, run.stdout]).toEqual([3, '0\n']);
  expect(run.stderr).toMatch(/^pick\.lua +66% 2\/3 +50% 1\/2 +2$/m);
  const html = runIn(root, 'genhtml', '--branch-coverage', 'out/lua.info', '-o', 'out/html');
  expect([html.status, html.stderr]).toEqual([0, '']);
  expect(html.stdout).toMatch(/2 of 3 lines.*1 of 2 branches/s);
});

test.each([[[]], [['--doctor']], [['.']], [['script.lua']]])('--coverage %j is a wrong call', (words) => {
  const run = runIn(tempDir(), process.execPath, ATOMIS_CLI, 'exec', '--coverage', ...words, '--', 'true');
  expect([run.status, /^atomis: .*coverage/.test(run.stderr)]).toEqual([2, true]);
});
