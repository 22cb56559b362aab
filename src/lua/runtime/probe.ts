import type { Site } from './site.js';

/** Watches a chunk run. It is asked while the chunk is compiled, and gives what the compiled code then calls. */
export interface Probe {
  /** The hook is called wherever Lua would call a line hook. True suspends the run before the line. */
  line(line: number): () => boolean;
  /** A two-way choice. Each compilation of the same text gives it the same index. */
  branch?(index: number, line: number): (isTaken: boolean) => void;
}

/** True means that the function must save itself and return. */
export function reachLine(hook: () => boolean, site: Site): boolean {
  if (!hook()) return false;
  site.vm.site = site;
  site.vm.unwind('suspend');
  return true;
}
