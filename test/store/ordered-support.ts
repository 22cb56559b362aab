import { UndoLog } from '../../src/store/undo-log.js';

/** Stands in for the database of a container, and adds up what the container reports. */
export function adopt(container) {
  const home = {
    undo: undefined,
    bytes: container.bytes,
    grow(byteCount) {
      home.bytes += byteCount;
    },
    /** Runs the changes, and takes them back. */
    rehearse(change) {
      const log = new UndoLog();
      home.undo = log;
      change();
      home.undo = undefined;
      log.undoTo(0);
    },
  };
  container.home = home;
  return home;
}
