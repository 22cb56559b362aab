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

  // Streams, persistence and replication

  // Connections and the server

  // Scripting
} as const satisfies Record<string, Since>;

export type Change = keyof typeof CHANGES;
