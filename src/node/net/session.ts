import { BLOCKED } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { RequestPump } from '../../engine/request-pump.js';
import { ErrorReply, error, type Reply } from '../../protocol/reply.js';
import { ProtocolError, RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';
import type { FlushQueue } from './flush-queue.js';
import { LookAhead } from './look-ahead.js';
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
export class Session extends RequestPump implements Receiver {
  readonly output: Output;
  private readonly parser = new RequestParser(
    (count) => !this.engine.memory.isMemoryLow(count * RUNNING_ARGUMENT_BYTES),
  );
  private readonly lookAhead = new LookAhead(this.parser);
  private isBackedUp = false;
  private hasInputEnded = false;
  private afterReply: Reply[] | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    transport: Transport,
    private readonly flushQueue?: FlushQueue,
  ) {
    super(engine, transport.ends);
    this.output = new Output(this.client, transport, () => this.isBackedUp && this.pumpSoon());
    transport.start(this);
  }

  override get inputBytes(): number {
    return this.parser.pendingBytes;
  }

  override get outputBytes(): number {
    return this.output.length;
  }

  send(reply: Reply): void {
    if (this.client.isClosed) return;
    this.output.push(reply);
    this.pumpSoon();
  }

  sendAfterReply(reply: Reply): void {
    if (!this.isAnswering) this.send(reply);
    else if (this.afterReply === undefined) this.afterReply = [reply];
    else this.afterReply.push(reply);
  }

  onData(chunk: Buffer, length: number): void {
    if (this.isClosing) return;
    const { engine, parser } = this;
    engine.stats.inputBytes += length;
    engine.stats.reads++;
    this.client.receivedBytes += length;
    this.client.lastActiveAtMs = engine.coarseNowMs;
    parser.feed(chunk, length);
    this.pump();
    parser.release();
    if (parser.pendingBytes + (this.client.transaction?.bytes ?? 0) > engine.settings['client-query-buffer-limit']) {
      engine.log('warning', `Closing the client at ${this.address}: its requests passed client-query-buffer-limit.`);
      engine.stats.inputLimitDisconnections++;
      this.refuse(error('requests waiting to run passed client-query-buffer-limit'));
    } else if (parser.pendingBytes >= LARGE_INPUT_BYTES && engine.memory.isMemoryLow(0, 2 * parser.pendingBytes)) {
      // What waits is copied twice more: into one buffer, and then into strings.
      engine.log('warning', `Closing the client at ${this.address}: its requests do not fit in memory.`);
      this.refuse(NO_ROOM_FOR_INPUT);
    }
  }

  onDrained(): void {
    this.output.drained.emit();
    this.pump();
  }

  onEnd(): void {
    this.hasInputEnded = true;
    this.pump();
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

  protected override pump(): void {
    const { client, engine, output } = this;
    if (client.isClosed || client.isRunning) return;
    this.isBackedUp = output.length >= OUTPUT_HIGH_WATER_BYTES;
    super.pump();
    if (this.afterReply !== undefined) this.releasePushes();
    if (client.isClosed) return;
    const isStarved = client.pending === undefined && !this.isBackedUp;
    // A client that left while blocked must not be handed an element.
    if (this.hasInputEnded && (isStarved || client.pending === BLOCKED)) this.close();
    else if (this.flushQueue !== undefined && engine.barrier.isOpen) this.flushQueue.add(output);
    else output.flush();
  }

  protected nextRequest(): Bytes[] | undefined {
    if (!this.hasRoom()) return undefined;
    const { parser } = this;
    parser.maxBulkBytes = this.engine.settings['proto-max-bulk-len'];
    parser.isRestricted = !this.client.isAuthenticated && this.engine.requiresAuth;
    try {
      return this.lookAhead.next(this.client);
    } catch (thrown) {
      if (!(thrown instanceof ProtocolError)) throw thrown;
      this.refuse(error(`Protocol error: ${thrown.message}`));
      return undefined;
    }
  }

  protected answer(reply: Reply, request: Bytes[]): void {
    const { client } = this;
    if (client.command === undefined && HTTP_WORDS.test(request[0])) this.dropHttp();
    else if (this.passesReplyMode() && client.kind !== 'replica') this.output.answer(reply);
    if (this.afterReply !== undefined) this.releasePushes();
  }

  protected hangUp(): void {
    this.output.end();
  }

  private releasePushes(): void {
    for (const reply of this.afterReply!) this.output.push(reply);
    this.afterReply = undefined;
  }

  private hasRoom(): boolean {
    if (this.output.unflushedBytes >= FLUSH_BYTES) {
      this.output.flush();
      this.isBackedUp = this.output.length >= OUTPUT_HIGH_WATER_BYTES;
    }
    return !this.isBackedUp && !this.client.isClosed;
  }

  /** A web page can make a browser post to loopback, with commands in the body. */
  private dropHttp(): void {
    this.engine.log('warning', `Closing the client at ${this.address}: it speaks HTTP, which may be an attack.`);
    this.close();
  }
}
