import { describe, expect, it, vi } from 'vitest';
import { deductStock, defineScript, setPoolSize, stockKeys, transact } from '../../src/client/index.js';
import { EXEC } from './suite/lifecycle.js';
import { ADD_LUA, EVALSHA } from './suite/scripts.js';
import { IOREDIS_6 } from './support/clients.js';
import { startEmbedded } from './support/embedded.js';
import { failureOf, gate, increment, never, times, useClient, useTarget } from './support/fixture.js';

const target = useTarget(startEmbedded);
const t = useClient(target, IOREDIS_6);

/** Timers still follow the real clock, so that short pauses pass, but a test can skip ahead. */
const allowSkippingAhead = () =>
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'], shouldAdvanceTime: true });

async function skipAhead(ms, promise) {
  vi.advanceTimersByTime(ms);
  return await promise;
}

/** Resolves once a callback on the key is running. It never returns. */
function hangOn(key) {
  return new Promise((resolve) => {
    transact(t.client, [key], () => never(resolve())).catch(() => {});
  });
}

describe('turns', () => {
  it('lapse, so that a callback that hangs blocks nobody', async () => {
    allowSkippingAhead();
    await hangOn(t.a);
    const results = await skipAhead(1000, Promise.all(times(5, () => increment(t.client, t.a))));
    expect(results.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1, 1]);
  });

  it('let a nested call on the same key through', async () => {
    allowSkippingAhead();
    let runs = 0;
    await transact(t.client, [t.a], async (conn, multi) => {
      multi.set(t.b, `saw ${await conn.get(t.a)}`);
      if (runs++ === 0) await skipAhead(1000, increment(t.client, t.a));
    });
    expect(await t.other.get(t.b)).toBe('saw 1');
  });

  it('name the cause when a callback always defeats itself with a nested call', async () => {
    allowSkippingAhead();
    const error = await failureOf(transact(t.client, [t.a], () => skipAhead(4000, increment(t.client, t.a))));
    expect(error).toMatchObject({ name: 'ConflictError', attempts: 3 });
    expect(error.message).toContain('calls transact on its own keys');
  });

  it('let two callbacks wait for nested calls on the key of the other', async () => {
    allowSkippingAhead();
    const gates = [gate(), gate()];
    const cross = (mine, theirs, side) =>
      transact(t.client, [mine], async (_, multi) => {
        gates[side].open();
        await gates[1 - side].opened;
        const inner = transact(t.client, [theirs], (conn) => conn.exists(theirs));
        await skipAhead(1000, inner);
        multi.incr(t.c);
      });
    await Promise.all([cross(t.a, t.b, 0), cross(t.b, t.a, 1)]);
    expect(await t.other.get(t.c)).toBe('2');
  });

  it('pass over a long line that was aborted at once', async () => {
    const controller = new AbortController();
    const calls = times(20_000, () =>
      increment(t.client, t.a, { signal: controller.signal }).catch((reason) => reason),
    );
    controller.abort('enough');
    expect(new Set(await Promise.all(calls))).toEqual(new Set(['enough']));
    expect((await increment(t.client, t.a)).replies).toEqual(['OK']);
    expect(await t.other.get(t.a)).toBe('1');
  });
});

describe('a full pool', () => {
  it('opens its reserve to nested calls', async () => {
    allowSkippingAhead();
    setPoolSize(t.client, 2);
    const bothWait = gate();
    let entered = 0;
    const nest = (index) =>
      transact(t.client, [`${t.a}${index}`], async (_, multi) => {
        const inner = increment(t.client, `${t.b}${index}`);
        if (++entered === 2) bothWait.open();
        await inner;
        multi.incr(t.c);
      });
    const all = Promise.all(times(20, nest));
    await bothWait.opened;
    await skipAhead(1000, all);
    expect(await t.other.get(t.c)).toBe('20');
  });

  it('fails the calls that wait for it in vain', async () => {
    allowSkippingAhead();
    setPoolSize(t.client, 1);
    const hung = hangOn(t.a);
    const failure = failureOf(increment(t.client, t.b));
    await hung;
    expect((await skipAhead(30_000, failure)).message).toMatch(/All 1 pooled connections have been held/);
  });
});

describe('a reply that never comes', () => {
  it.each([
    ['EXEC', EXEC, (options) => increment(t.client, t.a, options)],
    ['a script', EVALSHA, (options) => defineScript(ADD_LUA).run(t.client, [t.a], [1], options)],
  ])('makes the outcome of %s unknown after an abort', async (_, request, send) => {
    allowSkippingAhead();
    const controller = new AbortController();
    const held = t.relay.holdReplyTo(request);
    const failure = failureOf(send({ signal: controller.signal }));
    await held;
    controller.abort('enough');
    expect(await skipAhead(1000, failure)).toMatchObject({ name: 'OutcomeUnknownError', cause: 'enough' });
  });

  it.each([
    ['its answer may have expired', { keepForMs: 1 }],
    ['the time for retries is up', { retryForMs: 0 }],
  ])('is not followed by a resend of a recipe once %s', async (_, options) => {
    const { stock } = stockKeys(t.tag);
    const buy = (requestId) => deductStock(t.client, { item: t.tag, buyer: 'ann', amount: 1, requestId }, options);
    await t.other.set(stock, 10);
    await buy('first');
    const held = t.relay.holdReplyTo(EVALSHA);
    const failure = failureOf(buy('second'));
    await held;
    if (options.keepForMs) await vi.waitUntil(async () => !(await t.other.exists(`${stock}:request:second`)));
    t.relay.cut();
    expect((await failure).name).toBe('OutcomeUnknownError');
    expect(await t.other.get(stock)).toBe('8');
  });
});

it('tries again after a conflict while timers are fake and stand still', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let runs = 0;
  const { attempts } = await transact(t.client, [t.a], () => runs++ < 2 && t.other.incr(t.a));
  expect(attempts).toBe(3);
});
