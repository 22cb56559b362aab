import {
  closeSync,
  fchmodSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import type { ConfigFile } from '../config/file.js';
import type { Settings } from '../config/settings.js';
import type { Bytes } from '../support/bytes.js';
import { readConfigFile } from './configuration.js';

/** The new file keeps the permissions of the old, since it may hold passwords. */
function replaceFile(path: string, text: Bytes): void {
  const draftPath = `${path}.${process.pid}.tmp`;
  const draft = openSync(draftPath, 'wx', 0o600);
  try {
    writeFileSync(draft, text, 'latin1');
    fchmodSync(draft, statSync(path).mode);
    fsyncSync(draft);
    renameSync(draftPath, path);
  } finally {
    closeSync(draft);
    rmSync(draftPath, { force: true });
  }
}

export const configFileAt = (path: string, settingsAtStart: Settings): ConfigFile => ({
  path,
  settingsAtStart,
  edit: (change) => replaceFile(realpathSync(path), change(readConfigFile(path))),
});
