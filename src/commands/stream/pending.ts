import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { type ErrorReply, error, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import type { ConsumerGroup, PendingEntry } from '../../store/types/stream/group.js';
import { countUp, LARGEST_ID, type StreamId, type WideInteger, ZERO_ID } from '../../store/types/stream/id.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, int64Arg, integerArg, isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { family, RANDOM_OUTPUT, READS, REMOVES, UPDATES } from '../kit/family.js';
import { asKind, read } from '../kit/lookup.js';
import { wholly } from '../kit/wholly.js';
import {
  deliver,
  logAcknowledged,
  logConsumer,
  logPending,
  logPosition,
  markActive,
  meetConsumer,
} from './delivery.js';
import { advanceGroup } from './progress.js';
import { release } from './release.js';
import { admitEntry, endArg, type GroupAt, groupIn, idArg, parseId, quoted, requireGroup, startArg } from './shared.js';

const DEFAULT_AUTOCLAIM_COUNT = 100;
const LARGEST_AUTOCLAIM_COUNT = 2n ** 59n - 1n;
/** XAUTOCLAIM looks at no more than this many pending entries for each that it may claim. */
const AUTOCLAIM_ATTEMPTS = 10;

const BAD_CLAIM_IDLE_TIME = error('Invalid min-idle-time argument for XCLAIM');
const BAD_AUTOCLAIM_IDLE_TIME = error('Invalid min-idle-time argument for XAUTOCLAIM');
const BAD_AUTOCLAIM_COUNT = error('COUNT must be > 0');

const isIdleFor = (client: Client, { consumer, deliveredAtMs }: PendingEntry, minIdleMs: number): boolean =>
  minIdleMs <= 0 || consumer === undefined || client.nowMs - deliveredAtMs >= minIdleMs;

function acknowledge(client: Client, args: Bytes[]): number {
  const group = asKind(read(client, args[1]), StreamValue)?.group(args[2]);
  if (group === undefined) return 0;
  let count = 0;
  for (const id of args.slice(3).map((arg) => idArg(arg))) if (group.deletePending(id)) count++;
  if (count > 0) client.wrote(count);
  return count;
}

function summarizePending(group: ConsumerGroup): Reply {
  const { size, first, last } = group.pending;
  if (first === undefined || last === undefined) return [0, null, null, NULL_ARRAY];
  const holders = group.consumers().filter(({ pending }) => pending.size > 0);
  return [size, first.id.toString(), last.id.toString(), holders.map(({ name, pending }) => [name, `${pending.size}`])];
}

function listPending(client: Client, args: Bytes[]): Reply {
  if (args.length === 3) return summarizePending(requireGroup(client, args[1], args[2]).group);
  if (args.length < 6 || args.length > 9) return SYNTAX_ERROR;
  const hasIdle = isKeyword(args[3], 'idle');
  const minIdleMs = hasIdle ? integerArg(args[4]) : 0;
  const options = args.slice(hasIdle ? 5 : 3);
  if (options.length < 3) return SYNTAX_ERROR;
  const count = integerArg(options[2]);
  const start = startArg(options[0]);
  const end = endArg(options[1]);
  const { group } = requireGroup(client, args[1], args[2]);
  const holder = options.length > 3 ? group.consumer(options[3]) : group;
  const entries = holder?.pending.range(start, end, count, (entry) => isIdleFor(client, entry, minIdleMs)) ?? [];
  return entries.map(({ id, consumer, deliveredAtMs, deliveryCount }) => [
    id.toString(),
    consumer?.name ?? '',
    consumer === undefined ? -1 : Math.max(0, client.nowMs - deliveredAtMs),
    deliveryCount,
  ]);
}

/** One XCLAIM or XAUTOCLAIM, which hands pending entries to a consumer one by one. */
class Claim {
  readonly claimed: Reply[] = [];
  /** Pending entries that were dropped, since the stream no longer has them. */
  readonly dropped: Bytes[] = [];
  givesOnlyIds = false;
  isForced = false;
  deliveredAtMs: number;
  /** Negative unless RETRYCOUNT sets it. */
  deliveryCount: WideInteger = -1;

  constructor(
    private readonly client: Client,
    private readonly at: GroupAt,
    private readonly consumerName: Bytes,
    private readonly minIdleMs: number,
  ) {
    this.deliveredAtMs = client.nowMs;
  }

  get changeCount(): number {
    return this.claimed.length + this.dropped.length;
  }

  /** Gives `work` a consumer that exists even if it gets nothing, where the server is like that. */
  run(work: () => void): void {
    const { client, at, consumerName } = this;
    const isNew = at.group.consumer(consumerName) === undefined;
    const meetsAtOnce = client.engine.compat.consumerActiveTimes && !client.isTrusted;
    if (meetsAtOnce) meetConsumer(client, at, consumerName);
    work();
    if (meetsAtOnce && isNew && this.claimed.length === 0) logConsumer(client, at, consumerName);
  }

  attempt(id: StreamId, pending: PendingEntry | undefined): void {
    const { client, at } = this;
    const fields = at.stream.fieldsOf(id);
    if (fields === undefined) {
      if (pending !== undefined) this.drop(pending);
      return;
    }
    if (pending === undefined ? !this.isForced : !isIdleFor(client, pending, this.minIdleMs)) return;
    if (!this.givesOnlyIds) admitEntry(client)({ id, fields });
    const consumer = meetConsumer(client, at, this.consumerName);
    let deliveryCount = pending?.deliveryCount ?? 1;
    if (this.deliveryCount >= 0) deliveryCount = this.deliveryCount;
    else if (!this.givesOnlyIds) deliveryCount = countUp(deliveryCount);
    client.wroteAsPropagated(1);
    deliver(client, at, { id, consumer, deliveredAtMs: this.deliveredAtMs, deliveryCount });
    markActive(client, at, consumer);
    this.claimed.push(this.givesOnlyIds ? id.toString() : [id.toString(), fields]);
  }

  private drop(pending: PendingEntry): void {
    this.at.group.deletePending(pending.id);
    this.client.wroteAsPropagated(1);
    if (pending.consumer === undefined) logAcknowledged(this.client, this.at, [pending.id]);
    else logPending(this.client, this.at, pending.consumer.name, pending);
    this.dropped.push(pending.id.toString());
  }
}

const badOption = (name: string): ErrorReply => error(`Invalid ${name} option argument for XCLAIM`);

/** Sets the options of the claim, and gives LASTID. */
function readClaimOptions(cursor: ArgumentCursor, args: Bytes[], claim: Claim, nowMs: number): StreamId {
  let lastId = ZERO_ID;
  let atMs = nowMs;
  while (cursor.remaining > 0) {
    const hasValue = cursor.remaining > 1;
    if (cursor.accept('force')) claim.isForced = true;
    else if (cursor.accept('justid')) claim.givesOnlyIds = true;
    else if (hasValue && cursor.accept('idle')) atMs = nowMs - integerArg(cursor.next(), badOption('IDLE'));
    else if (hasValue && cursor.accept('time')) atMs = integerArg(cursor.next(), badOption('TIME'));
    else if (hasValue && cursor.accept('retrycount'))
      claim.deliveryCount = int64Arg(cursor.next(), badOption('RETRYCOUNT'));
    else if (hasValue && cursor.accept('lastid')) lastId = idArg(cursor.next());
    else throw error(`Unrecognized XCLAIM option ${quoted(args[cursor.position])}`);
  }
  if (atMs >= 0 && atMs <= nowMs) claim.deliveredAtMs = atMs;
  return lastId;
}

function claimById(client: Client, args: Bytes[]): Reply {
  const at = requireGroup(client, args[1], args[2]);
  const { group } = at;
  const claim = new Claim(client, at, args[3], integerArg(args[4], BAD_CLAIM_IDLE_TIME));
  const ids: StreamId[] = [];
  const cursor = new ArgumentCursor(args, 5);
  for (; cursor.remaining > 0; cursor.position++) {
    const id = parseId(args[cursor.position]);
    if (id === undefined) break;
    ids.push(id);
  }
  const lastId = readClaimOptions(cursor, args, claim, client.nowMs);
  const movesGroup = group.lastDeliveredId.isBefore(lastId);
  // This is how XREADGROUP is logged, so it must count as a read, or the lag would be wrong after a restart.
  if (movesGroup && client.isTrusted && ids.at(0)?.equals(lastId)) advanceGroup(client.engine.compat, at, lastId);
  else if (movesGroup) group.setPosition(lastId, group.entriesRead);
  claim.run(() => {
    for (const id of ids) claim.attempt(id, group.pending.get(id));
  });
  if (movesGroup && claim.changeCount === 0) {
    client.wroteAsPropagated(1);
    logPosition(client, at);
  }
  return claim.claimed;
}

function claimByScan(client: Client, args: Bytes[]): Reply {
  const value = read(client, args[1]);
  const minIdleMs = integerArg(args[4], BAD_AUTOCLAIM_IDLE_TIME);
  const start = startArg(args[5]);
  let count = DEFAULT_AUTOCLAIM_COUNT;
  let givesOnlyIds = false;
  for (const cursor = new ArgumentCursor(args, 6); cursor.remaining > 0; ) {
    if (cursor.accept('count'))
      count = rangedIntegerArg(cursor.next(), 1, LARGEST_AUTOCLAIM_COUNT, BAD_AUTOCLAIM_COUNT);
    else if (cursor.accept('justid')) givesOnlyIds = true;
    else return SYNTAX_ERROR;
  }
  const at = groupIn(value, args[1], args[2]);
  const claim = new Claim(client, at, args[3], minIdleMs);
  claim.givesOnlyIds = givesOnlyIds;
  const attempts = count * AUTOCLAIM_ATTEMPTS;
  const candidates = at.group.pending.range(start, LARGEST_ID, attempts + 1);
  let next = 0;
  claim.run(() => {
    for (; next < Math.min(attempts, candidates.length) && claim.changeCount < count; next++) {
      claim.attempt(candidates[next].id, candidates[next]);
    }
  });
  return [(candidates.at(next)?.id ?? ZERO_ID).toString(), claim.claimed, claim.dropped];
}

export const streamPendingCommands: readonly CommandDeclaration[] = family('stream', [
  { name: 'xack', arity: -4, flags: 'write fast', keys: UPDATES, run: acknowledge },
  { name: 'xclaim', arity: -6, flags: 'write fast', tips: RANDOM_OUTPUT, keys: UPDATES, run: wholly(claimById) },
  { name: 'xautoclaim', arity: -6, flags: 'write fast', tips: RANDOM_OUTPUT, keys: REMOVES, run: wholly(claimByScan) },
  { name: 'xnack', since: 'redis-8.8', arity: -7, flags: 'write fast', keys: UPDATES, run: release },
  { name: 'xpending', arity: -3, flags: 'readonly', tips: RANDOM_OUTPUT, keys: READS, run: listPending },
]);
