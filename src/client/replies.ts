import { reasonOf } from '../support/async.js';

/** A map reply arrives as a flat array in RESP2, and as an object in RESP3. */
export function fieldsOf(reply: unknown): Map<string, unknown> {
  if (!Array.isArray(reply)) return new Map(Object.entries(reply ?? {}));
  const fields = new Map<string, unknown>();
  for (let index = 0; index < reply.length; index += 2) fields.set(reply[index], reply[index + 1]);
  return fields;
}

export interface Redirect {
  /** ASK: the slot is being migrated, and the keys are no longer at its owner. Otherwise MOVED. */
  isAsk: boolean;
  slot: number;
  address: string;
}

export function redirectOf(error: unknown): Redirect | undefined {
  const match = /^(MOVED|ASK) (\d+) (\S+)$/.exec(reasonOf(error));
  return match ? { isAsk: match[1] === 'ASK', slot: Number(match[2]), address: match[3] } : undefined;
}

// The server's own words are matched, since a script may fail with the same codes after it has written.
const PASSING_REFUSAL =
  /^(TRYAGAIN Multiple keys request|CLUSTERDOWN (The cluster|Hash slot)|LOADING \w+ is loading|MASTERDOWN Link with)/;

/** A transaction needs keys that may be on both sides of a slot migration, so it has to wait for the end of it. */
export class MigrationError extends Error {
  constructor() {
    super('The slot is being migrated, and the transaction uses keys that it does not watch');
  }
}

/** The server applied nothing, and may accept the same request shortly. */
export const isPassingRefusal = (error: unknown): boolean =>
  error instanceof MigrationError || PASSING_REFUSAL.test(reasonOf(error));

export const isFromReplica = (error: unknown): boolean => reasonOf(error).startsWith("READONLY You can't write");

/** The server turned down a new connection's credentials or database, and would do so again. */
export const isHandshakeRefusal = (error: unknown): boolean =>
  /^(WRONGPASS|NOAUTH|NOPERM|ERR (?!max number of clients))/.test(reasonOf(error));
