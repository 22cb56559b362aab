import type { Address } from '../../config/settings.js';
import type { Client } from '../../engine/client.js';
import type { Outcome } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { InfoFields } from '../../engine/ports.js';
import type { Introduction, ReplicationPort, Resumption } from '../../engine/replication.js';
import { ErrorReply, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import type { Dataset } from '../persistence/dataset.js';
import { Acknowledgements } from './acknowledgements.js';
import { Feed } from './feed.js';
import { Follower, type FollowerHost } from './follower.js';
import { needsReplicas, ReplicationGuard } from './guard.js';
import { auxOfPosition, History, type Position, positionOfAux } from './history.js';
import { LocalExpiry } from './local-expiry.js';
import { Replicas } from './replicas.js';
import { infoFields, roleReply } from './report.js';
import { secondsSince } from './timing.js';

const TICKS_PER_BEAT = 10;
const NO_PRIMARY_LINK = new ErrorReply("NOMASTERLINK Can't SYNC while not connected with my master");
const ROLE_CHANGED = new ErrorReply(
  'UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)',
);

/** The role of one instance, and its changes. The history comes from the feed on a primary, else from the follower. */
export class Replication implements ReplicationPort, FollowerHost {
  readonly engine: Engine;
  readonly history: History;
  readonly replicas: Replicas;
  private readonly feed: Feed;
  private readonly acknowledgements: Acknowledgements;
  private readonly guard: ReplicationGuard;
  private readonly localExpiry: LocalExpiry;
  private follower: Follower | undefined = undefined;
  private followersStopped: Promise<void> = Promise.resolve();
  private lastServedAtMs = 0;
  private ticks = 0;

  constructor(readonly dataset: Dataset) {
    const { engine } = dataset;
    this.engine = engine;
    this.history = new History(engine);
    this.replicas = new Replicas(engine, this.history, dataset.snapshots);
    this.feed = new Feed(engine, this.history, this.replicas);
    this.acknowledgements = new Acknowledgements(this.replicas, this.feed);
    this.guard = new ReplicationGuard(engine);
    this.localExpiry = new LocalExpiry(engine);
  }

  /** Call it once the data is loaded. */
  start(): void {
    const { engine, dataset, history } = this;
    engine.ticked.listen(() => this.tick());
    engine.settingsChanged.listen(() => this.applySettings());
    engine.barrier.synced.listen(() => this.onSynced());
    engine.clientClosed.listen((client) => this.onClientClosed(client));
    engine.closed.listen(() => this.follower?.stop());
    dataset.snapshots.auxOfSaves = () => (history.isRecorded ? auxOfPosition(this.mark()) : {});
    this.updateGuard();
    if (engine.settings.replicaof === undefined) return;
    const saved = positionOfAux(dataset.loading.report.aux);
    if (saved !== undefined) history.startAt(saved);
    this.follow(engine.settings.replicaof, true);
  }

  follow(primary: Address, mayResume: boolean): void {
    const { engine } = this;
    this.feed.stop();
    if (!mayResume) this.history.forget();
    this.setPrimary(primary);
    for (const client of [...engine.blocking.clients]) {
      engine.blocking.release(client, ROLE_CHANGED);
      client.link.close();
    }
    engine.log('notice', `Now a replica of ${primary.host}:${primary.port}.`);
  }

  promote(): void {
    const { engine, history } = this;
    this.setPrimary(undefined);
    history.branch();
    this.replicas.dropAll('it must learn the new replication id');
    this.lastServedAtMs = engine.platform.monotonicMs();
    if (history.isRecorded) this.feed.start();
    engine.log('notice', `Now a primary, from offset ${history.offset}.`);
  }

  hold(isHeld: boolean): void {
    this.history.isHeld = isHeld;
    this.follower?.link?.tick();
  }

  serve(client: Client, introduction: Introduction, resumption: Resumption | undefined): void {
    const { follower } = this;
    if (follower !== undefined && follower.state !== 'connected') throw NO_PRIMARY_LINK;
    this.feed.flush();
    this.replicas.add(client, introduction, resumption, () => this.startRecording());
    this.onReplicasChanged();
  }

  noteAcknowledgement(replica: Client, offset: number, syncedOffset: number | undefined): void {
    this.replicas.of(replica)?.noteAcknowledgement(offset, syncedOffset);
    this.onReplicasChanged();
  }

  acknowledge(): void {
    this.follower?.link?.acknowledge();
  }

  wait(client: Client, replicaCount: number, timeoutMs: number): Outcome {
    return this.acknowledgements.wait(client, replicaCount, timeoutMs);
  }

  waitForSync(client: Client, isLocal: boolean, replicaCount: number, timeoutMs: number): Outcome {
    return this.acknowledgements.waitForSync(client, isLocal, replicaCount, timeoutMs);
  }

  role(): Reply {
    this.feed.flush();
    return roleReply(this, this.follower);
  }

  inject(args: Bytes[]): void {
    this.feed.inject(args);
  }

  changeId(): void {
    this.history.disown();
  }

  info(): InfoFields {
    this.feed.flush();
    return infoFields(this, this.follower);
  }

  /** Resolves once the replicas have acknowledged every write. */
  caughtUp(): Promise<void> {
    return this.acknowledgements.caughtUp(this.writtenOffset);
  }

  updateGuard(): void {
    const { engine, follower, guard } = this;
    if (follower !== undefined) guard.updateAsReplica(follower.state === 'connected');
    else guard.updateAsPrimary(needsReplicas(engine) ? this.replicas.goodCount : 0);
  }

  private get writtenOffset(): number {
    return this.follower === undefined ? this.feed.writtenOffset : this.history.offset;
  }

  private setPrimary(primary: Address | undefined): void {
    const { engine } = this;
    this.follower?.stop();
    this.follower = primary && new Follower(this, primary, this.followersStopped);
    this.followersStopped = this.follower?.stopped ?? this.followersStopped;
    engine.settings.replicaof = primary;
    engine.holdExpiry('replica', primary !== undefined);
    this.applySettings();
  }

  private applySettings(): void {
    if (this.follower === undefined) this.localExpiry.stop();
    else if (!this.engine.settings['replica-read-only']) this.localExpiry.start();
    this.acknowledgements.review();
    this.updateGuard();
  }

  /** The position of a snapshot that begins now. */
  private mark(): Position {
    this.feed.cut();
    return this.history;
  }

  /** `mark` for a replica's snapshot. Until the first one, a primary records nothing. */
  private startRecording(): Position {
    const { history } = this;
    if (!history.isRecorded && this.follower === undefined) {
      history.disown();
      history.startAt(history);
      this.feed.start();
    }
    return this.mark();
  }

  private onClientClosed(client: Client): void {
    if (client.kind !== 'replica') return;
    this.replicas.remove(client);
    this.onReplicasChanged();
  }

  private onSynced(): void {
    this.acknowledgements.review();
    this.follower?.link?.onSynced();
  }

  private onReplicasChanged(): void {
    this.lastServedAtMs = this.engine.platform.monotonicMs();
    this.acknowledgements.review();
    this.updateGuard();
  }

  private tick(): void {
    const { engine, follower, replicas } = this;
    if (needsReplicas(engine)) this.updateGuard();
    follower?.link?.tick();
    this.localExpiry.tick();
    if (++this.ticks % TICKS_PER_BEAT !== 0) return;
    follower?.beat();
    for (const replica of replicas.all) replica.beat();
    if (follower !== undefined) return;
    if (replicas.count === 0) this.expireBacklog();
    else if ((this.ticks / TICKS_PER_BEAT) % engine.settings['repl-ping-replica-period'] === 0) this.inject(['ping']);
  }

  private expireBacklog(): void {
    const { engine, history } = this;
    const ttlSeconds = engine.settings['repl-backlog-ttl'];
    if (!history.isRecorded || ttlSeconds === 0 || secondsSince(engine, this.lastServedAtMs) < ttlSeconds) return;
    this.feed.stop();
    history.forget();
    engine.log('notice', `Freed the replication backlog after ${ttlSeconds} seconds without a replica.`);
  }
}
