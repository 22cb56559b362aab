import { checkWholeNumber } from './checks.js';
import type { Driver } from './drivers/driver.js';
import { driverFor } from './drivers/index.js';
import { ClientClosedError } from './errors.js';
import { leaseOf } from './lease.js';
import { Pool } from './pool.js';
import type { Turn } from './turns.js';
import type { Client } from './types.js';

const DEFAULT_POOL_SIZE = 16;

interface Stoppable {
  stop(reason: unknown): void;
}

/** Everything that the library keeps for one client. */
export class Session {
  poolSize = DEFAULT_POOL_SIZE;
  callbacksRunning = 0;
  readonly lastInLine = new Map<string, Turn>();
  private readonly pools = new Map<string, Pool>();
  private readonly calls = new Set<Stoppable>();
  /** One listener serves all calls that share a signal, since Node warns of a leak past ten. */
  private readonly callsBySignal = new WeakMap<AbortSignal, Set<Stoppable>>();

  constructor(readonly driver: Driver) {
    driver.onEnd(() => this.end());
  }

  poolAt(address: string): Pool {
    let pool = this.pools.get(address);
    if (!pool) {
      pool = new Pool(this.driver, address, this);
      this.pools.set(address, pool);
    }
    return pool;
  }

  /** Stops `call` when the client ends or the signal fires, until `leave`. */
  enter(call: Stoppable, signal: AbortSignal | undefined): void {
    if (signal) this.callsOf(signal).add(call);
    this.calls.add(call);
  }

  leave(call: Stoppable, signal: AbortSignal | undefined): void {
    if (signal) this.callsOf(signal).delete(call);
    this.calls.delete(call);
  }

  private callsOf(signal: AbortSignal): Set<Stoppable> {
    const known = this.callsBySignal.get(signal);
    if (known) return known;
    const calls = new Set<Stoppable>();
    signal.addEventListener('abort', () => stopAll(calls, signal.reason), { once: true });
    this.callsBySignal.set(signal, calls);
    return calls;
  }

  /** If the client connects again, later calls open new pools. */
  end(): void {
    stopAll(this.calls, new ClientClosedError());
    for (const pool of this.pools.values()) pool.close();
    this.pools.clear();
  }
}

function stopAll(calls: Set<Stoppable>, reason: unknown): void {
  for (const call of calls) call.stop(reason);
}

const sessions = new WeakMap<object, Session>();

export function sessionOf(client: Client): Session {
  if (leaseOf(client)) throw new TypeError('Pass the client here, not the connection that transact lent');
  // Views of a node-redis client, such as `withTypeMapping` gives, share its turns and pools.
  const root: object = Object(client)._self ?? Object(client);
  let session = sessions.get(root);
  if (!session) {
    session = new Session(driverFor(root));
    sessions.set(root, session);
  }
  return session;
}

/** Sets how many connections to each server `transact` may use at once for this client. The default is 16. */
export function setPoolSize(client: Client, size: number): void {
  sessionOf(client).poolSize = checkWholeNumber('The pool size', size, 1);
}
