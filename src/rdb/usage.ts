import type { Database } from '../store/database.js';
import type { Store } from '../store/store.js';
import type { Bytes } from '../support/bytes.js';

/** How a key has been used, as an RDB file or RESTORE tells it. */
export interface Usage {
  readonly idleSeconds?: number | undefined;
  readonly frequency?: number | undefined;
}

/** Keeps whichever of the two the eviction policy goes by. */
export function restoreUsage({ recency }: Store, db: Database, key: Bytes, { idleSeconds, frequency }: Usage): void {
  if (recency.countsFrequency) {
    if (frequency !== undefined) db.setStamp(key, recency.stampOfFrequency(frequency));
  } else if (idleSeconds !== undefined) db.setStamp(key, recency.stampOfIdleSeconds(idleSeconds));
}
