import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RELEASE_NAMES } from '../../src/config/releases.js';
import { parse } from '../../src/lua/syntax/parser.js';
import { surroundingsOf } from '../../src/lua-tools/surroundings.js';

/** The language server has these itself. */
const LUA_5_1 =
  `_G _VERSION assert collectgarbage coroutine error gcinfo getmetatable ipairs load loadstring math next pairs
  pcall rawequal rawget rawset select setmetatable string table tonumber tostring type unpack xpcall`.split(/\s+/);

const text = readFileSync('lua-definitions/redis.lua', 'latin1');

test('the definitions are Lua, and in the package', () => {
  expect(parse(text, '', 0).globalNames).toContain('redis');
  expect(JSON.parse(readFileSync('package.json', 'utf8')).files).toContain('lua-definitions');
});

test('they define what a script can see on any server, and nothing else', () => {
  const seen = RELEASE_NAMES.map(surroundingsOf)
    .flatMap((names) => [...names.script, ...names.function, ...names.loading])
    .filter((name) => !LUA_5_1.includes(name.split('.')[0]))
    .map((name) => name.replace('server.', 'redis.'));
  const fields = [...text.matchAll(/^---@class (\w+)\r?\n((?:---@field .*\r?\n)+)/gm)].flatMap(([, owner, lines]) =>
    [...lines.matchAll(/@field (\w+)/g)].map(([, name]) => `${owner}.${name}`),
  );
  const others = [...text.matchAll(/^(?:function ([\w.]+)|(\w+) =)/gm)].map(([, name, global]) => name ?? global);
  expect([...fields, ...others].sort()).toEqual([...new Set(seen)].sort());
});
