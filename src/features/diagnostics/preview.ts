import { showBytes, showWord } from '../../protocol/show.js';
import { type ByType, byType } from '../../store/types/index.js';
import { LARGEST_ID, ZERO_ID } from '../../store/types/stream/id.js';
import { isString, lengthOfString, sliceOfString } from '../../store/types/string/string.js';
import type { Container, Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';

export interface PreviewStyle {
  readonly maxBytes: number;
  readonly maxElements: number;
  /** Gets a byte more than `maxBytes` of a string that is longer. */
  string(start: Bytes, length: number): string;
  element(bytes: Bytes): string;
  collection(elements: string, value: Container): string;
}

const MAX_SHOWN_BYTES = 120;

/** As one would type it. */
export const PLAIN_STYLE: PreviewStyle = {
  maxBytes: MAX_SHOWN_BYTES,
  maxElements: 8,
  string: (start, length) => showBytes(start, MAX_SHOWN_BYTES).replace(/\(\d+ bytes\)$/, `(${length} bytes)`),
  element: (bytes) => showWord(bytes, MAX_SHOWN_BYTES),
  collection: (elements) => `[${elements}]`,
};

export const listed = (shown: string[], total: number, separator = ', '): string =>
  shown.concat(total > shown.length ? [`… ${total - shown.length} more`] : []).join(separator);

const first = ({ maxElements }: PreviewStyle, { size }: Container, show: (at: number) => string): string[] =>
  Array.from({ length: Math.min(size, maxElements) }, (_, at) => show(at));

const PARTS: ByType<PreviewStyle, string[]> = {
  string(style, value) {
    const length = lengthOfString(value);
    return [style.string(sliceOfString(value, 0, Math.min(length, style.maxBytes + 1)), length)];
  },
  hash: (style, hash) =>
    first(style, hash, (at) => `${style.element(hash.keyAt(at))}: ${style.element(hash.valueAt(at))}`),
  list: (style, list) => first(style, list, (at) => style.element(list.at(at))),
  set: (style, set) => first(style, set, (at) => style.element(set.keyAt(at))),
  zset(style, sortedSet) {
    const { members, scores } = sortedSet.entries(0, Math.min(sortedSet.size, style.maxElements));
    return members.map((member, at) => `${style.element(member)}: ${scores[at]}`);
  },
  stream: (style, stream) => stream.range(ZERO_ID, LARGEST_ID, style.maxElements).map(({ id }) => String(id)),
};

/** The start of a value, for people. The rest of it is not read. */
export function previewOf(value: Value, style: PreviewStyle): string {
  const parts = byType(PARTS, style, value);
  return isString(value) ? parts[0] : style.collection(listed(parts, value.size), value);
}
