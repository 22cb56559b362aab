import { Crc64 } from '../../rdb/crc64.js';
import { CHECKSUM_BYTES, headerOf, OPCODE } from '../../rdb/format.js';
import { RdbWriter } from '../../rdb/writer.js';
import { Deferred } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import type { Dataset } from './dataset.js';
import { KeyspaceWalk, type Omissions } from './keyspace-walk.js';
import { nextTurn, whenIdle } from './waiting.js';

export type AuxFields = Readonly<Record<string, Bytes | number>>;

/** Where a snapshot goes. A method that throws or rejects ends the snapshot with that error. */
export interface SnapshotSink {
  readonly omits?: Omissions;
  /** Called at the instant: every commit before it is in the snapshot, and none after it. Gives aux fields. */
  begin(): AuxFields | Promise<AuxFields>;
  /** The next piece of the RDB file. Every other snapshot waits for the promise, so it must not wait for a client. */
  write(chunk: Buffer): Promise<void> | void;
  /** After the last piece. From here on the snapshot cannot be aborted, and the next one waits. */
  end?(): Promise<void> | void;
}

export class SnapshotAborted extends Error {
  constructor() {
    super('the snapshot was given up');
  }
}

function encodeHeader(version: number, aux: AuxFields): Buffer {
  const writer = new RdbWriter();
  writer.raw(headerOf(version));
  for (const [name, value] of Object.entries(aux)) {
    writer.byte(OPCODE.aux);
    writer.string(name);
    writer.string(`${value}`);
  }
  return Buffer.concat(writer.take());
}

/** One RDB file of one instant, written in short steps while commands go on. */
export class Snapshot {
  private readonly outcome = new Deferred();
  /** Rejects at once on `abort`. */
  readonly done: Promise<void> = this.outcome.promise;
  private interrupt: ((reason: unknown) => void) | undefined = undefined;
  private state: 'open' | 'ending' | 'aborted' = 'open';
  private readonly crc = new Crc64();

  constructor(
    private readonly dataset: Dataset,
    private readonly sink: SnapshotSink,
  ) {}

  abort(): void {
    if (this.state !== 'open') return;
    this.state = 'aborted';
    const reason = new SnapshotAborted();
    this.outcome.reject(reason);
    this.interrupt?.(reason);
  }

  /** For `Snapshots`. The instant is that of this call. It resolves when the next snapshot can start. */
  async run(): Promise<void> {
    if (this.state === 'aborted') return;
    const walk = new KeyspaceWalk(this.dataset.engine, this.dataset.libraries, this.sink.omits);
    try {
      await this.stream(walk);
      this.outcome.resolve();
    } catch (thrown) {
      this.outcome.reject(thrown);
      walk.abandon();
      while (!walk.isDone && !this.dataset.engine.isClosed) await this.step(walk);
    }
  }

  private async stream(walk: KeyspaceWalk): Promise<void> {
    const { clock, compat, store } = this.dataset.engine;
    const own = { 'redis-ver': compat.redisVersion, 'redis-bits': 64, ctime: Math.floor(clock.nowMs() / 1000) };
    const aux = { ...own, 'used-mem': store.usedBytes, ...(await this.unlessAborted(this.sink.begin())) };
    await this.emit(encodeHeader(walk.version, aux));
    do {
      await this.unlessAborted(this.step(walk));
      if (walk.isDone) walk.output.byte(OPCODE.end);
      for (const chunk of walk.output.take()) await this.emit(chunk);
    } while (!walk.isDone);
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeBigUInt64LE(this.crc.value);
    await this.emit(checksum);
    if (this.state === 'aborted') return;
    this.state = 'ending';
    await this.sink.end?.();
  }

  private async step(walk: KeyspaceWalk): Promise<void> {
    await nextTurn(this.dataset.engine);
    await whenIdle(this.dataset.engine, () => walk.step());
  }

  private emit(chunk: Buffer): Promise<void> {
    if (this.state === 'aborted') throw new SnapshotAborted();
    this.crc.update(chunk);
    return this.unlessAborted(this.sink.write(chunk));
  }

  private unlessAborted<Result>(work: Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject;
      Promise.resolve(work).then(resolve, reject);
      if (this.state === 'aborted') reject(new SnapshotAborted());
    });
  }
}

/** Takes snapshots one at a time, in the order of asking. */
export class Snapshots {
  /** What replication adds to each saved RDB file. It is asked at the instant. */
  auxOfSaves: () => AuxFields = () => ({});
  /** The first one is running, or about to. */
  private readonly queue: Snapshot[] = [];
  private isRunning = false;
  private holdCount = 0;

  constructor(private readonly dataset: Dataset) {
    dataset.engine.closed.listen(() => this.abortAll());
  }

  get isBusy(): boolean {
    return this.queue.length > 0 || this.holdCount > 0;
  }

  /**
   * Begins within this call if it can. So call it between units, or from a command that has written nothing and
   * is in no transaction.
   */
  take(sink: SnapshotSink): Snapshot {
    const snapshot = new Snapshot(this.dataset, sink);
    if (this.dataset.engine.isClosed) snapshot.abort();
    this.queue.push(snapshot);
    this.runNext();
    return snapshot;
  }

  abortAll(): void {
    for (const snapshot of this.queue) snapshot.abort();
  }

  /** No snapshot begins while the task runs, since the data is not whole meanwhile. */
  async holdDuring<Result>(task: () => Promise<Result>): Promise<Result> {
    this.holdCount++;
    try {
      return await task();
    } finally {
      this.holdCount--;
      this.runNext();
    }
  }

  private runNext(): void {
    this.dataset.engine.dispatcher.whenIdle(() => {
      if (this.isRunning || this.holdCount > 0 || this.queue.length === 0) return;
      this.isRunning = true;
      void this.queue[0].run().then(() => {
        this.queue.shift();
        this.isRunning = false;
        this.runNext();
      });
    });
  }
}
