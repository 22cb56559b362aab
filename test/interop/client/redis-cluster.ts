import slotOf from 'cluster-key-slot';
import { expect } from 'vitest';
import { openCluster } from '../../../src/testing/index.js';
import { eventually, times } from '../../client/support/fixture.js';
import { freePort, startRedis } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';

const SLOT_RANGES = [
  [0, 5460],
  [5461, 10922],
  [10923, 16383],
];

async function startNode(start, busPort) {
  const flags = ['--cluster-enabled', 'yes', '--cluster-port', String(busPort), '--repl-diskless-sync-delay', '0'];
  return { ...(await controlOfNode(await start(flags))), busPort };
}

async function controlOfNode(server) {
  const admin = await RawClient.connect(server.port);
  const call = async (...args) => {
    const reply = await admin.call(...args);
    if (reply instanceof Error) throw reply;
    return reply;
  };
  return { server, port: server.port, call, id: await call('CLUSTER', 'MYID') };
}

/** Three primaries with a replica each, on loopback. */
export async function startCluster(start = startRedis) {
  const nodes = [];
  const stop = () => Promise.all(nodes.map((node) => node.server.stop()));
  try {
    while (nodes.length < 6) nodes.push(await startNode(start, await freePort()));
    await form(nodes);
  } catch (error) {
    await stop();
    throw error;
  }
  return controlOf(nodes, stop);
}

/** The same from `openCluster`, steered by the same commands. */
export async function startDouble(options = {}) {
  const cluster = await openCluster({ primaries: 3, replicas: 1, ...options });
  const servers = cluster.nodes.map(({ port, db }) => ({ port, stop: () => db.close() }));
  return controlOf(await Promise.all(servers.map(controlOfNode)), () => cluster.close());
}

function controlOf(nodes, stop) {
  async function nodesWithRole(isWanted) {
    const live = nodes.filter(({ isDead }) => !isDead);
    const roles = await Promise.all(live.map((node) => node.call('ROLE')));
    return live.filter((_, index) => isWanted(roles[index]));
  }

  const primaries = () => nodesWithRole(([role]) => role === 'master');

  /** The primary that serves a key, and its replica. */
  async function shardOf(key) {
    const slot = slotOf(key);
    for (const primary of await primaries()) {
      const [, , [, port]] = (await primary.call('CLUSTER', 'SLOTS')).find(([from, to]) => from <= slot && slot <= to);
      if (port !== primary.port) continue;
      const [replica] = await nodesWithRole(([role, , primaryPort]) => role === 'slave' && primaryPort === port);
      return { primary, replica };
    }
    throw new Error(`No node claims slot ${slot}`);
  }

  /** Starts to migrate the slot of a key to another primary. */
  async function beginMigration(key) {
    const slot = slotOf(key);
    const { primary: from } = await shardOf(key);
    const all = await primaries();
    const to = all.find((node) => node !== from);
    await to.call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', from.id);
    await from.call('CLUSTER', 'SETSLOT', slot, 'MIGRATING', to.id);
    const move = (name) => from.call('MIGRATE', '127.0.0.1', to.port, name, 0, 20_000);
    const remaining = () => from.call('CLUSTER', 'GETKEYSINSLOT', slot, 100);
    async function finish() {
      for (let names = await remaining(); names.length > 0; names = await remaining())
        await Promise.all(names.map(move));
      for (const node of new Set([to, from, ...all])) await node.call('CLUSTER', 'SETSLOT', slot, 'NODE', to.id);
    }
    return { to, move, finish };
  }

  /** Promotes the replica of a key's primary, in good order or after killing the primary. */
  async function failOver(key, { kill = false } = {}) {
    const { primary, replica } = await eventually(async () => {
      const shard = await shardOf(key);
      await expectInStep(shard.replica);
      // Primaries vote only for a node that they know to be a replica, and whose slots they agree with.
      for (const node of await primaries()) {
        expect(String(await node.call('CLUSTER', 'REPLICAS', shard.primary.id))).toContain(shard.replica.id);
      }
      expect(await slotOwners(shard.replica)).toEqual(await slotOwners(shard.primary));
      return shard;
    });
    primary.isDead = kill;
    if (kill) await primary.server.stop();
    await replica.call('CLUSTER', 'FAILOVER', ...(kill ? ['TAKEOVER'] : []));
    await eventually(async () => expect((await replica.call('ROLE'))[0]).toBe('master'));
    return replica;
  }

  return { nodes, ports: nodes.map(({ port }) => port), stop, shardOf, beginMigration, failOver };
}

const expectInStep = async (replica) => expect(await replica.call('INFO', 'replication')).toContain('link_status:up');

const slotOwners = async (node) => (await node.call('CLUSTER', 'SLOTS')).map(([from, , [, port]]) => [from, port]);

async function form(nodes) {
  for (const [index, node] of nodes.entries()) {
    await node.call('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
    if (index < 3) await node.call('CLUSTER', 'ADDSLOTSRANGE', ...SLOT_RANGES[index]);
    for (const peer of nodes.slice(0, index)) await node.call('CLUSTER', 'MEET', '127.0.0.1', peer.port, peer.busPort);
  }
  await Promise.all(
    times(3, (index) => eventually(() => nodes[index + 3].call('CLUSTER', 'REPLICATE', nodes[index].id))),
  );
  await eventually(async () => {
    for (const node of nodes) expect(await node.call('CLUSTER', 'INFO')).toContain('cluster_state:ok');
    for (const replica of nodes.slice(3)) await expectInStep(replica);
  });
}
