import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import type { Introduction, Resumption } from '../../engine/replication.js';
import { error } from '../../protocol/reply.js';
import { Session } from '../net/session.js';
import type { Snapshots } from '../persistence/snapshots.js';
import type { History, Position } from './history.js';
import { hardLimitBytes, Replica } from './replica.js';

/** The replicas of this instance, which may itself be a replica. */
export class Replicas {
  private readonly byClient = new Map<Client, Replica>();

  constructor(
    private readonly engine: Engine,
    private readonly history: History,
    private readonly snapshots: Snapshots,
  ) {}

  get all(): Replica[] {
    return [...this.byClient.values()];
  }

  get count(): number {
    return this.byClient.size;
  }

  /** Those that count for `min-replicas-to-write`. */
  get goodCount(): number {
    const maxLagSeconds = this.engine.settings['min-replicas-max-lag'];
    return this.all.filter(({ isOnline, lagSeconds }) => isOnline && lagSeconds <= maxLagSeconds).length;
  }

  of(client: Client): Replica | undefined {
    return this.byClient.get(client);
  }

  /** `mark` brings the history up to date, and gives the position for a snapshot of this instant. */
  add(client: Client, introduction: Introduction, resumption: Resumption | undefined, mark: () => Position): void {
    const { engine, history } = this;
    const { link } = client;
    if (!(link instanceof Session)) throw error('SYNC and PSYNC need a connection that carries bytes');
    const replica = new Replica(client, link.output, this.snapshots, introduction, resumption !== undefined);
    const counters = engine.stats.replication;
    client.kind = 'replica';
    this.byClient.set(client, replica);
    const missed = resumption && history.missedBy(resumption, hardLimitBytes(engine));
    if (resumption !== undefined && missed !== undefined) {
      counters.sync_partial_ok++;
      engine.log('notice', `The replica at ${link.address} resumes from offset ${resumption.nextOffset}.`);
      replica.resume(history.id, resumption.nextOffset - 1, missed);
      return;
    }
    if (resumption !== undefined && resumption.id !== '?') counters.sync_partial_err++;
    counters.sync_full++;
    engine.log('notice', `The replica at ${link.address} needs a full sync.`);
    void replica.synchronize(mark);
  }

  remove(client: Client): void {
    const replica = this.byClient.get(client);
    if (replica === undefined) return;
    this.byClient.delete(client);
    replica.onClosed();
    this.engine.log('notice', `The replica at ${client.link.address} is gone.`);
  }

  /** Adds whole units to the history, and sends them on. */
  publish(chunks: readonly Buffer[]): void {
    for (const chunk of chunks) this.history.append(chunk);
    for (const replica of this.byClient.values()) replica.forward(chunks);
  }

  dropAll(reason: string): void {
    for (const replica of this.all) replica.drop(reason);
  }
}
