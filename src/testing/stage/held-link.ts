import { BLOCKED } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { RequestPump } from '../../engine/request-pump.js';
import { error, type Reply } from '../../protocol/reply.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import { ProtocolError, RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, isGreeting, isHousekeeping } from '../commands.js';
import type { Wire } from './wire.js';

/** In place of an actor's index. */
export const NOBODY = -1;

/** Hears what happens on a connection, and says whether its commands must wait for their turn. */
export interface LinkOwner {
  readonly isHolding: boolean;
  /** The actor on whose behalf commands arrive now. */
  readonly mover: number;
  ranUnheld(args: Bytes[]): void;
  /** `isPush` is for what no command asked for. */
  answered(link: HeldLink, reply: Reply, isPush: boolean): void;
  /** The engine has let go of the connection. `wasWaiting` if it was blocked or subscribed. */
  left(link: HeldLink, wasWaiting: boolean): void;
}

const ABANDONED = error('the schedule has ended');

/** The server's end of one connection. It holds each command until it is told to run it. */
export class HeldLink extends RequestPump {
  readonly held: Bytes[][] = [];
  /** The command that has begun and not been answered: it is blocked, or a long script. */
  running: Bytes[] | undefined = undefined;
  /** Its replies are dropped, and it is cut once the commands that have arrived have run. */
  isDeaf = false;
  isGreeting = true;
  readonly greeting: Bytes[][] = [];
  private readonly parser = new RequestParser();
  private readonly writer = new ReplyWriter();
  private readonly senders = new WeakMap<Bytes[], number>();
  private lastSender: number;

  constructor(
    readonly wire: Wire,
    public owner: LinkOwner,
    engine: Engine,
  ) {
    super(engine, wire.ends);
    this.lastSender = owner.mover;
    wire.start(
      (chunk) => this.receive(chunk),
      () => this.proceed(),
    );
  }

  get next(): Bytes[] | undefined {
    return this.running === undefined ? this.held[0] : undefined;
  }

  /** The actor whose command is first in line, or else was the last to run. */
  get sender(): number {
    return this.senders.get(this.running ?? this.held[0]) ?? this.lastSender;
  }

  get isGone(): boolean {
    return this.client.isClosed && this.wire.isPeerClosed;
  }

  holdsFor(actor: number): boolean {
    return this.held.some((args) => this.senders.get(args) === actor);
  }

  /** Joins another engine, as the connection that these commands make of a new one. */
  moveTo(engine: Engine, commands: readonly Bytes[][] = this.greeting): void {
    this.client.engine.disconnect(this.client);
    this.client = engine.connect(this);
    this.isDeaf = true;
    for (const args of commands) engine.dispatcher.execute(this.client, args);
    this.isDeaf = false;
    this.lastSender = NOBODY;
  }

  /** Answers what is left with errors, so that a client that lives on matches later replies rightly. */
  abandon(): void {
    for (let left = this.held.splice(0).length + Number(this.running !== undefined); left > 0; left--) {
      this.write(ABANDONED);
    }
    this.running = undefined;
    this.client.engine.blocking.cancel(this.client);
    this.client.pending = undefined;
  }

  runNext(): void {
    const args = this.takeNext();
    this.settle(this.execute(args), args);
  }

  /** Runs what need not wait for a turn. Gives true if anything happened. */
  proceed(): boolean {
    const heldCount = this.held.length;
    this.pump();
    const isOver = (this.isDeaf || this.wire.isClosed) && this.next === undefined && !this.client.isClosed;
    if (isOver) this.close();
    return this.held.length < heldCount || isOver;
  }

  send(reply: Reply): void {
    this.owner.answered(this, reply, true);
    this.write(reply);
  }

  vanish(): void {
    this.close();
    this.wire.vanish();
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
    this.wire.end();
  }

  /** Only the stage lets it go on, so that a schedule repeats exactly. */
  protected override pumpSoon(): void {}

  private takeNext(): Bytes[] {
    this.lastSender = this.sender;
    this.running = this.held.shift()!;
    return this.running;
  }

  private write(reply: Reply): void {
    if (this.isDeaf) return;
    this.writer.write(reply, this.client.protocol);
    for (const chunk of this.writer.take()) this.wire.write(chunk);
  }

  private receive(chunk: Buffer): void {
    if (this.client.isClosed || this.isDeaf) return;
    const { parser } = this;
    parser.feed(chunk);
    try {
      for (let args = parser.next(); args !== undefined; args = parser.next()) {
        this.held.push(args);
        this.senders.set(args, this.owner.mover);
      }
    } catch (thrown) {
      if (!(thrown instanceof ProtocolError)) throw thrown;
      this.write(error(`Protocol error: ${thrown.message}`));
      this.close();
    }
    parser.release();
    this.proceed();
  }
}
