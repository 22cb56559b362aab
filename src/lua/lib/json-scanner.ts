import { MINUS, POINT, ZERO } from '../../support/ascii.js';
import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { parseDouble } from '../../support/float-text.js';
import { LibraryError, type LuaValue, NULL_USERDATA } from '../native.js';
import { BACKSLASH, QUOTE, SHORT_ESCAPES } from './json-syntax.js';
import type { Output, OutputPool } from './output.js';

/** A zero byte ends the text as its real end does. */
export const END = 0;

const LOWER_CASE_BIT = 32;
const LETTER_U = 117;
const HIGH_SURROGATES = 0xd800;
const LOW_SURROGATES = 0xdc00;

/** As much as `strtod` would take. */
const NUMBER =
  /[+-]?(?:0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)(?:p[+-]?\d+)?|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan(?:\(\w*\))?)/iy;
/** How the numbers begin that `strtod` takes and JSON does not. */
const LAX_NUMBER = /\+|-?(?:0[x\d]|inf|nan)/iy;

const MEANINGS: ReadonlyMap<string, string> = new Map(SHORT_ESCAPES);

const PUNCTUATION: ReadonlyMap<string, string> = new Map([
  ['{', 'T_OBJ_BEGIN'],
  ['}', 'T_OBJ_END'],
  ['[', 'T_ARR_BEGIN'],
  [']', 'T_ARR_END'],
  [':', 'T_COLON'],
  [',', 'T_COMMA'],
  ['\0', 'T_END'],
]);

const isDigit = (code: number): boolean => code >= ZERO && code <= ZERO + 9;

/** Many encoders escape every character beyond ASCII, so this is too hot for a trip through a Buffer. */
function writeUtf8(output: Output, codePoint: number): void {
  const tailCount = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
  output.byte(tailCount === 0 ? codePoint : (0xff80 >> tailCount) | (codePoint >> (6 * tailCount)));
  for (let tail = tailCount - 1; tail >= 0; tail--) output.byte(0x80 | ((codePoint >> (6 * tail)) & 0x3f));
}

/** Reads the tokens of a JSON text. `expected` says what the parser wants, for cjson's error messages. */
export class JsonScanner {
  at = 0;

  constructor(
    readonly text: Bytes,
    private readonly allowsLaxNumbers: boolean,
    private readonly outputs: OutputPool,
  ) {}

  /** Skips white space and gives the next byte. */
  peek(): number {
    for (; ; this.at++) {
      const code = this.codeAt(this.at);
      if (code > 32 || (code !== 32 && code !== 10 && code !== 13 && code !== 9)) return code;
    }
  }

