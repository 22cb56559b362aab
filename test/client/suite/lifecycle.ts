import { expect, it } from 'vitest';
import {
  ClientClosedError,
  defineScript,
  OutcomeUnknownError,
  setPoolSize,
  transact,
} from '../../../src/client/index.js';
import { eventually, failureOf, gate, increment, never, times } from '../support/fixture.js';

export const EXEC = /\nexec\r/i;

export function lifecycleTests(t) {
  const watchers = () => [...t.relay.connections].filter((connection) => connection.hasWatched).length;

  /** Starts a call whose callback queues a write and then hangs. */
  async function hang(options) {
    const entered = gate();
    const work = (_, multi) => {
      multi.set(t.a, 'hung');
      entered.open();
      return never();
    };
    const failure = failureOf(transact(t.client, [t.a], work, options));
    await entered.opened;
    return { failure };
  }

  it('passes on what the callback throws, and leaves no watch for the next borrower', async () => {
    const mine = new Error('mine');
    const work = (_, multi) => Promise.reject(multi.incr(t.a) && mine);
    expect(await failureOf(transact(t.client, [t.a], work))).toBe(mine);
    await t.other.set(t.a, 'changed');
    expect((await increment(t.client, t.b)).attempts).toBe(1);
    expect([watchers(), await t.other.get(t.a)]).toEqual([1, 'changed']);
  });

  it('reruns when the connection is lost during the callback', async () => {
    let runs = 0;
    const result = await transact(t.client, [t.a], async (conn, multi) => {
      multi.set(t.a, `after ${await conn.get(t.a)}`);
      if (runs++ > 0) return;
      t.relay.cutWatchers();
      await t.other.set(t.a, 'theirs');
      await conn.ping().catch(() => {});
    });
    expect([result.attempts, await t.other.get(t.a)]).toEqual([2, 'after theirs']);
  });

  it.each([
    ['WATCH', /\nwatch\r/i],
    ['a read', /\nget\r/i],
  ])('tries again when the reply to %s is lost', async (_, request) => {
    t.relay.loseReplyTo(request);
    await increment(t.client, t.a);
    expect(await t.other.get(t.a)).toBe('1');
  });

  it('reports an unknown outcome, and does not resend, when the reply to EXEC is lost', async () => {
    t.relay.loseReplyTo(EXEC);
    expect(await failureOf(increment(t.client, t.a))).toBeInstanceOf(OutcomeUnknownError);
    await increment(t.client, t.a);
    expect(await t.other.get(t.a)).toBe('2');
  });

  it('runs scripts again after its connections were dropped', async () => {
    const one = defineScript('return 1', { idempotent: true });
    for (let round = 0; round < 3; round++) {
      expect(await one.run(t.client, [t.a], [])).toBe(1);
      t.relay.cut();
    }
  });

  it('reruns when the reply to an EXEC with nothing queued is lost', async () => {
    t.relay.loseReplyTo(EXEC);
    expect((await transact(t.client, [t.a], (conn) => conn.get(t.a))).attempts).toBe(2);
  });

  it('ends at an abort before the start, in the line, and in the callback', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal };
    const { failure } = await hang(options);
    const waiting = times(20, () => failureOf(increment(t.client, t.a, options)));
    const unaffected = increment(t.client, t.a);
    controller.abort('enough');
    const late = failureOf(increment(t.client, t.a, options));
    expect(new Set(await Promise.all([failure, late, ...waiting]))).toEqual(new Set(['enough']));
    await unaffected;
    expect(await t.other.get(t.a)).toBe('1');
    await eventually(() => expect(watchers()).toBe(1));
  });

  it('reports a commit that was already on its way at the abort', async () => {
    const controller = new AbortController();
    const held = t.relay.holdReplyTo(EXEC);
    const result = increment(t.client, t.a, { signal: controller.signal });
    const passOn = await held;
    controller.abort();
    passOn();
    expect((await result).replies).toEqual(['OK']);
  });

  it('uses no more connections than the pool size', async () => {
    setPoolSize(t.client, 3);
    await Promise.all(times(40, (index) => increment(t.client, `${t.a}${index}`)));
    expect(watchers()).toBe(3);
  });

  it('ends its calls and connections with the client', async () => {
    setPoolSize(t.client, 2);
    const { failure } = await hang();
    await increment(t.client, t.b);
    setPoolSize(t.client, 1);
    const waiting = [t.a, t.c].map((key) => failureOf(increment(t.client, key)));
    t.kind.close(t.client);
    for (const error of await Promise.all([failure, ...waiting])) expect(error).toBeInstanceOf(ClientClosedError);
    await eventually(() => expect(t.relay.connections.size).toBe(0));
    await expect(increment(t.client, t.a)).rejects.toThrow(ClientClosedError);
    expect(await t.other.mget(t.a, t.c)).toEqual([null, null]);
  });
}
