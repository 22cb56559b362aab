import { LATEST_TIME_MS } from '../../engine/clock.js';
import type { ReplicationPort } from '../../engine/replication.js';
import type { ClusterNode, FailoverKind } from '../../features/cluster/topology.js';
import { ignore } from '../../support/async.js';
import { whenIdle } from '../persistence/waiting.js';

const CATCH_UP_LIMIT_MS = 30_000;

const replicationOf = ({ engine }: ClusterNode): ReplicationPort => engine.ports.replication!;

export const liveReplicasOf = ({ replicas }: ClusterNode): ClusterNode[] => replicas.filter(({ isDown }) => !isDown);

/** Resolves once the replicas have all that their primary has now. */
async function caughtUp(primary: ClusterNode): Promise<void> {
  const { platform } = primary.engine;
  const offset = primary.replicationOffset;
  const endMs = platform.monotonicMs() + CATCH_UP_LIMIT_MS;
  const isBehind = (replica: ClusterNode): boolean =>
    replica.engine.ports.info!.replication!().master_link_status !== 'up' || replica.replicationOffset < offset;
  while (!primary.isDown && liveReplicasOf(primary).some(isBehind)) {
    if (platform.monotonicMs() > endMs) throw new Error(`A replica has not caught up in ${CATCH_UP_LIMIT_MS} ms`);
    await new Promise<void>((resolve) => platform.setTimer(resolve, 1, true));
  }
}

/** The roles in a test cluster. Its replicas follow over Redis's own protocol, as they do anywhere. */
export class Failovers {
  /** Primaries whose replicas are kept behind. */
  private readonly held = new Set<ClusterNode>();
  private last: Promise<unknown> = Promise.resolve();

  /** Changes to the cluster happen one at a time. */
  inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(change);
    this.last = result.catch(ignore);
    return result;
  }

  async attachReplicas(primary: ClusterNode): Promise<void> {
    for (const replica of liveReplicasOf(primary)) {
      replicationOf(replica).follow(primary.address!, true);
      replicationOf(replica).hold(false);
    }
    await caughtUp(primary);
  }

  /** Does not wait for replicas that are held. */
  async catchUp(primary: ClusterNode): Promise<void> {
    if (!this.held.has(primary)) await caughtUp(primary);
  }

  hold(primary: ClusterNode, isHeld: boolean): void {
    if (isHeld) this.held.add(primary);
    else this.held.delete(primary);
    for (const replica of liveReplicasOf(primary)) replicationOf(replica).hold(isHeld);
  }

  run(heir: ClusterNode, kind: FailoverKind): Promise<void> {
    return this.inTurn(() => this.promote(heir, kind));
  }

  /** Call it in turn. */
  async promote(heir: ClusterNode, kind: FailoverKind): Promise<void> {
    const old = heir.primary;
    if (old === undefined) return;
    if (old.obstacleToFailover !== undefined) throw new Error(old.obstacleToFailover);
    const { pause, ports } = old.engine;
    pause.start(LATEST_TIME_MS, false);
    try {
      if (kind === 'orderly') this.hold(old, false);
      // A script that is running is the last write, unless it is killed with its server.
      if (kind !== 'kill' && !old.isDown) await whenIdle(old.engine, ignore);
      await this.catchUp(old);
      if (kind === 'kill') await ports.lifetime!.shutdown(['now']);
      await whenIdle(heir.engine, ignore);
      if (heir.isDown) throw new Error('The replica has ended');
      replicationOf(heir).promote();
      replicationOf(heir).hold(false);
      this.held.delete(old);
      heir.topology.promote(heir);
    } finally {
      // The writes that have waited are tried in a later turn of the event loop, and are then redirected.
      if (!old.isDown) pause.end();
    }
    await this.attachReplicas(heir);
  }
}
