import type { Bytes } from '../support/bytes.js';

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\x07' };
const SPACE = /[ \t-\r]/;
const BARE_RUN = /[^ \t\r\n"']*/y;

/**
 * Splits an inline command or a config line into words. A word may end in a quoted part: double quotes
 * know backslash escapes, and single quotes only `\'`. Gives undefined when the quotes are unbalanced.
 */
export function splitArguments(line: Bytes): Bytes[] | undefined {
  const words: Bytes[] = [];
  let at = 0;
  for (;;) {
    while (at < line.length && SPACE.test(line[at])) at++;
    if (at === line.length) return words;
    BARE_RUN.lastIndex = at;
    let word = BARE_RUN.exec(line)![0];
    at += word.length;
    const quote = line[at];
    if (quote === '"' || quote === "'") {
      const end = closingQuoteOf(line, at);
      if (end < 0 || (end + 1 < line.length && !SPACE.test(line[end + 1]))) return undefined;
      word += unescaped(line.slice(at + 1, end), quote);
      at = end + 1;
    }
    words.push(word);
  }
}

function closingQuoteOf(line: Bytes, opening: number): number {
  const quote = line[opening];
  for (let at = opening + 1; at < line.length; at++) {
    if (line[at] === quote) return at;
    if (line[at] === '\\' && (quote === '"' || line[at + 1] === quote)) at++;
  }
  return -1;
}

function unescaped(quoted: Bytes, quote: string): Bytes {
  if (quote === "'") return quoted.replaceAll("\\'", "'");
  return quoted.replace(/\\(?:x([0-9a-fA-F]{2})|(.))/gs, (_, hex: string | undefined, character: string) =>
    hex === undefined ? (ESCAPES[character] ?? character) : String.fromCharCode(Number.parseInt(hex, 16)),
  );
}
