import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import type { Bytes } from '../../support/bytes.js';
import { isRemembered } from '../commands.js';
import { Activity } from './activity.js';
import { Wire, type WireOwner } from './wire.js';

export type Listener = Pick<WireOwner, 'answered' | 'left'>;

/** Keeps a client and its connections from one schedule to the next: an actor's, or that of `setup` and `check`. */
export class ClientOwner implements WireOwner {
  isHolding = false;
  activity = new Activity();
  wires: Wire[] = [];
  client: unknown = undefined;
  hasClient = false;
  /** Its client may differ from a new one, so the next schedule must not get it. */
  isSpent = false;
  /** It was left in the middle of its work. */
  isUnfinished = false;
  /** It has been seen to wait for something that only another actor brings about. */
  waitsForOthers = false;
  unheldCount = 0;
  listener: Listener | undefined = undefined;
  private readonly writer = new ReplyWriter();
  private firstWires: Wire[] = [];

  constructor(
    readonly name: string,
    readonly index: number,
    private readonly currentEngine: () => Engine,
  ) {}

  get isQuiet(): boolean {
    return !this.activity.isBusy && this.wires.every((wire) => wire.isQuiet);
  }

  /** Whether it has a connection in use to some other server. */
  get talksToOthers(): boolean {
    return [...this.activity.otherSockets].some(isInUse);
  }

  /** An idle connection of a pool may stay; any other that was opened along the way would pile up. */
  get isReusable(): boolean {
    const isClean = (wire: Wire): boolean =>
      !wire.client.isClosed &&
      wire.client.transaction === undefined &&
      wire.running === undefined &&
      (this.firstWires.includes(wire) || !isInUse(wire.peer));
    return !this.isSpent && !this.isUnfinished && this.activity.liveTimers().length === 0 && this.wires.every(isClean);
  }

  addWire(socket: Socket, peer: Socket): void {
    this.wires.push(new Wire(socket, peer, this, this.writer, this.currentEngine()));
  }

  adopt(client: unknown): void {
    this.client = client;
    this.hasClient = true;
    // A cut connection is an 'error' event, which ends the process if nobody listens.
    (client as Partial<EventEmitter> | undefined)?.on?.('error', () => {});
  }

  /** What `connect` did to the server would be missing under a reused client. */
  noteConnected(): void {
    this.isSpent ||= this.unheldCount > 0;
    this.firstWires = [...this.wires];
    for (const wire of this.wires) wire.isGreeting = false;
  }

  noteCommand(args: Bytes[]): void {
    this.isSpent ||= isRemembered(this.currentEngine().commands.resolve(args));
  }

  ranUnheld(args: Bytes[]): void {
    this.unheldCount++;
    this.noteCommand(args);
  }

  answered(wire: Wire, reply: Reply, isPush: boolean): void {
    this.isSpent ||= isPush;
    this.listener?.answered(wire, reply, isPush);
  }

  left(wire: Wire, wasWaiting: boolean): void {
    this.isSpent ||= this.firstWires.includes(wire);
    this.listener?.left(wire, wasWaiting);
  }

  /** Runs what need not wait for a turn. Gives true if anything happened. */
  proceed(): boolean {
    let hasRun = false;
    for (const wire of this.wires) hasRun = wire.proceed() || hasRun;
    if (this.wires.some((wire) => wire.isGone)) this.wires = this.wires.filter((wire) => !wire.isGone);
    return hasRun;
  }

  /** Drops all that is left of its client. */
  forgetClient(): void {
    for (const wire of this.wires.splice(0)) wire.vanish();
    this.activity.end();
    this.activity = new Activity();
    this.client = undefined;
    this.hasClient = this.isSpent = this.isUnfinished = false;
    this.unheldCount = 0;
  }
}

/** Pools take the reference off their idle sockets. A socket shows that only on its handle. */
const isInUse = (socket: Socket): boolean =>
  (socket as { _handle?: { hasRef?(): boolean } })._handle?.hasRef?.() ?? false;
