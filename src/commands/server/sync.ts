import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import type { Introduction, ReplicationPort, Resumption } from '../../engine/replication.js';
import { error, NO_REPLY, OK, type Reply } from '../../protocol/reply.js';
import { splitArguments } from '../../protocol/split-arguments.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { parseInt64 } from '../../support/integers.js';
import { integerArg, isKeyword, rangedIntegerArg } from '../kit/arguments.js';

const MAX_HOST_BYTES = 255;

export function replicationOf({ engine }: Client): ReplicationPort {
  if (engine.ports.replication === undefined) throw error('replication needs sockets, and this instance has none');
  return engine.ports.replication;
}

/** `filter` lists what is wanted, and functions are all that can be asked for. */
function omissionsOf(filter: Bytes): Introduction['omits'] {
  const wanted = splitArguments(filter);
  if (wanted === undefined) throw error('Missing rdb-filter-only values');
  const unknown = wanted.find((word) => !isKeyword(word, 'functions'));
  if (unknown !== undefined) throw error(`Unsupported rdb-filter-only option: ${unknown}`);
  return { keys: true, libraries: wanted.length === 0 };
}

function introduce(introduction: Introduction, option: Bytes, value: Bytes): void {
  switch (lowerAscii(option)) {
    case 'listening-port':
      introduction.port = integerArg(value);
      break;
    case 'ip-address':
      if (value.length > MAX_HOST_BYTES) {
        throw error(`REPLCONF ip-address provided by replica instance is too long: ${value.length} bytes`);
      }
      // INFO shows it, and Sentinel would take a second line for a field.
      introduction.host = value.replace(/[\r\n]/g, ' ');
      break;
    case 'capa':
      introduction.readsEndMark ||= isKeyword(value, 'eof');
      introduction.followsNewId ||= isKeyword(value, 'psync2');
      break;
    case 'rdb-only':
      introduction.wantsOnlySnapshot = rangedIntegerArg(value, 0, 1) === 1;
      break;
    case 'rdb-filter-only':
      introduction.omits = omissionsOf(value);
      break;
    default:
      throw error(`Unrecognized REPLCONF option: ${excerpt(option, option.length)}`);
  }
}

function replconf(client: Client, args: Bytes[]): Reply {
  if (args.length % 2 === 0) return SYNTAX_ERROR;
  for (let index = 1; index < args.length; index += 2) {
    if (isKeyword(args[index], 'ack')) {
      const offset = parseInt64(args[index + 1]);
      if (client.kind === 'replica' && offset !== undefined) {
        const synced = isKeyword(args[index + 2] ?? '', 'fack') ? parseInt64(args[index + 3]) : undefined;
        replicationOf(client).noteAcknowledgement(
          client,
          Number(offset),
          synced === undefined ? undefined : Number(synced),
        );
      }
      return NO_REPLY;
    }
    if (isKeyword(args[index], 'getack')) {
      if (client.engine.settings.replicaof !== undefined) replicationOf(client).acknowledge();
      return NO_REPLY;
    }
    if (isKeyword(args[index], 'version') && client.engine.compat.replicaVersions) continue;
    introduce(client.introduction, args[index], args[index + 1]);
  }
  return OK;
}

function serve(client: Client, resumption: Resumption | undefined): Reply {
  if (client.kind !== 'replica' && !client.isMonitor) {
    replicationOf(client).serve(client, client.introduction, resumption);
  }
  return NO_REPLY;
}

function psync(client: Client, args: Bytes[]): Reply {
  if (args.length > 3 && isKeyword(args[3], 'failover')) {
    const isPrimary = client.engine.settings.replicaof === undefined;
    return error(isPrimary ? "PSYNC FAILOVER can't be sent to a master." : 'PSYNC FAILOVER is not supported');
  }
  return serve(client, { id: lowerAscii(args[1]), nextOffset: integerArg(args[2]) });
}

const SYNC_FLAGS = 'admin noscript no_async_loading no_multi';

/** What a replica and its primary say to each other. */
export const syncCommands: readonly CommandDeclaration[] = [
  { name: 'replconf', arity: -1, flags: 'admin noscript loading stale allow_busy', run: replconf },
  { name: 'sync', arity: 1, flags: SYNC_FLAGS, run: (client) => serve(client, undefined) },
  { name: 'psync', arity: -3, flags: SYNC_FLAGS, run: psync },
];
