import type { Database } from '../store/database.js';
import { coalesced } from '../support/async.js';
import type { Engine } from './engine.js';
import { expireFields } from './field-expiry.js';

const BATCH_SIZE = 256;
/** Keys looked at in each database on each tick, even when none has expired. */
const QUIET_CHECKS = 4 * BATCH_SIZE;
/** A batch with more expired keys than this means that there are many more to find. */
const CROWDED_BATCH = BATCH_SIZE / 20;
const HASHES_PER_BATCH = 64;
/** The fields of one hash that go in one unit, with one notification. */
const FIELDS_PER_UNIT = 1024;
const SLICE_MS = 4;

/** Removes expired keys and hash fields that nobody asks for, in slices that are short enough not to hold up requests. */
export class ActiveExpiry {
  isEnabled = true;
  private readonly cursors = new WeakMap<Database, number>();
  private nextDbIndex = 0;
  private nextFieldDbIndex = 0;
  private readonly continueSoon = coalesced(
    (run) => this.engine.platform.setTimer(run, SLICE_MS, false),
    () => this.run(),
  );

  constructor(private readonly engine: Engine) {}

  /** With no time limit, it leaves nothing expired behind. */
  run(sliceMs: number = SLICE_MS): void {
    const { store, unit, isClosed } = this.engine;
    if (!this.isEnabled || !store.deletesExpired || unit.isSuspended || isClosed) return;
    this.expireKeys(sliceMs);
    if (store.hasFieldExpiry) this.expireFields(sliceMs);
  }

  private expireFields(sliceMs: number): void {
    const { engine } = this;
    const { store, platform, clock, dispatcher } = engine;
    const deadlineMs = platform.monotonicMs() + sliceMs;
    // Each removal stands by itself, so the log shows a plain HDEL.
    const logAlone = (): void => engine.unit.commit();
    // The databases take turns, until none has had anything for a whole round.
    for (let idleCount = 0; idleCount < store.databases.length; ) {
      const db = store.databases[this.nextFieldDbIndex];
      this.nextFieldDbIndex = (this.nextFieldDbIndex + 1) % store.databases.length;
      const keys = db.fieldExpiryCount > 0 ? db.keysWithExpiredFields(clock.nowMs(), HASHES_PER_BATCH) : [];
      idleCount = keys.length > 0 ? 0 : idleCount + 1;
      for (const key of keys) {
        const count = dispatcher.runUnit(() => expireFields(engine, db, key, FIELDS_PER_UNIT, logAlone));
        engine.stats.expiredFieldsActively += count;
        if (platform.monotonicMs() < deadlineMs) continue;
        this.continueSoon();
        return;
      }
    }
  }

  private expireKeys(sliceMs: number): void {
    const { store, platform } = this.engine;
    const deadlineMs = platform.monotonicMs() + sliceMs;
    const isThorough = sliceMs === Number.POSITIVE_INFINITY;
    for (let visited = 0; visited < store.databases.length; visited++) {
      const db = store.databases[this.nextDbIndex];
      this.nextDbIndex = (this.nextDbIndex + 1) % store.databases.length;
      const total = db.expiryCount;
      if (isThorough) this.cursors.delete(db);
      for (let checked = BATCH_SIZE; checked - BATCH_SIZE < total; checked += BATCH_SIZE) {
        const isCrowded = this.expireBatch(db) > CROWDED_BATCH;
        if (!isCrowded && !isThorough && checked >= QUIET_CHECKS) break;
        if (platform.monotonicMs() < deadlineMs) continue;
        if (isCrowded) this.continueSoon();
        return;
      }
    }
  }

  private expireBatch(db: Database): number {
    const { clock, dispatcher } = this.engine;
    const { expiries } = db;
    const nowMs = clock.nowMs();
    const expired: string[] = [];
    const cursor = expiries.scan(this.cursors.get(db) ?? 0, BATCH_SIZE, (position) => {
      if (expiries.valueAt(position) < nowMs) expired.push(expiries.keyAt(position));
    });
    this.cursors.set(db, cursor);
    // A lookup removes the key. Each is its own unit, so that the log shows a plain DEL.
    for (const key of expired.reverse()) dispatcher.runUnit(() => db.peek(key));
    this.engine.stats.expiredKeysActively += expired.length;
    return expired.length;
  }
}
