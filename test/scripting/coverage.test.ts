import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Coverage } from '../../src/index.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { tempDir } from '../helpers/processes.js';

const SIGN = "local n = tonumber(ARGV[1])\nif n < 0 then\n  return 'minus'\nend\nreturn n > 0 and 'plus'";
const LIBRARY =
  "#!lua name=lib\nredis.register_function('f', function(keys)\n  if keys[1] then\n    return 1\n  else\n    return 0\n  end\nend)";

async function project(files) {
  const root = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return { root, coverage: new Coverage([root]), ...(await embeddedForTest()) };
}

const countsOf = ({ lines }) => lines.map(({ line, count }) => `${line}:${count}`).join(' ');

test('adds up the runs of one file, however each client sent it, over instances', async () => {
  const { root, coverage, db, a } = await project({ 'sign.lua': `\uFEFF\r\n${SIGN.replaceAll('\n', ' \r\n')}\r\n` });
  const second = await embeddedForTest();
  const sha = await a.call('SCRIPT', 'LOAD', SIGN);
  db.cover(coverage);
  second.db.cover(coverage);
  await a.call('EVALSHA', sha, 0, 1);
  await second.a.call('EVAL', `\n\n${SIGN}\n`.replaceAll('\n', '\r\n'), 0, 2);
  expect(coverage.lcov().split('\n').join(' ')).toBe(
    `TN: SF:${join(root, 'sign.lua')} BRDA:3,0,0,0 BRDA:3,0,1,2 BRDA:6,1,0,2 BRDA:6,1,1,0 BRF:4 BRH:2 ` +
      'DA:2,2 DA:3,2 DA:4,0 DA:6,2 LF:4 LH:3 end_of_record ',
  );
  expect((await send(a, `EVALSHA ${sha} 0`)).stack).toContain(`at top level (${join(root, 'sign.lua')}:3:1)`);
});

test('counts a library that was loaded before, and asks for no line that cannot run', async () => {
  const { coverage, db, a } = await project({ 'lua/lib.lua': LIBRARY });
  await a.call('FUNCTION', 'LOAD', LIBRARY);
  db.cover(coverage);
  await send(a, 'FCALL f 0', 'FCALL f 1 k');
  expect(coverage.scripts().map(countsOf)).toEqual(['2:2 3:2 4:1 6:1 8:2']);
});

test('lists files that never ran, scripts without a file, and what it left out', async () => {
  const files = {
    'sign.lua': SIGN,
    'bad.lua': 'return +',
    'types.lua': '---@meta\nredis = {}',
    'node_modules/x.lua': 'return 2',
  };
  const { coverage, db, a } = await project(files);
  db.cover(coverage);
  await send(a, ['EVAL', 'return 1', 0], ['EVAL', 'return -', 0]);
  expect(
    coverage
      .summary()
      .replaceAll(/ +/g, ' ')
      .replaceAll(/\S*\//g, (path) => (/^\d+\/$/.test(path) ? path : '')),
  ).toBe(
    'Lua Lines Branches Lines not run\nsign.lua 0% 0/4 0% 0/4 1-5\nAll files 0% 0/4 0% 0/4\n' +
      "e0e1f9fabfc9d4800c877a703b823ac0578ff8db 100% 1/1 -\nLeft out bad.lua: line 1: unexpected symbol near '+'\n",
  );
});

test('refuses a path that does not exist', () => {
  expect(() => new Coverage(['no-such-folder'])).toThrow('no-such-folder');
});
