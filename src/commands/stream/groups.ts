import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { keyAt } from '../../engine/key-specs.js';
import { ErrorReply, error, OK, type Reply } from '../../protocol/reply.js';
import { UNKNOWN_COUNT } from '../../store/types/stream/group.js';
import { type WideInteger, ZERO_ID } from '../../store/types/stream/id.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, int64Arg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { find } from '../kit/lookup.js';
import { createConsumer } from './delivery.js';
import { createStream } from './idempotence.js';
import { type GroupAt, idArg, idOrEdgeArg, requireGroupOf } from './shared.js';

const KEY_REQUIRED = error(
  'The XGROUP subcommand requires the key to exist. ' +
    'Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.',
);

interface GroupOptions {
  createsStream: boolean;
  entriesRead: WideInteger;
}

function readOptions(args: Bytes[], isCreating: boolean): GroupOptions {
  const options: GroupOptions = { createsStream: false, entriesRead: UNKNOWN_COUNT };
  for (const cursor = new ArgumentCursor(args, 5); cursor.remaining > 0; ) {
    if (isCreating && cursor.accept('mkstream')) options.createsStream = true;
    else if (cursor.remaining > 1 && cursor.accept('entriesread')) options.entriesRead = int64Arg(cursor.next());
    else throw subcommandSyntaxError(args);
    if (options.entriesRead < UNKNOWN_COUNT) throw error('value for ENTRIESREAD must be positive or -1');
  }
  return options;
}

function requireStream(client: Client, key: Bytes): StreamValue {
  const stream = find(client, key, StreamValue);
  if (stream === undefined) throw KEY_REQUIRED;
  return stream;
}

function namedGroup(client: Client, [, , key, name]: Bytes[]): GroupAt {
  const stream = requireStream(client, key);
  return { key, stream, group: requireGroupOf(stream, key, name) };
}

/** A change to a group trips no watch. */
function report(client: Client, key: Bytes, event: string): void {
  client.wrote(1);
  client.announce(key, 'stream', event);
}

const capped = ({ engine }: Client, { entriesAdded }: StreamValue, entriesRead: WideInteger): WideInteger =>
  engine.compat.capsEntriesRead && entriesRead > entriesAdded ? entriesAdded : entriesRead;

function createGroup(client: Client, args: Bytes[]): Reply {
  const [, , key, name, id] = args;
  const { createsStream, entriesRead } = readOptions(args, true);
  let stream = createsStream ? find(client, key, StreamValue) : requireStream(client, key);
  if (args.length > 8) return subcommandSyntaxError(args);
  const lastDeliveredId = id === '$' ? (stream?.lastId ?? ZERO_ID) : idArg(id);
  if (stream?.group(name) !== undefined) return new ErrorReply('BUSYGROUP Consumer Group name already exists');
  if (stream === undefined) {
    stream = createStream(client, key);
    client.touched(key, 0);
  }
  stream.createGroup(name, lastDeliveredId, capped(client, stream, entriesRead));
  report(client, key, 'xgroup-create');
  return OK;
}

function moveGroup(client: Client, args: Bytes[]): Reply {
  const { entriesRead } = readOptions(args, false);
  const { key, stream, group } = namedGroup(client, args);
  if (args.length > 7) return subcommandSyntaxError(args);
  group.setPosition(args[4] === '$' ? stream.lastId : idOrEdgeArg(args[4]), capped(client, stream, entriesRead));
  report(client, key, 'xgroup-setid');
  return OK;
}

function destroyGroup(client: Client, [, , key, name]: Bytes[]): number {
  const stream = requireStream(client, key);
  const group = stream.group(name);
  if (group === undefined) return 0;
  stream.deleteGroup(group);
  report(client, key, 'xgroup-destroy');
  client.engine.blocking.wake(client.dbIndex, key);
  return 1;
}

function addConsumer(client: Client, args: Bytes[]): number {
  const at = namedGroup(client, args);
  if (at.group.consumer(args[4]) !== undefined) return 0;
  createConsumer(client, at, args[4]);
  return 1;
}

function deleteConsumer(client: Client, args: Bytes[]): number {
  const { key, group } = namedGroup(client, args);
  const consumer = group.consumer(args[4]);
  if (consumer === undefined) return 0;
  const pendingCount = consumer.pending.size;
  group.deleteConsumer(consumer);
  report(client, key, 'xgroup-delconsumer');
  return pendingCount;
}

const INSERTION = { flags: 'write denyoom', categories: 'stream', keys: [keyAt(2, 'RW insert')] };
const REMOVAL = { flags: 'write', categories: 'stream', keys: [keyAt(2, 'RW delete')] };

export const xgroupCommand: CommandDeclaration = {
  name: 'xgroup',
  arity: -2,
  subcommands: [
    { name: 'create', arity: -5, ...INSERTION, run: createGroup },
    { name: 'createconsumer', arity: 5, ...INSERTION, run: addConsumer },
    { name: 'setid', arity: -5, flags: 'write', categories: 'stream', keys: [keyAt(2, 'RW update')], run: moveGroup },
    { name: 'destroy', arity: 4, ...REMOVAL, run: destroyGroup },
    { name: 'delconsumer', arity: 5, ...REMOVAL, run: deleteConsumer },
    helpSubcommand(
      'xgroup',
      [
        ['CREATE <key> <group> <id|$> [MKSTREAM] [ENTRIESREAD <count>]', 'Adds a group that reads on after the id.'],
        ['CREATECONSUMER <key> <group> <consumer>', 'Adds a consumer to the group.'],
        ['DELCONSUMER <key> <group> <consumer>', 'Removes the consumer, with its pending entries.'],
        ['DESTROY <key> <group>', 'Removes the group.'],
        ['SETID <key> <group> <id|$> [ENTRIESREAD <count>]', 'Makes the group read on after the id.'],
      ],
      'stream',
    ),
  ],
};
