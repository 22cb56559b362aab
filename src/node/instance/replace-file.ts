import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import type { Bytes } from '../../support/bytes.js';
import { renamePatientlySync } from '../persistence/rename.js';

/** These files may hold passwords, or their hashes. */
const OWNER_ONLY = 0o600;

/** Leaves the old content or the new, whatever happens. */
export function replaceFile(path: string, content: Bytes, mode?: number): void {
  const draft = `${path}.${process.pid}.tmp`;
  rmSync(draft, { force: true });
  try {
    writeFileSync(draft, content, { encoding: 'latin1', flag: 'wx', mode: OWNER_ONLY, flush: true });
    if (mode !== undefined) chmodSync(draft, mode);
    renamePatientlySync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
