import { listed, type PreviewStyle, previewOf } from '../../features/diagnostics/preview.js';
import type { Reply } from '../../protocol/reply.js';
import type { Value } from '../../store/value.js';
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

const STYLE: PreviewStyle = {
  maxBytes: MAX_TEXT_BYTES,
  maxElements: MAX_ELEMENTS,
  string: quoted,
  element: showWord,
  collection(elements, { type, size }) {
    if (type === 'stream' || (type === 'zset' && size > MAX_ELEMENTS)) return `${type} of ${size}`;
    return type === 'list' ? `[${elements}]` : `{${elements}}`;
  },
};

export const showValue = (value: Value | undefined): string => (value === undefined ? 'nil' : previewOf(value, STYLE));
