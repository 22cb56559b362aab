import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Request } from './pipeline.js';
import { FEW, ID } from './traffic.js';
import type { Workload } from './workload.js';

export const readScript = (file: string): string =>
  readFileSync(new URL(`../scripts/${file}`, import.meta.url), 'utf8');

export const shaOf = (source: string): string => createHash('sha1').update(source).digest('hex');

export const STOCK_SCRIPT = readScript('stock.lua');
const STOCK_LIBRARY = `#!lua name=shop\nredis.register_function('buy', function(KEYS, ARGV)\n${STOCK_SCRIPT}\nend)`;

/** So much of each item that every purchase succeeds. */
export const stockOf = (id: string): Request => ['SET', `stock:${id}`, 1e9];

/** Each item has a set of its own, of up to eight buyers. */
export function stockWorkload(command: 'EVALSHA' | 'FCALL', pipeline: number, title = 'stock'): Workload {
  const script = command === 'FCALL' ? 'buy' : shaOf(STOCK_SCRIPT);
  return {
    name: `${title}, ${command}, pipeline ${pipeline}`,
    operation: [[[command, script, 2, `stock:${ID}`, `buyers:${ID}`, 1, `user:${FEW}`]]],
    pipeline,
    setup: [
      ['SCRIPT', 'LOAD', STOCK_SCRIPT],
      ['FUNCTION', 'LOAD', 'REPLACE', STOCK_LIBRARY],
    ],
    fill: [stockOf],
  };
}
