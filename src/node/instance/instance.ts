import type { Settings, ShutdownOption } from '../../config/settings.js';
import { createEngine } from '../../create-engine.js';
import type { Engine } from '../../engine/engine.js';
import { provideInfo } from '../../engine/info.js';
import { LIFETIME, type LifetimePort, REPLICAS_CAUGHT_UP } from '../../engine/persistence.js';
import type { Platform } from '../../engine/platform.js';
import { Listeners } from '../net/listeners.js';
import type { Disk } from '../persistence/disk.js';
import { Persistence } from '../persistence/persistence.js';
import { Deferred, ignore, reasonOf, whileRequestsWait } from '../persistence/waiting.js';
import { attachReplication } from '../replication/replication.js';
import { attachAclFile } from './acl-file.js';

function liveInMemory({ engine, startedAtMs }: Instance): void {
  provideInfo(engine, 'persistence', () => ({
    rdb_changes_since_last_save: engine.unit.writeCount,
    rdb_last_save_time: Math.floor(startedAtMs / 1000),
    rdb_last_bgsave_status: 'ok',
    aof_rewrite_scheduled: false,
    aof_last_bgrewrite_status: 'ok',
    aof_last_write_status: 'ok',
  }));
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
  readonly startedAtMs: number;
  private readonly ended = new Deferred();
  /** Resolves once the instance has ended, in whichever way, and has let go of its sockets and folder. */
  readonly closed: Promise<void> = this.ended.promise;
  private persistence: Persistence | undefined = undefined;
  private closing: Promise<void> | undefined = undefined;
  private releasing: Promise<void> | undefined = undefined;
  private replicaWait: Deferred | undefined = undefined;

  private constructor(readonly engine: Engine) {
    this.listeners = new Listeners(engine);
    this.startedAtMs = engine.clock.nowMs();
    LIFETIME.install(engine, this);
  }

  /** Loads the data in `settings.dir`. If that is empty, the instance lives in memory. */
  static open(platform: Platform, settings: Settings, disk?: Disk): Promise<Instance> {
    return Instance.start(platform, settings, disk, false);
  }

  /** As `open`, and listens wherever the settings say. */
  static serve(platform: Platform, settings: Settings): Promise<Instance> {
    return Instance.start(platform, settings, undefined, true);
  }

  /** The files come after all else that can fail, so that a failed start leaves them as they were. */
  private static async start(
    platform: Platform,
    settings: Settings,
    disk: Disk | undefined,
    listens: boolean,
  ): Promise<Instance> {
    const instance = new Instance(createEngine(platform, settings));
    const { engine, listeners } = instance;
    try {
      attachAclFile(engine);
      listeners.holdClients();
      if (listens) await listeners.start();
      if (settings.dir === '') liveInMemory(instance);
      else {
        instance.persistence = new Persistence(engine, disk);
        await instance.persistence.open();
      }
      attachReplication(engine);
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

  private async waitForReplicas(): Promise<void> {
    const { engine } = this;
    const caughtUp = REPLICAS_CAUGHT_UP.of(engine);
    if (caughtUp === undefined) return;
    this.replicaWait ??= new Deferred();
    const { promise, resolve } = this.replicaWait;
    const cancelTimer = engine.platform.setTimer(resolve, engine.settings['shutdown-timeout'] * 1000, true);
    await Promise.race([promise, caughtUp(), this.closed]).finally(() => {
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
