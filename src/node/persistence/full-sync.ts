import type { Engine } from '../../engine/engine.js';
import { PERSISTENCE } from '../../engine/persistence.js';
import type { ByteSource } from '../../rdb/reader.js';
import { LOADING, type LoadReport } from './loading.js';

/**
 * Replaces all data by a primary's RDB file, keys whose time has passed included. It resolves once the append-only
 * file, if there is one, has started over from the new data.
 */
export function loadFullSync(engine: Engine, source: ByteSource): Promise<LoadReport> {
  const loading = LOADING.of(engine);
  const load = (): Promise<LoadReport> => loading.replaceByRdb(source, false);
  return loading.refusingClients(() => PERSISTENCE.of(engine)?.replacingData(load) ?? load());
}
