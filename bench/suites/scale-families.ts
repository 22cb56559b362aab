import { encode, type Pipeline, type Request } from '../support/pipeline.js';

export interface Family {
  sizes: number[];
  /** A peer that refuses this request lacks the family's commands, and is left out. */
  probe?: Request;
  fill?(pipeline: Pipeline, size: number): Promise<unknown>;
  /** The requests of a row leave the data at the size that they found. */
  rows(size: number): Record<string, Request[]>;
}

const ITEM_COUNTS = [10, 100_000, 1_000_000];

/** Each line is a row, with `;` between its commands. The row is named after them, or by a `name =` in front. */
function rowsOf(lines: string): Record<string, Request[]> {
  const entries = lines.split('\n').map((line): [string, Request[]] => {
    const [commands, name] = line.split(' = ').reverse();
    const requests = commands.split(';').map((command) => command.trim().split(' '));
    return [name?.trim() ?? requests.map(([word]) => word).join(', '), requests];
  });
  return Object.fromEntries(entries);
}

/** `lines` are given the number of the item in the middle. `setUp` runs after the items are in. */
export function collection(
  requestAt: (index: number) => Request,
  lines: (middle: number) => string,
  setUp = 'PING',
): Family {
  return {
    sizes: ITEM_COUNTS,
    async fill(pipeline, size) {
      await pipeline.load(size, requestAt);
      await pipeline.send(encode(Object.values(rowsOf(setUp)).flat()));
    },
    rows: (size) => rowsOf(lines(size >> 1)),
  };
}

export const FAMILIES: Record<string, Family> = {
  keys: collection(
    (index) => ['SET', `k${index}`, index, 'EX', 10_000],
    (middle) => `GET k${middle}
      DEL k${middle}; SET k${middle} 1
      EXPIRE k1 9000; PERSIST k1
      RENAME k2 other; RENAME other k2
      RANDOMKEY
      SCAN 0
      DBSIZE; INFO keyspace
      SWAPDB 0 1; SWAPDB 0 1
      KEYS k1?`,
  ),
  hashes: collection(
    (index) => ['HSET', 'h', `f${index}`, index],
    (middle) => `HGET h f${middle}
      HDEL h f${middle}; HSET h f${middle} 1
      HINCRBY h f1 1
      HRANDFIELD h 5
      HSCAN h 0
      OBJECT ENCODING h; MEMORY USAGE h
      HGETALL h
      COPY h copy REPLACE`,
  ),
  lists: collection(
    (index) => ['RPUSH', 'l', index],
    (middle) => `LINDEX l ${middle}; LSET l ${middle} ${middle}
      LRANGE of 5 = LRANGE l ${middle} ${middle + 4}
      LPOS l ${middle}
      LINSERT l BEFORE ${middle} new; LREM l 1 new
      LINSERT near the head = LINSERT l BEFORE 2 new; LREM l 1 new
      LPUSH l new; LTRIM l 1 -1
      RPUSH l new; RPOP l
      LMOVE l l LEFT RIGHT
      LRANGE of all = LRANGE l 0 -1
      SORT l LIMIT 0 10`,
  ),
  sets: collection(
    (index) => ['SADD', 's', `m${index}`],
    (middle) => `SISMEMBER s m${middle}
      SREM s m${middle}; SADD s m${middle}
      SRANDMEMBER s 5
      SSCAN s 0
      SINTER with 3 = SINTER s few
      SDIFF of 3 = SDIFF few s
      SINTERCARD 2 s s LIMIT 5
      SMEMBERS s
      SUNIONSTORE union s few`,
    'SADD few m1 m2 other',
  ),
  'sorted sets': collection(
    (index) => ['ZADD', 'z', index, `m${index}`],
    (middle) => `ZSCORE z m${middle}; ZRANK z m${middle}
      ZREM z m${middle}; ZADD z ${middle} m${middle}
      ZPOPMIN z; ZADD z 0 m0
      ZCOUNT z 1 ${middle}
      ZRANGE of 5 = ZRANGE z ${middle} ${middle + 4}
      ZRANGEBYSCORE z ${middle} +inf LIMIT 0 5
      ZREMRANGEBYSCORE z 3 3; ZADD z 3 m3
      ZRANDMEMBER z 5
      ZINTER with 2 = ZINTER 2 z few
      ZRANGE of all = ZRANGE z 0 -1 WITHSCORES
      ZUNIONSTORE union 2 z few`,
    'ZADD few 1 m1 2 other',
  ),
  streams: collection(
    (index) => ['XADD', 'x', `${index + 1}-0`, 'field', index],
    (middle) => `XRANGE of 5 = XRANGE x ${middle} + COUNT 5
      XREVRANGE x + - COUNT 5
      XREADGROUP GROUP g c COUNT 5 STREAMS x ${middle}
      XPENDING x g
      XCLAIM x g c 0 ${middle}-0
      XINFO STREAM x; XINFO GROUPS x
      XRANGE of all = XRANGE x - +
      XADD with MAXLEN = XADD x MAXLEN ${middle * 2} * field 1`,
    'XGROUP CREATE x g 0; XREADGROUP GROUP g c STREAMS x >',
  ),
  places: collection(
    (index) => ['GEOADD', 'g', (index % 1000) / 10, Math.floor(index / 1000) / 20, `p${index}`],
    (middle) => `GEODIST g p0 p${middle}
      GEOSEARCH g FROMMEMBER p5 BYRADIUS 1 km ASC`,
  ),
  HyperLogLogs: collection(
    (index) => ['PFADD', 'p', index],
    () => `PFADD p 1; PFCOUNT p
      PFMERGE merged p`,
  ),
  'bytes in a value': {
    sizes: [10, 10_000, 1_000_000, 10_000_000],
    fill: (pipeline, size) => pipeline.load(2, (index) => ['SET', ['v', 'edited'][index], 'x'.repeat(size)]),
    rows: (size) => ({
      SET: [['SET', 'v', 'x'.repeat(size)]],
      HSET: [['HSET', 'h', 'f', 'x'.repeat(size)]],
      'EVAL that gets': [['EVAL', "return #redis.call('GET', KEYS[1])", 1, 'v']],
      ...rowsOf(`GET v
        STRLEN v; GETRANGE v 2 6; GETBIT v 9
        SETRANGE edited 3 y; SETBIT edited 9 1
        BITFIELD edited INCRBY u4 4 1
        APPEND edited y
        BITCOUNT v
        BITOP XOR result v v
        DUMP v`),
    }),
  },
  'commands in a transaction': {
    sizes: [1000, 10_000],
    rows: (size) => ({
      INCR: [['MULTI'], ...Array.from({ length: size }, (_, index) => ['INCR', `k${index}`]), ['EXEC']],
      WATCH: [...Array.from({ length: size }, (_, index) => ['WATCH', `k${index}`]), ['MULTI'], ['EXEC']],
    }),
  },
  'calls in a script': {
    sizes: [10_000, 100_000],
    rows: (size) => ({
      INCR: [['EVAL', "for i = 1, ARGV[1] do redis.call('INCR', 'k' .. i) end", 0, size]],
      RPUSH: [['EVAL', "for i = 1, ARGV[1] do redis.call('RPUSH', 'l', i) end redis.call('DEL', 'l')", 0, size]],
    }),
  },
};
