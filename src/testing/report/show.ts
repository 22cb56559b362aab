import type { Reply } from '../../protocol/reply.js';
import { HashValue } from '../../store/types/hash/hash.js';
import { ListValue } from '../../store/types/list/list.js';
import { SetValue } from '../../store/types/set/set.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { isString, lengthOfString, sliceOfString } from '../../store/types/string/string.js';
import type { Container, Value } from '../../store/value.js';
import { type Bytes, bytesToText, upperAscii } from '../../support/bytes.js';

const MAX_TEXT_BYTES = 48;
const MAX_ITEMS = 8;
const MAX_ELEMENTS = 4;
const MAX_DEPTH = 3;
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const PLAIN_WORD = /^[^\s"\\]+$/;

/** Text that cannot move a terminal's cursor. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);

function shortened(bytes: Bytes, maxBytes = MAX_TEXT_BYTES): string {
  if (bytes.length <= maxBytes) return bytesToText(bytes);
  return `${bytesToText(bytes.slice(0, maxBytes)).replace(/\ufffd$/, '')}…`;
}

const quoted = (bytes: Bytes): string => printable(JSON.stringify(shortened(bytes)));

export const showWord = (bytes: Bytes): string =>
  PLAIN_WORD.test(shortened(bytes)) ? printable(shortened(bytes)) : quoted(bytes);

const listed = (shown: string[], total: number, separator = ', '): string =>
  shown.concat(total > shown.length ? [`… ${total - shown.length} more`] : []).join(separator);

export function showCommand(args: readonly Bytes[]): string {
  const name = upperAscii(args[0]);
  const words = [name, ...args.slice(1, MAX_ITEMS)].map(showWord);
  if (name.startsWith('EVALSHA') && args.length > 1) words[1] = printable(shortened(args[1], 7));
  return listed(words, args.length, ' ');
}

export function showReply(reply: Reply, depth = 0): string {
  if (typeof reply === 'string') return quoted(reply);
  if (reply === null) return 'nil';
  if (typeof reply !== 'object') return String(reply);
  if (Array.isArray(reply) || 'items' in reply) {
    const items = Array.isArray(reply) ? reply : reply.items;
    const shown = items.slice(0, depth < MAX_DEPTH ? MAX_ITEMS : 0).map((item) => showReply(item, depth + 1));
    return `[${listed(shown, items.length)}]`;
  }
  if (reply.kind === 'null-array') return 'nil';
  return printable(reply.kind === 'error' ? shortened(reply.message, 2 * MAX_TEXT_BYTES) : shortened(reply.text));
}

function showElement(value: Container, at: number): string {
  if (value instanceof ListValue) return showWord(value.elements.at(at));
  if (value instanceof SetValue) return showWord(value.members.keyAt(at));
  const { fields } = value as HashValue;
  return `${showWord(fields.keyAt(at))}: ${showWord(fields.valueAt(at))}`;
}

/** The start of a value. It takes the same time whatever the size. */
export function showValue(value: Value | undefined): string {
  if (value === undefined) return 'nil';
  if (isString(value)) return quoted(sliceOfString(value, 0, Math.min(lengthOfString(value), MAX_TEXT_BYTES + 1)));
  const { size, type } = value;
  if (value instanceof SortedSetValue && size <= MAX_ELEMENTS) {
    const { members, scores } = value.entries();
    return `{${members.map((member, at) => `${showWord(member)}: ${scores[at]}`).join(', ')}}`;
  }
  if (!(value instanceof ListValue || value instanceof SetValue || value instanceof HashValue)) {
    return `${type} of ${size}`;
  }
  const shown = Array.from({ length: Math.min(size, MAX_ELEMENTS) }, (_, at) => showElement(value, at));
  return type === 'list' ? `[${listed(shown, size)}]` : `{${listed(shown, size)}}`;
}
