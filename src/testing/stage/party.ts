import type { EventEmitter } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf } from '../commands.js';
import { Activity } from './activity.js';
import { silence, Wire, type WireOwner } from './wire.js';

const HOST = '127.0.0.1';
/** Clients remember these: which scripts they have sent, their database, their subscriptions, a cache. */
const REMEMBERED =
  /^(eval|fcall|script|function|select$|hello$|auth$|reset$|monitor$|client\|(?!info)|[ps]?subscribe$)/;

export type Listener = Pick<WireOwner, 'answered' | 'left'>;

/** An actor, or the host that runs `setup` and `check`. It has a port of its own, which tells whose a connection is. */
export class Party implements WireOwner {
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
  port = 0;
  private readonly writer = new ReplyWriter();
  private readonly server: Server;
  /** Client ends whose server end has not been accepted yet, and all that were ever paired. */
  private readonly arriving = new Map<string, Socket>();
  private readonly ownSockets = new WeakSet<Socket>();
  private firstWires: Wire[] = [];

  constructor(
    readonly name: string,
    readonly index: number,
    private readonly currentEngine: () => Engine,
  ) {
    this.server = createServer({ noDelay: true }, (socket) => {
      this.wires.push(new Wire(socket, this, this.writer, currentEngine()));
      this.pairUp();
    });
  }

  get url(): string {
    return `redis://${HOST}:${this.port}`;
  }

  get isQuiet(): boolean {
    for (const socket of this.activity.sockets) if (socket.connecting || socket.destroyed) return false;
    for (const [address, socket] of this.arriving) if (socket.destroyed) this.arriving.delete(address);
    return this.arriving.size === 0 && !this.activity.isBusy && this.wires.every((wire) => wire.isQuiet);
  }

  /** Whether it has a connection in use to some other server. */
  get talksToOthers(): boolean {
    return [...this.activity.sockets].some((socket) => !this.ownSockets.has(socket) && isInUse(socket));
  }

  /** An idle connection of a pool may stay; any other that was opened along the way would pile up. */
  get isReusable(): boolean {
    const isClean = (wire: Wire): boolean =>
      !wire.client.isClosed &&
      wire.client.transaction === undefined &&
      wire.client.watches.length === 0 &&
      wire.client.conflict === undefined &&
      wire.running === undefined &&
      (this.firstWires.includes(wire) || !isInUse(wire.peer));
    return !this.isSpent && !this.isUnfinished && this.activity.liveTimers().length === 0 && this.wires.every(isClean);
  }

  listen(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.server.once('error', reject).listen(0, HOST, () => {
        this.port = (this.server.address() as AddressInfo).port;
        resolve();
      });
    });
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

  notePeer(socket: Socket): void {
    this.ownSockets.add(socket);
    this.arriving.set(`${socket.localAddress}:${socket.localPort}`, socket);
    this.pairUp();
  }

  noteCommand(args: Bytes[]): void {
    this.isSpent ||= REMEMBERED.test(commandNameOf(this.currentEngine(), args));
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
    this.isSpent = true;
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
    for (const socket of this.arriving.values()) silence(socket);
    this.arriving.clear();
    this.activity.releaseTimers();
    this.activity = new Activity();
    this.client = undefined;
    this.hasClient = this.isSpent = this.isUnfinished = false;
    this.unheldCount = 0;
  }

  close(): void {
    this.server.close();
  }

  private pairUp(): void {
    for (const wire of this.wires) {
      const peer = wire.peer === undefined ? this.arriving.get(wire.address) : undefined;
      if (peer === undefined) continue;
      this.arriving.delete(wire.address);
      wire.pair(peer);
    }
  }
}

/** Pools take the reference off their idle sockets. A socket shows that only on its handle. */
const isInUse = (socket: Socket | undefined): boolean =>
  (socket as { _handle?: { hasRef?(): boolean } } | undefined)?._handle?.hasRef?.() ?? false;
