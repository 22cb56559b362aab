import type { Socket } from 'node:net';
import type { Client, Link } from '../../engine/client.js';
import { PENDING } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { error, type Reply } from '../../protocol/reply.js';
import type { ReplyWriter } from '../../protocol/reply-writer.js';
import { ProtocolError, RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, isGreeting, isHousekeeping } from '../commands.js';

/** Hears what happens on a connection, and says whether its commands must wait for their turn. */
export interface WireOwner {
  readonly isHolding: boolean;
  ranUnheld(args: Bytes[]): void;
  /** `isPush` is for what no command asked for. */
  answered(wire: Wire, reply: Reply, isPush: boolean): void;
  /** The engine has let go of the connection. `wasWaiting` if it was blocked or subscribed. */
  left(wire: Wire, wasWaiting: boolean): void;
}

/**
 * The server's end of one connection. It holds each command until it is told to run it, and knows the client's
 * end too, so it can tell that nothing is on the way in either direction.
 */
export class Wire implements Link {
  readonly isLocal = true;
  readonly inputBytes = 0;
  readonly outputBytes = 0;
  readonly address: string;
  readonly localAddress: string;
  readonly held: Bytes[][] = [];
  client!: Client;
  /** The command that has begun and not been answered: it is blocked, or a long script. */
  running: Bytes[] | undefined = undefined;
  /** Its replies are dropped, and it is cut once the commands that have arrived have run. */
  isDeaf = false;
  isGreeting = true;
  private readonly greeting: Bytes[][] = [];
  private readonly parser = new RequestParser();
  private isEnding = false;
  private isExecuting = false;
  /** `peer.closed` is set before the client has heard of it. */
  private isPeerClosed: boolean;

  constructor(
    private readonly socket: Socket,
    readonly peer: Socket,
    private readonly owner: WireOwner,
    private readonly writer: ReplyWriter,
    engine: Engine,
  ) {
    this.address = `${socket.remoteAddress}:${socket.remotePort}`;
    this.localAddress = `${socket.localAddress}:${socket.localPort}`;
    this.moveTo(engine);
    socket.on('data', (chunk: Buffer) => this.receive(chunk));
    socket.on('close', () => this.proceed());
    this.isPeerClosed = peer.closed;
    peer.once('close', () => {
      this.isPeerClosed = true;
    });
  }

  get next(): Bytes[] | undefined {
    return this.running === undefined ? this.held[0] : undefined;
  }

  get isGone(): boolean {
    return this.client.isClosed && this.isPeerClosed;
  }

  /** Whether each end has seen all that the other did. */
  get isQuiet(): boolean {
    const { socket, peer } = this;
    if (!socket.writable || !peer.writable) return socket.closed && this.isPeerClosed;
    return peer.bytesWritten === socket.bytesRead && socket.bytesWritten === peer.bytesRead;
  }

  /** Joins another engine as the connection that it was after its handshake. */
  moveTo(engine: Engine): void {
    this.client?.engine.disconnect(this.client);
    this.client = engine.connect(this);
    for (const args of this.greeting) engine.dispatcher.execute(this.client, args);
  }

  runNext(): void {
    const args = this.held.shift()!;
    this.running = args;
    this.isExecuting = true;
    const outcome = this.client.engine.dispatcher.execute(this.client, args);
    this.isExecuting = false;
    if (outcome !== PENDING) this.complete(outcome);
    if (this.isEnding) this.close();
  }

  /** Runs what need not wait for a turn. Gives true if anything happened. */
  proceed(): boolean {
    let hasRun = false;
    for (let args = this.next; args !== undefined; args = this.next) {
      const { engine, transaction } = this.client;
      const name = commandNameOf(engine, args);
      this.isGreeting &&= isGreeting(name);
      const isFree = this.isGreeting || (transaction === undefined && isHousekeeping(name));
      if (!isFree && this.owner.isHolding) break;
      if (!this.isGreeting) this.owner.ranUnheld(args);
      else if (name !== 'info') this.greeting.push(args);
      this.runNext();
      hasRun = true;
    }
    const isOver = (this.isDeaf || this.socket.destroyed) && this.next === undefined && !this.client.isClosed;
    if (isOver) this.close();
    return hasRun || isOver;
  }

  complete(reply: Reply): void {
    const { client } = this;
    this.owner.answered(this, reply, false);
    this.running = undefined;
    if (client.replyMode === 'on') this.write(reply);
    else if (client.replyMode !== 'off') client.replyMode = client.replyMode === 'skip' ? 'on' : 'skip';
  }

  send(reply: Reply): void {
    this.owner.answered(this, reply, true);
    this.write(reply);
  }

  close(): void {
    const { client } = this;
    this.isEnding = true;
    if (this.isExecuting || client.isClosed) return;
    this.owner.left(this, client.wait !== undefined || client.subscriptionCount > 0);
    this.held.length = 0;
    this.running = undefined;
    client.engine.disconnect(client);
    this.socket.destroySoon();
  }

  /** Ends both ends without the client noticing, so that it neither reconnects nor raises an error. */
  vanish(): void {
    this.close();
    this.socket.destroy();
    for (const event of ['data', 'end', 'error', 'timeout', 'close']) this.peer.removeAllListeners(event);
    this.peer.on('error', () => {}).destroy();
  }

  private write(reply: Reply): void {
    if (this.isDeaf || !this.socket.writable) return;
    this.writer.write(reply, this.client.protocol);
    for (const chunk of this.writer.take()) this.socket.write(chunk);
  }

  private receive(chunk: Buffer): void {
    if (this.client.isClosed || this.isDeaf) return;
    const { parser } = this;
    parser.feed(chunk);
    try {
      for (let args = parser.next(); args !== undefined; args = parser.next()) this.held.push(args);
    } catch (thrown) {
      if (!(thrown instanceof ProtocolError)) throw thrown;
      this.write(error(`Protocol error: ${thrown.message}`));
      this.close();
    }
    parser.release();
    this.proceed();
  }
}
