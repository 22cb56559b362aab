// XNACK: a consumer gives entries back, and any other may claim them at once.
import type { Client } from '../../engine/client.js';
import { error } from '../../protocol/reply.js';
import { minus, type WideInteger } from '../../store/types/stream/id.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, int64Arg, rangedIntegerArg } from '../kit/arguments.js';
import { groupIn, idArg, quoted } from './shared.js';

type Recount = (deliveryCount: WideInteger) => WideInteger;

const MODES = new Map<string, Recount>([
  ['silent', (count) => (count > 0 ? minus(count, 1) : 0)],
  ['fail', (count) => count],
  ['fatal', () => INT64_MAX],
]);

interface ReleaseOptions {
  ids: Bytes[];
  recount: Recount;
  isForced: boolean;
}

function readOptions(args: Bytes[]): ReleaseOptions {
  const recount = MODES.get(lowerAscii(args[3]));
  if (recount === undefined) throw error('mode must be SILENT, FAIL, or FATAL');
  const options: ReleaseOptions = { ids: [], recount, isForced: false };
  for (const cursor = new ArgumentCursor(args, 4); cursor.remaining > 0; ) {
    const hasValue = cursor.remaining > 1;
    if (cursor.accept('force')) options.isForced = true;
    else if (hasValue && cursor.accept('ids')) {
      const count = rangedIntegerArg(cursor.next(), 1, INT64_MAX, error('numids must be a positive integer'));
      if (count > cursor.remaining) throw error("number of IDs doesn't match numids");
      options.ids = cursor.take(count);
    } else if (hasValue && cursor.accept('retrycount')) {
      const count = int64Arg(cursor.next());
      if (count < 0) throw error('Invalid RETRYCOUNT value, must be >= 0');
      options.recount = () => count;
    } else throw error(`Unrecognized XNACK option ${quoted(cursor.next())}`);
  }
  if (options.ids.length === 0) throw error('syntax error, expected IDS keyword');
  return options;
}

export function release(client: Client, args: Bytes[]): number {
  const { stream, group } = groupIn(client.lookup(args[1]), args[1], args[2]);
  const { ids, recount, isForced } = readOptions(args);
  let count = 0;
  for (const id of ids.map((arg) => idArg(arg))) {
    const pending = group.pending.get(id);
    if (pending === undefined && !(isForced && stream.has(id))) continue;
    const deliveryCount = recount(pending?.deliveryCount ?? 0);
    group.putPending({ id, consumer: undefined, deliveredAtMs: 0, deliveryCount, turn: group.nextTurn() });
    count++;
  }
  if (count === 0) return 0;
  client.wrote(count);
  client.engine.blocking.wake(client.dbIndex, args[1]);
  return count;
}
