import { expect, test } from 'vitest';
import { releaseHas } from '../../src/config/releases.js';
import { CommandTable } from '../../src/engine/command-table.js';
import { compatOf } from '../../src/engine/compat.js';
import { Atomis } from '../../src/index.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { effectOf } from './effects.js';

effectOf('compat', async () => {
  for (const [compat, server, version, redisVersion] of [
    [undefined, 'redis', '8.8.0', '8.8.0'],
    ['redis-7.0', 'redis', '7.0.15', '7.0.15'],
    ['valkey-9', 'valkey', '9.1.2', '7.2.4'],
  ]) {
    const { a } = await embeddedForTest({ compat });
    expect((await send(a, 'HELLO')).slice(0, 4)).toEqual(['server', server, 'version', version]);
    expect(await send(a, 'INFO server')).toContain(`redis_version:${redisVersion}\r`);
    expect((await send(a, 'CONFIG SET compat redis-7.2')).message).toContain('immutable');
  }
  await expect(Atomis.open({ compat: 'redis-6' })).rejects.toThrow(/Bad setting 'compat'.*redis-7.0, redis-7.2/);
});

test('Valkey has what Redis 7.2 has, and later things only where it is named', () => {
  const sinces = ['redis-7.2', 'redis-7.4', 'redis-7.4 valkey-9', 'valkey-8'];
  const had = (release) => sinces.filter((since) => releaseHas(release, since));
  expect(had('redis-7.0')).toEqual([]);
  expect(had('redis-8.0')).toEqual(['redis-7.2', 'redis-7.4', 'redis-7.4 valkey-9']);
  expect(had('valkey-8')).toEqual(['redis-7.2', 'valkey-8']);
  expect(had('valkey-9')).toEqual(['redis-7.2', 'redis-7.4 valkey-9', 'valkey-8']);
});

test('a table hides what its server lacks, except from a log or a primary', () => {
  const declarations = [
    { name: 'late', arity: 1, since: 'redis-7.4' },
    { name: 'old', arity: 2, subcommands: [{ name: 'late', arity: 2, since: 'redis-7.4' }] },
    { name: 'grown', arity: 2, revisions: [{ since: 'redis-7.4', arity: -2 }] },
  ];
  const [before, after] = ['redis-7.2', 'redis-7.4'].map((name) => new CommandTable(declarations, compatOf(name)));
  for (const request of [['LATE'], ['old', 'Late']]) {
    expect(before.resolve(request)).toBeUndefined();
    expect(before.resolveAny(request).name).toBe(after.resolve(request).name);
  }
  expect([before, after].map((table) => table.named('grown').arity)).toEqual([2, -2]);
});

test('an absent command is refused by name, where the server has it', async () => {
  const { a } = await embeddedForTest();
  expect((await send(a, 'VADD k')).message).toBe("ERR unknown command 'VADD': Atomis does not have vector sets");
  expect((await send(a, 'json.get k')).message).toContain('does not have the JSON module');
  const old = await embeddedForTest({ compat: 'redis-7.4' });
  expect((await send(old.a, 'VADD k')).message).toBe("ERR unknown command 'VADD', with args beginning with: 'k' ");
});
