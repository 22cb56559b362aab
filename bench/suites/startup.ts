import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { Atomis } from 'atomis';
import { tempDir } from '../../test/helpers/processes.js';
import { median, type Row } from '../support/compare.js';
import type { Options } from '../support/servers.js';

const REQUEST = `'EVAL', "return redis.call('INCR', KEYS[1])", '1', 'n'`;
const FIRST_RESULT = {
  Atomis: `await (await (await import('atomis')).Atomis.open()).connect().call(${REQUEST})`,
  'js-redis-server': `await (await (await import('js-redis-server')).createInMemoryClient()).command(${REQUEST})`,
};

function timeInNewProcess(code: string, cwd: string): number {
  const program = `const startMs = performance.now(); ${code}; console.log(performance.now() - startMs); process.exit()`;
  return Number(execFileSync(process.execPath, ['--input-type=module', '--eval', program], { cwd }));
}

async function timeOpening(): Promise<number> {
  const startMs = performance.now();
  const db = await Atomis.open();
  await db.connect().call('PING');
  const durationMs = performance.now() - startMs;
  await db.close();
  return durationMs;
}

export async function startup({ rounds }: Options): Promise<Row[]> {
  // Its peer dependencies conflict with this package's, so it gets a folder of its own.
  const folders = ['.', tempDir()];
  execFileSync('npm', ['install', '--silent', '--prefix', folders[1], 'js-redis-server@0.3.0']);
  const runs = Array.from({ length: rounds * 3 }, () =>
    Object.values(FIRST_RESULT).map((code, side) => timeInNewProcess(code, folders[side])),
  );
  rmSync(folders[1], { recursive: true });
  for (const [side, name] of Object.keys(FIRST_RESULT).entries()) {
    console.log(`Import to first script result, ${name}: ${median(runs.map((run) => run[side])).toFixed(1)} ms`);
  }
  const openingMs: number[] = [];
  while (openingMs.length < 50) openingMs.push(await timeOpening());
  console.log(`Opening a further instance: ${median(openingMs.slice(1)).toFixed(2)} ms`);
  return [];
}
