import { Client } from '../../engine/client.js';
import { FLAG } from '../../engine/command.js';
import { flushDatabase } from '../../engine/databases.js';
import { DETACHED_LINK } from '../../engine/detached-link.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard } from '../../engine/guards.js';
import type { InfoFields } from '../../engine/ports.js';
import { ErrorReply, type Reply } from '../../protocol/reply.js';
import { type KeyRecord, RdbFileReader, type RdbVisitor, showKey } from '../../rdb/file-reader.js';
import { CHECKSUM_BYTES, malformed, RdbError } from '../../rdb/format.js';
import { type ByteSource, RdbReader } from '../../rdb/reader.js';
import { restoreUsage } from '../../rdb/usage.js';
import type { Libraries } from '../../scripting/libraries.js';
import { ignore } from '../../support/async.js';
import { type Bytes, bytesToText } from '../../support/bytes.js';
import type { Dataset } from './dataset.js';
import { nextTurn, whenIdle } from './waiting.js';

const SLICE_BYTES = 256 * 1024;
const CHECKED_SLICE_BYTES = 4 * 1024 * 1024;
const LOADING_ERROR = new ErrorReply('LOADING Redis is loading the dataset in memory');

const LOADING_GUARD: Guard = {
  rank: 'loading',
  admit: (_client, _command, _args, flags) => (flags & FLAG.loading ? undefined : LOADING_ERROR),
};

export interface LoadReport {
  readonly aux: ReadonlyMap<Bytes, Bytes>;
  readonly loadedKeys: number;
  /** Left out because their time had passed. */
  readonly expiredKeys: number;
}

/** A client that nobody sees, whose writes are logged nowhere. `complete` gets the replies that come late. */
export function replayClient(engine: Engine, complete: (reply: Reply) => void = ignore): Client {
  const client = new Client(engine, 0, { ...DETACHED_LINK, complete }, 'replay');
  client.effectTargets = 0;
  return client;
}

/** Puts the records of one RDB file into the store. */
class Filler implements RdbVisitor {
  loadedKeys = 0;
  expiredKeys = 0;

  constructor(
    private readonly engine: Engine,
    private readonly libraries: Libraries,
    private readonly dropsBeforeMs: number,
  ) {}

  onKey(record: Readonly<KeyRecord>): void {
    const { dbIndex, key, value, expiresAtMs } = record;
    const { store } = this.engine;
    const { databases } = store;
    if (dbIndex >= databases.length) {
      throw new RdbError('unsupported', `it uses database ${dbIndex}, but 'databases' is ${databases.length}`);
    }
    if (expiresAtMs !== undefined && expiresAtMs < this.dropsBeforeMs) {
      this.expiredKeys++;
      return;
    }
    const db = databases[dbIndex];
    const sizeBefore = db.keys.size;
    db.set(key, value);
    if (db.keys.size === sizeBefore) throw malformed(`the key ${showKey(key)} occurs twice`);
    if (expiresAtMs !== undefined) db.setExpiry(key, expiresAtMs);
    restoreUsage(store, db, key, record);
    this.loadedKeys++;
  }

  onLibrary(source: Bytes): void {
    loadLibrary(this.libraries, source);
  }
}

export function loadLibrary(libraries: Libraries, source: Bytes): void {
  try {
    libraries.load(source, false);
  } catch (thrown) {
    if (!(thrown instanceof ErrorReply)) throw thrown;
    throw malformed(`a function library does not load: ${bytesToText(thrown.message)}`);
  }
}

/** Replaces all keys and libraries from files or a primary, in slices. Clients must be kept out meanwhile. */
export class Loading {
  /** Of the last RDB file that was read. */
  report: LoadReport = { aux: new Map(), loadedKeys: 0, expiredKeys: 0 };
  /** The store holds only a part of the data. */
  isActive = false;
  private refusalCount = 0;
  private readonly engine: Engine;

  constructor(private readonly dataset: Dataset) {
    this.engine = dataset.engine;
  }

