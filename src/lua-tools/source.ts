import type { Bytes } from '../support/bytes.js';

export interface LuaSource {
  /** What a server accepts: no byte-order mark, nothing before a `#!` line, and a line feed after it. */
  readonly text: Bytes;
  /** Added to a line of `text`, it gives the line of the file. */
  readonly skippedLines: number;
  readonly isLibrary: boolean;
}

export const linesOf = (text: Bytes): Bytes[] => text.split(/\r\n?|\n\r?/);

export const withoutByteOrderMark = (content: Bytes): Bytes => content.replace(/^\xef\xbb\xbf/, '');

export function sourceOf(content: Bytes): LuaSource {
  const whole = withoutByteOrderMark(content).replace(/^[ \t\r\n]+(?=#!)/, '');
  const text = whole.startsWith('#!') && !whole.includes('\n') ? whole.replaceAll('\r', '\n') : whole;
  const skippedLines = linesOf(content.slice(0, content.length - text.length)).length - 1;
  return { text, skippedLines, isLibrary: /^#![^\n]*[ \t]["']?name=/i.test(text) };
}
