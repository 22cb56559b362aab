import { expect, it } from 'vitest';
import { defineLibrary, defineScript, transact } from '../../../src/client/index.js';
import { failureOf } from '../support/fixture.js';
import { ADD_LUA, counterLibrary } from './scripts.js';

const GET_LUA = "return redis.call('GET', KEYS[1])";

export function readOnlyConnTests(t) {
  const { isIoredis, send } = t.kind;

  /** The error must point to `multi`, and neither the write nor what was queued may be applied. */
  async function expectRefused(misuse) {
    await t.other.set(t.a, 100);
    t.relay.sent = '';
    let runs = 0;
    const error = await failureOf(
      transact(t.client, [t.a], (conn, multi) => ++runs && multi.incr(t.b) && misuse(conn)),
    );
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toMatch(/through conn.*Queue it on multi/);
    expect([runs, await t.other.mget(t.a, t.b)]).toEqual([1, ['100', null]]);
  }

  const ownRoutes = isIoredis
    ? [
        ['a Buffer method', (conn) => conn.getsetBuffer(t.a, 'x')],
        ['callBuffer', (conn) => conn.callBuffer('DEL', t.a)],
        ['a pipeline', (conn) => conn.pipeline().get(t.a).del(t.a).exec()],
        ['a pipeline from a list', (conn) => conn.pipeline([['del', t.a]]).exec()],
        ['call in a pipeline', (conn) => conn.pipeline().call('DEL', t.a).exec()],
      ]
    : [
        ['an upper-case method', (conn) => conn.DEL(t.a)],
        ['a view', (conn) => conn.withTypeMapping({}).del(t.a)],
        ['a module', (conn) => conn.json.set(t.a, '$', 1)],
        ['a method that is not named after its command', (conn) => conn.sortStore(t.c, t.a)],
      ];

  it.each([
    ['a named method', (conn) => conn[isIoredis ? 'decrby' : 'decrBy'](t.a, 60)],
    ['a method that is not awaited', (conn) => void conn.decr(t.a)],
    ['a raw command', (conn) => send(conn, 'dEcR', t.a)],
    ['an unknown command', (conn) => send(conn, 'ACME.SPEND', t.a)],
    ['PUBLISH', (conn) => conn.publish(t.a, 'hi')],
    ['a subcommand', (conn) => send(conn, 'FUNCTION', 'FLUSH')],
    ['an option of GETEX', (conn) => send(conn, 'GETEX', t.a, 'PXAT', '1')],
    ['an option of BITFIELD', (conn) => send(conn, 'BITFIELD', t.a, 'set', 'u8', '0', '0')],
    ...ownRoutes,
  ])('refuses a write by %s before it is sent', async (_, misuse) => {
    await expectRefused(misuse);
    expect(t.relay.sent).not.toMatch(/\n(decr|del|get|acme|publish|function|bitfield|json|sort)/i);
  });

  it.each([
    ['EVAL', (conn) => send(conn, 'EVAL', ADD_LUA, '1', t.a, '1')],
    ['script.run', (conn) => defineScript(ADD_LUA).run(conn, [t.a], [1])],
    ['a script with a #! line', (conn) => defineScript(`#!lua\n${ADD_LUA}`).run(conn, [t.a], [1])],
    ['a function', (conn) => counterLibrary(t.tag).bump.run(conn, [t.a], [])],
  ])('refuses a write by %s', (_, misuse) => expectRefused(misuse));

  it.runIf(isIoredis)('refuses a write by a custom command, wherever it was defined', async () => {
    const definition = { lua: ADD_LUA, numberOfKeys: 1 };
    t.client.defineCommand('add', definition);
    await expectRefused((conn) => conn.add(t.a, 1));
    await expectRefused(async (conn) => Promise.reject((await conn.pipeline().add(t.a, 1).exec())[0][0]));
    await expectRefused((conn) => conn.defineCommand('addHere', definition) ?? conn.addHere(t.a, 1));
  });

  it('lets reads through, also by scripts and by commands that could write', async () => {
    const body = `function(KEYS) ${GET_LUA} end`;
    const library = defineLibrary(
      `#!lua name=${t.tag}\nredis.register_function{function_name='${t.tag}', callback=${body}, flags={'no-writes'}}`,
    );
    await Promise.all([t.other.set(t.a, '7'), t.other.rpush(t.b, 2, 1)]);
    const { value } = await transact(t.client, [t.a, t.b], async (conn) => [
      await send(conn, 'EVAL', GET_LUA, '1', t.a),
      await defineScript(GET_LUA).run(conn, [t.a], []),
      await library.function(t.tag).run(conn, [t.a], []),
      await send(conn, 'GETEX', t.a),
      await send(conn, 'SORT', t.b),
      await send(conn, 'BITFIELD', t.a, 'GET', 'u8', '0'),
      await send(conn, 'OBJECT', 'ENCODING', t.a),
    ]);
    expect(value).toEqual(['7', '7', '7', '7', ['1', '2'], [55], 'int']);
  });
}
