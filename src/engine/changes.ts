import type { Since } from '../config/releases.js';

/**
 * What changed after Redis 7.0 in commands that it already had, and which servers have each change.
 * A handler reads `engine.compat.NAME` for a reply, and asks `client.knows('NAME')` for an option.
 */
export const CHANGES = {
  // Keys, strings and bitmaps

  // Lists, sets, sorted sets and geo
  /** ZRANK and ZREVRANK take WITHSCORE. */
  rankWithScore: 'redis-7.2',

  // Transactions and pub/sub

  // Hashes, and conditions on strings
  /** HSCAN takes NOVALUES. */
  scansWithoutValues: 'redis-7.4 valkey-8',
  /** Field expiry is Valkey's: its own errors and events, later times, and a read hides what Redis's removes. */
  valkeyFieldExpiry: 'valkey-9',
  /** The options of HEXPIRE, HGETEX and HSETEX may follow the fields. */
  fieldOptionsAnywhere: 'redis-8.4',
  /** HGETEX PERSIST counts as a write even to a field with no expiry. */
  hgetexPersistsAnyField: 'redis-8.4',
  /** SET takes IFEQ. */
  setsIfEqual: 'redis-8.4 valkey-8',
  /** SET takes IFNE, IFDEQ and IFDNE, and lets NX, XX or the same comparison follow one. */
  setsOnAnyComparison: 'redis-8.4',
  /** SET with a time that has come deletes the key at once. */
  setDeletesWhenPast: 'redis-8.4 valkey-8',

  // Streams, persistence and replication

  // Connections and the server
  /** A denial names the user, ACL LOG has ids and times, and rules are listed as they were given. */
  laterAcl: 'redis-7.2',
  /** HELLO names the connection only once the login has succeeded. */
  helloChecksFirst: 'redis-7.2',
  /** CLIENT PAUSE refuses an end beyond 64 bits. */
  pauseOverflows: 'redis-7.2',

  // Scripting
} as const satisfies Record<string, Since>;

export type Change = keyof typeof CHANGES;
