import type { Engine } from '../../engine/engine.js';
import { OPCODE } from '../../rdb/format.js';
import { writeLibraries } from '../../rdb/payload.js';
import { storedTypeOf, writeValue } from '../../rdb/write-value.js';
import { RdbWriter } from '../../rdb/writer.js';
import type { Libraries } from '../../scripting/libraries.js';
import type { Database } from '../../store/database.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';

// One step ends at either limit, which takes a millisecond or two.
const STEP_BYTES = 192 * 1024;
const STEP_KEYS = 8192;

export interface Omissions {
  readonly keys?: boolean;
  readonly libraries?: boolean;
}

interface Part {
  readonly db: Database;
  /** The keys from this position on have been written. */
  end: number;
}

/**
 * Writes the libraries and keys, as they were when it was made, as RDB records. A key that a command reaches
 * before the walk does is written at that moment, whichever database it is in.
 */
export class KeyspaceWalk {
  readonly output = new RdbWriter();
  /** What is left, with the next database last. */
  private readonly parts: Part[] = [];
  private readonly storesIdleTime: boolean;
  private readonly storesFrequency: boolean;
  private selectedIndex = -1;
  private isAbandoned = false;

  constructor(
    private readonly engine: Engine,
    libraries: Libraries,
    omits: Omissions = {},
  ) {
    const policy = engine.settings['maxmemory-policy'];
    this.storesIdleTime = policy.endsWith('lru');
    this.storesFrequency = policy.endsWith('lfu');
    if (!omits.libraries) writeLibraries(this.output, libraries.sources());
    if (omits.keys) return;
    for (const db of engine.store.databases.toReversed()) if (db.keys.size > 0) this.include(db, db.index);
  }

  get isDone(): boolean {
    return this.parts.length === 0;
  }

  /** Writes nothing more. The steps must still be taken, as each key carries a mark. */
  abandon(): void {
    this.isAbandoned = true;
    this.output.take();
  }

  /** No unit may be in progress. */
  step(): void {
    const { output, parts } = this;
    let keysLeft = STEP_KEYS;
    for (let part = parts.at(-1); part !== undefined; part = parts.at(-1)) {
      const { db } = part;
      for (part.end = Math.min(part.end, db.keys.size); part.end > 0; keysLeft--) {
        if (keysLeft === 0 || output.size >= STEP_BYTES) return;
        db.saveAt(--part.end);
      }
      db.endSnapshot();
      parts.pop();
    }
  }

  /** `index` is the number that the database has now, which SWAPDB may change. */
  private include(db: Database, index: number): void {
    const { output } = this;
    this.select(index);
    output.byte(OPCODE.sizeHint);
    output.length(db.keys.size);
    output.length(db.expiries.size);
    this.parts.push({ db, end: db.keys.size });
    db.beginSnapshot((key, value, expiresAtMs) => {
      if (this.isAbandoned) return;
      if (index !== this.selectedIndex) this.select(index);
      this.writeKey(db, key, value, expiresAtMs);
    });
  }

  private select(index: number): void {
    this.output.byte(OPCODE.selectDb);
    this.output.length(index);
    this.selectedIndex = index;
  }

  private writeKey(db: Database, key: Bytes, value: Value, expiresAtMs: Int64 | undefined): void {
    const { output } = this;
    if (expiresAtMs !== undefined) {
      output.byte(OPCODE.expiryMs);
      output.timeMs(expiresAtMs);
    }
    if (this.storesIdleTime) {
      output.byte(OPCODE.idleSeconds);
      output.length(this.engine.store.recency.idleSecondsOf(db.stampOf(key)));
    } else if (this.storesFrequency) {
      output.byte(OPCODE.frequency);
      output.byte(this.engine.store.recency.frequencyOf(db.stampOf(key)));
    }
    output.byte(storedTypeOf(value));
    output.string(key);
    writeValue(output, value);
  }
}
