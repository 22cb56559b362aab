import type { Engine } from '../../engine/engine.js';
import { writeActiveTimes } from '../../rdb/active-times.js';
import { OPCODE, VERSION } from '../../rdb/format.js';
import { writeLibraries } from '../../rdb/payload.js';
import { versionOfStore } from '../../rdb/versions.js';
import { type Parts, startValue, storedTypeOf, writeValue } from '../../rdb/write-value.js';
import { RdbWriter } from '../../rdb/writer.js';
import type { Libraries } from '../../scripting/libraries.js';
import type { Database } from '../../store/database.js';
import { freeze } from '../../store/types/index.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Container, Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';

// One step ends at either limit, which takes a millisecond or two.
const STEP_BYTES = 192 * 1024;
const STEP_KEYS = 8192;

export interface Omissions {
  readonly keys?: boolean;
  readonly libraries?: boolean;
}

interface Remainder {
  readonly db: Database;
  /** The keys from this position on have been written. */
  end: number;
}

/** A key whose value takes more than a step to write. */
interface LargeKey {
  /** All that comes before its value. */
  readonly head: RdbWriter;
  /** It shares its memory with the stored value, which copies what it changes while the pin is held. */
  readonly frozen: Container;
  readonly pin: { isHeld: boolean };
  parts?: Parts;
  writtenCount: number;
}

/**
 * Writes the libraries and keys, as they were when it was made, as RDB records. A key that a command reaches
 * before the walk does is written at that moment, whichever database it is in. A large one is frozen
 * then, and written in steps.
 */
export class KeyspaceWalk {
  readonly output = new RdbWriter();
  readonly version: number;
  /** What is left, with the next database last. */
  private readonly remainders: Remainder[] = [];
  private readonly largeKeys: LargeKey[] = [];
  /** Whole keys wait here while a large one is under way in `output`. */
  private readonly wholeKeys = new RdbWriter();
  private readonly storesIdleTime: boolean;
  private readonly storesFrequency: boolean;
  private selectedIndex = -1;
  private isAbandoned = false;

  constructor(
    private readonly engine: Engine,
    libraries: Libraries,
    omits: Omissions = {},
  ) {
    this.version = omits.keys ? VERSION.base : versionOfStore(engine.store, engine.compat);
    const policy = engine.settings['maxmemory-policy'];
    this.storesIdleTime = policy.endsWith('lru');
    this.storesFrequency = policy.endsWith('lfu');
    if (!omits.libraries) writeLibraries(this.output, libraries.sources());
    if (omits.keys) return;
    for (const db of engine.store.databases.toReversed()) if (db.keys.size > 0) this.include(db, db.index);
  }

  get isDone(): boolean {
    return this.remainders.length === 0 && this.largeKeys.length === 0;
  }

  /** Writes nothing more. The steps must still be taken, as each key carries a mark. */
  abandon(): void {
    this.isAbandoned = true;
    for (const { pin } of this.largeKeys.splice(0)) pin.isHeld = false;
    this.output.take();
    this.wholeKeys.take();
  }

  /** No unit may be in progress. */
  step(): void {
    if (this.largeKeys.length > 0) this.writeLargeKey(this.largeKeys[0]);
    else this.saveNextKeys();
    if (this.largeKeys[0]?.parts === undefined) this.output.append(this.wholeKeys);
  }

  private saveNextKeys(): void {
    const { wholeKeys, remainders, largeKeys } = this;
    let keysLeft = STEP_KEYS;
    for (let left = remainders.at(-1); left !== undefined; left = remainders.at(-1)) {
      const { db } = left;
      for (left.end = Math.min(left.end, db.keys.size); left.end > 0; keysLeft--) {
        if (keysLeft === 0 || wholeKeys.size >= STEP_BYTES || largeKeys.length > 0) return;
        db.saveAt(--left.end);
      }
      db.endSnapshot();
      remainders.pop();
    }
  }

  private writeLargeKey(large: LargeKey): void {
    const { output } = this;
    if (large.parts === undefined) {
      output.append(this.wholeKeys);
      output.append(large.head);
      this.selectedIndex = -1;
      large.parts = startValue(output, large.frozen, this.version);
    }
    const { count, write } = large.parts;
    while (large.writtenCount < count && output.size < STEP_BYTES) write(large.writtenCount++);
    if (large.writtenCount === count) this.largeKeys.shift()!.pin.isHeld = false;
  }

  /** `index` is the number that the database has now, which SWAPDB may change. */
  private include(db: Database, index: number): void {
    const { wholeKeys } = this;
    this.select(index);
    wholeKeys.byte(OPCODE.sizeHint);
    wholeKeys.length(db.keys.size);
    wholeKeys.length(db.expiryCount);
    this.remainders.push({ db, end: db.keys.size });
    db.beginSnapshot((key, value, expiresAtMs) => {
      if (this.isAbandoned) return;
      if (typeof value === 'object' && (value.body.large?.account.usedBytes ?? 0) > STEP_BYTES) {
        const head = new RdbWriter();
        const pin = { isHeld: true };
        writeSelect(head, index);
        this.writeHead(head, db, key, value, expiresAtMs);
        this.largeKeys.push({ head, frozen: freeze(value, pin), pin, writtenCount: 0 });
      } else {
        this.select(index);
        this.writeHead(wholeKeys, db, key, value, expiresAtMs);
        writeValue(wholeKeys, value, this.version);
      }
    });
  }

  private select(index: number): void {
    if (index !== this.selectedIndex) writeSelect(this.wholeKeys, index);
    this.selectedIndex = index;
  }

  private writeHead(output: RdbWriter, db: Database, key: Bytes, value: Value, expiresAtMs: Int64 | undefined): void {
    if (this.version === VERSION.base && value instanceof StreamValue) writeActiveTimes(output, value);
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
    output.byte(storedTypeOf(value, this.version));
    output.string(key);
  }
}

function writeSelect(output: RdbWriter, index: number): void {
  output.byte(OPCODE.selectDb);
  output.length(index);
}
