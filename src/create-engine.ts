import { describeClient } from './commands/connection/client-info.js';
import { commandTableOf } from './commands/index.js';
import type { Parts } from './commands/kit/parts.js';
import { IgnoredSettings } from './config/ignored.js';
import { inMemorySettings, SETTING_NAMES, type Settings } from './config/settings.js';
import { checkKeyspaceEvents } from './config/special-kinds.js';
import { compatOf } from './engine/compat.js';
import { Engine } from './engine/engine.js';
import type { Platform } from './engine/platform.js';
import { AccessControl } from './features/acl/access-control.js';
import { DenialLog } from './features/acl/denial-log.js';
import { configuredUsers } from './features/acl/user-sources.js';
import { ClusterGuard } from './features/cluster/guard.js';
import { ClusterNode } from './features/cluster/topology.js';
import { Activity } from './features/diagnostics/activity.js';
import { LatencyMonitor } from './features/diagnostics/latency.js';
import { Monitors } from './features/diagnostics/monitors.js';
import { SlowLog } from './features/diagnostics/slow-log.js';
import { Doctor } from './features/doctor/doctor.js';
import { noteHalfApplied, noteUnguardedWrite } from './features/doctor/transactions.js';
import { Eviction } from './features/memory/eviction.js';
import { Untouching } from './features/memory/untouching.js';
import { keyspaceNotifier } from './features/pubsub/notifications.js';
import { PubSub } from './features/pubsub/pubsub.js';
import { Tracking } from './features/tracking/tracking.js';
import { Libraries } from './scripting/libraries.js';
import { Runner } from './scripting/runner.js';
import { ScriptCache } from './scripting/script-cache.js';

/** The one place where an engine, its features and scripting meet. `node/instance` adds sockets and files. */
export class WiredEngine extends Engine implements Parts {
  readonly pubsub = new PubSub(this.unit);
  readonly access = new AccessControl(this, new DenialLog(describeClient), (client) =>
    this.pubsub.subscriptionsOf(client),
  );
  readonly doctor = new Doctor();
  readonly tracking = new Tracking(this);
  readonly untouching = new Untouching(this);
  readonly activity = new Activity(this);
  readonly slowLog = new SlowLog(this);
  readonly latency = new LatencyMonitor(this);
  readonly monitors = new Monitors(this);
  readonly ignoredSettings = new IgnoredSettings(this.settings, (message) => this.log('notice', message));
  readonly runner = new Runner(this, this.doctor, this.access);
  readonly scripts = new ScriptCache(this.runner);
  readonly libraries = new Libraries(this.runner);
  readonly clusterNode: ClusterNode | undefined = undefined;
  private readonly eviction = new Eviction(this);

  constructor(platform: Platform, settings: Settings) {
    super(platform, commandTableOf(compatOf(settings.compat), settings.renames), settings);
    const { access, doctor } = this;
    if (settings.users.length > 0) access.replaceAll(configuredUsers(this));
    else if (settings.requirepass !== '') access.followRequirepass();
    if (settings['cluster-enabled']) {
      if (settings.replicaof !== undefined) throw new Error('replicaof directive not allowed in cluster mode');
      this.clusterNode = new ClusterNode(this, this.activity);
      this.guards.set(new ClusterGuard(this.clusterNode), true);
    }
    this.applySettings();
    this.ignoredSettings.logAmong(SETTING_NAMES);

    this.ticked.listen(() => this.activity.tick());
    this.wroteWatchedKey.listen((...write) => noteUnguardedWrite(doctor, ...write));
    this.halfApplied.listen((...failure) => noteHalfApplied(doctor, ...failure));
    this.clientOpened.listen((client) => access.logInAsDefault(client));
    this.clientReset.listen((client) => {
      access.logInAsDefault(client);
      client.lastScriptFailure = client.debugMode = undefined;
      this.pubsub.forget(client);
      this.monitors.set(client, false);
      this.untouching.set(client, false);
    });
    this.settingsChanged.listen((names) => {
      if (names.has('requirepass')) access.followRequirepass();
      this.applySettings();
    });
  }

  private applySettings(): void {
    const letters = this.settings['notify-keyspace-events'];
    if (letters !== '') checkKeyspaceEvents(this.settings.compat, letters);
    this.unit.onEvent = keyspaceNotifier(this.pubsub, letters);
    this.eviction.applySettings();
    this.slowLog.applySettings();
    this.latency.applySettings();
  }
}

/** An engine with every command, and no socket or file. */
export function createEngine(platform: Platform, settings: Settings = inMemorySettings()): WiredEngine {
  return new WiredEngine(platform, settings);
}
