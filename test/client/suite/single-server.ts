import { RESP_TYPES } from 'redis';
import { describe, expect, it } from 'vitest';
import { deductStock, defineScript, stockKeys, transact, UnavailableError } from '../../../src/client/index.js';
import { KINDS } from '../support/clients.js';
import { direct, eventually, failureOf, increment, useClient } from '../support/fixture.js';
import { EXEC } from './lifecycle.js';
import { ADD_LUA } from './scripts.js';

/** How the settings and state of a client that is not a cluster carry over to pooled connections. */
export function singleServerTests(target, kinds = KINDS) {
  describe.each(kinds)('$name on one server', (kind) => {
    const t = useClient(target, kind);

    async function connectAs(...rules) {
      await t.other.acl('SETUSER', t.tag, 'on', '>secret', '~*', '+@all', ...rules);
      return t.connect({ username: t.tag, password: 'secret' });
    }

    it('works in the database that the client has selected', async () => {
      const client = await t.connect(kind.isIoredis ? { db: 1 } : { database: 1 });
      for (const database of [2, 3, 0]) {
        await client.select(database);
        await increment(client, t.a);
        await defineScript(ADD_LUA).run(client, [t.a], [10]);
        expect(await client.get(t.a)).toBe('11');
      }
    });

    it.each([
      ['a raw command', (client) => kind.send(client, 'SELECT', '2')],
      ['a transaction', (client) => client.multi().select(2).exec()],
      ['a raw command in a transaction', (client) => kind.queue(client.multi(), 'SELECT', '2').exec()],
    ])('follows a SELECT that is sent as %s', async (_, select) => {
      await increment(t.client, t.a);
      await select(t.client);
      await increment(t.client, t.a);
      expect([await t.client.get(t.a), await t.other.get(t.a)]).toEqual(['1', '1']);
    });

    it('waits out an outage, but not beyond retryForMs', async () => {
      await increment(t.client, t.a);
      t.relay.isDown = true;
      t.relay.cut();
      const patient = increment(t.client, t.a);
      expect(await failureOf(increment(t.client, t.a, { retryForMs: 20 }))).toBeInstanceOf(UnavailableError);
      t.relay.isDown = false;
      await patient;
      expect(await t.other.get(t.a)).toBe('2');
    });

    it('counts lost connections against maxAttempts', async () => {
      const work = (conn) => {
        t.relay.cutWatchers();
        return conn.ping();
      };
      await expect(transact(t.client, [t.a], work, { maxAttempts: 2 })).rejects.toThrow(/Gave up after 2 attempts/);
    });

    it('works again once a closed client has connected again', async () => {
      await increment(t.client, t.a);
      kind.close(t.client);
      await eventually(() => expect(t.relay.connections.size === 0 && (t.client.status ?? 'end')).toBe('end'));
      await t.client.connect();
      await increment(t.client, t.a);
      expect(await t.other.get(t.a)).toBe('2');
    });

    it("fails at once when the client's password is no longer accepted", async () => {
      const client = await connectAs();
      await t.other.acl('SETUSER', t.tag, 'resetpass', '>new');
      await expect(increment(client, t.a)).rejects.toThrow(/^WRONGPASS/);
    });

    it('deducts nothing for a user who may make only some of the writes', async () => {
      const client = await connectAs('-hincrby', '-client');
      await t.other.set(stockKeys(t.tag).stock, 5);
      const request = { item: t.tag, buyer: 'ann', amount: 1, requestId: 'id' };
      await expect(deductStock(client, request)).rejects.toThrow(/may not run HINCRBY/);
      expect(await t.other.get(stockKeys(t.tag).stock)).toBe('5');
    });
  });

  describe.each(kinds.filter((kind) => kind.isIoredis))('the options of $name', (kind) => {
    const t = useClient(target, kind);

    it('takes a timed-out EXEC for an unknown outcome', async () => {
      const client = await t.connect({ enableAutoPipelining: true });
      const work = (conn, multi) => {
        // Set this late, so that only the commit can time out.
        conn.options.commandTimeout = 20;
        multi.incr(t.a);
      };
      t.relay.holdReplyTo(EXEC);
      await expect(transact(client, [t.a], work)).rejects.toThrow(/outcome is unknown.*timed out/);
    });

    it('keeps a pipeline from dropping the watch or outliving the callback', async () => {
      const dropWatch = (conn) => conn.pipeline().get(t.a).unwatch().exec();
      await expect(transact(t.client, [t.a], dropWatch)).rejects.toThrow('UNWATCH cannot be used');
      const { value: pipeline } = await transact(t.client, [t.a], (conn) => conn.pipeline());
      expect(() => pipeline.set(t.a, 'late').exec()).toThrow(/has ended/);
    });

    it('lends a connection of the same class, with pipelines and custom commands', async () => {
      const client = await t.connect({ scripts: { add: { lua: ADD_LUA }, size: { lua: 'return #ARGV[1]' } } });
      const { value, replies } = await transact(client, [t.a], async (conn, multi) => {
        multi.add(1, t.a, 2).getBuffer(t.a);
        return [conn instanceof kind.Redis, await conn.pipeline().get(t.a).exec(), await conn.size(1, t.b, 'seventh')];
      });
      expect(value).toEqual([true, [[null, null]], 7]);
      expect(replies).toEqual([2, Buffer.from('2')]);
    });
  });

  describe.each(kinds.filter((kind) => !kind.isIoredis))('the options of $name', (kind) => {
    const t = useClient(target, kind);

    it('keeps the type mapping of the view that it is given', async () => {
      await t.other.set(t.a, 'x');
      const read = (client) => transact(client, [t.a], (conn, multi) => multi.get(t.a) && conn.get(t.a));
      const buffers = t.client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
      expect(await read(buffers)).toMatchObject({ value: Buffer.from('x'), replies: [Buffer.from('x')] });
      expect(await read(t.client)).toMatchObject({ value: 'x', replies: ['x'] });
    });

    it('guards the views and modules of conn as it does conn', async () => {
      const { value } = await transact(t.client, [t.a], async (conn) => {
        const view = conn.withTypeMapping({});
        expect(() => view.unwatch()).toThrow('UNWATCH cannot be used');
        return { view, json: conn.json, read: await view.get(t.a) };
      });
      expect(value.read).toBeNull();
      const { value: late } = await transact(t.client, [t.a], (_, multi) => ({ multi }));
      expect(() => late.multi.json.set(t.a, '$', 1)).toThrow(/has ended/);
      await expect(value.view.get(t.a)).rejects.toThrow(/has ended/);
      await expect(value.json.get(t.a)).rejects.toThrow(/has ended/);
    });

    it('commits nothing if the client could not encode one command', async () => {
      const work = (_, multi) => multi.incr(t.a).set(t.b, undefined);
      await expect(transact(t.client, [t.a], work)).rejects.toThrow('The arguments of SET must be strings or Buffers');
      expect(await t.other.get(t.a)).toBeNull();
    });
  });
}

/** For a server that closes a killed connection before it answers CLIENT KILL. */
export function killTests(target, kinds = KINDS) {
  // node-redis 5 writes to a socket that has ended, so there the outcome counts as unknown.
  describe.each(kinds.filter(({ name }) => !name.startsWith('node-redis 5')))('$name after CLIENT KILL', (kind) => {
    const t = useClient(target, kind);

    it('reruns when the server closes the connection just before the callback returns', async () => {
      const client = await kind.connect(direct(target.ports));
      let runs = 0;
      const result = transact(client, [t.a], async (conn, multi) => {
        multi.incr(t.a);
        if (runs++ < 5) await t.other.client('KILL', 'ID', await kind.send(conn, 'CLIENT', 'ID'));
      });
      expect(await result.finally(() => kind.close(client))).toMatchObject({ attempts: 6, replies: [1] });
    });
  });
}