  info(): InfoFields {
    return {
      loading: this.isActive || this.refusalCount > 0,
      rdb_last_load_keys_expired: this.report.expiredKeys,
      rdb_last_load_keys_loaded: this.report.loadedKeys,
    };
  }

  /** From this call until the task ends, clients get LOADING. */
  async refusingClients<Result>(task: () => Promise<Result>): Promise<Result> {
    const { guards } = this.engine;
    guards.set(LOADING_GUARD, ++this.refusalCount > 0);
    try {
      return await task();
    } finally {
      guards.set(LOADING_GUARD, --this.refusalCount > 0);
    }
  }

  /** Empties the instance, and has `fill` load it. If that fails, the instance is left empty. */
  async replace<Result>(fill: () => Promise<Result>): Promise<Result> {
    const { activeExpiry } = this.engine;
    if (this.isActive) throw new Error('other data is being loaded');
    const { isEnabled } = activeExpiry;
    this.isActive = true;
    // A later command in the log may prolong a key whose time has passed by now.
    activeExpiry.isEnabled = false;
    try {
      return await this.dataset.snapshots.holdDuring(() => this.refill(fill));
    } finally {
      this.isActive = false;
      activeExpiry.isEnabled = isEnabled;
    }
  }

  /** `replace` by an RDB file. One that is cut short, has a wrong checksum or is too new leaves the data as it is. */
  async replaceByRdb(source: ByteSource, dropsExpired: boolean): Promise<LoadReport> {
    const check = new RdbReader(source);
    const file = new RdbFileReader(check);
    while (check.remaining > CHECKSUM_BYTES) {
      check.raw(Math.min(check.remaining - CHECKSUM_BYTES, CHECKED_SLICE_BYTES));
      await this.pause();
    }
    file.verifyChecksum();
    return this.replace(() => this.readRdb(new RdbReader(source), dropsExpired));
  }

  /** For `fill`. An error that it throws names the offset. */
  async readRdb(reader: RdbReader, dropsExpired: boolean): Promise<LoadReport> {
    const { engine } = this;
    const filler = new Filler(engine, this.dataset.libraries, dropsExpired ? engine.clock.nowMs() : -Infinity);
    try {
      const file = new RdbFileReader(reader);
      while (await whenIdle(engine, () => this.readSlice(reader, file, filler))) await this.pause();
      this.report = { aux: file.aux, loadedKeys: filler.loadedKeys, expiredKeys: filler.expiredKeys };
      return this.report;
    } catch (thrown) {
      if (thrown instanceof RdbError) thrown.message = `at offset ${reader.offset}: ${thrown.message}`;
      throw thrown;
    }
  }

  /** For `fill`: lets the event loop turn. */
  async pause(): Promise<void> {
    await nextTurn(this.engine);
    if (this.engine.isClosed) throw new Error('the instance was closed');
    if (!this.engine.memory.hasRoomToLoad()) throw new Error('the data does not fit in the memory of this process');
  }

  private async refill<Result>(fill: () => Promise<Result>): Promise<Result> {
    await whenIdle(this.engine, () => this.empty());
    try {
      return await fill();
    } catch (thrown) {
      await whenIdle(this.engine, () => this.empty());
      throw thrown;
    }
  }

  private empty(): void {
    const { engine } = this;
    const client = replayClient(engine);
    engine.dispatcher.runUnit(() => {
      for (let index = 0; index < engine.store.databases.length; index++) flushDatabase(client, index);
      this.dataset.libraries.flush();
    });
  }

  /** Gives false at the end of the file. */
  private readSlice(reader: RdbReader, file: RdbFileReader, filler: Filler): boolean {
    const { unit } = this.engine;
    const { onEvent } = unit;
    const endOffset = reader.offset + SLICE_BYTES;
    unit.onEvent = undefined;
    unit.begin(true);
    try {
      while (file.next(filler)) if (reader.offset >= endOffset) return true;
      return false;
    } finally {
      unit.onEvent = onEvent;
      unit.commit();
      unit.begin(false);
    }
  }
}
