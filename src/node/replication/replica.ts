import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import type { Introduction } from '../../engine/replication.js';
import { reasonOf } from '../../support/async.js';
import { type Bytes, bytesToBuffer } from '../../support/bytes.js';
import { randomId } from '../../support/random-id.js';
import { nextOf } from '../../support/signal.js';
import type { Output } from '../net/output.js';
import type { Snapshot, Snapshots } from '../persistence/snapshots.js';
import { auxOfPosition, type Position } from './history.js';
import { Spool } from './spool.js';
import { hasTimedOut, secondsSince } from './timing.js';

/** A snapshot is handed to the socket in pieces of this size, each once less than this is waiting there. */
const PIECE_BYTES = 256 * 1024;
const KEEP_ALIVE = '\n';

/**
 * - `queued`: its snapshot has not begun. `collecting`: it has, and the length is not known yet.
 * - `loading`: it looks for the end mark at the end of what it has read, so nothing may follow until it acknowledges.
 */
type Stage = 'queued' | 'collecting' | 'sending' | 'loading' | 'streaming';

const STATE_NAMES: Record<Stage, string> = {
  queued: 'wait_bgsave',
  collecting: 'wait_bgsave',
  sending: 'send_bulk',
  loading: 'online',
  streaming: 'online',
};

export const hardLimitBytes = ({ settings }: Engine): number =>
  settings['client-output-buffer-limit'].replica.hardBytes || Number.POSITIVE_INFINITY;

