import type { OutputLimit } from '../../config/settings.js';
import type { Client } from '../../engine/client.js';
import type { ErrorReply, Reply } from '../../protocol/reply.js';
import { ReplyTooLarge, ReplyWriter } from '../../protocol/reply-writer.js';
import { Signal } from '../../support/signal.js';
import type { Transport } from './transport.js';

/** A short request can name one large value many times. */
const MAX_REPLY_BYTES = 2 ** 31;
/** With less output waiting, a client is not to blame for a lack of memory. */
const LARGE_OUTPUT_BYTES = 1024 * 1024;

/** What goes out to one client. Nothing leaves before the writes that came ahead of it are on disk. */
export class Output {
  /** The transport has taken everything that it had queued. */
  readonly drained = new Signal();
  private readonly writer = new ReplyWriter((byteCount) => this.mayGrow(byteCount));
  private unflushedAnswers = 0;
  private heldBytes = 0;
  private isEnding = false;
  private overSoftLimitSinceMs: number | undefined = undefined;

  constructor(
    private readonly client: Client,
    readonly transport: Transport,
    /** Called when output that was held for the disk has been passed on. */
    private readonly onReleased: () => void,
  ) {}

  get unflushedBytes(): number {
    return this.writer.length;
  }

  get length(): number {
    return this.writer.length + this.heldBytes + this.transport.queuedBytes;
  }

  answer(reply: Reply): void {
    this.unflushedAnswers++;
    this.push(reply);
  }

  push(reply: Reply): void {
    try {
      this.writer.write(reply, this.client.protocol);
    } catch (thrown) {
      if (!(thrown instanceof ReplyTooLarge || thrown instanceof RangeError)) throw thrown;
      this.cutOff('its replies are too large, or do not fit in memory');
    }
  }

  /** Adds bytes that are already encoded, such as a replication stream. */
  pushEncoded(encoded: Buffer): void {
    this.writer.append(encoded);
  }

  flush(): void {
    const byteCount = this.writer.length;
    if (byteCount === 0) return;
    const { engine } = this.client;
    const answerCount = this.unflushedAnswers;
    this.unflushedAnswers = 0;
    engine.stats.outputBytes += byteCount;
    engine.stats.writes++;
    this.client.sentBytes += byteCount;
    if (this.isOverLimit()) this.cutOff('it passed client-output-buffer-limit');
    else if (engine.barrier.isOpen) this.send();
    else this.hold(this.writer.take(), byteCount, answerCount);
  }

  end(): void {
    this.flush();
    this.isEnding = true;
    if (this.heldBytes === 0) this.transport.end();
  }

  private send(): void {
    const { writer, transport } = this;
    writer.drainTo(transport);
    if (writer.length > 0) transport.write(writer.take());
  }

  private mayGrow(byteCount: number): boolean {
    if (this.writer.length + byteCount > MAX_REPLY_BYTES) return false;
    if (this.length + byteCount < LARGE_OUTPUT_BYTES) return true;
    const { memory } = this.client.engine;
    // A socket's queue takes heap too. A reply that fills the heap is about to leave it.
    const isQueueing = this.transport.queuedBytes >= LARGE_OUTPUT_BYTES;
    return isQueueing ? !memory.isMemoryLow(0, byteCount) : memory.hasRoomOutsideHeap(byteCount);
  }

  private hold(chunks: Buffer[], byteCount: number, answerCount: number): void {
    this.heldBytes += byteCount;
    this.client.engine.barrier.wait((failure) => {
      this.heldBytes -= byteCount;
      if (failure === undefined) this.transport.write(chunks);
      else this.fail(failure, answerCount);
      if (this.isEnding && this.heldBytes === 0) this.transport.end();
      else this.onReleased();
    });
  }

  /** Each held answer may tell of a write that was lost, so each becomes the error. */
  private fail(failure: ErrorReply, answerCount: number): void {
    const errors = new ReplyWriter();
    for (let written = 0; written < answerCount; written++) errors.write(failure, this.client.protocol);
    this.transport.write(errors.take());
    // A replica must not go on from a stream with a gap in it.
    if (this.client.kind === 'replica') this.transport.destroy();
  }

  private isOverLimit(): boolean {
    const { hardBytes, softBytes, softSeconds } = this.limit();
    if (hardBytes === 0 && softBytes === 0) return false;
    const { length } = this;
    const nowMs = this.client.engine.coarseNowMs;
    this.overSoftLimitSinceMs = softBytes > 0 && length >= softBytes ? (this.overSoftLimitSinceMs ?? nowMs) : undefined;
    return (hardBytes > 0 && length >= hardBytes) || nowMs - (this.overSoftLimitSinceMs ?? nowMs) > softSeconds * 1000;
  }

  private limit(): OutputLimit {
    const { engine, kind, subscriptionCount, isMonitor } = this.client;
    const limits = engine.settings['client-output-buffer-limit'];
    if (kind === 'replica') return limits.replica;
    return subscriptionCount > 0 || isMonitor ? limits.pubsub : limits.normal;
  }

  private cutOff(reason: string): void {
    const { engine } = this.client;
    engine.log('warning', `Closing the client at ${this.client.link.address}: ${reason}.`);
    engine.stats.outputLimitDisconnections++;
    this.writer.take();
    this.transport.destroy();
    engine.disconnect(this.client);
  }
}
