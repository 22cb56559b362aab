import type { Client } from '../../engine/client.js';
import type { Outcome } from '../../engine/command.js';
import { NO_LOG_TO_WAIT_FOR } from '../../engine/replication.js';
import type { Reply } from '../../protocol/reply.js';
import { nextOf, Signal } from '../../support/signal.js';
import type { Feed } from './feed.js';
import type { Replicas } from './replicas.js';

interface Demand {
  isMet(): boolean;
  answer(): Reply;
}

/** Those who wait for writes to reach replicas or disks: WAIT, WAITAOF, and a shutdown. */
export class Acknowledgements {
  private readonly demands = new Map<Client, Demand>();
  private readonly changed = new Signal();
  private askedOffset = -1;

  constructor(
    private readonly replicas: Replicas,
    private readonly feed: Feed,
  ) {}

  wait(client: Client, replicaCount: number, timeoutMs: number): Outcome {
    const offset = this.offsetOf(client);
    const answer = (): number => this.countAt('acknowledgedOffset', offset);
    return this.await(client, { isMet: () => answer() >= replicaCount, answer }, timeoutMs);
  }

  waitForSync(client: Client, isLocal: boolean, replicaCount: number, timeoutMs: number): Outcome {
    const { settings, ports } = client.engine;
    const offset = this.offsetOf(client);
    const { logMark } = client.caller ?? client;
    const isSynced = (): boolean => ports.persistence?.isSyncedTo(logMark) === true;
    const hasLostLog = (): boolean => isLocal && !settings.appendonly;
    const count = (): number => this.countAt('syncedOffset', offset);
    const isMet = (): boolean => hasLostLog() || ((!isLocal || isSynced()) && count() >= replicaCount);
    const answer = (): Reply => (hasLostLog() ? NO_LOG_TO_WAIT_FOR : [Number(isSynced()), count()]);
    return this.await(client, { isMet, answer }, timeoutMs);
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

  /** After a replica has acknowledged, come or gone, and after a sync. */
  review(): void {
    for (const [client, { isMet, answer }] of this.demands)
      if (isMet()) client.engine.blocking.release(client, answer());
    this.changed.emit();
  }

  /** No more than the named server covers, so that a wait on another connection proves nothing here either. */
  private offsetOf(client: Client): number {
    const { writeOffset, seenOffset } = client.caller ?? client;
    // Its offset may be from an earlier history.
    return Math.min(client.engine.compat.waitsForOwnWrites ? writeOffset : seenOffset, this.feed.writtenOffset);
  }

  private await(client: Client, demand: Demand, timeoutMs: number): Outcome {
    if (demand.isMet() || !client.canBlock || client.isClosed) return demand.answer();
    this.demands.set(client, demand);
    this.ask();
    return client.engine.blocking.block(client, {
      keys: [],
      timeoutMs,
      onTimeout: demand.answer,
      onEnd: () => this.demands.delete(client),
    });
  }

  private countAt(progress: 'acknowledgedOffset' | 'syncedOffset', offset: number): number {
    return this.replicas.all.filter((replica) => replica[progress] >= offset).length;
  }

  /** Replicas acknowledge once a second by themselves. One request serves all who wait for the same writes. */
  private ask(): void {
    const { feed } = this;
    if (this.askedOffset === feed.writtenOffset || this.replicas.count === 0) return;
    this.askedOffset = feed.writtenOffset;
    feed.inject(['REPLCONF', 'GETACK', '*']);
  }
}
