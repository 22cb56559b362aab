import type { Client } from '../../engine/client.js';
import type { Outcome } from '../../engine/command.js';
import { nextOf, Signal } from '../../support/signal.js';
import type { Feed } from './feed.js';
import type { Replicas } from './replicas.js';

interface Demand {
  readonly offset: number;
  readonly replicaCount: number;
}

/** Those who wait for replicas to hold the writes so far: WAIT, and a shutdown. */
export class Acknowledgements {
  private readonly demands = new Map<Client, Demand>();
  private readonly changed = new Signal();
  private askedOffset = -1;

  constructor(
    private readonly replicas: Replicas,
    private readonly feed: Feed,
  ) {}

  wait(client: Client, replicaCount: number, timeoutMs: number): Outcome {
    const offset = this.feed.writtenOffset;
    const count = this.countAt(offset);
    if (count >= replicaCount || !client.canBlock) return count;
    this.demands.set(client, { offset, replicaCount });
    this.ask();
    return client.engine.blocking.block(client, {
      keys: [],
      timeoutMs,
      onTimeout: () => this.countAt(offset),
      onEnd: () => this.demands.delete(client),
    });
  }

  /** Resolves once each replica that follows the stream has all of it, or has left. */
  async caughtUp(offset: number): Promise<void> {
    const isBehind = (): boolean =>
      this.replicas.all.some(
        (replica) => replica.acknowledges && replica.isOnline && replica.acknowledgedOffset < offset,
      );
    if (isBehind()) this.ask();
    while (isBehind()) await nextOf(this.changed);
  }

  /** After a replica has acknowledged, come or gone. */
  review(): void {
    for (const [client, { offset, replicaCount }] of this.demands) {
      const count = this.countAt(offset);
      if (count >= replicaCount) client.engine.blocking.release(client, count);
    }
    this.changed.emit();
  }

  private countAt(offset: number): number {
    return this.replicas.all.filter(({ acknowledgedOffset }) => acknowledgedOffset >= offset).length;
  }

  /** Replicas acknowledge once a second by themselves. One request serves all who wait for the same writes. */
  private ask(): void {
    const { feed } = this;
    if (this.askedOffset === feed.writtenOffset || this.replicas.count === 0) return;
    this.askedOffset = feed.writtenOffset;
    feed.inject(['REPLCONF', 'GETACK', '*']);
  }
}
