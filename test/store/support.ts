import { Store } from '../../src/store/store.js';
import { UndoLog } from '../../src/store/undo-log.js';

export const byPosition = (size, at) => Array.from({ length: size }, (_, position) => at(position));

export function openStore() {
  const store = new Store({ nowMs: 1000, onExpired() {}, onCreated() {} }, 1, () => 0.5);
  return {
    store,
    db: store.databases[0],
    /** Runs the changes, and takes them back. */
    rehearse(change) {
      const log = new UndoLog();
      store.undo = log;
      change();
      store.undo = undefined;
      log.undoTo(0);
    },
  };
}

/** Stores the container under the key `held`. */
export function adopt(container) {
  const home = openStore();
  home.db.set('held', container);
  return {
    ...home,
    get bytes() {
      return home.store.usedBytes;
    },
  };
}
