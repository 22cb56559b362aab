const RESOLVED = Promise.resolve();

/** Runs the callback once the running code has returned. Fake timers replace `queueMicrotask`, but not promises. */
export function inMicrotask(callback: () => void): void {
  RESOLVED.then(callback);
}
