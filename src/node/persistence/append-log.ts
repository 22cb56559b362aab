import type { Effect } from '../../engine/effects.js';
import type { Engine } from '../../engine/engine.js';
import { TO_AOF } from '../../engine/unit.js';
import { coalesced, Deferred, ignore } from '../../support/async.js';
import { headerOfBlock } from './block-header.js';
import type { WritableFile } from './disk.js';
import type { DiskGuard } from './disk-guard.js';
import { EffectEncoder } from './effect-encoder.js';
import type { LogPosition } from './stamps.js';

/** `no` syncs as seldom as Linux would by itself, since bytes are kept in memory until they are synced. */
const SYNC_INTERVAL_MS = { always: 0, everysec: 1000, no: 30_000 } as const;
const MOST_UNSYNCED_BYTES = 32 * 1024 * 1024;
const LONGEST_GATHERING_MS = 1;
/** Behind a sync that takes longer, replies wait under any policy. */
const SLOW_SYNC_MS = 2000;
const REPAIR_INTERVAL_MS = 1000;

export interface Increment {
  readonly file: WritableFile;
  readonly name: string;
}

/**
 * Appends each commit to the open file, and opens the barrier once `appendfsync` is satisfied. The commits of one
 * turn of the event loop, or of one sync's duration, share one write and one sync.
 *
 * A failed sync may drop the bytes and report success the next time. So they are kept until a sync has succeeded,
 * and a repair writes them again.
 */
export class AppendLog {
  /** Bytes written to the open file. */
  size = 0;
  /** Bytes of the base, and of the increments before the open one. */
  earlierBytes = 0;
  private file: WritableFile | undefined = undefined;
  private name = '';
  private readonly encoder = new EffectEncoder(TO_AOF, () => this.endBlock());
  private readonly stopListening: () => void;

  // Bytes go from the encoder to `blocks`, `collected` and `unsynced`. Each mark is the barrier's, for the last of them.
  private blocks: Buffer[] = [];
  private collected: Buffer[] = [];
  private unsynced: Buffer[] = [];
  private mark = 0;
  private collectedMark = 0;
  private syncedMark = 0;
  private syncedSize = 0;
  /** Clients may have seen what the file holds up to here. */
  private answeredSize = 0;

