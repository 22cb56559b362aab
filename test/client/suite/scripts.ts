import { expect, it } from 'vitest';
import { defineLibrary, defineScript, OutcomeUnknownError, transact } from '../../../src/client/index.js';

export const ADD_LUA = "return redis.call('INCRBY', KEYS[1], ARGV[1])";
export const EVALSHA = /\nevalsha\r/i;
const add = defineScript(ADD_LUA);

/** A library with one function, `name`, that adds `step` to a key. */
export function counterLibrary(name, step = 1) {
  const body = `function(keys) return redis.call('INCRBY', keys[1], ${step}) end`;
  const library = defineLibrary(`#!lua name=${name}\nredis.register_function('${name}', ${body})`);
  return { library, bump: library.function(name) };
}

export function scriptTests(t) {
  const keyPrefix = t.kind.hasKeyPrefix ? 'app:' : '';

  it('runs a script by its SHA, and survives a flush', async () => {
    expect(await add.run(t.client, [t.a], [2])).toBe(2);
    t.relay.sent = '';
    expect(await add.run(t.client, [t.a], [3n])).toBe(5);
    expect(t.relay.sent).not.toContain('INCRBY');
    await t.everywhere('SCRIPT', 'FLUSH');
    expect(await add.run(t.client, [t.a], ['4'])).toBe(9);
  });

  it('decodes the reply, and takes no keys', async () => {
    const length = defineScript('return tostring(#ARGV[1])', { decode: BigInt });
    expect(await length.run(t.client, [], [Buffer.from([0xff, 0xfe])])).toBe(2n);
  });

  it("passes on a script's error without running it again", async () => {
    const failing = defineScript("redis.call('INCR', KEYS[1]) return redis.error_reply(ARGV[1])");
    const messages = ['TRYAGAIN tomorrow', 'NOSCRIPT of mine', 'MOVED house'];
    for (const message of messages) await expect(failing.run(t.client, [t.a], [message])).rejects.toThrow(message);
    expect(await t.other.get(t.a)).toBe('3');
  });

  it('sends a script again after a lost reply only if it is idempotent', async () => {
    await add.run(t.client, [t.a], [1]);
    t.relay.loseReplyTo(EVALSHA);
    await expect(add.run(t.client, [t.a], [1])).rejects.toThrow(OutcomeUnknownError);
    expect(await t.other.get(t.a)).toBe('2');
    t.relay.loseReplyTo(EVALSHA);
    expect(await defineScript(ADD_LUA, { idempotent: true }).run(t.client, [t.a], [0])).toBe(2);
  });

  it('runs and queues scripts inside transact, across flushes', async () => {
    const read = defineScript("return redis.call('GET', KEYS[1])");
    const client = await t.connect({ keyPrefix });
    await add.run(client, [t.a], [10]);
    await t.everywhere('SCRIPT', 'FLUSH');
    const { replies } = await transact(client, [t.a], async (conn, multi) => {
      add.queue(multi.incr(t.b), [t.a], [await read.run(conn, [t.a], [])]);
      await t.everywhere('SCRIPT', 'FLUSH');
    });
    expect([replies, await t.other.get(keyPrefix + t.a)]).toEqual([[1, 20], '20']);
  });

  it('loads a library on every primary, and only where it is lacking', async () => {
    const { library } = counterLibrary(t.tag);
    await library.load(t.client);
    for (const list of await t.everywhere('FUNCTION', 'LIST', 'LIBRARYNAME', t.tag)) expect(list).toHaveLength(1);
    t.relay.sent = '';
    await library.load(t.client);
    expect(t.relay.sent).not.toContain('\nLOAD\r');
  });

  it('loads a library when a function is called, queued, flushed or out of date', async () => {
    const { bump } = counterLibrary(t.tag);
    const client = await t.connect({ keyPrefix });
    expect(await bump.run(client, [t.a], [])).toBe(1);
    await t.everywhere('FUNCTION', 'FLUSH');
    expect(await bump.run(client, [t.a], [])).toBe(2);
    await t.everywhere('FUNCTION', 'FLUSH');
    expect((await transact(client, [t.a], (_, multi) => bump.queue(multi, [t.a], []))).replies).toEqual([3]);
    expect(await counterLibrary(t.tag, 100).bump.run(client, [t.a], [])).toBe(103);
    expect(await t.other.get(keyPrefix + t.a)).toBe('103');
  });

  it('rejects a function that the library does not have, and a write through FCALL_RO', async () => {
    const { library } = counterLibrary(t.tag);
    await expect(library.function('absent').run(t.client, [t.a], [])).rejects.toThrow('Function not found');
    await expect(library.function(t.tag, { readOnly: true }).run(t.client, [t.a], [])).rejects.toThrow(/write flag/);
  });
}
