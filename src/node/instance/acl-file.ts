import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import type { AclFile } from '../../engine/ports.js';
import type { AccessControl } from '../../features/acl/access-control.js';
import { loadAclFile } from '../../features/acl/user-sources.js';
import { bytesToText } from '../../support/bytes.js';
import { replaceFile } from './replace-file.js';

/** Loads the users in `aclfile`, if that is set, and throws an Error if it cannot. */
export function openAclFile(engine: Engine, access: AccessControl): AclFile | undefined {
  const { dir, aclfile } = engine.settings;
  if (aclfile === '') return undefined;
  const path = resolve(dir, aclfile);
  const file: AclFile = { read: () => readFileSync(path, 'latin1'), replace: (content) => replaceFile(path, content) };
  const fault = loadAclFile(engine, access, file);
  if (fault !== undefined) throw new Error(bytesToText(fault));
  return file;
}
