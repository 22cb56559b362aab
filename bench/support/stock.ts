import { readFileSync } from 'node:fs';
import { KEY_COUNT } from './redis-benchmark.js';
import type { Server } from './servers.js';

export const readScript = (file: string): string =>
  readFileSync(new URL(`../scripts/${file}`, import.meta.url), 'utf8');

export const STOCK_SCRIPT = readScript('stock.lua');
export const STOCK_ARGS = ['2', 'stock:__rand_int__', 'buyers', '1', 'user:__rand_int__'];

export const numbered = (prefix: string, index: number): string => `${prefix}:${String(index).padStart(12, '0')}`;

/** So much of each item that every purchase succeeds. */
export const STOCK_PAIRS = Array.from({ length: KEY_COUNT }, (_, index) => [numbered('stock', index), 1e9]).flat();

/** Gives the script's SHA. The same code is also the function `buy`. */
export async function loadStock(server: Pick<Server, 'call'>): Promise<string> {
  await server.call('MSET', ...STOCK_PAIRS);
  const library = `#!lua name=shop\nredis.register_function('buy', function(KEYS, ARGV)\n${STOCK_SCRIPT}\nend)`;
  await server.call('FUNCTION', 'LOAD', 'REPLACE', library);
  return (await server.call('SCRIPT', 'LOAD', STOCK_SCRIPT)) as string;
}
