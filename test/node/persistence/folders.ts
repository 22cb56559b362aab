import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { tempDir } from '../../helpers/processes.js';

export function realFolder() {
  const dir = tempDir();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Everything below a folder, by its relative path. What is no plain file has no content. */
export const contentsOf = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [relative(dir, path), entry.isFile() ? readFileSync(path, 'latin1') : null];
    }),
  );
