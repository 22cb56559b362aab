import type { CommandDeclaration } from '../engine/command.js';
import { CommandTable, type Rename } from '../engine/command-table.js';
import type { Compat } from '../engine/compat.js';
import { atomisCommand } from './atomis/atomis.js';
import { bitFieldCommands } from './bitmap/bitfields.js';
import { bitmapCommands } from './bitmap/bitmaps.js';
import { clusterCommands } from './cluster/cluster.js';
import { clientCommand } from './connection/clients.js';
import { connectionCommands } from './connection/connection.js';
import { handshakeCommands } from './connection/handshake.js';
import { databaseCommands } from './generic/databases.js';
import { dumpCommands } from './generic/dump.js';
import { expiryCommands } from './generic/expiry.js';
import { keyCommands } from './generic/keys.js';
import { objectCommands } from './generic/object.js';
import { sortCommands } from './generic/sort.js';
import { geoCommands } from './geo/geo.js';
import { geoSearchCommands } from './geo/search.js';
import { fieldExpiryCommands } from './hash/field-expiry.js';
import { hashCommands } from './hash/hashes.js';
import { hyperLogLogCommands } from './hyperloglog/hyperloglogs.js';
import { listCommands } from './list/lists.js';
import { queueCommands } from './list/queues.js';
import { pubsubCommands } from './pubsub/pubsub.js';
import { evalCommands } from './scripting/eval.js';
import { functionCommands } from './scripting/functions.js';
import { aclCommand } from './server/acl.js';
import { operationCommands } from './server/index.js';
import { commandCommand } from './server/introspection.js';
import { replicationCommands } from './server/replication.js';
import { savingCommands } from './server/saving.js';
import { setAlgebraCommands } from './set/algebra.js';
import { setCommands } from './set/sets.js';
import { sortedSetAlgebraCommands } from './sorted-set/algebra.js';
import { sortedSetPopCommands } from './sorted-set/pops.js';
import { sortedSetRangeCommands } from './sorted-set/ranges.js';
import { sortedSetCommands } from './sorted-set/sorted-sets.js';
import { xgroupCommand } from './stream/groups.js';
import { xinfoCommand } from './stream/info.js';
import { streamPendingCommands } from './stream/pending.js';
import { streamReadingCommands } from './stream/reading.js';
import { streamCommands } from './stream/streams.js';
import { increxCommand } from './string/bounded-counter.js';
import { comparisonCommands } from './string/comparisons.js';
import { counterCommands } from './string/counters.js';
import { lcsCommands } from './string/lcs.js';
import { stringCommands } from './string/strings.js';
import { substringCommands } from './string/substrings.js';
import { transactionCommands } from './transactions/transactions.js';

/** Those that the generators of the differential and rollback tests must cover. */
export const dataCommands: readonly CommandDeclaration[] = [
  ...bitFieldCommands,
  ...bitmapCommands,
  ...counterCommands,
  ...databaseCommands,
  ...expiryCommands,
  ...hashCommands,
  ...fieldExpiryCommands,
  ...hyperLogLogCommands,
  ...keyCommands,
  ...lcsCommands,
  ...listCommands,
  ...objectCommands,
  ...queueCommands,
  ...setAlgebraCommands,
  ...setCommands,
  ...sortCommands,
  ...stringCommands,
  ...comparisonCommands,
  increxCommand,
  ...substringCommands,
  ...sortedSetCommands,
  ...sortedSetRangeCommands,
  ...sortedSetPopCommands,
  ...sortedSetAlgebraCommands,
  ...geoCommands,
  ...geoSearchCommands,
  ...streamCommands,
  ...streamReadingCommands,
  ...streamPendingCommands,
  xgroupCommand,
  xinfoCommand,
];

const declarations: readonly CommandDeclaration[] = [
  ...connectionCommands,
  ...transactionCommands,
  atomisCommand,
  ...evalCommands,
  ...functionCommands,
  ...dataCommands,
  ...handshakeCommands,
  clientCommand,
  aclCommand,
  ...pubsubCommands,
  ...clusterCommands,
  commandCommand,
  ...operationCommands,
  ...dumpCommands,
  ...savingCommands,
  ...replicationCommands,
];

const tables = new Map<Compat, CommandTable>();

/** Instances that answer as the same server share a table, unless they rename commands. */
export function commandTableOf(compat: Compat, renames: readonly Rename[] = []): CommandTable {
  if (renames.length > 0) return new CommandTable(declarations, compat, renames);
  if (!tables.has(compat)) tables.set(compat, new CommandTable(declarations, compat));
  return tables.get(compat)!;
}
