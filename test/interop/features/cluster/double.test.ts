// The same steps on a real cluster and on openCluster, with replies compared as bytes.
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { eventually } from '../../../client/support/fixture.js';
import { startPeer, startRedis } from '../../../helpers/processes.js';
import { encodeRequest, RawClient } from '../../../helpers/raw-client.js';
import { startCluster, startDouble } from '../../client/redis-cluster.js';

const SLOT_OF_B = 3300;
const LIBRARY = "#!lua name=shop\nredis.register_function('one', function() return 1 end)";

/** Node 0 owns the slot of `b`, node 1 that of `c` and node 2 that of `a`. Node 3 is the replica of node 0. */
async function transcriptOf(cluster) {
  onTestFinished(cluster.stop);
  const { nodes } = cluster;
  // Until gossip has told every node who follows whom and shares its shard, a real cluster drops messages.
  await eventually(async () => {
    for (const node of nodes) {
      const view = await node.call('CLUSTER', 'NODES');
      expect([view.match(/slave /g)?.length, view.match(/ connected/g).length]).toEqual([3, 6]);
      const shards = await node.call('CLUSTER', 'SHARDS');
      expect(shards.map(([, , , members]) => members.length).filter(Boolean)).toEqual([2, 2, 2]);
    }
  });
  const lines = [];
  onTestFailed(() => console.error(`Last step on ${nodes[0].busPort ? 'Redis' : 'Atomis'}: ${lines.at(-1)}`));
  const anonymous = (text) =>
    nodes.reduce(
      (rest, { id, port }, at) => rest.replaceAll(id, `id${at}`).replaceAll(`:${port}\r`, `:port${at}\r`),
      text,
    );
  const note = (label, reply) => lines.push(anonymous(`${label} => ${reply}`));
  const open = (at) => RawClient.connect(nodes[at].port);
  const clients = await Promise.all(nodes.map((_, at) => open(at)));
  const send = async (at, ...args) => note(`${at}: ${args.join(' ')}`, await clients[at].send(...args));
  const play = async (at, text) => {
    for (const request of text.split('; ')) await send(at, ...request.split(' '));
  };
  const script = (at, body, ...keys) => send(at, 'EVAL', body, keys.length, ...keys);
  const setSlot = (at, rest) => play(at, `CLUSTER SETSLOT ${SLOT_OF_B} ${rest}`);
  const migrate = async (key) =>
    note('MIGRATE', await clients[0].send('MIGRATE', '127.0.0.1', nodes[1].port, key, 0, 20_000));
  const park = async (at, ...args) => {
    const client = await open(at);
    client.write(encodeRequest(args));
    await eventually(async () => expect(await nodes[at].call('INFO', 'clients')).toContain('blocked_clients:1'));
    return client;
  };

  // Redirects, alone and in a transaction.
  await play(0, 'SET {b}1 1; SET {b}2 2; GET a; MGET a b; MGET a {a}1; WATCH a; BLPOP a 1; ASKING; GET a; DBSIZE');
  await play(0, 'MULTI; INCR {b}1; GET a; EXEC; MULTI; GET b; GET {f}; EXEC; MULTI; MGET a b; EXEC; GET {b}1');
  for (const call of ["'get','a'", "'get','f'", "'mget','b','f'"]) await script(0, `return redis.call(${call})`, 'b');
  await script(0, "#!lua\nreturn redis.call('get','f')", 'b');
  await script(0, 'return 1', 'a');

  // Scripts stay on their node, and functions in their shard.
  const sha = await nodes[0].call('SCRIPT', 'LOAD', 'return 7');
  await send(0, 'FUNCTION', 'LOAD', LIBRARY);
  await play(0, 'WAIT 1 0');
  for (const at of [0, 1, 3]) await play(at, `EVALSHA ${sha} 0; FCALL one 0`);

  // A replica.
  await play(3, 'GET {b}1; READONLY; GET {b}1; SET {b}1 5; GET a; FLUSHALL; MULTI; GET {b}1; EXEC; MULTI; DEL b; EXEC');
  for (const body of ["return redis.call('get',KEYS[1])", "return redis.call('del',KEYS[1])", '#!lua\nreturn 1'])
    await script(3, body, '{b}1');
  await play(3, 'READWRITE; GET {b}1');

  // Messages.
  const [listener, onPrimary, onReplica] = await Promise.all([2, 0, 3].map(open));
  note('subscribe', await listener.send('SUBSCRIBE', 'news'));
  for (const client of [onPrimary, onReplica]) note('ssubscribe', await client.send('SSUBSCRIBE', 'b'));
  await play(1, 'SSUBSCRIBE b; SPUBLISH b 0; PUBSUB NUMSUB news');
  for (const at of [0, 2, 3]) {
    await play(at, `PUBLISH news ${at}`);
    note('message', await listener.next());
  }
  for (const at of [0, 3]) {
    await play(at, `SPUBLISH b ${at}`);
    for (const client of [onPrimary, onReplica]) note('smessage', await client.next());
  }

  // A migration, in stages.
  const blocked = await park(0, 'BLPOP', '{b}jobs', 0);
  const [early, late] = await Promise.all([0, 0].map(open));
  for (const client of [early, late]) for (const args of [['MULTI'], ['INCR', '{b}1']]) await client.send(...args);
  await setSlot(0, `IMPORTING ${nodes[1].id}`);
  await setSlot(1, `MIGRATING ${nodes[0].id}`);
  await setSlot(3, 'STABLE');
  for (const rest of ['MIGRATING nobody', 'NODE nobody', `MIGRATING ${nodes[3].id}`, 'SIDEWAYS'])
    await setSlot(0, rest);
  await setSlot(1, `IMPORTING ${nodes[0].id}`);
  await setSlot(0, `MIGRATING ${nodes[1].id}`);
  await setSlot(0, `NODE ${nodes[1].id}`);
  await play(0, 'MGET {b}1 {b}2; GET {b}new; SET {b}new 1; MGET {b}1 {b}new; MGET {b}x {b}y; BLPOP {b}x 1');
  await migrate('{b}1');
  note('EXEC after its key left', await early.send('EXEC'));
  await play(0, 'GET {b}1; GET {b}2; MGET {b}1 {b}2; MULTI; GET {b}2; GET {b}1; EXEC; WATCH {b}1');
  await script(0, 'return 1', '{b}1', '{b}2');
  for (const call of ["'get','{b}1'", "'mget','{b}1','{b}2'"]) await script(0, `return redis.call(${call})`, '{b}2');
  await play(1, 'GET {b}1; ASKING; GET {b}1; GET {b}1; ASKING; PING; GET {b}1; ASKING; NOSUCH; GET {b}1');
  await play(1, 'ASKING; MGET {b}1 {b}2; ASKING; MGET {b}2 {b}2; ASKING; SET {b}new 1; ASKING; MGET {b}1 {b}new');
  await play(1, 'ASKING; MULTI; INCR {b}1; INCR {b}new; EXEC; GET {b}1; MULTI; GET {b}1; EXEC');
  await play(1, 'ASKING; MULTI; GET {b}1; GET {b}2; EXEC; MULTI; ASKING; GET {b}1; EXEC; ASKING');
  await script(1, "return redis.call('get',KEYS[1])", '{b}1');
  await migrate('{b}2');
  for (const at of [1, 0, 2]) await setSlot(at, `NODE ${nodes[1].id}`);
  note('EXEC after its slot left', await late.send('EXEC'));
  note('blocked', await blocked.next());
  note('shard subscriber', await onPrimary.next());
  await play(0, `GET {b}1; CLUSTER COUNTKEYSINSLOT ${SLOT_OF_B}`);
  await play(1, 'MGET {b}1 {b}2 {b}new');
  const ranges = (await nodes[1].call('CLUSTER', 'SLOTS')).map(([first, last, owner]) => [first, last, owner[2]]);
  note('slots', ranges.join(' '));

  // A failover.
  await play(2, `SET a 1; SCRIPT LOAD return; CLUSTER FAILOVER`);
  const waiting = await park(2, 'BLPOP', '{a}jobs', 0);
  await cluster.failOver('a');
  note('blocked', await waiting.next());
  await play(2, 'GET a; SET a 2');
  await play(5, 'INCR a');
  await script(5, 'return 1', 'a');
  return lines;
}

test.each([
  ['redis-7.0', startRedis],
  ['redis-8.8', (flags) => startPeer('redis8.8-x86', flags)],
])('openCluster answers as a cluster of %s does', async (compat, start) => {
  const ours = await transcriptOf(await startDouble({ compat }));
  expect(ours).toEqual(await transcriptOf(await startCluster(start)));
});
