import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const CASES_DIR = fileURLToPath(new URL('../cases/', import.meta.url));

export const caseFiles = () => readdirSync(CASES_DIR).filter((name) => name.endsWith('.json'));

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
