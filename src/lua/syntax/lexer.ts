import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { LuaError } from '../runtime/errors.js';
import { cString, isSpace, textToNumber } from '../runtime/values.js';

/** A keyword or symbol as it is written, or one of `<name>`, `<string>`, `<number>` and `<eof>`. */
export type Token = string;

/** Bounds the time and memory of one compilation, which cannot be interrupted. */
const MOST_TOKENS = 1_000_000;

const KEYWORDS = new Map(
  'and break do else elseif end false for function if in local nil not or repeat return then true until while'
    .split(' ')
    .map((word) => [word, word]),
);
const WITH_EQUALS: Readonly<Record<string, Token>> = { '=': '==', '<': '<=', '>': '>=', '~': '~=' };
const ESCAPE_LETTERS = 'abfnrtv';
const ESCAPED_BYTES = '\x07\b\f\n\r\t\v';
/** Lua lets a zero byte stand for the `e` and its sign, and then reads the number only that far. */
const NUMERAL = /[\d.]+(?:[eE\0][+\0-]?)?\w*/y;
const DECIMAL_ESCAPE = /\d{1,3}/y;
const LINE_END = /[\r\n]/g;
const LINE_BREAKS = /\r\n?|\n\r?/g;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const isLetter = (code: number): boolean => (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95;
const isLineBreak = (code: number): boolean => code === 10 || code === 13;

export class Lexer {
  token: Token = '<eof>';
  /** The name, or the string's contents. */
  text: Bytes = '';
  number = 0;
  /** The line on which the current token ends. */
  line = 1;
  /** The line on which the token before it ended. */
  previousLine = 1;
  tokenCount = 0;
  private at = 0;
  /** The delimiter that opened the current string. */
  private opening = '';
  private peeked: { token: Token; text: Bytes } | undefined = undefined;

  constructor(
    private readonly source: Bytes,
    private readonly chunkName: Bytes,
  ) {}

  advance(): void {
    this.previousLine = this.line;
    if (this.peeked === undefined) this.token = this.scan();
    else {
      this.token = this.peeked.token;
      this.text = this.peeked.text;
      this.peeked = undefined;
    }
    if (++this.tokenCount > MOST_TOKENS) this.fail(`chunk has more than ${MOST_TOKENS} tokens`);
  }

  /** The token after the current name. As in Lua, looking at it moves `line` on. */
  peek(): Token {
    const { text } = this;
    this.peeked = { token: this.scan(), text: this.text };
    this.text = text;
    return this.peeked.token;
  }

  fail(message: string, near?: Bytes): never {
    const place = near === undefined ? '' : ` near '${cString(near)}'`;
    throw new LuaError(`${this.chunkName}:${this.line}: ${message}${place}`);
  }

  failAtToken(message: string): never {
    return this.fail(message, this.describeToken());
  }

  private describeToken(): Bytes | undefined {
    const { token, opening } = this;
    if (token === '<name>' || token === '<number>') return this.text;
    if (token === '<string>') return opening + this.text + opening.replaceAll('[', ']');
    const code = token.charCodeAt(0);
    if (code === 0) return undefined;
    return code < 32 || code === 127 ? `char(${code})` : token;
  }

  private code(offset = 0): number {
    const at = this.at + offset;
    return at < this.source.length ? this.source.charCodeAt(at) : -1;
  }

  private scan(): Token {
    for (;;) {
      const code = this.code();
      if (isLetter(code)) return this.scanName();
      if (isLineBreak(code)) this.skipLineBreak();
      else if (isSpace(code)) this.at++;
      else if (code === 45 && this.code(1) === 45) this.skipComment();
      else if (isDigit(code) || (code === 46 && isDigit(this.code(1)))) return this.scanNumber();
      else return code < 0 ? '<eof>' : this.scanSymbol(this.source[this.at]);
    }
  }

  private scanSymbol(symbol: string): Token {
    if (symbol === '"' || symbol === "'") return this.scanQuoted(symbol);
    if (symbol === '[') {
      const level = this.countEquals();
      if (this.code(level + 1) === 91) return this.scanLong(level, 'string');
      if (level > 0) this.fail('invalid long string delimiter', `[${'='.repeat(level)}`);
    }
    this.at++;
    if (this.code() === 61 && symbol in WITH_EQUALS) {
      this.at++;
      return WITH_EQUALS[symbol];
    }
    if (symbol !== '.' || !this.skipDot()) return symbol;
    return this.skipDot() ? '...' : '..';
  }

  /** Here too Lua takes a zero byte for what it is looking for. */
  private skipDot(): boolean {
    const isDot = this.code() === 46 || this.code() === 0;
    if (isDot) this.at++;
    return isDot;
  }

  private skipLineBreak(): void {
    this.at += isLineBreak(this.code(1)) && this.code(1) !== this.code() ? 2 : 1;
    this.line++;
  }

  private skipComment(): void {
    this.at += 2;
    const level = this.countEquals();
    if (this.code() === 91 && this.code(level + 1) === 91) {
      this.scanLong(level, 'comment');
      return;
    }
    LINE_END.lastIndex = this.at;
    this.at = LINE_END.test(this.source) ? LINE_END.lastIndex - 1 : this.source.length;
  }

  private scanName(): Token {
    const { source, at: start } = this;
    let end = start + 1;
    while (end < source.length && (isLetter(source.charCodeAt(end)) || isDigit(source.charCodeAt(end)))) end++;
    this.at = end;
    this.text = sliceBytes(source, start, end);
    return KEYWORDS.get(this.text) ?? '<name>';
  }

  private take(pattern: RegExp): Bytes {
    const start = this.at;
    pattern.lastIndex = start;
    pattern.test(this.source);
    this.at = pattern.lastIndex;
    return this.source.slice(start, this.at);
  }

  private scanNumber(): Token {
    this.text = this.take(NUMERAL);
    this.number = textToNumber(this.text) ?? this.fail('malformed number', this.text);
    return '<number>';
  }

  /** How many `=` follow the current bracket. */
  private countEquals(): number {
    let count = 0;
    while (this.code(count + 1) === 61) count++;
    return count;
  }

  private scanLong(level: number, what: 'string' | 'comment'): Token {
    const equals = '='.repeat(level);
    this.opening = `[${equals}[`;
    this.at += level + 2;
    if (isLineBreak(this.code())) this.skipLineBreak();
    const end = this.source.indexOf(`]${equals}]`, this.at);
    const body = sliceBytes(this.source, this.at, end < 0 ? this.source.length : end);
    this.text = body.replace(LINE_BREAKS, () => {
      this.line++;
      return '\n';
    });
    if (end < 0) this.fail(`unfinished long ${what}`, '<eof>');
    this.at = end + level + 2;
    return '<string>';
  }

  private scanQuoted(quote: string): Token {
    const closing = quote.charCodeAt(0);
    this.opening = quote;
    this.text = '';
    let start = ++this.at;
    for (;;) {
      const code = this.code();
      if (code < 0) this.fail('unfinished string', '<eof>');
      if (code !== closing && code !== 92 && !isLineBreak(code)) {
        this.at++;
        continue;
      }
      this.text += sliceBytes(this.source, start, this.at);
      if (isLineBreak(code)) this.fail('unfinished string', quote + this.text);
      this.at++;
      if (code === closing) return '<string>';
      this.text += this.scanEscape();
      start = this.at;
    }
  }

  private scanEscape(): Bytes {
    const code = this.code();
    if (code < 0) return '';
    if (isLineBreak(code)) {
      this.skipLineBreak();
      return '\n';
    }
    if (isDigit(code)) {
      const byte = Number(this.take(DECIMAL_ESCAPE));
      if (byte > 255) this.fail('escape sequence too large', this.opening + this.text);
      return String.fromCharCode(byte);
    }
    const letter = this.source[this.at++];
    return ESCAPED_BYTES[ESCAPE_LETTERS.indexOf(letter)] ?? letter;
  }
}
