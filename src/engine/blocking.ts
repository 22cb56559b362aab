import { ErrorReply, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import type { Client } from './client.js';
import { BLOCKED, type Outcome } from './command.js';
import type { Engine } from './engine.js';
import { KeyRegistry } from './key-registry.js';
import type { Cancel } from './platform.js';
import type { Change } from './unit.js';

export interface BlockRequest {
  /** None for a wait that only `Blocking.release` or the timeout ends. */
  readonly keys: readonly Bytes[];
  /** 0 waits for ever. */
  readonly timeoutMs: number;
  readonly onTimeout: () => Reply;
  /**
   * Runs as a unit of its own after `key` was touched, and gives undefined to keep waiting.
   * It must log its writes with `client.propagate`.
   */
  readonly serve?: (key: Bytes) => Reply | undefined;
  /** The wait also ends if one of its keys is deleted. */
  readonly needsKeys?: boolean;
  /** Called when the wait ends, in whichever way. */
  readonly onEnd?: () => void;
}

export interface Wait {
  readonly request: BlockRequest;
  readonly cancelAlarm: Cancel | undefined;
}

/** Clients that wait for a key. They are served first come, first served, and only between units. */
export class Blocking {
  readonly keys = new KeyRegistry<BlockRequest>();
  readonly clients = new Set<Client>();
  /** A wait has ended with a reply. */
  readonly released = new Signal<[Client]>();
  private ready: Pick<Change, 'dbIndex' | 'key'>[] = [];

  constructor(private readonly engine: Engine) {}

  get hasReadyKeys(): boolean {
    return this.ready.length > 0;
  }

  /** The distinct keys whose deletion would end a wait. */
  countNeededKeys(): number {
    const waits = [...this.clients].filter(({ wait }) => wait!.request.needsKeys);
    return new Set(waits.flatMap(({ dbIndex, wait }) => wait!.request.keys.map((key) => this.keys.get(dbIndex, key))))
      .size;
  }

  /** A handler returns this. Where the client cannot block, it is the answer to a timeout. */
  block(client: Client, request: BlockRequest): Outcome {
    if (!client.canBlock || client.isClosed) return request.onTimeout();
    const { timeoutMs } = request;
    const expire = (): void => this.release(client, request.onTimeout());
    const cancelAlarm = timeoutMs > 0 ? this.engine.clock.setAlarm(client.nowMs + timeoutMs, expire) : undefined;
    client.wait = { request, cancelAlarm };
    client.pending = BLOCKED;
    this.clients.add(client);
    for (const key of request.keys) this.keys.add(client.dbIndex, key, client, request);
    return BLOCKED;
  }

  /** Blocks the client until the work gives its reply. The work is not begun where the client cannot block. */
  blockDuring(client: Client, work: () => Promise<Reply>, onTimeout: () => Reply): Outcome {
    const outcome = this.block(client, { keys: [], timeoutMs: 0, onTimeout });
    const { wait } = client;
    if (outcome === BLOCKED) void work().then((reply) => client.wait === wait && this.release(client, reply));
    return outcome;
  }

  /** Ends the client's wait with this reply. */
  release(client: Client, reply: Reply): void {
    if (!this.cancel(client)) return;
    if (reply instanceof ErrorReply) this.engine.dispatcher.countFailure(client.command!, reply);
    this.released.emit(client);
    client.link.complete(reply);
  }

  /** Ends the client's wait without a reply. Gives false if it was not waiting. */
  cancel(client: Client): boolean {
    if (client.wait === undefined) return false;
    const { request, cancelAlarm } = client.wait;
    client.wait = client.pending = undefined;
    cancelAlarm?.();
    this.clients.delete(client);
    for (const key of request.keys) this.keys.remove(client.dbIndex, key, client);
    request.onEnd?.();
    return true;
  }

  /** Lets the clients that wait for a key try again, after a write that touches no key, such as XGROUP DESTROY. */
  wake(dbIndex: number, key: Bytes): void {
    this.engine.unit.onCommit(() => this.noteReady([{ dbIndex, key }]));
  }

  noteReady(changes: readonly Pick<Change, 'dbIndex' | 'key'>[]): void {
    for (const change of changes) if (this.keys.has(change.dbIndex, change.key)) this.ready.push(change);
  }

  serveReady(): void {
    while (this.ready.length > 0) {
      const { ready } = this;
      this.ready = [];
      // A unit may have touched one key many times.
      const tried = new Set<Map<Client, BlockRequest>>();
      for (const { dbIndex, key } of ready) {
        const waiting = this.keys.get(dbIndex, key);
        if (waiting === undefined || tried.has(waiting)) continue;
        tried.add(waiting);
        this.serveKey(dbIndex, key, waiting);
      }
    }
  }

  private serveKey(dbIndex: number, key: Bytes, waiting: Map<Client, BlockRequest>): void {
    const { unit, store, dispatcher } = this.engine;
    const wasHeld = store.databases[dbIndex].holds(key);
    for (const [client, request] of waiting) {
      unit.begin(false, client);
      let reply: Reply | undefined;
      try {
        reply = request.serve?.(key);
      } catch (thrown) {
        reply = dispatcher.replyToThrown(thrown);
      }
      client.writeReport = 0;
      unit.commit();
      if (reply === undefined) continue;
      this.release(client, reply);
      if (wasHeld && !store.databases[dbIndex].holds(key)) return;
    }
  }
}
