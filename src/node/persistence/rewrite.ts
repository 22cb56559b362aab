import { Deferred, ignore, reasonOf } from '../../support/async.js';
import type { AppendLog, Increment } from './append-log.js';
import type { DataFolder } from './data-folder.js';
import { type AofPart, type Manifest, nextPart, partsOnDisk, prepareManifest, readManifest } from './manifest.js';
import { NewFile } from './new-file.js';
import { type Snapshot, SnapshotAborted } from './snapshots.js';
import { requireNoWriter } from './stored-aof.js';

interface Plan {
  readonly old: Manifest;
  /** The new manifest. */
  readonly parts: AofPart[];
  readonly base: NewFile;
}

/**
 * Replaces the append-only file by a snapshot and one increment that starts at its instant. Whichever step fails,
 * the manifest on disk names files that hold every write that the log has answered.
 *
 * A log that is open moves to the new increment at once, which joins the old manifest until the base is whole.
 * A log that is only starting has nothing to do with the old manifest, and waits for the new one.
 */
export class Rewrite {
  /** Resolves to the size of the new base. */
  readonly done: Promise<number>;
  private readonly isLogOpen: boolean;
  private readonly plan = new Deferred<Plan>();
  private readonly committed = new Deferred();
  private snapshot: Snapshot | undefined = undefined;
  private isAborted = false;
  private isBaseNamed = false;
  /** Until the log takes it over. */
  private increment: Increment | undefined = undefined;
  /** Makes the manifest on disk name the increment. */
  private nameIncrement = (): Promise<void> => this.committed.promise;
  private switching: Promise<void> | undefined = undefined;

  /** Call it between units. With no `log`, only a base is written. No file is touched before `previous` ends. */
  constructor(
    private readonly folder: DataFolder,
    private readonly log: AppendLog | undefined,
    previous: Promise<void>,
  ) {
    this.isLogOpen = log?.hasFile === true;
    if (!this.isLogOpen) this.takeSnapshot();
    this.done = this.run(previous);
  }

  abort(): void {
    this.isAborted = true;
    this.snapshot?.abort();
  }

  private async run(previous: Promise<void>): Promise<number> {
    try {
      await previous;
      return await this.folder.whileLocked(() => this.replaceFiles());
    } catch (thrown) {
      this.abort();
      this.committed.reject(thrown);
      await this.switching?.catch(ignore);
      await this.increment?.file.close().catch(ignore);
      throw thrown;
    }
  }

  private async replaceFiles(): Promise<number> {
    const plan = await this.prepare();
    this.plan.resolve(plan);
    try {
      if (this.isAborted && this.snapshot === undefined) throw new SnapshotAborted();
      await (this.snapshot ?? this.takeSnapshot()).done;
    } catch (thrown) {
      if (!this.isBaseNamed) await plan.base.discard();
      throw thrown;
    }
    await this.removeOldFiles(plan).catch((thrown) => {
      this.folder.engine.log('warning', `An old append-only file was not removed: ${reasonOf(thrown)}`);
    });
    return plan.base.size;
  }

  /** Does all that it can before the instant, when replies start to wait for the switch. */
  private async prepare(): Promise<Plan> {
    const { folder } = this;
    await folder.make(folder.aofFolder);
    await folder.lockAofFolder();
    await requireNoWriter(folder);
    await folder.unchosen.keepAof();
    await folder.unchosen.keepRdb();
    const old = await readManifest(folder);
    const parts = [nextPart(folder, old, 'b')];
    if (this.log !== undefined) {
      const part = nextPart(folder, old, 'i');
      parts.push(part);
      const file = await folder.disk.openToWrite(folder.inAofFolder(part.name), 'create');
      this.increment = { file, name: part.name };
      if (this.isLogOpen) this.nameIncrement = await prepareManifest(folder, [...old, part]);
    }
    return { old, parts, base: new NewFile(folder.disk, folder.inAofFolder(parts[0].name)) };
  }

  private takeSnapshot(): Snapshot {
    this.snapshot = this.folder.dataset.snapshots.take({
      begin: async () => {
        const stamp = this.folder.stamper.stamp();
        this.switching = this.log?.switchFile(() => this.handOverIncrement());
        if (this.isLogOpen) await this.switching;
        return { 'aof-base': 1, ...stamp };
      },
      write: async (chunk) => (await this.plan.promise).base.write(chunk),
      end: async () => this.commit(await this.plan.promise),
    });
    return this.snapshot;
  }

  private async handOverIncrement(): Promise<Increment> {
    await this.nameIncrement();
    const increment = this.increment!;
    this.increment = undefined;
    return increment;
  }

  private async commit({ base, parts }: Plan): Promise<void> {
    await base.finish();
    const putInForce = await prepareManifest(this.folder, parts);
    this.isBaseNamed = true;
    await putInForce();
    this.committed.resolve();
    await this.switching;
  }

  private async removeOldFiles({ old, parts }: Plan): Promise<void> {
    const { folder } = this;
    for (const name of new Set([...old, ...partsOnDisk(folder)].map((part) => part.name))) {
      if (!parts.some((part) => part.name === name)) await folder.disk.remove(folder.inAofFolder(name));
    }
    if (old.length === 0) await folder.disk.remove(folder.singleAofPath);
  }
}
