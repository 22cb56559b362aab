import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createClient, createClientPool } from 'redis';
import { afterAll, describe, expect, it } from 'vitest';
import { deductStock, defineLibrary, defineScript, setPoolSize, transact, transfer } from '../../src/client/index.js';
import { tempDir } from '../helpers/processes.js';
import { IOREDIS_6 } from './support/clients.js';
import { startEmbedded } from './support/embedded.js';
import { useClient, useTarget } from './support/fixture.js';

const t = useClient(useTarget(startEmbedded), IOREDIS_6);
const nothing = () => {};

describe('transact', () => {
  it('refuses what is not a connected client', async () => {
    for (const client of [undefined, {}, 'redis://', createClientPool(), t.client.multi()]) {
      await expect(transact(client, ['a'], nothing)).rejects.toThrow(/^Expected an ioredis/);
    }
    await expect(transact(createClient(), ['a'], nothing)).rejects.toThrow('never connected');
    await expect(transact(t.client, ['a'], (conn) => transact(conn, ['b'], nothing))).rejects.toThrow(
      /^Pass the client/,
    );
  });

  it('refuses bad keys, callbacks and options', async () => {
    await expect(transact(t.client, ['a', undefined], nothing)).rejects.toThrow('Keys must be');
    await expect(transact(t.client, nothing)).rejects.toThrow('and a callback');
    await expect(transact(t.client, ['a'], nothing, { maxAttempts: 0 })).rejects.toThrow('maxAttempts must be');
    await expect(transact(t.client, ['a'], nothing, { retryForMs: Number.NaN })).rejects.toThrow('retryForMs must be');
    expect(() => setPoolSize(t.client, 0.5)).toThrow('The pool size must be');
  });
});

describe('Lua sources', () => {
  const folder = tempDir();
  afterAll(() => rmSync(folder, { recursive: true }));

  function saved(name, ...lines) {
    writeFileSync(join(folder, name), `\uFEFF${lines.join('\r\n')}\r\n`);
    return join(folder, name);
  }

  it('are read from files with a byte-order mark, CRLF and leading blank lines', async () => {
    const script = defineScript({ file: saved('script.lua', '-- 你好', "return '你好'") });
    expect(await script.run(t.client, [], [])).toBe('你好');
    const file = saved(
      'library.lua',
      '',
      '#!lua name=saved',
      "redis.register_function('one', function() return 1 end)",
    );
    const library = defineLibrary({ file: pathToFileURL(file) });
    expect([library.name, await library.function('one').run(t.client, [], [])]).toEqual(['saved', 1]);
  });

  it('name the mistake', async () => {
    expect(() => defineScript('./lua/add.lua')).toThrow('looks like a path');
    expect(() => defineScript({ file: join(folder, 'absent.lua') })).toThrow(/ENOENT.*absent\.lua/);
    expect(() => defineLibrary('return 1')).toThrow('#!lua name=');
    await expect(defineLibrary('#!lua name=broken\nend').load(t.client)).rejects.toThrow('Error compiling function');
    await expect(defineScript('return 1').run(t.client, [], [undefined])).rejects.toThrow('Arguments must be');
    expect(() => defineScript('return 1').queue(t.client.multi(), [], [])).toThrow('multi of a transact callback');
  });
});

describe('recipes', () => {
  const buy = (change, options) =>
    deductStock(t.client, { item: 'hat', buyer: 'ann', amount: 1, requestId: 'id', ...change }, options);
  const pay = (change) =>
    transfer(t.client, { ledger: 'bank', from: 'ann', to: 'bob', amount: 1, requestId: 'id', ...change });

  it.each([0, 0n, -1, -1n, 0.5, 1.5, Number.NaN, Infinity, 2 ** 53, 2n ** 63n, '1', null, undefined])(
    'refuse the amount %s',
    async (amount) => {
      await expect(buy({ amount })).rejects.toThrow(/^amount must be a whole number/);
      await expect(pay({ amount })).rejects.toThrow(/^amount must be a whole number/);
    },
  );

  it('refuse other bad requests before sending anything', async () => {
    t.relay.sent = '';
    await expect(buy({ requestId: '' })).rejects.toThrow(/^requestId must be/);
    await expect(buy({ buyer: undefined })).rejects.toThrow(/^buyer must be/);
    await expect(buy({ item: 'a}b' })).rejects.toThrow('hash tag');
    await expect(buy({ limitPerBuyer: 0 })).rejects.toThrow(/^limitPerBuyer must be/);
    await expect(buy({}, { keepForMs: 0 })).rejects.toThrow(/^keepForMs must be/);
    await expect(pay({ to: 'ann' })).rejects.toThrow('different accounts');
    await expect(pay({ ledger: '' })).rejects.toThrow(/^ledger must be/);
    expect(t.relay.sent).toBe('');
  });
});
