import { describe, expect, it } from 'vitest';
import { defineScript, OutcomeUnknownError, transact } from '../../../src/client/index.js';
import { IOREDIS_5, IOREDIS_6, KINDS, NODE_REDIS } from '../support/clients.js';
import { failureOf, increment, useClient } from '../support/fixture.js';
import { EXEC } from './lifecycle.js';
import { ADD_LUA } from './scripts.js';

/** Each test shows what a client does on its own, with key `a`, and then with the library, with key `b`. */
export function bareFaultTests(target) {
  describe.each(KINDS)('bare $name', (kind) => {
    const t = useClient(target, kind);

    it('mishandles a reconnect between WATCH and EXEC', async () => {
      await t.client.watch(t.a);
      const seen = Number(await t.client.get(t.a));
      t.relay.cutWatchers();
      await Promise.all([kind.reconnected(t.client), t.other.set(t.a, 100)]);
      const commit = t.client.multi().set(t.a, String(seen + 1));
      if (kind.isIoredis) expect(await commit.exec()).toEqual([[null, 'OK']]);
      else await expect(commit.exec()).rejects.toThrow('Client reconnected after WATCH');

      let runs = 0;
      await transact(t.client, [t.b], async (conn, multi) => {
        multi.set(t.b, String(Number(await conn.get(t.b)) + 1));
        if (runs++ > 0) return;
        t.relay.cutWatchers();
        await t.other.set(t.b, 100);
        await conn.ping().catch(() => {});
      });
      expect(await t.other.mget(t.a, t.b)).toEqual([kind.isIoredis ? '1' : '100', '101']);
    });

    it.each([
      [
        'a script',
        /\neval(sha)?\r/i,
        (key) => kind.send(t.client, 'eval', ADD_LUA, '1', key, '1'),
        (key) => defineScript(ADD_LUA).run(t.client, [key], [1]),
      ],
      ['EXEC', EXEC, (key) => t.client.multi().incr(key).exec(), (key) => increment(t.client, key)],
    ])('mishandles the lost reply to %s', async (_, request, bare, guarded) => {
      t.relay.loseReplyTo(request);
      // ioredis runs it twice. node-redis fails with an error that does not say that it may have run.
      if (kind.isIoredis) await bare(t.a);
      else await expect(bare(t.a)).rejects.toThrow(/Socket closed unexpectedly|ECONNRESET/);

      t.relay.loseReplyTo(request);
      expect(await failureOf(guarded(t.b))).toBeInstanceOf(OutcomeUnknownError);
      expect(await t.other.mget(t.a, t.b)).toEqual([kind.isIoredis ? '2' : '1', '1']);
    });

    it('loses an update when two WATCH loops share it', async () => {
      const loop = async () => {
        for (;;) {
          await t.client.watch(t.a);
          const next = String(Number(await t.client.get(t.a)) + 1);
          if (await t.client.multi().set(t.a, next).exec()) return;
        }
      };
      await Promise.all([loop(), loop()]);
      await Promise.all([increment(t.client, t.b), increment(t.client, t.b)]);
      expect(await t.other.mget(t.a, t.b)).toEqual(['1', '2']);
    });
  });

  describe('the pool of bare node-redis', () => {
    const t = useClient(target, NODE_REDIS);

    it("lets one borrower's watch abort the next", async () => {
      const pool = await t.client.createPool({ minimum: 1, maximum: 1 }).connect();
      await pool.execute((conn) => conn.watch(t.a));
      await t.other.incr(t.a);
      const failure = await failureOf(pool.execute((conn) => conn.multi().incr(t.c).exec()));
      pool.destroy();
      expect(failure.message).toMatch(/watched keys has been changed/);

      await transact(t.client, [t.b], () => 'changed my mind');
      await t.other.incr(t.b);
      expect((await increment(t.client, t.c)).attempts).toBe(1);
    });
  });

  describe.each([IOREDIS_5, IOREDIS_6])('the custom commands of bare $name', (kind) => {
    const t = useClient(target, kind);

    it('fail inside MULTI after a flush, while the other writes commit', async () => {
      t.client.defineCommand('add', { lua: ADD_LUA, numberOfKeys: 1 });
      await t.client.add(t.c, 1);
      await t.everywhere('SCRIPT', 'FLUSH');
      const [write, script] = await t.client.multi().incr(t.a).add(t.a, 10).exec();
      expect([write, script[0].message]).toEqual([[null, 1], expect.stringContaining('NOSCRIPT')]);

      const guarded = () => transact(t.client, [t.b], (_, multi) => multi.incr(t.b).add(t.b, 10));
      await guarded();
      await t.everywhere('SCRIPT', 'FLUSH');
      expect((await guarded()).replies).toEqual([12, 22]);
    });
  });
}
