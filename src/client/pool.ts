import { Deferred, ignore } from '../support/async.js';
import { type Driver, type Link, LinkError } from './drivers/driver.js';
import { ClientClosedError } from './errors.js';
import { Places } from './places.js';
import { isHandshakeRefusal } from './replies.js';

const OPEN_TIMEOUT_MS = 10_000;

/** The links to one address: those lent to one transaction at a time, and one that all scripts share. */
export class Pool {
  /** The libraries whose code has been compared with the server's. */
  readonly checkedLibraries = new WeakMap<object, Promise<void>>();
  private readonly places: Places;
  private readonly idle: Link[] = [];
  private readonly cancelOpenings = new Set<(error: Error) => void>();
  private shared: Link | undefined;
  private openingShared: Promise<Link> | undefined;
  private isClosed = false;

  constructor(
    private readonly driver: Driver,
    private readonly address: string,
    private readonly limits: { poolSize: number },
  ) {
    this.places = new Places(limits);
  }

  /** Lends a link without waiting, if there is one to be had. */
  borrowIdle(): Link | undefined {
    if (!this.places.tryTake()) return undefined;
    const link = this.takeIdle();
    if (!link) this.places.give();
    return link;
  }

  async borrow(mayBeNested: boolean): Promise<Link> {
    await this.places.take(mayBeNested);
    try {
      return this.takeIdle() ?? (await this.open());
    } catch (error) {
      this.places.give();
      throw error;
    }
  }

  giveBack(link: Link): void {
    if (this.isClosed || !link.isUsable || this.idle.length >= this.limits.poolSize) link.retire();
    else this.idle.push(link);
    link.release();
    this.places.give();
  }

  private takeIdle(): Link | undefined {
    for (let link = this.idle.pop(); link; link = this.idle.pop()) {
      if (link.isUsable) {
        link.retain();
        return link;
      }
      link.retire();
    }
    return undefined;
  }

  /** The link that scripts are pipelined on. Its users retain and release it themselves. */
  share(): Link | Promise<Link> {
    if (this.shared?.isUsable) return this.shared;
    this.openingShared ??= this.replaceShared();
    return this.openingShared;
  }

  private async replaceShared(): Promise<Link> {
    this.shared?.retire();
    try {
      this.shared = await this.open();
      if (this.isClosed) this.shared.retire();
      this.shared.release();
      return this.shared;
    } finally {
      this.openingShared = undefined;
    }
  }

  /** Gives a connected link, retained for the caller. */
  private async open(): Promise<Link> {
    if (this.isClosed) throw new ClientClosedError();
    const { promise: cancelled, reject: cancel } = new Deferred<never>();
    const timer = setTimeout(() => cancel(new Error(`No connection after ${OPEN_TIMEOUT_MS} ms`)), OPEN_TIMEOUT_MS);
    this.cancelOpenings.add(cancel);
    let creating: Link | Promise<Link> | undefined;
    try {
      creating = this.driver.createLink(this.address);
      const link = await Promise.race([creating, cancelled]);
      await Promise.race([link.connect(), cancelled]);
      link.retain();
      return link;
    } catch (error) {
      Promise.resolve(creating).then((link) => link?.close(), ignore);
      throw isHandshakeRefusal(error) ? error : new LinkError(error);
    } finally {
      clearTimeout(timer);
      this.cancelOpenings.delete(cancel);
    }
  }

  /** Links that are in use close when they come back. */
  close(): void {
    const error = new ClientClosedError();
    this.isClosed = true;
    this.places.rejectWaiting(error);
    for (const cancel of this.cancelOpenings) cancel(error);
    for (const link of this.idle.splice(0)) link.retire();
    this.shared?.retire();
  }
}
