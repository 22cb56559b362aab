import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { NO_SUCH_KEY } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { fieldMap, type Reply } from '../../protocol/reply.js';
import { type Consumer, type ConsumerGroup, NEVER_ACTIVE, UNKNOWN_COUNT } from '../../store/types/stream/group.js';
import { LARGEST_ID, ZERO_ID } from '../../store/types/stream/id.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { integerArg, isKeyword } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { find } from '../kit/lookup.js';
import { producerFacts } from './idempotence.js';
import { lagOf } from './progress.js';
import { admitEntry, entryReply, requireGroupOf } from './shared.js';

const DEFAULT_FULL_COUNT = 10;

type Facts = Record<string, Reply>;

function requireStream(client: Client, key: Bytes): StreamValue {
  const stream = find(client, key, StreamValue);
  if (stream === undefined) throw NO_SUCH_KEY;
  return stream;
}

const streamFacts = (client: Client, stream: StreamValue): Facts => ({
  length: stream.size,
  // There is no radix tree here. These are the nodes of entries, and those with the index above them.
  'radix-tree-keys': stream.nodes.size,
  'radix-tree-nodes': stream.nodes.size + 1,
  'last-generated-id': stream.lastId.toString(),
  'max-deleted-entry-id': stream.maxDeletedId.toString(),
  'entries-added': stream.entriesAdded,
  'recorded-first-entry-id': stream.firstId.toString(),
  ...(client.engine.compat.idempotentEntries && producerFacts(client, stream)),
});

const progressFacts = ({ engine }: Client, stream: StreamValue, group: ConsumerGroup): Facts => ({
  'last-delivered-id': group.lastDeliveredId.toString(),
  'entries-read': group.entriesRead === UNKNOWN_COUNT ? null : group.entriesRead,
  lag: lagOf(engine.compat, stream, group),
});

const fullConsumerReply = (
  { engine }: Client,
  { name, seenAtMs, activeAtMs, pending }: Consumer,
  count: number,
): Reply =>
  fieldMap({
    name,
    'seen-time': seenAtMs,
    ...(engine.compat.consumerActiveTimes && { 'active-time': activeAtMs }),
    'pel-count': pending.size,
    pending: pending
      .range(ZERO_ID, LARGEST_ID, count)
      .map((entry) => [entry.id.toString(), entry.deliveredAtMs, entry.deliveryCount]),
  });

const fullGroupReply = (client: Client, stream: StreamValue, group: ConsumerGroup, count: number): Reply =>
  fieldMap({ name: group.name }, progressFacts(client, stream, group), {
    'pel-count': group.pending.size,
    ...(client.engine.compat.showsReleasedEntries && { 'nacked-count': group.releasedCount }),
    pending: group.pending
      .range(ZERO_ID, LARGEST_ID, count)
      .map((entry) => [entry.id.toString(), entry.consumer?.name ?? '', entry.deliveredAtMs, entry.deliveryCount]),
    consumers: group.consumers().map((consumer) => fullConsumerReply(client, consumer, count)),
  });

function fullCountArg(args: Bytes[]): number {
  const hasCount = args.length === 6 && isKeyword(args[4], 'count');
  if (!isKeyword(args[3], 'full') || (args.length > 4 && !hasCount)) throw subcommandSyntaxError(args);
  const count = hasCount ? integerArg(args[5]) : -1;
  return count < 0 ? DEFAULT_FULL_COUNT : count || Infinity;
}

function describeStream(client: Client, args: Bytes[]): Reply {
  const stream = requireStream(client, args[2]);
  if (args.length > 3) {
    const count = fullCountArg(args);
    return fieldMap(streamFacts(client, stream), {
      entries: stream.range(ZERO_ID, LARGEST_ID, count, admitEntry(client)).map(entryReply),
      groups: stream.groups().map((group) => fullGroupReply(client, stream, group, count)),
    });
  }
  const { firstEntry, lastEntry } = stream;
  return fieldMap(streamFacts(client, stream), {
    groups: stream.groupCount,
    'first-entry': firstEntry === undefined ? null : entryReply(firstEntry),
    'last-entry': lastEntry === undefined ? null : entryReply(lastEntry),
  });
}

function describeGroups(client: Client, args: Bytes[]): Reply {
  const stream = requireStream(client, args[2]);
  return stream
    .groups()
    .map((group) =>
      fieldMap(
        { name: group.name, consumers: group.consumerCount, pending: group.pending.size },
        progressFacts(client, stream, group),
      ),
    );
}

function describeConsumers(client: Client, [, , key, groupName]: Bytes[]): Reply {
  return requireGroupOf(requireStream(client, key), key, groupName)
    .consumers()
    .map(({ name, pending, seenAtMs, activeAtMs }) =>
      fieldMap({
        name,
        pending: pending.size,
        idle: Math.max(0, client.nowMs - seenAtMs),
        ...(client.engine.compat.consumerActiveTimes && {
          inactive: activeAtMs === NEVER_ACTIVE ? NEVER_ACTIVE : client.nowMs - activeAtMs,
        }),
      }),
    );
}

const READ = { flags: 'readonly', categories: 'stream', keys: [keyAt(2, 'RO access')] };

export const xinfoCommand: CommandDeclaration = {
  name: 'xinfo',
  arity: -2,
  subcommands: [
    { name: 'stream', arity: -3, ...READ, run: describeStream },
    { name: 'groups', arity: 3, ...READ, run: describeGroups },
    { name: 'consumers', arity: 4, ...READ, tips: 'nondeterministic_output', run: describeConsumers },
    helpSubcommand(
      'xinfo',
      [
        ['CONSUMERS <key> <group>', 'Lists the consumers of the group.'],
        ['GROUPS <key>', 'Lists the consumer groups of the stream.'],
        ['STREAM <key> [FULL [COUNT <count>]]', 'Describes the stream. FULL adds its entries, groups and consumers.'],
      ],
      'stream',
    ),
  ],
};
