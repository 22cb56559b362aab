import { readFileSync } from 'node:fs';
import { RELEASE_NAMES, type Release } from '../config/releases.js';
import type { Bytes } from '../support/bytes.js';
import { UsageError } from './subcommand.js';

const REASONS: Readonly<Record<string, string>> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };

export function readInput(path: string): Bytes {
  let content: Bytes;
  try {
    content = readFileSync(path, 'latin1');
  } catch (thrown) {
    const { code = '', message } = thrown as NodeJS.ErrnoException;
    throw new UsageError(`Cannot read ${path}: ${REASONS[code] ?? message}.`);
  }
  if (/^(\xff\xfe|\xfe\xff)/.test(content))
    throw new UsageError(`Cannot read ${path}: it is UTF-16. Save it as UTF-8.`);
  return content;
}

export function releaseNamed(name: string): Release {
  const release = RELEASE_NAMES.find((known) => known === name.toLowerCase());
  if (release === undefined) throw new UsageError(`--compat takes one of ${RELEASE_NAMES.join(', ')}.`);
  return release;
}
