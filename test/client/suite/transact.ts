import { expect, it } from 'vitest';
import { ConflictError, PartialCommitError, RolledBackError, transact } from '../../../src/client/index.js';
import { failureOf, increment, times } from '../support/fixture.js';

export function transactTests(t, { isAtomis }) {
  /** Runs a transaction whose watched key is changed by somebody else during the first `conflicts` runs. */
  function withConflicts(conflicts, options) {
    let runs = 0;
    const work = async (conn, multi) => {
      multi.set(t.b, `saw ${await conn.get(t.a)}`);
      if (runs++ < conflicts) await t.other.incr(t.a);
    };
    return transact(t.client, [t.a], work, options);
  }

  const failInTheMiddle = async (options) => {
    await t.other.set(t.b, 'text');
    const work = (_, multi) => multi.set(t.a, '1').incr(t.b).incr(t.c) && 'mine';
    return failureOf(transact(t.client, [t.a], work, options));
  };

  it("resolves with the callback's value and the replies as the client decodes them", async () => {
    await t.other.hset(t.b, 'field', 'value');
    const result = await transact(t.client, t.a, async (conn, multi) => {
      multi.set(t.a, '5').incr(t.a)[t.kind.isIoredis ? 'hgetall' : 'hGetAll'](t.b);
      return conn.get(t.a);
    });
    expect(result).toEqual({ value: null, replies: ['OK', 6, { field: 'value' }], attempts: 1 });
  });

  it('reruns the callback after a conflict', async () => {
    expect((await withConflicts(2)).attempts).toBe(3);
    expect(await t.other.get(t.b)).toBe('saw 2');
  });

  it('gives up at the bound, with the reason where the server knows it', async () => {
    const error = await failureOf(withConflicts(9, { maxAttempts: 3 }));
    expect(error).toBeInstanceOf(ConflictError);
    expect(error.attempts).toBe(3);
    expect(await t.other.mget(t.a, t.b)).toEqual(['3', null]);
    if (!isAtomis) return expect(error.reason).toBeUndefined();
    // On a cluster, the key takes the pipeline to its node.
    const [, [, clientId]] = await t.other.pipeline().get(t.a).client('ID').exec();
    expect(error.reason).toMatchObject({ cause: 'write', key: t.a, db: 0, command: 'incr', clientId, script: null });
    expect(error.message).toContain(`write of "${t.a}" by incr`);
  });

  it('checks the reads of a callback that queues nothing', async () => {
    let runs = 0;
    const result = await transact(t.client, [t.a, t.b], async (conn) => {
      const first = await conn.get(t.a);
      if (runs++ === 0) await t.other.mset(t.a, 'new', t.b, 'new');
      return [first, await conn.get(t.b)];
    });
    expect(result).toEqual({ value: ['new', 'new'], replies: [], attempts: 2 });
  });

  it('guards keys that the callback watches later', async () => {
    let runs = 0;
    const { attempts } = await transact(t.client, [t.a], async (conn, multi) => {
      await conn.watch(t.b);
      if (runs++ === 0) await t.other.set(t.b, 'changed');
      multi.incr(t.a);
    });
    expect([attempts, await t.other.get(t.a)]).toEqual([2, '1']);
  });

  it('takes no keys, repeated keys and binary keys', async () => {
    const binary = Buffer.concat([Buffer.from(t.b), Buffer.from([0xff])]);
    expect((await transact(t.client, [], (_, multi) => multi.incr(t.a))).replies).toEqual([1]);
    expect((await transact(t.client, [t.a, t.a], (_, multi) => multi.incr(t.a))).replies).toEqual([2]);
    await Promise.all(times(3, () => increment(t.client, binary)));
    expect(await t.other.get(binary)).toBe('3');
  });

  it('counts 200 concurrent increments through one client, none of them run twice', async () => {
    const results = await Promise.all(times(200, () => increment(t.client, t.a)));
    expect(await t.other.get(t.a)).toBe('200');
    expect(new Set(results.map((result) => result.attempts))).toEqual(new Set([1]));
  });

  it('counts increments from several clients', async () => {
    const clients = [t.client, await t.connect(), await t.connect()];
    await Promise.all(times(60, (index) => increment(clients[index % 3], t.a)));
    expect(await t.other.get(t.a)).toBe('60');
  });

  it('lets overlapping key sets take turns, in any order', async () => {
    const keys = [t.a, t.b, t.c];
    const move = (from, to) =>
      transact(t.client, [from, to], async (conn, multi) => {
        const [left, right] = [Number(await conn.get(from)), Number(await conn.get(to))];
        multi.set(from, String(left - 1)).set(to, String(right + 1));
      });
    const results = await Promise.all(times(31, (index) => move(keys[index % 3], keys[(index + 1) % 3])));
    expect(await t.other.mget(keys)).toEqual(['-1', '1', '0']);
    expect(results.every((result) => result.attempts === 1)).toBe(true);
  });

  it('says what was applied and what was not when a command fails inside EXEC', async () => {
    const error = await failInTheMiddle();
    expect(error).toBeInstanceOf(PartialCommitError);
    expect(error).toMatchObject({ applied: [0, 2], failed: [{ index: 1, command: 'incr' }], value: 'mine' });
    expect(error.replies).toEqual(['OK', error.failed[0].error, 1]);
    expect(error.message).toContain('Command 2 (incr) failed: ERR value is not an integer');
    expect(await t.other.mget(t.a, t.c)).toEqual(['1', '1']);
  });

  it('leaves nothing behind when an atomic transaction fails', async () => {
    const error = await failInTheMiddle({ atomic: true });
    expect(await t.other.mget(t.a, t.c)).toEqual([null, null]);
    if (!isAtomis) return expect(error.message).toMatch(/needs Atomis/);
    expect(error).toBeInstanceOf(RolledBackError);
    expect(error.failed).toMatchObject({ index: 1, command: 'incr' });
    expect(error.failed.error.message).toBe('ERR value is not an integer or out of range');
    expect(await withConflicts(1, { atomic: true })).toMatchObject({ replies: ['OK'], attempts: 2 });
  });

  it('rejects with the error of a command that is refused while queueing', async () => {
    const work = (_, multi) => t.kind.queue(multi.incr(t.a), 'set', t.b);
    await expect(transact(t.client, [t.a], work)).rejects.toThrow(/wrong number of arguments for 'set'/);
    expect(await t.other.get(t.a)).toBeNull();
  });

  it.each([
    ['multi.exec()', (_, multi) => multi.exec()],
    ['conn.unwatch()', (conn) => conn.unwatch()],
    ['conn.multi()', (conn) => conn.multi()],
    ['conn.select()', (conn) => conn.select(1)],
    ['a raw UNWATCH', (conn) => t.kind.send(conn, 'UNWATCH')],
    ['a queued DISCARD', (_, multi) => t.kind.queue(multi, 'DISCARD').incr(t.a)],
  ])('refuses %s in the callback, and commits nothing', async (_, misuse) => {
    const work = (conn, multi) => misuse(conn, multi.incr(t.a));
    await expect(transact(t.client, [t.a], work)).rejects.toThrow(/cannot be used inside transact/);
    expect(await t.other.get(t.a)).toBeNull();
  });

  it('refuses a conn or multi that is used after its run', async () => {
    const { value } = await transact(t.client, [t.a], (conn, multi) => ({ conn, multi, set: conn.set }));
    await expect(value.conn.set(t.a, 'late')).rejects.toThrow(/has ended/);
    await expect(value.set(t.a, 'late')).rejects.toThrow(/has ended/);
    expect(() => value.multi.set(t.a, 'late')).toThrow(/has ended/);
    await expect(async () => value.multi.exec()).rejects.toThrow(/EXEC cannot be used/);
    expect(await t.other.get(t.a)).toBeNull();
  });

  it.runIf(t.kind.hasKeyPrefix)("watches, reads and writes under the client's key prefix", async () => {
    const client = await t.connect({ keyPrefix: '{app}:' });
    let runs = 0;
    await transact(client, [t.tag, 'in another slot without the prefix'], async (conn, multi) => {
      multi.set(t.tag, `after ${await conn.get(t.tag)}`);
      if (runs++ === 0) await t.other.set(`{app}:${t.tag}`, 'theirs');
    });
    expect(await t.other.get(`{app}:${t.tag}`)).toBe('after theirs');
  });
}
