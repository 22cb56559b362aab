import type { Since } from '../config/releases.js';

/**
 * What changed after Redis 7.0 in commands that it already had, and which servers have each change.
 * A handler reads `engine.compat.NAME` for a reply, and asks `client.knows('NAME')` for an option.
 */
export const CHANGES = {
  // Keys, strings and bitmaps
  /** BITCOUNT and BITPOS read their range before they look the key up. */
  bitRangeReadFirst: 'redis-7.4 valkey-8',
  /** BITCOUNT takes a start with no end. */
  bitCountToEnd: 'valkey-8',
  /** BITOP takes DIFF, DIFF1, ANDOR and ONE. */
  bitSetOperators: 'redis-8.2',
  /** A scan's cursor may start with spaces, and may not be empty or negative. */
  unsignedCursors: 'redis-7.4 valkey-8',
  /** SCAN refuses a TYPE that does not exist. */
  scanChecksType: 'valkey-8',
  /** A string has the encoding `embstr` if it fits in 64 bytes together with its key. */
  embedsKeys: 'redis-8.2 valkey-8',
  /** Or in 128 bytes. */
  embedsMore: 'valkey-9',
  /** A key that is given a time that has come raises `expired`, and no longer `del`. */
  pastTimesExpire: 'valkey-8',
  /** A SET that has PXAT is logged as it came. */
  logsAbsoluteSetAsSent: 'redis-7.2',
  /** The error for an unknown command speaks of arguments only if there are some. */
  bareUnknownCommand: 'redis-8.6',

  // Lists, sets, sorted sets and geo
  /** Doubles have about as few digits as read back the same, and no longer 17. */
  shortDoubles: 'redis-7.2',
  /** So do coordinates, which had 17 decimals. */
  shortCoordinates: 'redis-8.0',
  /** A double may not be hexadecimal, and a bound of scores may not start with a space. */
  decimalDoubles: 'valkey-9',
  /** SORT takes no weight that is empty or starts with a space. */
  sortRefusesBlanks: 'redis-8.2 valkey-9',
  /** Small lists and sets have the encoding `listpack`. */
  packedListsAndSets: 'redis-7.2',
  /** LPOS's rank may not be -2^63. */
  negatableRanks: 'redis-7.2',
  /** Nor may LREM's count. */
  negatableCounts: 'redis-7.4 valkey-8',
  /** An LTRIM that removes nothing trips no watch. */
  idleTrimIsNoWrite: 'valkey-9',
  /** A timeout that ends past 64 bits of milliseconds is refused as out of range. */
  boundedTimeouts: 'redis-7.2',
  /** A blocked command is run again when it is served, so its pop counts towards save points. */
  servedByRerun: 'redis-7.2',
  /** ZUNION and ZINTER take AGGREGATE COUNT. */
  aggregateCount: 'redis-8.8',
  /** ZSCAN takes NOSCORES. */
  scanNoScores: 'valkey-8',
  /** GEOSEARCH takes BYPOLYGON. */
  geoPolygons: 'valkey-9',
  /** A search around a member that is missing names it. */
  geoNamesMember: 'valkey-9',

  // Transactions and pub/sub
  /** The refusal of a command inside MULTI names it. */
  multiRefusalNamesCommand: 'valkey-9',
  /** A replica gets MULTI before the SELECT that a transaction starts with. */
  selectsInsideMulti: 'redis-7.2',
  /** A message that a connection causes reaches it after the reply, and no longer before or inside it. */
  ownMessagesLast: 'redis-7.2',
  /** There are the keyspace events `overwritten` and `type_changed`. */
  overwriteEvents: 'redis-8.2',

  // Hashes, and conditions on strings
  /** HSCAN takes NOVALUES. */
  scansWithoutValues: 'redis-7.4 valkey-8',
  /** Field expiry is Valkey's: its own errors and events, later times, and a read hides what Redis's removes. */
  valkeyFieldExpiry: 'valkey-9',
  /** The options of HEXPIRE, HGETEX and HSETEX may follow the fields. */
  fieldOptionsAnywhere: 'redis-8.4',
  /** HMGET sends `del` when the only field of a hash has expired. It sends no `hexpired` then, in any Redis. */
  hmgetReportsDeletion: 'redis-8.8',
  /** SET takes IFEQ. */
  setsIfEqual: 'redis-8.4 valkey-8',
  /** SET takes IFNE, IFDEQ and IFDNE, and lets NX, XX or the same comparison follow one. */
  setsOnAnyComparison: 'redis-8.4',
  /** SET with a time that has come deletes the key at once. */
  setDeletesWhenPast: 'redis-8.4 valkey-8',

  // Streams, persistence and replication
  /** A consumer is seen at each attempt to read or claim, and has a second time for its last success. */
  consumerActiveTimes: 'redis-7.2',
  /** A blocked stream read runs again from its start, and a script may pass BLOCK. */
  streamReadsRunAgain: 'redis-7.2',
  /** The error for an odd list of streams names the command. */
  unbalancedNamesCommand: 'redis-7.2',
  /** That error mentions `+`. */
  unbalancedMentionsPlus: 'redis-8.0',
  /** XREADGROUP always logs the group's position. */
  logsGroupPosition: 'redis-7.2',
  /** XREADGROUP counts as a change only if it moves the group or claims. */
  groupReadCountsDeliveries: 'redis-7.4',
  /** XSETID refuses an id below the largest deleted one. */
  lastIdCoversDeleted: 'redis-7.2',
  /** XREAD takes `+` for the last entry. */
  readsLastEntry: 'redis-7.4 valkey-8',
  /** `+` on a stream that never had an entry is no error. */
  lastEntryOfEmptyStream: 'redis-7.4 valkey-9',
  /** `+` is the last entry that is left, not the last id. */
  lastEntrySkipsDeleted: 'redis-7.4',
  /** A group's count of entries read allows for entries that were trimmed or deleted before it got to them. */
  readCountAllowsForGaps: 'redis-7.4 valkey-8',
  /** A group that is behind the first entry lags by the stream's length. */
  lagAllowsForTrimming: 'redis-7.4',
  /** ENTRIESREAD is cut down to the number of entries ever added. */
  capsEntriesRead: 'redis-8.2',
  /** XADD and XTRIM take KEEPREF, DELREF and ACKED. */
  referencePolicies: 'redis-8.2',
  /** XREADGROUP takes CLAIM. */
  readsAndClaims: 'redis-8.4',
  /** XADD takes IDMP and IDMPAUTO, and XINFO shows their state. */
  idempotentEntries: 'redis-8.6',
  /** XINFO counts the entries that XNACK has released. */
  showsReleasedEntries: 'redis-8.8',
  /** WAIT covers the writes of its own connection, not all that came before that connection's last command. */
  waitsForOwnWrites: 'redis-7.2',
  /** WAIT's refusal on a replica names no version of Redis. */
  waitErrorIsPlain: 'valkey-8',
  /** A replica may send its version with REPLCONF. */
  replicaVersions: 'valkey-8',

  // Connections and the server
  /** A denial names the user, ACL LOG has ids and times, and rules are listed as they were given. */
  laterAcl: 'redis-7.2',
  /** HELLO names the connection only once the login has succeeded. */
  helloChecksFirst: 'redis-7.2',
  /** CLIENT PAUSE refuses an end beyond 64 bits. */
  pauseOverflows: 'redis-7.2',

  // Scripting
  /** In a cluster, a script's error tells keys in several slots, or in a moving one, from keys that are elsewhere. */
  scriptsNameSlotFaults: 'redis-7.4 valkey-8',
  /** Scripts have `os.clock`. */
  scriptClock: 'redis-7.4 valkey-8',
  /** The `redis` table is also called `server`, has Valkey's name and version, and says `server` in its errors. */
  serverTable: 'valkey-8',
  /** cjson has `decode_array_with_array_mt`, and encodes the tables that it marks as arrays. */
  markedJsonArrays: 'redis-8.4',
  /** The error for a wrong call of `redis.set_repl` asks for one argument, and not for two. */
  setReplWantsOne: 'redis-7.2',
  /** `redis.log` calls a wrong level a log level, and not a debug level. */
  invalidLogLevel: 'redis-7.4 valkey-8',
  /** `redis.acl_check_cmd` refuses a wrong number of arguments. */
  aclCheckCountsArguments: 'redis-8.0',
  /** NOSCRIPT does not advise EVAL. */
  shortNoScript: 'valkey-8',
  /** EVAL looks its engine up by name, in any case, and a library's function names are checked once it has run. */
  scriptingEngines: 'valkey-8',
  /** Errors about a script's calls do not say "Redis". */
  unbrandedScriptErrors: 'valkey-8',
  /** The error for a command that scripts may not call says "Valkey". */
  valkeyBarsCommand: 'valkey-9',
  /** A script gets the error that a client gets for an unknown subcommand. */
  scriptNamesSubcommand: 'valkey-9',
  /** The place of an error has no SHA or function name. */
  namelessScriptErrors: 'valkey-9',
} as const satisfies Record<string, Since>;

export type Change = keyof typeof CHANGES;
