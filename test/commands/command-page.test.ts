import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandPage, PAGE_PATH } from '../../scripts/command-table.js';

test('docs/commands.md follows the declarations (regenerate it with: npx tsx scripts/command-table.ts)', () => {
  expect(readFileSync(PAGE_PATH, 'utf8').replaceAll('\r\n', '\n')).toBe(commandPage());
});
