import type { Engine } from '../../engine/engine.js';
import { digestOfKey } from '../../features/diagnostics/digest.js';
import type { Database } from '../../store/database.js';
import { isString, lengthOfString } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import type { Dataset } from './dataset.js';
import type { ReplayObserver } from './replay.js';

const KEYS_PER_TURN = 4096;
/** Comparing may read this much, plus a multiple of the data and of the log, so that its time stays linear. */
const FREE_BYTES = 16 * 1024 * 1024;
const BYTES_PER_BYTE = 4;

interface KeyImprint {
  readonly dbIndex: number;
  readonly key: Bytes;
  readonly elementCount: number;
  readonly digest: string;
}

const librariesOf = ({ libraries }: Dataset): string => JSON.stringify(libraries.sources().sort());
const digestOf = (db: Database, key: Bytes): string => `${digestOfKey(db, key)}${db.expiresAtMs(key) ?? ''}`;

function elementCountOf(db: Database, key: Bytes): number {
  const value = db.peek(key);
  return value === undefined ? 0 : isString(value) ? lengthOfString(value) : value.size;
}

/** Keys whose time has passed count like any other, as they do in the files. */
function ignoringExpiry<Result>({ store }: Engine, task: () => Result): Result {
  const { ignoresExpiry } = store;
  store.ignoresExpiry = true;
  try {
    return task();
  } finally {
    store.ignoresExpiry = ignoresExpiry;
  }
}

/** The digests of a snapshot's keys. It watches a replay for a moment at which the data equals them. */
export class Imprint implements ReplayObserver {
  wasReached = false;
  private readonly keys: KeyImprint[] = [];
  private readonly keyCounts: number[];
  private readonly libraries: string;
  /** The key that differed last. Until a command names it, nothing needs to be compared. */
  private witness = 0;
  private isWitnessStale = true;
  private allowanceBytes: number;

  private constructor(private readonly dataset: Dataset) {
    const { engine } = dataset;
    this.keyCounts = engine.store.databases.map((db) => db.keys.size);
    this.libraries = librariesOf(this.dataset);
    this.allowanceBytes = FREE_BYTES + BYTES_PER_BYTE * engine.store.usedBytes;
  }

  /** Of the data that has just been loaded. */
  static async take(dataset: Dataset): Promise<Imprint> {
    const { engine, loading } = dataset;
    const imprint = new Imprint(dataset);
    for (const [dbIndex, db] of engine.store.databases.entries()) {
      for (let at = 0; at < db.keys.size; at++) {
        const key = db.keys.keyAt(at);
        ignoringExpiry(engine, () =>
          imprint.keys.push({ dbIndex, key, elementCount: elementCountOf(db, key), digest: digestOf(db, key) }),
        );
        if (imprint.keys.length % KEYS_PER_TURN === 0) await loading.pause();
      }
    }
    return imprint;
  }

  onCommand(args: Bytes[], byteCount: number): void {
    if (this.wasReached) return;
    this.allowanceBytes += BYTES_PER_BYTE * byteCount;
    // A script, a flush or SWAPDB may change a key without naming it.
    this.isWitnessStale ||= args.includes(this.keys[this.witness]?.key) || /^(eval|flush|swapdb)/i.test(args[0]);
  }

  onWhole(): void {
    if (this.allowanceBytes > 0) this.compare();
  }

  compare(): void {
    const { keyCounts } = this;
    const { engine } = this.dataset;
    if (this.wasReached || !this.isWitnessStale) return;
    if (engine.store.databases.some((db, index) => db.keys.size !== keyCounts[index])) return;
    this.isWitnessStale = ignoringExpiry(engine, () => this.areKeysEqual());
    this.wasReached = this.isWitnessStale && librariesOf(this.dataset) === this.libraries;
  }

  private areKeysEqual(): boolean {
    const { keys } = this;
    for (let left = keys.length; left > 0; left--, this.witness = (this.witness + 1) % keys.length) {
      const { dbIndex, key, elementCount, digest } = keys[this.witness];
      const db = this.dataset.engine.store.databases[dbIndex];
      const value = db.peek(key);
      if (value === undefined || elementCountOf(db, key) !== elementCount) return false;
      this.allowanceBytes -= db.bytesOf(key) + digest.length;
      if (digestOf(db, key) !== digest) return false;
    }
    return true;
  }
}
