import { isPending } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import { RequestPump } from '../engine/request-pump.js';
import { NO_ROOM, requireRoomForBytes } from '../engine/room.js';
import { ErrorReply, error, ListReply, type ProtocolVersion, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { inMicrotask } from '../support/microtask.js';
import { Signal } from '../support/signal.js';
import { type Decode, toReplyError, toValue } from './conversion.js';
import type { Pacer } from './pacer.js';
import type { ReplyValue } from './types.js';

interface Call {
  readonly args: Bytes[];
  readonly decode: Decode<unknown>;
  readonly needsMulti: boolean;
  readonly resolve: (value: unknown) => void;
  readonly reject: (reason: Error) => void;
}

/** With more calls unanswered than this, the memory that they hold is watched. */
const LARGE_BACKLOG = 1024;
/** What a waiting call takes beside its arguments, and a decoded string beside its bytes. */
const CALL_BYTES = 512;
const DECODED_BYTES = 128;
const TOO_MANY_CALLS = new ErrorReply('OOM the connection was closed, since its waiting calls do not fit in memory.');
const NO_MULTI = error('MULTI was refused, so the transaction did not run');

/** A connection with no socket: calls run in order, and at once unless an earlier one is still waiting. */
export class LocalLink extends RequestPump {
  /** Messages and MONITOR lines, each in a microtask of its own. */
  readonly pushed = new Signal<[Reply]>();
  readonly decodedBytes = DECODED_BYTES;
  private calls: (Call | undefined)[] = [];
  /** The call that is running or waiting for its reply. */
  private head = 0;
  /** Replies that wait for the event loop to turn, when the pacer has asked for that. */
  private paced: (() => void)[] | undefined = undefined;
  /** Calls that have run, and whose replies wait for the disk or the pacer. */
  private heldCount = 0;
  /** One for all calls, since there may be millions. */
  private closedError: Error | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    private readonly pacer: Pacer,
  ) {
    super(engine, 'embedded');
  }

  call<Text>(args: Bytes[], decode: Decode<Text>): Promise<ReplyValue<Text>> {
    if (this.calls.length + this.heldCount >= LARGE_BACKLOG) this.limitBacklog(args);
    if (this.isClosing) return Promise.reject(this.whyClosed());
    if (this.calls.length > 0) return this.enqueue(args, decode);
    if (this.pacer.isDue()) this.pace();
    this.client.lastActiveAtMs = this.engine.coarseNowMs;
    const outcome = this.execute(args);
    if (!isPending(outcome) && this.engine.barrier.isOpen && this.paced === undefined && !this.isClosing) {
      if (outcome instanceof ErrorReply) return Promise.reject(toReplyError(outcome));
      const value = this.convert(outcome, this.client.protocol, decode);
      return value === undefined ? Promise.reject(toReplyError(NO_ROOM)) : Promise.resolve(value);
    }
    const promise = this.enqueue(args, decode);
    this.settle(outcome, args);
    return promise;
  }

  /** For a command that follows a MULTI. If that was refused, the command must not run by itself. */
  callInMulti<Text>(args: Bytes[], decode: Decode<Text>): Promise<ReplyValue<Text>> {
    if (this.calls.length > 0) return this.enqueue(args, decode, true);
    if (this.client.transaction !== undefined || this.isClosing) return this.call(args, decode);
    const promise = this.enqueue(args, decode);
    this.answer(NO_MULTI);
    return promise;
  }

  send(reply: Reply): void {
    this.whenDue((failure) => {
      if (failure === undefined) inMicrotask(() => this.pushed.emit(reply));
    });
  }

  protected nextRequest(): Bytes[] | undefined {
    const { client } = this;
    while (this.calls[this.head]?.needsMulti && client.transaction === undefined) this.answer(NO_MULTI);
    if (this.calls.length === 0) return undefined;
    client.lastActiveAtMs = this.engine.coarseNowMs;
    return this.calls[this.head]!.args;
  }

  protected hangUp(): void {
    for (const call of this.calls.splice(0)) call?.reject(this.whyClosed());
  }

  private whyClosed(): Error {
    this.closedError ??= new Error('The connection is closed');
    return this.closedError;
  }

  private limitBacklog(args: Bytes[]): void {
    // A loop that never awaits cannot let the event loop turn. Its latest replies are still paced.
    for (const deliver of this.paced?.splice(0) ?? []) deliver();
    if (this.isClosing || this.calls.length + this.heldCount < LARGE_BACKLOG) return;
    if (this.engine.memory.hasRoomToKeep(args.reduce((sum, arg) => sum + arg.length, CALL_BYTES))) return;
    // Refusing one call alone could leave a hole in a transaction.
    this.closedError = toReplyError(TOO_MANY_CALLS);
    this.close();
  }

  /** Gives undefined if it does not fit: a list can name one large value many times, and each may be copied. */
  private convert<Text>(reply: Reply, protocol: ProtocolVersion, decode: Decode<Text>): ReplyValue<Text> | undefined {
    if (!Array.isArray(reply) && !(reply instanceof ListReply)) return toValue(reply, protocol, decode);
    const { client } = this;
    try {
      return toValue(reply, protocol, (bytes) => {
        requireRoomForBytes(client, DECODED_BYTES + bytes.length);
        return decode(bytes);
      });
    } catch (thrown) {
      if (thrown !== NO_ROOM) throw thrown;
      return undefined;
    }
  }

  /** Only replies wait. A call that nobody awaits has still run by the time that it returns. */
  private pace(): void {
    if (this.paced !== undefined) return;
    const paced: (() => void)[] = [];
    this.paced = paced;
    this.engine.platform.defer(() => {
      this.paced = undefined;
      for (const deliver of paced) deliver();
    });
  }

  private enqueue<Text>(args: Bytes[], decode: Decode<Text>, needsMulti = false): Promise<ReplyValue<Text>> {
    return new Promise((resolve, reject) => {
      this.calls.push({ args, decode, needsMulti, resolve: resolve as Call['resolve'], reject });
    });
  }

  protected answer(reply: Reply): void {
    if (this.client.isClosed) return;
    const { decode, resolve, reject } = this.calls[this.head]!;
    const { protocol } = this.client;
    this.calls[this.head++] = undefined;
    if (this.head * 2 >= this.calls.length) {
      this.calls = this.calls.slice(this.head);
      this.head = 0;
    }
    this.heldCount++;
    this.whenDue((failure) => {
      this.heldCount--;
      const final = failure ?? reply;
      const value = final instanceof ErrorReply ? undefined : this.convert(final, protocol, decode);
      if (value !== undefined) resolve(value);
      else reject(toReplyError(final instanceof ErrorReply ? final : NO_ROOM));
    });
  }

  private whenDue(callback: (failure: ErrorReply | undefined) => void): void {
    const { barrier } = this.engine;
    const deliver = (failure: ErrorReply | undefined): void => {
      if (this.paced === undefined) callback(failure);
      else this.paced.push(() => callback(failure));
    };
    if (barrier.isOpen) deliver(undefined);
    else barrier.wait(deliver);
  }
}
