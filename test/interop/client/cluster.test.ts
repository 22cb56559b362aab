import slotOf from 'cluster-key-slot';
import { Cluster } from 'ioredis';
import { describe, expect, it } from 'vitest';
import { CrossSlotError, defineScript, OutcomeUnknownError, transact } from '../../../src/client/index.js';
import { commonSlot } from '../../../src/client/slots.js';
import { clientSuite } from '../../client/suite/index.js';
import { openLedger } from '../../client/suite/recipes.js';
import { ADD_LUA, counterLibrary } from '../../client/suite/scripts.js';
import { IOREDIS_6, NODE_REDIS } from '../../client/support/clients.js';
import { eventually, failureOf, increment, times, useClient, useTarget } from '../../client/support/fixture.js';
import { ALL_KINDS } from '../../client/support/oldest-clients.js';
import { startCluster, startDouble } from './redis-cluster.js';

const add = defineScript(ADD_LUA);
/** A hash tag in the slots of each of the three primaries. */
const TAG_OF_SHARD = ['b', 'c', 'a'];

/** Keeps four callers busy with each job before, during and after `event`. */
async function underLoad(jobs, event) {
  const done = jobs.map(() => 0);
  let requests = 0;
  let isOver = false;
  const work = async (job, index) => {
    for (; !isOver; done[index]++) await job(requests++);
  };
  const load = Promise.all(jobs.flatMap((job, index) => times(4, () => work(job, index))));
  const progress = () => {
    const before = [...done];
    return Promise.race([load, eventually(() => expect(done.every((n, i) => n > before[i] + 20)).toBe(true))]);
  };
  try {
    await progress();
    await event();
    await progress();
  } finally {
    isOver = true;
  }
  await load;
  return done;
}

function clusterTests(cluster, kind, tag) {
  const t = useClient(cluster, kind);

  it('refuses keys in different slots, and suggests a hash tag', async () => {
    const failures = [
      transact(t.client, ['{a}', '{b}'], () => expect.unreachable()),
      transact(t.client, ['{a}'], (_, multi) => multi.incr('{a}').incr('{b}')),
      transact(t.client, ['{a}'], (conn) => conn.get('{b}')),
      transact(t.client, ['{a}'], (_, multi) => multi.incr('{a}').incr('{d}')),
      add.run(t.client, ['{a}', '{b}'], [1]),
    ];
    for (const error of await Promise.all(failures.map(failureOf))) {
      expect(error).toBeInstanceOf(CrossSlotError);
      expect(error.message).toContain('hash tag');
    }
    expect(await t.other.get('{a}')).toBeNull();
  });

  it('pins WATCH and EXEC to one node, which the bare client cannot', async () => {
    const [watched, written] = [`{a}${t.tag}`, `{b}${t.tag}`];
    if (kind.isIoredis) {
      await t.client.watch(watched);
      await t.other.incr(watched);
      expect(await t.client.multi().incr(written).exec()).toEqual([[null, 1]]);
      // UNWATCH has no key, so it goes to any node. Sooner or later it misses, and the watch aborts a stranger.
      await eventually(async () => {
        await t.client.watch(watched);
        await t.client.unwatch();
        await t.other.incr(watched);
        expect(await t.client.multi().incr(watched).exec()).toBeNull();
      });
    } else expect(t.client.watch).toBeUndefined();

    await expect(transact(t.client, [watched], (_, multi) => multi.incr(written))).rejects.toThrow(CrossSlotError);
    for (let round = 0; round < 10; round++) {
      await failureOf(transact(t.client, [watched], () => Promise.reject(new Error('mine'))));
      await t.other.incr(watched);
      expect((await increment(t.client, watched)).attempts).toBe(1);
    }
  });

  it('follows a key that has left a slot in mid-migration', async () => {
    await t.other.mset(t.a, 1, t.b, 10);
    const migration = await cluster.beginMigration(t.a);
    await migration.move(t.a);
    await increment(t.client, t.a);
    expect(await add.run(t.client, [t.a], [1])).toBe(3);
    await increment(t.client, t.b);
    await migration.finish();
    expect(await t.other.mget(t.a, t.b)).toEqual(['3', '11']);
  });

  it('waits for the end of a migration that has parted the keys of a transaction', async () => {
    await t.other.mset(t.a, 1, t.b, 10);
    const migration = await cluster.beginMigration(t.a);
    await migration.move(t.a);
    const swallow = () => 'unreadable';
    const works = [
      [[t.a], async (conn) => [await conn.get(t.a), await conn.get(t.b).catch(swallow)]],
      [[t.b], async (conn) => [await conn.get(t.a), await conn.get(t.b)]],
      [[t.a, t.b], async (conn) => [await conn.get(t.a), await conn.get(t.b)]],
      [[t.a], (_, multi) => multi.get(t.b)],
    ];
    const attempt = (options) => works.map(([keys, work]) => transact(t.client, keys, work, options));
    const patient = attempt();
    for (const error of await Promise.all(attempt({ retryForMs: 50 }).map(failureOf))) {
      expect(error.name).toBe('UnavailableError');
    }
    await migration.finish();
    const results = await Promise.all(patient);
    expect(results.slice(0, 3).map(({ value }) => value)).toEqual(times(3, () => ['1', '10']));
    expect(results[3].replies).toEqual(['10']);
  });

  it.each([
    ['a slot migration', async (key) => (await cluster.beginMigration(key)).finish()],
    ['a failover', (key) => cluster.failOver(key)],
  ])('loses and repeats nothing through %s under load', async (_, event) => {
    const [a, b, c] = ['a', 'b', 'c'].map((name) => `${tag}${t.tag}:${name}`);
    const { client, other } = t;
    const ledger = await openLedger(client, other, nameInSlotOf(tag, t.tag));
    const { bump } = counterLibrary(t.tag);
    const jobs = [() => increment(client, a), () => add.run(client, [b], [1]), () => bump.run(client, [c], [])];
    const { primary } = await cluster.shardOf(tag);
    const done = await underLoad([...jobs, ledger.move], () => event(tag));
    expect((await cluster.shardOf(tag)).primary).not.toBe(primary);
    expect((await other.mget(a, b, c)).map(Number)).toEqual(done.slice(0, 3));
    expect(await ledger.balances()).toEqual(ledger.expected);
  });
}

