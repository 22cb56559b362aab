// The arguments of XREAD and XREADGROUP.
import type { Client } from '../../engine/client.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import type { KeyUse } from '../../engine/key-specs.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { timeoutMsArg } from '../kit/timeout-ms.js';

export interface ReadRequest {
  keys: Bytes[];
  ids: Bytes[];
  count: number;
  timeoutMs: number | undefined;
  groupName: Bytes | undefined;
  consumerName: Bytes;
  needsAck: boolean;
  /** With CLAIM: for how long a pending entry must have been idle. */
  minIdleMs: number | undefined;
}

function blockTimeoutArg(client: Client, name: Bytes, arg: Bytes): number {
  if (client.kind === 'script' && !client.engine.compat.streamReadsRunAgain)
    throw error(`${name} command is not allowed with BLOCK option from scripts`);
  return timeoutMsArg(client, arg);
}

function minIdleArg(arg: Bytes): number {
  const minIdleMs = integerArg(arg, error('min-idle-time is not an integer or out of range'));
  if (minIdleMs < 0) throw error('min-idle-time must be a positive integer');
  return minIdleMs;
}

function unbalanced({ engine: { compat } }: Client, isGrouped: boolean): ErrorReply {
  let [name, ids] = ['XREAD', "ID or '$'"];
  if (compat.unbalancedNamesCommand) name = isGrouped ? "'xreadgroup'" : "'xread'";
  if (compat.unbalancedNamesCommand && isGrouped) ids = "ID or '>'";
  else if (compat.unbalancedMentionsPlus) ids = "ID, '+', or '$'";
  return error(`Unbalanced ${name} list of streams: for each stream key an ${ids} must be specified.`);
}

export function parseRequest(client: Client, args: Bytes[], isGrouped: boolean): ReadRequest {
  const request: ReadRequest = {
    keys: [],
    ids: [],
    count: Infinity,
    timeoutMs: undefined,
    groupName: undefined,
    consumerName: '',
    needsAck: true,
    minIdleMs: undefined,
  };
  const cursor = new ArgumentCursor(args, 1);
  for (let keyword = cursor.keyword(); keyword !== 'streams'; keyword = cursor.keyword()) {
    const isClaim = keyword === 'claim' && cursor.remaining > 0 && client.knows('readsAndClaims');
    const isGroupOption = isClaim || keyword === 'noack' || (keyword === 'group' && cursor.remaining >= 2);
    if (isGroupOption && !isGrouped) {
      throw error(`The ${keyword.toUpperCase()} option is only supported by XREADGROUP. You called XREAD instead.`);
    }
    if (keyword === 'block') request.timeoutMs = blockTimeoutArg(client, args[0], cursor.next());
    else if (keyword === 'count') request.count = Math.max(0, integerArg(cursor.next())) || Infinity;
    else if (keyword === 'group') [request.groupName, request.consumerName] = cursor.take(2);
    else if (keyword === 'noack') request.needsAck = false;
    else if (isClaim) request.minIdleMs = minIdleArg(cursor.next());
    else throw SYNTAX_ERROR;
  }
  if (cursor.remaining === 0) throw SYNTAX_ERROR;
  if (cursor.remaining % 2 === 1) throw unbalanced(client, isGrouped);
  if (isGrouped && request.groupName === undefined) throw error('Missing GROUP option for XREADGROUP');
  request.keys = cursor.take(cursor.remaining / 2);
  request.ids = cursor.take();
  return request;
}

const KEY_FLAGS = ['RO', 'access'];
const OPTION_WIDTHS = new Map([
  ['block', 2],
  ['claim', 2],
  ['count', 2],
  ['group', 3],
  ['noack', 1],
]);

/** Walks the options, since a group or consumer may be called `streams`. */
export function findKeys(args: readonly Bytes[]): KeyUse[] {
  let at = 1;
  while (at < args.length && OPTION_WIDTHS.has(lowerAscii(args[at]))) at += OPTION_WIDTHS.get(lowerAscii(args[at]))!;
  const length = (args.length - at - 1) / 2;
  if (length <= 0 || !Number.isInteger(length) || lowerAscii(args[at]) !== 'streams') return [];
  return Array.from({ length }, (_, offset) => ({ index: at + 1 + offset, flags: KEY_FLAGS }));
}
