import type { Socket } from 'node:net';
import { BLOCKED } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { RequestPump } from '../../engine/request-pump.js';
import { endsOf } from '../../node/net/socket-transport.js';
import { error, type Reply } from '../../protocol/reply.js';
import type { ReplyWriter } from '../../protocol/reply-writer.js';
import { ProtocolError, RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, isGreeting, isHousekeeping } from '../commands.js';

/** Hears what happens on a connection, and says whether its commands must wait for their turn. */
export interface LinkOwner {
  readonly isHolding: boolean;
  ranUnheld(args: Bytes[]): void;
  /** `isPush` is for what no command asked for. */
  answered(link: HeldLink, reply: Reply, isPush: boolean): void;
  /** The engine has let go of the connection. `wasWaiting` if it was blocked or subscribed. */
  left(link: HeldLink, wasWaiting: boolean): void;
}

/**
 * The server's end of one connection. It holds each command until it is told to run it, and knows the client's
 * end too, so it can tell that nothing is on the way in either direction.
 */
export class HeldLink extends RequestPump {
  readonly held: Bytes[][] = [];
  /** The command that has begun and not been answered: it is blocked, or a long script. */
  running: Bytes[] | undefined = undefined;
  /** Its replies are dropped, and it is cut once the commands that have arrived have run. */
  isDeaf = false;
  isGreeting = true;
  private readonly greeting: Bytes[][] = [];
  private readonly parser = new RequestParser();
  /** `peer.closed` is set before the client has heard of it. */
  private isPeerClosed: boolean;

  constructor(
    private readonly socket: Socket,
    readonly peer: Socket,
    private readonly owner: LinkOwner,
    private readonly writer: ReplyWriter,
    engine: Engine,
  ) {
    super(engine, endsOf(socket));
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
    this.client.engine.disconnect(this.client);
    this.client = engine.connect(this);
    for (const args of this.greeting) engine.dispatcher.execute(this.client, args);
  }

  runNext(): void {
    const args = this.takeNext();
    this.settle(this.execute(args), args);
  }

  /** Runs what need not wait for a turn. Gives true if anything happened. */
  proceed(): boolean {
    const heldCount = this.held.length;
    this.pump();
    const isOver = (this.isDeaf || this.socket.destroyed) && this.next === undefined && !this.client.isClosed;
    if (isOver) this.close();
    return this.held.length < heldCount || isOver;
  }

  send(reply: Reply): void {
    this.owner.answered(this, reply, true);
    this.write(reply);
  }

  /** Ends both ends without the client noticing, so that it neither reconnects nor raises an error. */
  vanish(): void {
    this.close();
    this.socket.destroy();
    for (const event of ['data', 'end', 'error', 'timeout', 'close']) this.peer.removeAllListeners(event);
    this.peer.on('error', () => {}).destroy();
  }

  protected nextRequest(): Bytes[] | undefined {
    const args = this.next;
    if (args === undefined) return undefined;
    const { engine, transaction } = this.client;
    this.isGreeting &&= isGreeting(engine, args);
    const isFree = this.isGreeting || (transaction === undefined && isHousekeeping(engine, args));
    if (!isFree && this.owner.isHolding) return undefined;
    if (!this.isGreeting) this.owner.ranUnheld(args);
    else if (commandNameOf(engine, args) !== 'info') this.greeting.push(args);
    return this.takeNext();
  }

  protected answer(reply: Reply): void {
    this.owner.answered(this, reply, false);
    this.running = undefined;
    if (this.passesReplyMode()) this.write(reply);
  }

  protected hangUp(): void {
    this.owner.left(this, this.client.pending === BLOCKED || this.client.subscriptionCount > 0);
    this.held.length = 0;
    this.running = undefined;
    this.socket.destroySoon();
  }

  /** Only the stage lets it go on, so that a schedule repeats exactly. */
  protected override pumpSoon(): void {}

  private takeNext(): Bytes[] {
    this.running = this.held.shift()!;
    return this.running;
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
