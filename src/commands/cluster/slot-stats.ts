import type { Client } from '../../engine/client.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { error, fieldMap, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { SLOT_COUNT, slotOf } from '../../support/slots.js';
import { ArgumentCursor, isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { subcommandSyntaxError } from '../kit/help.js';

const DEFAULT_LIMIT = 16;
const BAD_LIMIT = error(`Limit has to lie in between 1 and ${SLOT_COUNT} (maximum number of slots).`);

type SlotCount = [slot: number, keyCount: number];

export const slotArg = (arg: Bytes): number =>
  rangedIntegerArg(arg, 0, SLOT_COUNT - 1, error('Invalid or out of range slot'));

function keyCounts({ db: { keys } }: Client): SlotCount[] {
  const counts = new Uint32Array(SLOT_COUNT);
  for (let position = 0; position < keys.size; position++) counts[slotOf(keys.keyAt(position))]++;
  return [...counts.entries()];
}

function inRange(client: Client, args: Bytes[]): SlotCount[] {
  const [first, last] = args.slice(3).map(slotArg);
  if (first > last) throw error(`Start slot number ${first} is greater than end slot number ${last}`);
  return keyCounts(client).slice(first, last + 1);
}

function inOrder(client: Client, args: Bytes[]): SlotCount[] {
  if (!isKeyword(args[3], 'key-count')) throw error('Unrecognized sort metric for ORDERBY.');
  const limits: number[] = [];
  const signs: number[] = [];
  for (const cursor = new ArgumentCursor(args, 4); cursor.remaining > 0; ) {
    if (cursor.accept('limit')) limits.push(rangedIntegerArg(cursor.next(), 1, SLOT_COUNT, BAD_LIMIT));
    else if (cursor.accept('asc')) signs.push(1);
    else if (cursor.accept('desc')) signs.push(-1);
    else throw SYNTAX_ERROR;
    if (limits.length > 1 || signs.length > 1) throw error('Multiple filters of the same type are disallowed.');
  }
  const [[limit = DEFAULT_LIMIT], [sign = -1]] = [limits, signs];
  return keyCounts(client)
    .sort(([, first], [, second]) => sign * (first - second))
    .slice(0, limit);
}

/** CLUSTER SLOT-STATS, with the one figure that it has by default. */
export function slotStats(client: Client, args: Bytes[]): Reply {
  const isRange = args.length === 5 && isKeyword(args[2], 'slotsrange');
  if (!isRange && !isKeyword(args[2], 'orderby')) return subcommandSyntaxError(args);
  return (isRange ? inRange : inOrder)(client, args).map(([slot, count]) => [slot, fieldMap({ 'key-count': count })]);
}
