import { expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../src/create-engine.js';
import { DETACHED_LINK } from '../../src/engine/detached-link.js';
import { nodePlatform } from '../../src/node/instance/platform.js';
import { NO_ROOM, numbers } from '../helpers/small-heap.js';

const SIZE = 20_000;

/** An engine whose heap can be said to have less room left than any result below needs. */
function filledEngine() {
  const heap = { usedBytes: 0, limitBytes: 1e6, externalBytes: 0, machineBytes: 1e6 };
  let isTight = false;
  const platform = { ...nodePlatform(() => {}), heap: () => (isTight ? heap : undefined), collectGarbage() {} };
  const engine = createEngine(platform);
  onTestFinished(() => engine.close());
  const client = engine.connect(DETACHED_LINK);
  const call = (...args) => engine.dispatcher.execute(client, args.map(String));
  for (const index of numbers(SIZE)) {
    call('SET', index, index);
    call('HSET', 'hash', index, index);
    call('SADD', 'set', index);
    call('RPUSH', 'list', index);
    call('ZADD', 'sorted', index, index);
    call('XADD', 'stream', '*', 'field', index);
  }
  call('SETRANGE', 'string', 500_000, 'x');
  heap.usedBytes = 600_000;
  isTight = true;
  return call;
}

const HUNGRY_COMMANDS = `KEYS *; SCAN 0 COUNT 99999; HGETALL hash; HKEYS hash; HVALS hash; HSCAN hash 0 COUNT 99999
  HRANDFIELD hash -99999; SMEMBERS set; SRANDMEMBER set 99999; SPOP set 99999; SSCAN set 0 COUNT 99999; SUNION set
  SINTER set; SDIFF set; SUNIONSTORE to set; SINTERSTORE to set; SDIFFSTORE to set; LRANGE list 0 -1
  LPOP list 99999; LMPOP 1 list LEFT COUNT 99999; SORT list; SORT set STORE to; ZRANGE sorted 0 -1; ZPOPMIN sorted 99999
  ZUNION 1 sorted; ZINTERSTORE to 1 sorted; ZDIFF 1 sorted; ZRANDMEMBER sorted -99999; XRANGE stream - +; COPY set to
  COPY string to; MGET string; GETRANGE string 0 -1; BITOP NOT to string; SETRANGE to 999999 x; SETBIT to 9999999 1
  BITFIELD to SET u1 9999999 1; APPEND string ${'x'.repeat(600_000)}`.split(/[;\n] */);

test('a command whose result would not fit is refused, and changes nothing', () => {
  const call = filledEngine();
  const sizes = () => [call('DBSIZE'), call('SCARD', 'set'), call('LLEN', 'list'), call('ZCARD', 'sorted')];
  const before = sizes();
  expect(HUNGRY_COMMANDS.filter((command) => !NO_ROOM.test(call(...command.split(' ')).message))).toEqual([]);
  expect(sizes()).toEqual(before);
  expect(call('LRANGE', 'list', 0, 1)).toEqual(['0', '1']);
  expect(call('SET', 'small', 1).text).toBe('OK');
});
