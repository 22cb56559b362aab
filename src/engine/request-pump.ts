import type { Reply } from '../protocol/reply.js';
import { coalesced } from '../support/async.js';
import type { Bytes } from '../support/bytes.js';
import { inMicrotask } from '../support/microtask.js';
import type { Client, ClientKind, Link } from './client.js';
import { isPending, type Outcome } from './command.js';
import type { Engine } from './engine.js';

/** The addresses of a socket, or the name of a place inside the process. */
export type Ends = Pick<Link, 'address' | 'localAddress' | 'isLocal'> | 'embedded' | 'playground';

/**
 * What every connection does: it runs its requests in order, stops at one that is pending, and never closes in the
 * middle of its own command. A subclass says where requests come from and where replies go.
 */
export abstract class RequestPump implements Link {
  readonly address: string;
  readonly localAddress: string;
  readonly isLocal: boolean;
  client: Client;
  protected isClosing = false;
  private pendingRequest: Bytes[] | undefined = undefined;
  private readonly pumpLater = coalesced(inMicrotask, () => this.pump());

  constructor(engine: Engine, ends: Ends, kind?: ClientKind) {
    this.client = engine.connect(this, kind);
    const isInProcess = typeof ends === 'string';
    this.address = isInProcess ? `${ends}:${this.client.id}` : ends.address;
    this.localAddress = isInProcess ? `${ends}:0` : ends.localAddress;
    this.isLocal = isInProcess || ends.isLocal;
  }

  get inputBytes(): number {
    return 0;
  }

  get outputBytes(): number {
    return 0;
  }

  abstract send(reply: Reply): void;
  /** The request to run now, if there is one. It is asked for only once the one before it has been answered. */
  protected abstract nextRequest(): Bytes[] | undefined;
  /** A suspended command runs to its end, so its reply may come after the connection has closed. */
  protected abstract answer(reply: Reply, request: Bytes[]): void;
  /** Called once, just before the engine lets go of the client. */
  protected abstract hangUp(): void;

  complete(reply: Reply): void {
    const request = this.pendingRequest!;
    this.pendingRequest = undefined;
    this.settle(reply, request);
    this.pumpSoon();
  }

  onStillPending(): void {
    this.pump();
  }

  close(): void {
    const { client } = this;
    this.isClosing = true;
    if (client.isRunning || client.isClosed) return;
    this.hangUp();
    client.engine.disconnect(client);
  }

  /** A request is running, or has just ended after a wait and is not yet answered. */
  protected get isAnswering(): boolean {
    return this.client.isRunning || (this.pendingRequest !== undefined && this.client.pending === undefined);
  }

  /** Runs requests until none is left, one is pending, or the connection closes. */
  protected pump(): void {
    const { client } = this;
    if (client.isRunning) return;
    const { dispatcher } = client.engine;
    client.isRunning = true;
    try {
      while (client.pending === undefined && !this.isClosing && !client.isClosed) {
        const request = this.nextRequest();
        if (request === undefined) break;
        this.settle(dispatcher.execute(client, request), request);
      }
    } finally {
      client.isRunning = false;
    }
    if (this.isClosing) this.close();
  }

  protected pumpSoon(): void {
    if (!this.client.isRunning) this.pumpLater();
  }

  /** Runs one request that nothing is ahead of. `settle` must follow if it is pending or the connection is closing. */
  protected execute(request: Bytes[]): Outcome {
    const { client } = this;
    client.isRunning = true;
    try {
      return client.engine.dispatcher.execute(client, request);
    } finally {
      client.isRunning = false;
    }
  }

  protected settle(outcome: Outcome, request: Bytes[]): void {
    if (isPending(outcome)) this.pendingRequest = request;
    else this.answer(outcome, request);
    if (this.isClosing) this.close();
  }

  /** Whether CLIENT REPLY lets this reply out. A connection that obeys it asks once for each reply. */
  protected passesReplyMode(): boolean {
    const { client } = this;
    if (client.replyMode === 'on') return true;
    if (client.replyMode !== 'off') client.replyMode = client.replyMode === 'skip' ? 'on' : 'skip';
    return false;
  }
}
