import { execFileSync } from 'node:child_process';
import { Atomis } from 'atomis';
import { median, type Row } from '../support/compare.js';
import type { Options } from '../support/servers.js';

const FIRST_SCRIPT = `
  const startMs = performance.now();
  const { Atomis } = await import('atomis');
  const db = await Atomis.open();
  await db.connect().call('EVAL', "return redis.call('INCR', KEYS[1])", 1, 'n');
  console.log(performance.now() - startMs);`;

async function timeOpening(): Promise<number> {
  const startMs = performance.now();
  const db = await Atomis.open();
  await db.connect().call('PING');
  const durationMs = performance.now() - startMs;
  await db.close();
  return durationMs;
}

export async function startup({ rounds }: Options): Promise<Row[]> {
  const coldMs = Array.from({ length: rounds * 2 }, () =>
    Number(execFileSync(process.execPath, ['--input-type=module', '--eval', FIRST_SCRIPT])),
  );
  console.log(`Import to first script result: ${median(coldMs).toFixed(1)} ms`);
  const openingMs: number[] = [];
  while (openingMs.length < 50) openingMs.push(await timeOpening());
  console.log(`Opening a further instance: ${median(openingMs.slice(1)).toFixed(2)} ms`);
  return [];
}
