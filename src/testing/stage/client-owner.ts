import type { EventEmitter } from 'node:events';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { ignore } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { isRemembered } from '../commands.js';
import { Activity } from './activity.js';
import { HeldLink, type LinkOwner, NOBODY } from './held-link.js';
import type { Wire } from './wire.js';

export type Listener = Pick<LinkOwner, 'answered' | 'left'>;

/** Keeps a client and its connections from one schedule to the next: an actor's, or that of `setup` and `check`. */
export class ClientOwner implements LinkOwner {
  isHolding = false;
  mover = NOBODY;
  activity = new Activity();
  links: HeldLink[] = [];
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
  private firstLinks: HeldLink[] = [];

  constructor(
    readonly name: string,
    readonly index: number,
    private readonly currentEngine: () => Engine,
  ) {}

  get isQuiet(): boolean {
    return !this.activity.isBusy && this.links.every((link) => link.wire.isQuiet);
  }

  /** Whether it has a connection in use to some other server. */
  get talksToOthers(): boolean {
    return this.activity.outsideSockets.some(isInUse);
  }

  /** An idle connection of a pool may stay; any other that was opened along the way would pile up. */
  get isReusable(): boolean {
    const isClean = (link: HeldLink): boolean =>
      !link.client.isClosed &&
      link.client.transaction === undefined &&
      link.running === undefined &&
      (this.firstLinks.includes(link) || !isInUse(link.wire.peer));
    return !this.isSpent && !this.isUnfinished && this.activity.liveTimers().length === 0 && this.links.every(isClean);
  }

  addLink(wire: Wire): HeldLink {
    const link = new HeldLink(wire, this, this.currentEngine());
    this.links.push(link);
    return link;
  }

  adopt(client: unknown): void {
    this.client = client;
    this.hasClient = true;
    // A cut connection is an 'error' event, which ends the process if nobody listens.
    const emitter = client as Partial<EventEmitter> | undefined;
    if (!emitter?.listeners?.('error').includes(ignore)) emitter?.on?.('error', ignore);
  }

  /** What `connect` did to the server would be missing under a reused client. */
  noteConnected(): void {
    this.isSpent ||= this.unheldCount > 0;
    this.firstLinks = [...this.links];
    for (const link of this.links) link.isGreeting = false;
  }

  noteCommand(args: Bytes[]): void {
    this.isSpent ||= isRemembered(this.currentEngine().commands.resolve(args));
  }

  ranUnheld(args: Bytes[]): void {
    this.unheldCount++;
    this.noteCommand(args);
  }

  answered(link: HeldLink, reply: Reply, isPush: boolean): void {
    this.isSpent ||= isPush;
    this.listener?.answered(link, reply, isPush);
  }

  left(link: HeldLink, wasWaiting: boolean): void {
    this.isSpent ||= this.firstLinks.includes(link);
    this.listener?.left(link, wasWaiting);
  }

  /** Runs what need not wait for a turn. Gives true if anything happened. */
  proceed(): boolean {
    let hasRun = false;
    for (const link of this.links) hasRun = link.proceed() || hasRun;
    if (this.links.some((link) => link.isGone)) this.links = this.links.filter((link) => !link.isGone);
    return hasRun;
  }

  /** Stops what it has set going. If it is unfinished, nothing more that it asks of a client is sent. */
  renewActivity(): void {
    this.activity.isAbandoned = this.isUnfinished;
    this.activity.end();
    this.activity = new Activity();
  }

  /** Drops all that is left of its client. */
  forgetClient(): void {
    for (const link of this.links.splice(0)) link.vanish();
    this.renewActivity();
    this.client = undefined;
    this.hasClient = this.isSpent = this.isUnfinished = false;
    this.unheldCount = 0;
  }
}

/** Pools take the reference off their idle sockets. A socket shows that only on its handle. */
const isInUse = (socket: object | undefined): boolean =>
  (socket as { _handle?: { hasRef?(): boolean } } | undefined)?._handle?.hasRef?.() ?? false;
