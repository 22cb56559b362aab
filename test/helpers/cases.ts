import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CASES_DIR = fileURLToPath(new URL('../cases/', import.meta.url));

export const caseFiles = () => readdirSync(CASES_DIR, { recursive: true }).filter((name) => name.endsWith('.json'));

/** A file's folder names the server that it was recorded from. Those at the top are from Redis 7.0. */
export const compatOfFile = (file) => (dirname(file) === '.' ? 'redis-7.0' : dirname(file));

export const readCases = (file) => JSON.parse(readFileSync(CASES_DIR + file, 'utf8'));

/** The protocols that a case was recorded in. `replies3` is stored only where it differs. */
export function recordings({ replies, replies3 }) {
  const inResp3 = replies.map((reply, index) => replies3?.[index] ?? reply);
  return replies3 === undefined
    ? [[2, replies]]
    : [
        [2, replies],
        [3, inResp3],
      ];
}
