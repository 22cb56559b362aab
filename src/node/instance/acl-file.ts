import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import { ACL_FILE, type AclFile, loadAclFile } from '../../features/acl/user-sources.js';
import { type Bytes, bytesToText } from '../../support/bytes.js';

/** The file holds password hashes. */
const OWNER_ONLY = 0o600;

function replaceFile(path: string, content: Bytes): void {
  const draft = `${path}.tmp-${process.pid}`;
  try {
    writeFileSync(draft, content, { encoding: 'latin1', mode: OWNER_ONLY, flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Loads the users in `aclfile`, if that is set, and throws an Error if it cannot. */
export function attachAclFile(engine: Engine): void {
  const { dir, aclfile } = engine.settings;
  if (aclfile === '') return;
  const path = resolve(dir, aclfile);
  const file: AclFile = { read: () => readFileSync(path, 'latin1'), replace: (content) => replaceFile(path, content) };
  ACL_FILE.install(engine, file);
  const fault = loadAclFile(engine, file);
  if (fault !== undefined) throw new Error(bytesToText(fault));
}
