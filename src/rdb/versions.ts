// Which version to write: the oldest that holds the data, so that as many servers as possible can read it.

import type { StreamTally } from '../store/memory/account.js';
import type { Store } from '../store/store.js';
import { StreamValue } from '../store/types/stream/stream.js';
import type { Value } from '../store/value.js';
import { hasOwnActiveTimes } from './active-times.js';
import { type FieldExpiryDialect, hasFieldExpiry } from './field-expiry.js';
import { VERSION } from './format.js';

/** What matters of the server that the data is written for. */
export interface Dialect {
  readonly product: 'redis' | 'valkey';
  readonly consumerActiveTimes: boolean;
}

export const OLDEST_DIALECT: Dialect = { product: 'redis', consumerActiveTimes: false };

function versionOfStreams({ releasedEntries, streamsWithProducers }: StreamTally): number {
  if (releasedEntries > 0) return VERSION.releasedEntries;
  return streamsWithProducers > 0 ? VERSION.producers : VERSION.base;
}

const versionOfFieldExpiry = ({ product }: Dialect): number =>
  product === 'valkey' ? VERSION.valkey : VERSION.fieldExpiry;

export const fieldExpiryDialectOf = (version: number): FieldExpiryDialect =>
  version === VERSION.valkey ? 'valkey' : 'redis';

/** Only Redis has a form for the newer state of streams, so that decides the dialect of the whole file. */
export function versionOfStore(store: Store, dialect: Dialect): number {
  const version = versionOfStreams(store.account);
  return version === VERSION.base && store.hasFieldExpiry ? versionOfFieldExpiry(dialect) : version;
}

export function versionOfValue(value: Value, dialect: Dialect): number {
  if (!(value instanceof StreamValue)) return hasFieldExpiry(value) ? versionOfFieldExpiry(dialect) : VERSION.base;
  const keepsActiveTimes = dialect.consumerActiveTimes && hasOwnActiveTimes(value);
  return Math.max(versionOfStreams(value.account), keepsActiveTimes ? VERSION.activeTimes : VERSION.base);
}
