import type { ConfigFile } from '../../config/file.js';
import type { Settings, ShutdownOption } from '../../config/settings.js';
import { createEngine, type WiredEngine } from '../../create-engine.js';
import type { Engine } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';
import type { InfoFields, LifetimePort } from '../../engine/ports.js';
import { Deferred, ignore, reasonOf } from '../../support/async.js';
import { exchange } from '../net/exchange.js';
import { Listeners } from '../net/listeners.js';
import { Dataset } from '../persistence/dataset.js';
import type { Disk } from '../persistence/disk.js';
import { Persistence } from '../persistence/persistence.js';
import { whileRequestsWait } from '../persistence/waiting.js';
import { Replication } from '../replication/replication.js';
import { openAclFile } from './acl-file.js';

interface Surroundings {
  readonly disk?: Disk;
  readonly configFile?: ConfigFile;
  /** Listens wherever the settings say. */
  readonly listens?: boolean;
}

function inMemoryInfo({ engine, startedAtMs }: Instance): InfoFields {
  return {
    rdb_changes_since_last_save: engine.unit.writeCount,
    rdb_last_save_time: Math.floor(startedAtMs / 1000),
    rdb_last_bgsave_status: 'ok',
    aof_rewrite_scheduled: false,
    aof_last_bgrewrite_status: 'ok',
    aof_last_write_status: 'ok',
  };
}

function liveInMemory(engine: Engine): void {
  engine.settingsChanged.listen((names) => {
    const { dir, appendonly, save } = engine.settings;
    if (dir !== '' || (names.has('appendonly') && appendonly) || (names.has('save') && save.length > 0)) {
      throw new Error("this instance lives in memory: open it with a 'dir' to keep files");
    }
  });
}

/** An engine with its sockets and files: what both the `atomis` command and the embedded API run. */
export class Instance implements LifetimePort {
  readonly listeners: Listeners;
  readonly dataset: Dataset;
  readonly startedAtMs: number;
  private readonly ended = new Deferred();
  /** Resolves once the instance has ended, in whichever way, and has let go of its sockets and folder. */
  readonly closed: Promise<void> = this.ended.promise;
  private replication: Replication | undefined = undefined;
  private persistence: Persistence | undefined = undefined;
  private closing: Promise<void> | undefined = undefined;
  private releasing: Promise<void> | undefined = undefined;
  private replicaWait: Deferred | undefined = undefined;

  private constructor(readonly engine: WiredEngine) {
    this.listeners = new Listeners(engine);
    this.startedAtMs = engine.clock.nowMs();
    this.dataset = new Dataset(engine, engine.libraries);
    engine.ports.lifetime = this;
    engine.ports.sockets = this.listeners;
    engine.ports.exchange = (target, requests, timeoutMs) => exchange(engine, target, requests, timeoutMs);
  }

  /**
   * Loads the data in `settings.dir`. If that is empty, the instance lives in memory. The files come after all else
   * that can fail, so that a failed start leaves them as they were.
   */
  static async open(platform: Platform, settings: Settings, surroundings: Surroundings = {}): Promise<Instance> {
    const instance = new Instance(createEngine(platform, settings));
    const { engine, listeners } = instance;
    try {
      engine.ports.configFile = surroundings.configFile;
      engine.ports.aclFile = openAclFile(engine, engine.access);
      listeners.holdClients();
      if (surroundings.listens) await listeners.start();
      if (settings.dir === '') liveInMemory(engine);
      else {
        instance.persistence = new Persistence(instance.dataset, surroundings.disk);
        await instance.persistence.open();
        engine.ports.persistence = instance.persistence;
      }
      instance.startReplication();
      listeners.admitHeldClients();
    } catch (thrown) {
      await instance.release().catch(ignore);
      throw thrown;
    }
    return instance;
  }

  /** As SHUTDOWN does: if the data cannot be stored, it rejects and the instance goes on serving. */
  shutdown(options: readonly ShutdownOption[] = []): Promise<void> {
    if (this.releasing !== undefined) return this.closed;
    return whileRequestsWait(this.engine, async () => {
      if (options.includes('now')) this.replicaWait?.resolve();
      else await this.waitForReplicas();
      await this.persistence?.storeAll(options).catch((thrown) => {
        this.engine.log('warning', `The data was not stored for the shutdown: ${reasonOf(thrown)}`);
        if (!options.includes('force') && this.releasing === undefined) throw thrown;
      });
      await this.release().catch(ignore);
    });
  }

  abortShutdown(): boolean {
    this.replicaWait?.reject(new Error('the shutdown was aborted'));
    return this.replicaWait !== undefined;
  }

  /** Stores the data and ends the instance. It ends also if the data cannot be stored, and then rejects. */
  close(): Promise<void> {
    this.closing ??=
      this.releasing ??
      whileRequestsWait(this.engine, async () => {
        try {
          await this.waitForReplicas().catch(ignore);
          await this.persistence?.storeAll([]);
        } finally {
          await this.release();
        }
      });
    return this.closing;
  }

  private startReplication(): void {
    const { engine, dataset, persistence } = this;
    const replication = new Replication(dataset);
    engine.ports.replication = this.replication = replication;
    engine.ports.info = {
      persistence: () => ({ ...dataset.loading.info(), ...(persistence?.info() ?? inMemoryInfo(this)) }),
      stats: () => engine.stats.replication,
      replication: () => replication.info(),
    };
    replication.start();
  }

  private async waitForReplicas(): Promise<void> {
    const { engine, replication } = this;
    if (replication === undefined) return;
    this.replicaWait ??= new Deferred();
    const { promise, resolve } = this.replicaWait;
    const cancelTimer = engine.platform.setTimer(resolve, engine.settings['shutdown-timeout'] * 1000, true);
    await Promise.race([promise, replication.caughtUp(), this.closed]).finally(() => {
      cancelTimer();
      this.replicaWait = undefined;
    });
  }

  private release(): Promise<void> {
    this.releasing ??= this.closeParts().finally(this.ended.resolve);
    return this.releasing;
  }

  private async closeParts(): Promise<void> {
    this.engine.close();
    try {
      await this.persistence?.close();
    } finally {
      await this.listeners.close();
    }
  }
}
