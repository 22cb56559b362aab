import type { Bytes } from '../support/bytes.js';

const ESCAPES = new Map(
  Object.entries({ '\\': '\\', '"': '"', '\n': 'n', '\r': 'r', '\t': 't', '\x07': 'a', '\b': 'b' }),
);

const escaped = (character: string): string =>
  `\\${ESCAPES.get(character) ?? `x${character.charCodeAt(0).toString(16).padStart(2, '0')}`}`;

/** Any bytes as one printable word in double quotes, which `splitArguments` reads back. */
export const quoteBytes = (bytes: Bytes): string => `"${bytes.replace(/[^ !#-[\]-~]/g, escaped)}"`;
