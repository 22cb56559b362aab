import type { Engine } from '../../engine/engine.js';
import { DiskGuard } from '../persistence/disk-guard.js';

/** Whether memory may hold writes that must be on disk first, and are not. An open barrier then promises nothing. */
export const isAheadOfDisk = ({ settings, guards }: Engine): boolean =>
  settings.appendfsync === 'always' && guards.active.some((guard) => guard instanceof DiskGuard && guard.isLogFailing);
