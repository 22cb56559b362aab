import { compare, printGeometricMean, type Row } from '../support/compare.js';
import { redisBenchmark } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';

const TESTS = 'ping_inline ping_mbulk set get incr lpush rpush lpop rpop sadd hset spop zadd zpopmin mset'.split(' ');
const RANGE_LENGTHS = [100, 300, 500, 600];

/** Every test of redis-benchmark. Its LRANGE tests are spelt out, since each would first time a whole LPUSH run. */
export function commands(options: Options): Promise<Row[]> {
  return withServers(options, [], async (pair) => {
    const tests = [
      ...TESTS.map((name) => [name, '-t', name]),
      ...RANGE_LENGTHS.map((length) => [`lrange_${length}`, 'LRANGE', 'range', '0', String(length - 1)]),
    ];
    const all: Row[] = [];
    for (const pipeline of [1, 16]) {
      const rows: Row[] = [];
      for (const server of pair) {
        await server.call('FLUSHALL');
        await server.call('RPUSH', 'range', ...Array.from({ length: 1000 }, () => 'xxx'));
      }
      for (const [name, ...args] of tests) {
        const sides = pair.map((server) => redisBenchmark(server, pipeline, args));
        rows.push(...(await compare(options, `${name}, pipeline ${pipeline}`, sides, 5000)));
      }
      printGeometricMean(`Commands at pipeline ${pipeline}`, rows);
      all.push(...rows);
    }
    return all;
  });
}
