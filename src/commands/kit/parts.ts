import type { IgnoredSettings } from '../../config/ignored.js';
import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import type { AccessControl } from '../../features/acl/access-control.js';
import type { ClusterNode } from '../../features/cluster/topology.js';
import type { Activity } from '../../features/diagnostics/activity.js';
import type { LatencyMonitor } from '../../features/diagnostics/latency.js';
import type { Monitors } from '../../features/diagnostics/monitors.js';
import type { SlowLog } from '../../features/diagnostics/slow-log.js';
import type { Doctor } from '../../features/doctor/doctor.js';
import type { Untouching } from '../../features/memory/untouching.js';
import type { PubSub } from '../../features/pubsub/pubsub.js';
import type { Tracking } from '../../features/tracking/tracking.js';
import type { Libraries } from '../../scripting/libraries.js';
import type { Runner } from '../../scripting/runner.js';
import type { ScriptCache } from '../../scripting/script-cache.js';

/** What commands use of an instance, beyond its engine. */
export interface Parts {
  readonly access: AccessControl;
  /** Set in cluster mode. */
  readonly clusterNode: ClusterNode | undefined;
  readonly pubsub: PubSub;
  readonly tracking: Tracking;
  readonly untouching: Untouching;
  readonly doctor: Doctor;
  readonly activity: Activity;
  readonly slowLog: SlowLog;
  readonly latency: LatencyMonitor;
  readonly monitors: Monitors;
  readonly ignoredSettings: IgnoredSettings;
  readonly runner: Runner;
  readonly scripts: ScriptCache;
  readonly libraries: Libraries;
}

/** The engine cannot name these types. `createEngine` alone gives it these commands, and the parts with them. */
export const partsOf = ({ engine }: Client): Parts => engine as Engine & Parts;