  private syncing: Promise<void> | undefined = undefined;
  private syncStartMs = 0;
  private failure: unknown = undefined;
  private readonly schedule = coalesced(
    (run) => this.engine.platform.defer(run),
    () => this.flushScheduled(),
  );
  private markAtLastTurn = 0;
  private groupDueMs: number | undefined = undefined;
  private switching: Deferred | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    private readonly guard: DiskGuard,
  ) {
    this.stopListening = engine.unit.effectsCommitted.listen((effects) => this.append(effects));
  }

  /** False until the first base has been written. */
  get hasFile(): boolean {
    return this.file !== undefined;
  }

  get isSyncing(): boolean {
    return this.syncing !== undefined;
  }

  get bufferedBytes(): number {
    return this.collected.concat(this.blocks).reduce((total, { length }) => total + length, this.encoder.output.length);
  }

  /** A file whose whole blocks reach this far holds every commit so far. */
  get position(): LogPosition | undefined {
    return this.file && { name: this.name, offset: this.size + this.bufferedBytes };
  }

  /** A mark from before this log was opened is covered by its base. */
  isSyncedTo(mark: number): boolean {
    return this.hasFile && Math.min(mark, this.mark) <= this.syncedMark;
  }

  /** Goes on in a file whose first `size` bytes are on disk. */
  attach({ file, name }: Increment, size: number): void {
    this.file = file;
    this.name = name;
    this.earlierBytes += this.size;
    this.size = this.syncedSize = this.answeredSize = size;
    this.recover();
  }

  /**
   * Call it between units. The commits so far end the open file, and later ones wait for the file that `open` gives.
   * If it fails, all of them go on in the open file.
   */
  async switchFile(open: () => Promise<Increment>): Promise<void> {
    const old = this.file;
    this.collect();
    this.encoder.forgetDatabase();
    const switching = new Deferred();
    this.switching = switching;
    try {
      if (old === undefined) this.collected = [];
      else await this.finishFile();
      const mark = this.collectedMark;
      this.attach(await open(), 0);
      this.settleSynced(mark);
      // Everything in it is synced, or was replaced by the new base.
      void old?.close().catch(ignore);
    } finally {
      this.switching = undefined;
      switching.resolve();
      this.flush();
    }
  }

  /** Stops writes, and fails the replies that wait, until a repair or a first file succeeds. */
  fail(reason: unknown): void {
    if (this.failure === undefined) {
      this.collect();
      const skippedBytes = this.answeredSize - this.syncedSize;
      this.guard.onLogFailure(reason, Buffer.concat(this.unsynced.concat(this.collected)).subarray(skippedBytes));
      // A script that is under way may have read what is now in doubt.
      if (this.engine.unit.isSuspended) this.engine.unit.onEnd(() => this.holdReplies());
    }
    this.failure = reason;
    this.schedule();
  }

  tick(): void {
    if (this.file === undefined || this.isSyncing || this.switching !== undefined) return;
    const sinceSyncMs = this.engine.platform.monotonicMs() - this.syncStartMs;
    if (this.failure !== undefined) {
      if (sinceSyncMs >= REPAIR_INTERVAL_MS) this.syncAll();
    } else if (this.size > this.syncedSize && sinceSyncMs >= SYNC_INTERVAL_MS[this.engine.settings.appendfsync]) {
      this.syncCollected();
    }
  }

  /** Resolves once every commit so far is on disk, after a repair if need be. */
  async syncNow(): Promise<void> {
    await this.syncing;
    while (this.switching !== undefined) await this.switching.promise;
    if (this.file === undefined) throw this.failure ?? new Error('the first base has not been written');
    // One that has started meanwhile covers everything.
    await (this.syncing ?? this.syncAll());
    if (this.failure !== undefined) throw this.failure;
  }

  /** Rejects if some commit did not reach the disk. */
  async close(): Promise<void> {
    this.stopListening();
    try {
      await this.switching?.promise;
      // Turning the log off lets the replies that wait for a first base go. Ending the instance must not.
      if (this.file === undefined && this.engine.isClosed) this.fail(new Error('the first base was not finished'));
      if (this.file !== undefined || this.engine.isClosed) await this.syncNow();
    } finally {
      const { file } = this;
      this.file = undefined;
      this.engine.barrier.settle(this.mark, this.guard.unsureReply);
      this.guard.onLogRecovery();
      await file?.close().catch(ignore);
    }
  }

  private append(effects: Iterable<Effect>): void {
    if (!this.encoder.encode(effects)) return;
    if (this.failure !== undefined) for (const { args } of effects) this.guard.hide(args);
    this.holdReplies();
    const { author } = this.engine.unit;
    if (author !== undefined) author.logMark = this.mark;
  }

  private settleSynced(mark: number): void {
    this.syncedMark = Math.max(this.syncedMark, mark);
    this.engine.barrier.settle(mark);
    this.engine.barrier.synced.emit();
  }

  private holdReplies(): void {
    this.mark = this.engine.barrier.raise();
    this.schedule();
  }

  private flushScheduled(): void {
    if (this.failure !== undefined) this.engine.barrier.settle(this.mark, this.guard.unsureReply);
    else if (this.isGroupGrowing()) this.schedule();
    else this.flush();
  }

  /** A sync costs the same for one commit as for many, so it waits while each turn of the event loop brings more. */
  private isGroupGrowing(): boolean {
    const { settings, platform } = this.engine;
    const hasGrown = this.mark !== this.markAtLastTurn && settings.appendfsync === 'always' && !this.isSyncing;
    this.markAtLastTurn = this.mark;
    const nowMs = platform.monotonicMs();
    this.groupDueMs ??= nowMs + LONGEST_GATHERING_MS;
    if (!hasGrown || nowMs >= this.groupDueMs) this.groupDueMs = undefined;
    return this.groupDueMs !== undefined;
  }

  private flush(): void {
    if (this.failure !== undefined || this.mark === this.collectedMark) return;
    const { settings, barrier, platform } = this.engine;
    if (this.hasFile && this.switching !== undefined) return;
    const waitsForSync = settings.appendfsync === 'always';
    if (this.file === undefined) {
      if (!waitsForSync) barrier.settle(this.mark);
    } else if (this.isSyncing) {
      if (!waitsForSync && platform.monotonicMs() - this.syncStartMs < SLOW_SYNC_MS) this.writeAndAnswer();
    } else if (waitsForSync) this.syncAll();
    else {
      this.writeAndAnswer();
      if (this.failure === undefined && this.size - this.syncedSize > MOST_UNSYNCED_BYTES) this.syncCollected();
    }
  }

  private endBlock(): void {
    const { output } = this.encoder;
    const byteCount = output.length;
    if (byteCount === 0) return;
    const chunks = output.take();
    this.blocks.push(headerOfBlock(chunks, byteCount));
    for (const chunk of chunks) this.blocks.push(chunk);
  }

  private collect(): void {
    this.endBlock();
    this.collected = this.collected.length === 0 ? this.blocks : this.collected.concat(this.blocks);
    this.blocks = [];
    this.collectedMark = this.mark;
  }

  private write(): void {
    const { collected } = this;
    if (collected.length === 0) return;
    this.file!.writeNow(collected, this.size);
    this.collected = [];
    for (const chunk of collected) {
      this.unsynced.push(chunk);
      this.size += chunk.length;
    }
  }

  private writeAndAnswer(): void {
    this.collect();
    try {
      this.write();
    } catch (thrown) {
      this.fail(thrown);
      return;
    }
    this.answeredSize = this.size;
    this.engine.barrier.settle(this.mark);
  }

  private syncAll(): Promise<void> {
    this.collect();
    return this.syncCollected();
  }

  /** It never rejects: a failure is left in `failure`. */
  private syncCollected(): Promise<void> {
    const mark = this.collectedMark;
    this.syncStartMs = this.engine.platform.monotonicMs();
    this.syncing = this.writeAndSync().then((isSynced) => {
      this.syncing = undefined;
      this.schedule();
      if (isSynced) this.settleSynced(mark);
    });
    return this.syncing;
  }

  private async writeAndSync(): Promise<boolean> {
    const file = this.file!;
    const isRepair = this.failure !== undefined;
    try {
      if (isRepair) this.rewind();
      this.write();
      const { size } = this;
      const chunkCount = this.unsynced.length;
      await file.sync();
      this.unsynced.splice(0, chunkCount);
      this.syncedSize = size;
      this.answeredSize = Math.max(this.answeredSize, size);
      if (isRepair) this.recover();
      return true;
    } catch (thrown) {
      this.fail(thrown);
      // A restart must not find, in the system's cache, bytes that may never reach the disk.
      await file.truncate(this.answeredSize).catch(ignore);
      return false;
    }
  }

  private rewind(): void {
    this.collected = this.unsynced.concat(this.collected);
    this.unsynced = [];
    this.size = this.syncedSize;
  }

  private recover(): void {
    if (this.failure === undefined) return;
    this.failure = undefined;
    // What was committed during the repair is not on disk yet, and is no longer hidden.
    this.mark = this.engine.barrier.raise();
    this.guard.onLogRecovery();
  }

  private async finishFile(): Promise<void> {
    await this.syncing;
    if (this.failure === undefined) await this.syncCollected();
    if (this.failure !== undefined) throw this.failure;
  }
}
