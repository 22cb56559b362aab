import { ignore } from '../support/async.js';
import { checkCommandAllowed, isKey } from './checks.js';
import type { Draft, Link, Method } from './drivers/driver.js';
import type { Pool } from './pool.js';
import { MigrationError } from './replies.js';
import type { Key } from './types.js';

const LEASE = Symbol('lease');
const LEASE_IS_OVER = 'This connection was lent to a transact callback, and that run has ended';

/** Finds the lease behind the `conn` or `multi` that a callback was given. */
export const leaseOf = (value: unknown): Lease | undefined => (value as { [LEASE]?: Lease } | undefined)?.[LEASE];

/**
 * One run of a callback on a borrowed link. It is also the handler of the proxy that the callback knows as `conn`,
 * which keeps the callback from dropping the watch and from reaching the link once somebody else has it.
 */
export class Lease implements ProxyHandler<object> {
  readonly conn: object;
  isOver = false;
  /** Set when the run needed something that a slot in mid-migration cannot give. It must not commit. */
  obstacle: Error | undefined = undefined;
  /** Steps to take between the callback and the commit, one for each library that has a function queued. */
  preparations: Map<object, () => Promise<void>> | undefined = undefined;

  constructor(
    readonly pool: Pool,
    readonly link: Link,
    readonly draft: Draft,
    private readonly keys: readonly Key[],
    /** Whether the link leads to a node that is still importing the slot. */
    private readonly isImporting: boolean,
  ) {
    this.conn = this.proxyFor(draft.conn);
    (draft.multi as { [LEASE]?: Lease })[LEASE] = this;
  }

  /** A proxy may not replace a frozen property of its own target, as each module of node-redis 5 is. */
  private proxyFor(view: object): object {
    return new Proxy(Object.create(view), this);
  }

  get(standIn: object, property: string | symbol): unknown {
    if (property === LEASE) return this;
    const target: object = Object.getPrototypeOf(standIn);
    const member: unknown = Reflect.get(target, property);
    if (typeof member !== 'function') return this.guard(member);
    if (typeof property !== 'string' || property === 'constructor') return member;
    return (...args: unknown[]): unknown => {
      checkCommandAllowed(property);
      const refusal = this.admit(args[0]);
      if (refusal === undefined) return this.guard(this.draft.invoke(member as Method, target, args));
      if (property === 'pipeline') throw refusal;
      const rejection = Promise.reject(refusal);
      // Not every method is awaited, and a stale callback should not bring the process down.
      rejection.catch(ignore);
      return rejection;
    };
  }

  set(standIn: object, property: string | symbol, value: unknown): boolean {
    return Reflect.set(Object.getPrototypeOf(standIn), property, value);
  }

  /** Extends the guard to what a client hands out that leads to the same connection. */
  private guard(value: unknown): unknown {
    if (typeof value !== 'object' || value === null || value instanceof Promise) return value;
    if (this.draft.isView(value)) return this.proxyFor(value);
    this.draft.beforePipelineRuns?.(value, () => {
      if (this.isOver) throw new Error(LEASE_IS_OVER);
    });
    return value;
  }

  /** Clears the way for a command on the link, or gives the reason why it may not be sent. */
  admit(firstKey: unknown): Error | undefined {
    if (this.isOver) return new Error(LEASE_IS_OVER);
    if (!this.isImporting) return undefined;
    // Only the watched keys are known to have left the old node. Any other would wrongly read as missing here.
    const key: unknown = Array.isArray(firstKey) ? firstKey[0] : firstKey;
    if (!isKey(key) || !this.keys.some((watched) => Buffer.from(watched).equals(Buffer.from(key)))) {
      this.obstacle ??= new MigrationError();
      return this.obstacle;
    }
    this.link.sendAsking();
    return undefined;
  }
}