  /** Consumes the next byte if it is `code`. */
  skip(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  /** The error for a next token that is not what was expected. */
  unexpected(expected: string): LibraryError {
    const code = this.peek();
    const start = this.at;
    let found = PUNCTUATION.get(String.fromCharCode(code));
    if (found === undefined) {
      const value = this.readScalar(code, expected);
      found = value === NULL_USERDATA ? 'T_NULL' : `T_${(typeof value).toUpperCase()}`;
    }
    return this.failure(expected, found, start);
  }

  /** Reads a string, number, boolean or null, whose first byte is `code`. */
  readScalar(code: number, expected: string): LuaValue {
    if (code === QUOTE) return this.readString(expected);
    if (isDigit(code) || code === MINUS) {
      if (!this.allowsLaxNumbers && this.matches(LAX_NUMBER)) throw this.failure(expected, 'invalid number', this.at);
      return this.readNumber(expected);
    }
    if (code === 116 && this.skipWord('true')) return true;
    if (code === 102 && this.skipWord('false')) return false;
    if (code === 110 && this.skipWord('null')) return NULL_USERDATA;
    if (this.allowsLaxNumbers && this.matches(LAX_NUMBER)) return this.readAnyNumber(expected);
    throw this.failure(expected, PUNCTUATION.get(String.fromCharCode(code)) ?? 'invalid token', this.at);
  }

  /** The position of the first quote, backslash or end from `start`. */
  endOfPlainRun(start: number): number {
    const { text } = this;
    let at = start;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE || code === BACKSLASH || code === END) break;
    }
    return at;
  }

  codeAt(at: number): number {
    return at < this.text.length ? this.text.charCodeAt(at) : END;
  }

  readString(expected: string): Bytes {
    const start = this.at + 1;
    const end = this.endOfPlainRun(start);
    if (this.codeAt(end) !== QUOTE) return this.readEscapedString(expected);
    this.at = end + 1;
    return sliceBytes(this.text, start, end);
  }

  private readEscapedString(expected: string): Bytes {
    const output = this.outputs.take();
    this.at++;
    for (;;) {
      const end = this.endOfPlainRun(this.at);
      output.range(this.text, this.at, end);
      this.at = end;
      const code = this.codeAt(end);
      if (code === QUOTE) break;
      if (code === END) throw this.failure(expected, 'unexpected end of string', end);
      if (this.codeAt(end + 1) === LETTER_U) writeUtf8(output, this.readCodePoint(expected));
      else output.text(this.readShortEscape(expected));
    }
    this.at++;
    return output.finish();
  }

  private readShortEscape(expected: string): Bytes {
    const meaning = MEANINGS.get(this.text.charAt(this.at + 1));
    if (meaning === undefined) throw this.failure(expected, 'invalid escape code', this.at);
    this.at += 2;
    return meaning;
  }

  /** Reads a pair of surrogates, or one unit that is not a surrogate. */
  private readCodePoint(expected: string): number {
    const first = this.unitAt(this.at);
    if (first >= 0 && (first & 0xf800) !== HIGH_SURROGATES) {
      this.at += 6;
      return first;
    }
    const second = this.unitAt(this.at + 6);
    if ((first & 0xfc00) !== HIGH_SURROGATES || (second & 0xfc00) !== LOW_SURROGATES) {
      throw this.failure(expected, 'invalid unicode escape code', this.at);
    }
    this.at += 12;
    return 0x10000 + ((first - HIGH_SURROGATES) << 10) + (second - LOW_SURROGATES);
  }

  /** The value of a `\uXXXX` at `start`, or -1. */
  private unitAt(start: number): number {
    if (this.codeAt(start) !== BACKSLASH || this.codeAt(start + 1) !== LETTER_U) return -1;
    let unit = 0;
    for (let at = start + 2; at < start + 6; at++) {
      const code = this.codeAt(at);
      const letter = (code | LOWER_CASE_BIT) - 97;
      if (!isDigit(code) && (letter < 0 || letter > 5)) return -1;
      unit = unit * 16 + (isDigit(code) ? code - ZERO : letter + 10);
    }
    return unit;
  }

  private readNumber(expected: string): number {
    let end = this.at + 1;
    let code = this.codeAt(end);
    while (isDigit(code) || code === POINT) code = this.codeAt(++end);
    const letter = code | LOWER_CASE_BIT;
    const value = letter >= 97 && letter <= 122 ? undefined : parseDouble(this.text, this.at, end);
    if (value === undefined) return this.readAnyNumber(expected);
    this.at = end;
    return value;
  }

  private readAnyNumber(expected: string): number {
    const start = this.at;
    if (!this.matches(NUMBER)) throw this.failure(expected, 'invalid number', start);
    this.at = NUMBER.lastIndex;
    return parseDouble(this.text, start, this.at)!;
  }

  private matches(syntax: RegExp): boolean {
    syntax.lastIndex = this.at;
    return syntax.test(this.text);
  }

  private skipWord(word: string): boolean {
    if (!this.text.startsWith(word, this.at)) return false;
    this.at += word.length;
    return true;
  }

  private failure(expected: string, found: string, at: number): LibraryError {
    return new LibraryError(`Expected ${expected} but found ${found} at character ${at + 1}`);
  }
}
