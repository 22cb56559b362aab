import { splitArguments } from '../../protocol/split-arguments.js';
import { bytesFromArray, bytesFromText, bytesToText } from '../../support/bytes.js';
import { checksumOf } from './checksums.js';
import type { DataFolder } from './data-folder.js';
import { NewFile, temporaryName } from './new-file.js';

const LARGEST_MANIFEST_BYTES = 16 * 1024 * 1024;
const CHECKSUM_TAG = '# CRC32 ';

/** `b` is the base, `i` an increment after it, and `h` a file that waits to be deleted. */
export interface AofPart {
  readonly name: string;
  readonly sequence: number;
  readonly type: 'b' | 'i' | 'h';
}

/** The files of a multi-part append-only file. */
export type Manifest = readonly AofPart[];

/** The files that hold data, in the order of loading. */
export const livePartsOf = (manifest: Manifest): AofPart[] => [
  ...manifest.filter(({ type }) => type === 'b'),
  ...manifest.filter(({ type }) => type === 'i'),
];

function parsePart(line: string): AofPart | undefined {
  const words = splitArguments(line) ?? [];
  const fields = new Map<string, string>();
  for (let at = 0; at + 1 < words.length; at += 2) fields.set(words[at].toLowerCase(), words[at + 1]);
  const name = fields.get('file') ?? '';
  const sequence = Number(fields.get('seq'));
  const type = fields.get('type');
  if (type !== 'b' && type !== 'i' && type !== 'h') return undefined;
  if (!/^[^/\\]+$/.test(name) || !Number.isSafeInteger(sequence) || sequence < 1) return undefined;
  return { name: bytesToText(name), sequence, type };
}

function parseManifest(text: string): Manifest {
  const parts: AofPart[] = [];
  const lastOfType = new Map<string, AofPart>();
  for (const [index, line] of text
    .replace(/^\xef\xbb\xbf/, '')
    .split('\n')
    .entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const part = parsePart(line);
    if (part === undefined) throw new Error(`line ${index + 1} is not 'file NAME seq NUMBER type b|i|h'`);
    const previous = lastOfType.get(part.type);
    if (previous !== undefined && (part.type === 'b' || (part.type === 'i' && part.sequence <= previous.sequence))) {
      throw new Error(`line ${index + 1} repeats a file, or is out of order`);
    }
    lastOfType.set(part.type, part);
    parts.push(part);
  }
  if (livePartsOf(parts).length === 0) throw new Error('it names no file');
  const checksum = new RegExp(`${CHECKSUM_TAG}(\\w+)`).exec(text)?.[1];
  if (checksum !== undefined && checksum !== checksumOf(parts.map(printPart))) {
    throw new Error(`its checksum is wrong. If you edited it yourself, delete the line '${CHECKSUM_TAG}${checksum}'`);
  }
  return parts;
}

function printPart({ name, sequence, type }: AofPart): string {
  const bytes = bytesFromText(name);
  const escaped = bytes.replace(/[^!-~]|["'\\]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `file ${escaped === bytes ? bytes : `"${escaped}"`} seq ${sequence} type ${type}\n`;
}

const manifestName = (folder: DataFolder): string => `${folder.engine.settings.appendfilename}.manifest`;

export const manifestPath = (folder: DataFolder): string => folder.inAofFolder(manifestName(folder));

/** Empty if there is none. */
export async function readManifest(folder: DataFolder): Promise<Manifest> {
  const path = manifestPath(folder);
  if (folder.disk.inspect(path) === undefined) return [];
  return folder.read(path, (file) => {
    if (file.size > LARGEST_MANIFEST_BYTES) throw new Error('it is too large for a manifest');
    const content = Buffer.allocUnsafe(file.size);
    file.read(content, 0);
    return parseManifest(bytesFromArray(content));
  });
}

/** Writes the manifest beside the present one, and gives the step that puts it in force. */
export async function prepareManifest(folder: DataFolder, manifest: Manifest): Promise<() => Promise<void>> {
  const file = new NewFile(folder.disk, folder.inAofFolder(temporaryName(manifestName(folder))));
  try {
    const lines = manifest.map(printPart);
    await file.write(Buffer.from(`${lines.join('')}${CHECKSUM_TAG}${checksumOf(lines)}\n`));
    await file.finish();
    // The files that it names must be there whenever it is.
    await folder.disk.syncFolder(folder.aofFolder);
  } catch (thrown) {
    await file.discard();
    throw thrown;
  }
  return () => file.replace(manifestPath(folder));
}

export function nextPart(folder: DataFolder, manifest: Manifest, type: 'b' | 'i'): AofPart {
  const sequence = (manifest.findLast((part) => part.type === type)?.sequence ?? 0) + 1;
  const name = `${folder.engine.settings.appendfilename}.${sequence}.${type === 'b' ? 'base.rdb' : 'incr.aof'}`;
  return { name, sequence, type };
}

/** The files that are named like parts, whether or not a manifest names them. */
export function partsOnDisk(folder: DataFolder): AofPart[] {
  const prefix = `${folder.engine.settings.appendfilename}.`;
  if (folder.disk.inspect(folder.aofFolder) === undefined) return [];
  return folder.disk.list(folder.aofFolder).flatMap((name): AofPart[] => {
    const match = name.startsWith(prefix) ? /^(\d+)\.(base|incr)\.(rdb|aof)$/.exec(name.slice(prefix.length)) : null;
    return match === null ? [] : [{ name, sequence: Number(match[1]), type: match[2] === 'base' ? 'b' : 'i' }];
  });
}
