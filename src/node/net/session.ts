import type { Client, Link } from '../../engine/client.js';
import { PENDING } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { ErrorReply, error, type Reply } from '../../protocol/reply.js';
import { ProtocolError, RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';
import { inMicrotask } from '../../support/microtask.js';
import type { FlushQueue } from './flush-queue.js';
import { Output } from './output.js';
import type { Receiver, Transport } from './transport.js';

/** With this much output unread, a client's further requests wait. They are still read, or a pipeline could deadlock. */
const OUTPUT_HIGH_WATER_BYTES = 32 * 1024 * 1024;
const FLUSH_BYTES = 256 * 1024;
/** The most that an argument makes a command hold: a blocking one registers each of its keys. */
const RUNNING_ARGUMENT_BYTES = 320;
/** With less input waiting, a client is not to blame for a lack of memory. */
const LARGE_INPUT_BYTES = 16 * 1024;
const NO_ROOM_FOR_INPUT = new ErrorReply('OOM the request would not fit in the memory that is left.');
const HTTP_WORDS = /^(post|host:)$/i;

/** One client's stream of RESP: it runs the requests in order, and answers each read with one write. */
export class Session implements Link, Receiver {
  readonly client: Client;
  readonly output: Output;
  private readonly parser = new RequestParser(
    (count) => !this.engine.memory.isMemoryLow(count * RUNNING_ARGUMENT_BYTES),
  );
  private isRunning = false;
  private isAwaitingReply = false;
  private isScheduled = false;
  private isBackedUp = false;
  private hasInputEnded = false;
  private isClosing = false;

  constructor(
    private readonly engine: Engine,
    private readonly transport: Transport,
    private readonly flushQueue?: FlushQueue,
  ) {
    this.client = engine.connect(this);
    this.output = new Output(this.client, transport, () => this.isBackedUp && this.runSoon());
    transport.start(this);
  }

  get address(): string {
    return this.transport.address;
  }

  get localAddress(): string {
    return this.transport.localAddress;
  }

  get isLocal(): boolean {
    return this.transport.isLocal;
  }

  get inputBytes(): number {
    return this.parser.pendingBytes;
  }

  get outputBytes(): number {
    return this.output.length;
  }

  complete(reply: Reply): void {
    this.isAwaitingReply = false;
    this.answer(reply);
    this.runSoon();
  }

  onStillPending(): void {
    if (this.hasInputEnded) this.run();
  }

  send(reply: Reply): void {
    if (this.client.isClosed) return;
    this.output.push(reply);
    this.runSoon();
  }

  close(): void {
    this.isClosing = true;
    if (!this.isRunning && this.engine.dispatcher.continued !== this.client) this.finish();
  }

  onData(chunk: Buffer, length: number): void {
    if (this.isClosing) return;
    const { engine, parser } = this;
    engine.stats.inputBytes += length;
    this.client.lastActiveAtMs = engine.coarseNowMs;
    parser.feed(chunk, length);
    this.run();
    parser.release();
    if (parser.pendingBytes + (this.client.transaction?.bytes ?? 0) > engine.settings['client-query-buffer-limit']) {
      engine.log('warning', `Closing the client at ${this.address}: its requests passed client-query-buffer-limit.`);
      this.refuse(error('requests waiting to run passed client-query-buffer-limit'));
    } else if (parser.pendingBytes >= LARGE_INPUT_BYTES && engine.memory.isMemoryLow(0, 2 * parser.pendingBytes)) {
      // What waits is copied twice more: into one buffer, and then into strings.
      engine.log('warning', `Closing the client at ${this.address}: its requests do not fit in memory.`);
      this.refuse(NO_ROOM_FOR_INPUT);
    }
  }

  onDrained(): void {
    this.output.drained.emit();
    this.run();
  }

  onEnd(): void {
    this.hasInputEnded = true;
    this.run();
  }

  onClose(): void {
    this.isClosing = true;
    this.engine.disconnect(this.client);
  }

  /** Ends the connection with a last word. */
  refuse(reason: ErrorReply): void {
    if (this.isClosing) return;
    this.output.push(reason);
    this.close();
  }

  private runSoon(): void {
    if (this.isScheduled || this.isRunning) return;
    this.isScheduled = true;
    inMicrotask(() => {
      this.isScheduled = false;
      this.run();
    });
  }

  private run(): void {
    if (this.client.isClosed || this.isRunning) return;
    this.isRunning = true;
    this.isBackedUp = this.output.length >= OUTPUT_HIGH_WATER_BYTES;
    this.parser.maxBulkBytes = this.engine.settings['proto-max-bulk-len'];
    let isStarved = false;
    while (!isStarved && !this.isAwaitingReply && !this.isClosing && this.hasRoom()) isStarved = !this.runNext();
    this.isRunning = false;
    // A client that left while blocked must not be handed an element.
    if (this.isClosing || (this.hasInputEnded && (isStarved || this.client.wait !== undefined))) this.finish();
    else if (this.flushQueue !== undefined && this.engine.barrier.isOpen) this.flushQueue.add(this.output);
    else this.output.flush();
  }

  private hasRoom(): boolean {
    if (this.output.unflushedBytes >= FLUSH_BYTES) {
      this.output.flush();
      this.isBackedUp = this.output.length >= OUTPUT_HIGH_WATER_BYTES;
    }
    return !this.isBackedUp && !this.client.isClosed;
  }

  /** Gives false when no whole request is left. */
  private runNext(): boolean {
    const args = this.nextRequest();
    if (args === undefined) return false;
    const outcome = this.engine.dispatcher.execute(this.client, args);
    if (outcome === PENDING) this.isAwaitingReply = true;
    else if (this.client.command === undefined && HTTP_WORDS.test(args[0])) this.dropHttp();
    else this.answer(outcome);
    return true;
  }

  private nextRequest(): Bytes[] | undefined {
    const { parser } = this;
    parser.isRestricted = !this.client.isAuthenticated && this.engine.requiresAuth;
    try {
      return parser.next();
    } catch (thrown) {
      if (!(thrown instanceof ProtocolError)) throw thrown;
      this.refuse(error(`Protocol error: ${thrown.message}`));
      return undefined;
    }
  }

  private answer(reply: Reply): void {
    const { client } = this;
    if (client.replyMode === 'on') {
      if (client.kind !== 'replica') this.output.answer(reply);
    } else if (client.replyMode !== 'off') client.replyMode = client.replyMode === 'skip' ? 'on' : 'skip';
  }

  /** A web page can make a browser post to loopback, with commands in the body. */
  private dropHttp(): void {
    this.engine.log('warning', `Closing the client at ${this.address}: it speaks HTTP, which may be an attack.`);
    this.close();
  }

  private finish(): void {
    this.isClosing = true;
    if (this.client.isClosed) return;
    this.output.end();
    this.engine.disconnect(this.client);
  }
}
