import type { Engine } from '../../engine/engine.js';
import type { ByteSource } from '../../rdb/reader.js';
import type { Libraries } from '../../scripting/libraries.js';
import { Loading, type LoadReport } from './loading.js';
import { Snapshots } from './snapshots.js';

/** All keys and libraries of an instance, as files and replication take and replace them: whole. */
export class Dataset {
  readonly snapshots: Snapshots;
  readonly loading: Loading;

  constructor(
    readonly engine: Engine,
    readonly libraries: Libraries,
  ) {
    this.snapshots = new Snapshots(this);
    this.loading = new Loading(this);
  }

  /**
   * Replaces all data by a primary's RDB file, keys whose time has passed included. It resolves once the append-only
   * file, if there is one, has started over from the new data.
   */
  loadFullSync(source: ByteSource): Promise<LoadReport> {
    const load = (): Promise<LoadReport> => this.loading.replaceByRdb(source, false);
    return this.loading.refusingClients(() => this.engine.ports.persistence?.replacingData(load) ?? load());
  }
}
