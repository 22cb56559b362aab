import { type Bytes, bytesFromText, bytesToText } from '../support/bytes.js';
import { quoteBytes } from './quote.js';
import { ErrorReply, type ProtocolVersion, type Reply, type TaggedReply } from './reply.js';

const MAX_SHOWN_BYTES = 16_384;
const MAX_SHOWN_LINES = 500;
const MAX_SHOWN_DEPTH = 32;
const PLAIN_WORD = /^[^\s"'\\\p{C}]+$/u;
const CUT_CHARACTER = /[\xc0-\xff][\x80-\xbf]{0,2}$/;

/** In quotes: UTF-8 as text, and anything else byte by byte. */
export function showBytes(bytes: Bytes, maxBytes: number = MAX_SHOWN_BYTES): string {
  if (bytes.length > maxBytes) {
    return `${showBytes(bytes.slice(0, maxBytes).replace(CUT_CHARACTER, ''))}… (${bytes.length} bytes)`;
  }
  const text = bytesToText(bytes);
  if (bytesFromText(text) !== bytes) return quoteBytes(bytes);
  return `"${text.replace(/["\\\p{Cc}\p{Bidi_Control}]/gu, (character) => quoteBytes(bytesFromText(character)).slice(1, -1))}"`;
}

/** As one would type it: in quotes only where it needs them. */
export function showWord(bytes: Bytes, maxBytes?: number): string {
  const quoted = showBytes(bytes, maxBytes);
  const inner = quoted.slice(1, -1);
  return PLAIN_WORD.test(inner) ? inner : quoted;
}

export const showCommand = (args: readonly Bytes[]): string => args.map((arg) => showWord(arg)).join(' ');

export const hasError = (reply: Reply): boolean =>
  reply instanceof ErrorReply || (Array.isArray(reply) && reply.some((item) => item instanceof ErrorReply));

/** In the manner of redis-cli. */
export function showReply(reply: Reply, protocol: ProtocolVersion = 2): string {
  const shown: string[] = [];
  for (const line of linesOf(reply, protocol, 0)) {
    if (shown.length === MAX_SHOWN_LINES) return `${shown.join('\n')}\n… (the first ${MAX_SHOWN_LINES} lines)`;
    shown.push(line);
  }
  return shown.join('\n');
}

function* linesOf(reply: Reply, protocol: ProtocolVersion, depth: number): Generator<string> {
  if (reply === null) yield '(nil)';
  else if (typeof reply === 'string') yield showBytes(reply);
  else if (typeof reply === 'boolean' && protocol === 3) yield `(${reply})`;
  else if (typeof reply !== 'object') yield `(integer) ${BigInt(reply)}`;
  else if (Array.isArray(reply)) yield* numbered(reply, protocol, depth);
  else yield* linesOfTagged(reply, protocol, depth);
}

function linesOfTagged(reply: TaggedReply, protocol: ProtocolVersion, depth: number): Iterable<string> {
  const textOf = (bytes: Bytes): string =>
    bytesToText(bytes.slice(0, MAX_SHOWN_BYTES)).trimEnd() + (bytes.length > MAX_SHOWN_BYTES ? '…' : '');
  switch (reply.kind) {
    case 'error':
      return [`(error) ${textOf(reply.message)}`];
    case 'null-array':
      return ['(nil)'];
    case 'status':
    case 'raw':
      return [textOf(reply.text)];
    case 'verbatim':
      return textOf(reply.text.slice('txt:'.length)).split(/\r?\n/);
    case 'double':
    case 'big-number':
      return [protocol === 3 ? `(${reply.kind}) ${textOf(reply.text)}` : showBytes(reply.text)];
    case 'sequence':
      return reply.items.flatMap((item) => [...linesOf(item, protocol, depth)]);
    case 'map':
      return paired(reply.items, protocol, depth);
    default:
      return numbered(reply.items, protocol, depth);
  }
}

function* numbered(items: Reply[], protocol: ProtocolVersion, depth: number): Generator<string> {
  if (items.length === 0) yield '(empty array)';
  const width = String(items.length).length;
  for (const [index, item] of items.entries()) {
    yield* labelled(`${String(index + 1).padStart(width)}) `, item, protocol, depth);
  }
}

function* paired(items: Reply[], protocol: ProtocolVersion, depth: number): Generator<string> {
  if (items.length === 0) yield '(empty map)';
  for (let index = 0; index < items.length; index += 2) {
    const [name] = labelled('', items[index], protocol, depth);
    yield* labelled(`${name} => `, items[index + 1], protocol, depth);
  }
}

function* labelled(label: string, item: Reply, protocol: ProtocolVersion, depth: number): Generator<string> {
  let prefix = label;
  for (const line of depth < MAX_SHOWN_DEPTH ? linesOf(item, protocol, depth + 1) : ['…']) {
    yield prefix + line;
    prefix = ' '.repeat(label.length);
  }
}