/** One replica of this instance: first its snapshot or what it missed, and then the stream. */
export class Replica {
  /** Negative until it has said that it holds the data. */
  acknowledgedOffset = -1;
  /** Negative until it has said how much is synced to its append-only file. */
  syncedOffset = -1;
  private readonly engine: Engine;
  private stage: Stage = 'queued';
  private snapshot: Snapshot | undefined = undefined;
  private spool: Spool | undefined = undefined;
  /** The stream since the instant of the snapshot. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  private progressAtMs: number;
  private seenActiveAtMs: number;

  constructor(
    readonly client: Client,
    private readonly output: Output,
    private readonly snapshots: Snapshots,
    private readonly introduction: Introduction,
    /** False for one that came with SYNC: it is told no position, and reports none. */
    readonly acknowledges: boolean,
  ) {
    this.engine = client.engine;
    this.progressAtMs = this.engine.platform.monotonicMs();
    this.seenActiveAtMs = client.lastActiveAtMs;
  }

  get host(): Bytes {
    return this.introduction.host ?? this.client.link.address.replace(/^\[|\]?:\d+$/g, '');
  }

  get port(): number {
    return this.introduction.port ?? 0;
  }

  get state(): string {
    return STATE_NAMES[this.stage];
  }

  get isOnline(): boolean {
    return this.state === 'online';
  }

  get lagSeconds(): number {
    return this.isOnline ? secondsSince(this.engine, this.progressAtMs) : 0;
  }

  resume(id: Bytes, offset: number, missed: readonly Buffer[]): void {
    this.acknowledgedOffset = offset;
    this.stage = 'streaming';
    this.sendText(this.introduction.followsNewId ? `+CONTINUE ${id}\r\n` : '+CONTINUE\r\n');
    this.send(missed);
  }

  /** `mark` is called at the instant of the snapshot. It never rejects: a failure drops the replica. */
  async synchronize(mark: () => Position): Promise<void> {
    const { engine, introduction } = this;
    const spool = new Spool(engine);
    this.spool = spool;
    try {
      await (introduction.readsEndMark ? this.sendMarked(mark, spool) : this.sendMeasured(mark, spool));
    } catch (thrown) {
      this.drop(`its snapshot failed: ${reasonOf(thrown)}`);
      return;
    } finally {
      void spool.discard();
    }
    engine.log('notice', `Sent a snapshot to the replica at ${this.client.link.address}.`);
    if (introduction.wantsOnlySnapshot) this.client.link.close();
    else if (introduction.readsEndMark) this.stage = 'loading';
    else this.startStreaming();
  }

  forward(chunks: readonly Buffer[]): void {
    if (this.stage === 'streaming') this.send(chunks);
    else if (this.stage !== 'queued' && !this.introduction.wantsOnlySnapshot) this.hold(chunks);
  }

  noteAcknowledgement(offset: number, syncedOffset: number = this.syncedOffset): void {
    if (!this.isOnline) return;
    this.syncedOffset = Math.max(this.syncedOffset, syncedOffset);
    this.acknowledgedOffset = Math.max(this.acknowledgedOffset, offset);
    this.noteProgress();
    if (this.stage === 'loading') this.startStreaming();
  }

  /** Once a second. */
  beat(): void {
    const { client, stage } = this;
    // A replica that is loading sends empty lines.
    if (this.isOnline && client.lastActiveAtMs !== this.seenActiveAtMs) this.noteProgress();
    if (stage === 'queued' || stage === 'collecting') this.sendText(KEEP_ALIVE);
    else if ((this.acknowledges || stage !== 'streaming') && hasTimedOut(this.engine, this.progressAtMs)) {
      this.drop('it was silent for longer than repl-timeout');
    }
  }

  drop(reason: string): void {
    const { client } = this;
    if (client.isClosed) return;
    this.engine.log('warning', `Dropping the replica at ${client.link.address}: ${reason}.`);
    client.link.close();
  }

  onClosed(): void {
    this.snapshot?.abort();
    void this.spool?.discard();
  }

  private async sendMarked(mark: () => Position, spool: Spool): Promise<void> {
    const endMark = randomId(this.engine.platform);
    await Promise.all([this.takeSnapshot(mark, spool, () => this.startPayload(`EOF:${endMark}`)), this.sendAll(spool)]);
    this.sendText(endMark);
  }

  private async sendMeasured(mark: () => Position, spool: Spool): Promise<void> {
    await this.takeSnapshot(mark, spool);
    this.startPayload(`${spool.size}`);
    await this.sendAll(spool);
  }

  private async sendAll(spool: Spool): Promise<void> {
    for await (const chunk of spool.read()) await this.sendPaced(chunk);
  }

  private takeSnapshot(mark: () => Position, spool: Spool, onBegun?: () => void): Promise<void> {
    this.snapshot = this.snapshots.take({
      begin: () => {
        const position = mark();
        this.stage = 'collecting';
        if (this.acknowledges) this.sendText(`+FULLRESYNC ${position.id} ${position.offset}\r\n`);
        onBegun?.();
        return auxOfPosition(position);
      },
      write: (chunk) => spool.write(chunk),
      end: () => spool.end(),
      omits: this.introduction.omits,
    });
    return this.snapshot.done;
  }

  private startPayload(extent: string): void {
    this.stage = 'sending';
    this.noteProgress();
    this.sendText(`$${extent}\r\n`);
  }

  private async sendPaced(chunk: Buffer): Promise<void> {
    const { client, engine, output } = this;
    const pieceBytes = Math.min(PIECE_BYTES, Math.ceil(hardLimitBytes(engine) / 4));
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      while (output.length >= pieceBytes && !client.isClosed) await nextOf(output.drained, engine.ticked);
      if (client.isClosed) throw new Error('the connection was closed');
      this.noteProgress();
      this.send([chunk.subarray(at, at + pieceBytes)]);
    }
  }

  private hold(chunks: readonly Buffer[]): void {
    for (const chunk of chunks) {
      this.held.push(chunk);
      this.heldBytes += chunk.length;
    }
    if (this.heldBytes < hardLimitBytes(this.engine)) return;
    this.engine.stats.outputLimitDisconnections++;
    this.drop('the writes since its snapshot passed client-output-buffer-limit');
  }

  private startStreaming(): void {
    this.stage = 'streaming';
    this.send(this.held.splice(0));
  }

  private noteProgress(): void {
    this.progressAtMs = this.engine.platform.monotonicMs();
    this.seenActiveAtMs = this.client.lastActiveAtMs;
  }

  private sendText(text: Bytes): void {
    this.send([bytesToBuffer(text)]);
  }

  private send(chunks: readonly Buffer[]): void {
    if (this.client.isClosed) return;
    if (this.engine.ports.persistence?.isAheadOfDisk) {
      this.drop('the append-only file cannot be written');
      return;
    }
    const counters = this.engine.stats.replication;
    for (const chunk of chunks) {
      this.output.pushEncoded(chunk);
      counters.total_net_repl_output_bytes += chunk.length;
    }
    this.output.flush();
  }
}
