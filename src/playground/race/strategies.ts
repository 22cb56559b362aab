import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';

/** A command, and the line of the listing that sends it. */
export interface Request {
  readonly line: number;
  readonly args: Bytes[];
}

/** A buyer's program: it is given each reply, and ends with whether it bought the item. */
export type Purchase = Generator<Request, boolean, Reply>;

export interface Strategy {
  /** Its name in the URL. */
  readonly id: string;
  readonly name: string;
  readonly summary: string;
  listing(buyer: string): string[];
  buy(buyer: string): Purchase;
}

const at = (line: number, ...args: Bytes[]): Request => ({ line, args });

const orderLines = (buyer: string): string[] => ['DECR stock', `RPUSH orders ${buyer}`];
const transactionLines = (buyer: string): string[] => [
  'MULTI',
  ...orderLines(buyer).map((line) => `  ${line}`),
  'EXEC',
];
const CHECK_LINE = '-- if 0: stop';

function* order(line: number, buyer: string): Purchase {
  yield at(line, 'DECR', 'stock');
  yield at(line + 1, 'RPUSH', 'orders', buyer);
  return true;
}

function* orderInTransaction(line: number, buyer: string): Purchase {
  yield at(line, 'MULTI');
  yield* order(line + 1, buyer);
  return Array.isArray(yield at(line + 3, 'EXEC'));
}

const SCRIPT_LINES = [
  "local n = redis.call('GET', KEYS[1])",
  'if tonumber(n) < 1 then return 0 end',
  "redis.call('DECR', KEYS[1])",
  "redis.call('RPUSH', KEYS[2], ARGV[1])",
  'return 1',
];
export const SCRIPT: Bytes = SCRIPT_LINES.join('\n');

export const STRATEGIES: readonly Strategy[] = [
  {
    id: 'get',
    name: 'GET then DECR',
    summary: 'Each buyer checks the stock and then takes one. Nothing keeps the other out in between.',
    listing: (buyer) => ['GET stock', CHECK_LINE, ...orderLines(buyer)],
    *buy(buyer) {
      return Number(yield at(0, 'GET', 'stock')) > 0 && (yield* order(2, buyer));
    },
  },
  {
    id: 'multi',
    name: 'MULTI alone',
    summary: 'The two writes run as one step, but the check that led to them is outside it.',
    listing: (buyer) => ['GET stock', CHECK_LINE, ...transactionLines(buyer)],
    *buy(buyer) {
      return Number(yield at(0, 'GET', 'stock')) > 0 && (yield* orderInTransaction(2, buyer));
    },
  },
  {
    id: 'watch',
    name: 'WATCH',
    summary: 'EXEC runs nothing if the stock has changed since WATCH, and that buyer starts again.',
    listing: (buyer) => [
      'WATCH stock',
      'GET stock',
      '-- only if 0:',
      '  UNWATCH -- and stop',
      ...transactionLines(buyer),
      '-- if nil: retry',
    ],
    *buy(buyer) {
      for (;;) {
        yield at(0, 'WATCH', 'stock');
        if (Number(yield at(1, 'GET', 'stock')) < 1) break;
        if (yield* orderInTransaction(4, buyer)) return true;
      }
      yield at(3, 'UNWATCH');
      return false;
    },
  },
  {
    id: 'lua',
    name: 'Lua',
    summary: 'The check and both writes are one script, and a script is one step.',
    listing: (buyer) => [`EVAL script 2 stock orders ${buyer}`, '-- the script:', ...SCRIPT_LINES],
    *buy(buyer) {
      return (yield at(0, 'EVAL', SCRIPT, '2', 'stock', 'orders', buyer)) === 1;
    },
  },
];
