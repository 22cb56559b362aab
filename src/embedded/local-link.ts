import type { Client, Link } from '../engine/client.js';
import { PENDING } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import { ErrorReply, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import { type Decode, toReplyError, toValue } from './conversion.js';
import type { Pacer } from './pacer.js';
import type { ReplyValue } from './types.js';

interface Call {
  readonly args: Bytes[];
  readonly decode: Decode<unknown>;
  readonly resolve: (value: unknown) => void;
  readonly reject: (reason: Error) => void;
}

const closedError = (): Error => new Error('The connection is closed');

/** A connection with no socket: calls run in order, and at once unless an earlier one is still waiting. */
export class LocalLink implements Link {
  readonly localAddress = 'embedded:0';
  readonly isLocal = true;
  readonly inputBytes = 0;
  readonly outputBytes = 0;
  /** Messages and MONITOR lines, each in a microtask of its own. */
  readonly pushed = new Signal<[Reply]>();
  private readonly client: Client;
  private calls: (Call | undefined)[] = [];
  /** The call that is running or waiting for its reply. */
  private head = 0;
  /** Replies that wait for the event loop to turn, when the pacer has asked for that. */
  private paced: (() => void)[] | undefined = undefined;
  private isRunning = false;
  private isClosing = false;

  constructor(
    private readonly engine: Engine,
    private readonly pacer: Pacer,
  ) {
    this.client = engine.connect(this);
  }

  get address(): string {
    return `embedded:${this.client.id}`;
  }

  call<Text>(args: Bytes[], decode: Decode<Text>): Promise<ReplyValue<Text>> {
    if (this.isClosing) return Promise.reject(closedError());
    if (this.calls.length > 0) return this.enqueue(args, decode);
    if (this.pacer.isDue()) this.pace();
    const outcome = this.execute(args);
    if (outcome !== PENDING && this.engine.barrier.isOpen && this.paced === undefined && !this.isClosing) {
      if (outcome instanceof ErrorReply) return Promise.reject(toReplyError(outcome));
      return Promise.resolve(toValue(outcome, this.client.protocol, decode));
    }
    const promise = this.enqueue(args, decode);
    if (outcome !== PENDING) this.answer(outcome);
    if (this.isClosing) this.close();
    return promise;
  }

  complete(reply: Reply): void {
    if (this.client.isClosed) return;
    this.answer(reply);
    if (this.isClosing) this.close();
    else if (this.calls.length > 0) queueMicrotask(() => this.runQueued());
  }

  send(reply: Reply): void {
    this.whenDue((failure) => {
      if (failure === undefined) queueMicrotask(() => this.pushed.emit(reply));
    });
  }

  close(): void {
    this.isClosing = true;
    if (this.isRunning || this.engine.dispatcher.continued === this.client) return;
    this.engine.disconnect(this.client);
    for (const call of this.calls.splice(0)) call?.reject(closedError());
  }

  private execute(args: Bytes[]): Reply | typeof PENDING {
    this.client.lastActiveAtMs = this.engine.coarseNowMs;
    this.isRunning = true;
    const outcome = this.engine.dispatcher.execute(this.client, args);
    this.isRunning = false;
    return outcome;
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

  private enqueue<Text>(args: Bytes[], decode: Decode<Text>): Promise<ReplyValue<Text>> {
    return new Promise((resolve, reject) => {
      this.calls.push({ args, decode, resolve: resolve as Call['resolve'], reject });
    });
  }

  private runQueued(): void {
    while (this.calls.length > 0) {
      const outcome = this.execute(this.calls[this.head]!.args);
      if (outcome !== PENDING) this.answer(outcome);
      if (this.isClosing) this.close();
      if (outcome === PENDING) return;
    }
  }

  private answer(reply: Reply): void {
    const { decode, resolve, reject } = this.calls[this.head]!;
    const { protocol } = this.client;
    this.calls[this.head++] = undefined;
    if (this.head * 2 >= this.calls.length) {
      this.calls = this.calls.slice(this.head);
      this.head = 0;
    }
    this.whenDue((failure) => {
      const final = failure ?? reply;
      if (final instanceof ErrorReply) reject(toReplyError(final));
      else resolve(toValue(final, protocol, decode));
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
