// Follows the first section of docs/lua-tools.md: saves its files, makes its edits, and runs its commands.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ATOMIS_CLI, tempDir } from '../../helpers/processes.js';

const FILE_OF = { lua: 'buy.lua', redis: 'stock.txt' };
const tidy = (text) => stripVTControlCharacters(text).replace(/ +$/gm, '').replace(/\n+/g, '\n');
/** A line of three dots stands for any lines. */
const patternOf = (shown) => new RegExp(`^${shown.replace(/[^\w\s]/g, '\\$&').replaceAll('\\.\\.\\.\n', '(.*\n)*')}$`);

test('the page takes a script from a bug to full coverage', () => {
  const cwd = tempDir();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const section = readFileSync('docs/lua-tools.md', 'utf8').split(/^## /m)[1];
  const script = join(cwd, FILE_OF.lua);
  let prelude = 'exec 2>&1; atomis() { "$NODE" "$CLI" "$@"; }\n';
  const env = { ...process.env, NODE: process.execPath, CLI: ATOMIS_CLI };
  for (const [, kind, body] of section.matchAll(/^```(\w+)\n(.*?)^```$/gms)) {
    if (kind in FILE_OF) writeFileSync(join(cwd, FILE_OF[kind]), body);
    if (kind === 'diff') {
      const [before, after] = body.split('\n').map((line) => line.slice(1));
      writeFileSync(script, readFileSync(script, 'utf8').replace(before, after));
    }
    for (const [, command, shown] of kind === 'console' ? body.matchAll(/^\$ (.*)\n((?:[^$].*\n)*)/gm) : []) {
      const { stdout } = spawnSync('sh', ['-c', prelude + command], { cwd, env, encoding: 'utf8', timeout: 30_000 });
      expect(tidy(stdout), command).toMatch(patternOf(shown));
      if (command.startsWith('export ')) prelude += `${command}\n`;
    }
  }
  expect(readFileSync(join(cwd, 'lua.info'), 'utf8')).toMatch(/BRF:2\nBRH:2\n/);
});
