// What each write adds to rdb_changes_since_last_save. test/interop holds the same figures against Redis.
import { expect, test } from 'vitest';
import { eventually } from '../node/replication/nodes.js';

const STREAM = 'XADD x 1 f v; XADD x 2 f v; XADD x 3 f v';
const GROUP = `${STREAM}; XGROUP CREATE x g 0`;
const PENDING = `${GROUP}; XREADGROUP GROUP g c STREAMS x >`;
const ZSET = 'ZADD z 1 a 2 b 3 c';
const PLACES = 'GEOADD p 13 38 a 13.1 38 b 13.2 38 c';

/** The requests that prepare, the request that is measured, and its count. */
const WRITES = [
  ['', 'MSET a 1 b 2 a 3', 3],
  ['', 'SET a 1 EX 100', 1],
  ['SET a 1', 'SET a 2 NX', 0],
  ['SET a 1', 'GETDEL a', 1],
  ['SET a 1', 'EXPIRE a -1', 1],
  ['MSET a 1 b 2', 'DEL a b c', 2],
  ['MSET a 1 b 2', 'FLUSHDB', 2],
  ['SET a 1', 'RENAME a b', 1],
  ['SET a 1', 'MOVE a 1', 1],
  ['SET a 1', 'COPY a b DB 1', 1],
  ['', 'BITFIELD a SET u8 0 1 SET u8 8 0 INCRBY u8 16 1', 3],
  ['SET a xyz', 'BITFIELD a SET u8 0 120 INCRBY u8 8 1', 1],
  ['', 'BITFIELD a OVERFLOW FAIL SET u2 80 9', 0],
  ['', 'PFADD h a b c c', 4],
  ['PFADD h a b', 'PFMERGE i h', 1],
  ['', 'HSET h a 1 b 2', 2],
  ['HSET h a 1 b 2', 'HDEL h a b c', 2],
  ['', 'RPUSH l a b c', 3],
  ['RPUSH l a b c', 'LPOP l 2', 2],
  ['RPUSH l a a b', 'LREM l 0 a', 2],
  ['RPUSH l a b c d', 'LTRIM l 1 1', 3],
  ['RPUSH l a b', 'LMOVE l m LEFT LEFT', 1],
  ['RPUSH l 3 1 2', 'SORT l STORE m', 3],
  ['SET m 1', 'SORT l STORE m', 1],
  ['', 'SADD s a b b', 2],
  ['SADD s a b', 'SREM s a b c', 2],
  ['SADD s a b c', 'SPOP s 2', 2],
  ['SADD s a b c', 'SPOP s 9', 3],
  ['SADD s a b', 'SMOVE s t a', 2],
  ['SADD s a b', 'SUNIONSTORE t s', 1],
  ['', ZSET, 3],
  [ZSET, 'ZADD z 1 a 5 b 6 d', 2],
  [ZSET, 'ZREM z a b c d', 3],
  [ZSET, 'ZREMRANGEBYRANK z 0 1', 2],
  [ZSET, 'ZPOPMIN z 2', 2],
  [ZSET, 'ZMPOP 1 z MAX COUNT 9', 3],
  [ZSET, 'ZRANGESTORE y z 0 -1', 1],
  ['', PLACES, 3],
  [PLACES, 'GEOSEARCHSTORE q p FROMMEMBER a BYRADIUS 99 km', 3],
  [STREAM, 'XADD x MAXLEN 1 4 f v', 1],
  [STREAM, 'XDEL x 1 2 9', 2],
  [STREAM, 'XTRIM x MAXLEN 1', 2],
  ['', 'XGROUP CREATE x g 0 MKSTREAM', 1],
  [GROUP, 'XGROUP CREATECONSUMER x g c', 1],
  [GROUP, 'XREADGROUP GROUP g c STREAMS x >', 2],
  [GROUP, 'XREADGROUP GROUP g c NOACK STREAMS x >', 2],
  [PENDING, 'XREADGROUP GROUP g c STREAMS x >', 0],
  [PENDING, 'XREADGROUP GROUP g c STREAMS x 0', 1],
  [PENDING, 'XREADGROUP GROUP g c STREAMS x 9', 1],
  [PENDING, 'XACK x g 1 2', 2],
  [PENDING, 'XCLAIM x g d 0 1 2', 3],
  [PENDING, 'XCLAIM x g d 0 9 LASTID 9', 1],
  [`${PENDING}; XDEL x 1`, 'XAUTOCLAIM x g d 0 0', 4],
];

/** The same with a request that waits. The count includes the write that serves it. */
const SERVED = [
  ['', 'BLPOP l 0', 'RPUSH l a b', 2],
  ['', 'BLMPOP 0 1 l LEFT COUNT 2', 'RPUSH l a b', 4],
  ['', 'BLMOVE l m LEFT LEFT 0', 'RPUSH l a b', 2],
  ['', 'BZMPOP 0 1 z MIN COUNT 2', ZSET, 5],
  [PENDING, 'XREADGROUP GROUP g c BLOCK 0 STREAMS x >', 'XADD x 4 f v', 1],
  [PENDING, 'XREADGROUP GROUP g d BLOCK 0 STREAMS x >', 'XADD x 4 f v', 2],
];

const CONTEXTS = {
  alone: (args) => [args],
  'in MULTI': (args) => [['MULTI'], args, ['EXEC']],
  'from Lua': (args) => [['EVAL', 'return redis.call(unpack(ARGV))', 0, ...args]],
};

const requestsOf = (text) => (text === '' ? [] : text.split('; ').map((request) => request.split(' ')));

async function countOf(node, preparation, act) {
  const count = async () => Number((await node.info('persistence')).rdb_changes_since_last_save);
  await node.pipeline([['FLUSHALL'], ...requestsOf(preparation)]);
  const before = await count();
  await act();
  return (await count()) - before;
}

export function changeCountSuite(startNode) {
  test.for(Object.keys(CONTEXTS))('writes %s count towards save points as in Redis', async (context) => {
    const node = await startNode();
    for (const [preparation, request, count] of WRITES) {
      const act = () => node.pipeline(CONTEXTS[context](request.split(' ')));
      expect.soft(await countOf(node, preparation, act), request).toBe(count);
    }
  });

  test('writes that had to wait count towards save points as in Redis', async () => {
    const node = await startNode();
    const waiter = await node.connect();
    for (const [preparation, request, write, count] of SERVED) {
      const act = async () => {
        const reply = waiter.call(...request.split(' '));
        await eventually(async () => expect((await node.info('clients')).blocked_clients).toBe('1'));
        await Promise.all([node.pipeline(requestsOf(write)), reply]);
      };
      expect.soft(await countOf(node, preparation, act), request).toBe(count);
    }
  });
}