function generalTests(cluster) {
  it('computes slots as Redis does', async () => {
    for (const key of [
      '',
      'a',
      '{a}b',
      '{}',
      '{}{a}',
      'é{}x}',
      '}{a',
      '{{a}}',
      '{a}{b}',
      Buffer.from('ff7b7d617d', 'hex'),
    ]) {
      expect(commonSlot(undefined, [key])).toBe(await cluster.other.cluster('KEYSLOT', key));
    }
  });

  describe('an ioredis cluster client that connects lazily', () => {
    it('is connected by the first call', async () => {
      const client = new Cluster([{ host: '127.0.0.1', port: cluster.ports[0] }], { lazyConnect: true });
      expect((await increment(client, 'lazy').finally(() => client.disconnect())).replies).toEqual(['OK']);
    });
  });
}

function deathTests(cluster, kinds) {
  const fixtures = kinds.map((kind) => useClient(cluster, kind));

  it('is survived by every client, and no money is made or lost', async () => {
    const ledgers = await Promise.all(fixtures.map((t) => openLedger(t.client, t.other, nameInSlotOf('dying', t.tag))));
    const allowUnknown = (error) => expect(error).toBeInstanceOf(OutcomeUnknownError);
    const increments = fixtures.map((t) => () => increment(t.client, `{dying}${t.tag}`).catch(allowUnknown));
    // The replica must have the accounts, at least.
    const { replica } = await cluster.shardOf('dying');
    await eventually(async () =>
      expect(await replica.call('CLUSTER', 'COUNTKEYSINSLOT', slotOf('dying'))).toBe(10 * kinds.length),
    );
    const jobs = [...ledgers.map((ledger) => ledger.move), ...increments];
    await underLoad(jobs, () => cluster.failOver('dying', { kill: true }));
    for (const ledger of ledgers) expect(await ledger.total()).toBe(10_000n);
  });
}

function nameInSlotOf(key, stem) {
  for (let count = 0; ; count++) if (slotOf(`${stem}-${count}`) === slotOf(key)) return `${stem}-${count}`;
}

// Each client moves the slot of a shard of its own, so one cluster serves three.
const GROUPS = times(Math.ceil(ALL_KINDS.length / 3), (group) => ALL_KINDS.slice(group * 3, group * 3 + 3));

const CLUSTERS = [
  ...GROUPS.map((kinds, group) => ({ name: `cluster ${group}`, kinds, group, isAtomis: false })),
  { name: 'openCluster', kinds: [IOREDIS_6, NODE_REDIS], group: 0, isAtomis: true },
];

describe.each(CLUSTERS)('$name', ({ kinds, group, isAtomis }) => {
  const cluster = useTarget(isAtomis ? startDouble : startCluster);
  clientSuite(cluster, { isAtomis }, kinds);
  describe.each(kinds)('$name on a cluster', (kind) =>
    clusterTests(cluster, kind, `{${TAG_OF_SHARD[kinds.indexOf(kind)]}}`),
  );
  if (group === 0) generalTests(cluster);
  // Last, since it leaves a shard without a replica.
  describe('the death of a primary under load', () => deathTests(cluster, kinds));
});
