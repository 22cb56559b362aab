import { CR, DOLLAR, LF, STAR, ZERO } from '../../support/ascii.js';
import type { Bytes } from '../../support/bytes.js';
import type { ByteWindow } from './byte-window.js';

const HASH = 35;
const MOST_DIGITS = 15;
const MOST_ARGUMENTS = 2 ** 26;
const LONGEST_ANNOTATION_BYTES = 1024;
const ENDED = -1;

/** Reads commands and annotations from a log. Unlike in a client's requests, every byte must be in its place. */
export class CommandReader {
  constructor(
    private readonly window: ByteWindow,
    public offset: number,
  ) {}

  get isAtAnnotation(): boolean {
    return this.offset < this.window.size && this.window.byteAt(this.offset) === HASH;
  }

  /** The line with its line end. Undefined if the file ends first. */
  annotation(): string | undefined {
    const { window, offset } = this;
    const end = window.indexOf(LF, offset) + 1;
    if ((end || window.size) - offset > LONGEST_ANNOTATION_BYTES) throw new Error('an annotation has no end');
    if (end === 0) return undefined;
    this.offset = end;
    return window.text(offset, end);
  }

  /** Undefined at the end, also if that comes inside the command. Throws for anything that is no command. */
  command(): Bytes[] | undefined {
    const { window } = this;
    const count = this.readLength(STAR);
    if (count === ENDED) return undefined;
    if (count === 0 || count > MOST_ARGUMENTS) throw new Error(`a command claims ${count} arguments`);
    const args: Bytes[] = [];
    while (args.length < count) {
      const length = this.readLength(DOLLAR);
      const { offset } = this;
      if (length === ENDED || offset + length >= window.size) return undefined;
      args.push(window.text(offset, offset + length));
      this.offset += length;
      if (!this.expect(this.byte(), CR) || !this.expect(this.byte(), LF)) return undefined;
    }
    return args;
  }

  /**
   * After `command` found the end inside an argument: whether commands lead from within it to the end of the file.
   * Then the argument's length is false, and it is no torn write.
   */
  hasCommandsAhead(): boolean {
    const { window } = this;
    for (let star = window.indexOf(STAR, this.offset); star >= 0; star = window.indexOf(STAR, star + 1)) {
      if (!this.startsCommand(star)) continue;
      const trial = new CommandReader(window, star);
      let lastWholeEnd = star;
      try {
        while (trial.isAtAnnotation ? trial.annotation() : trial.command()) lastWholeEnd = trial.offset;
        if (lastWholeEnd > star) return true;
      } catch {
        star = Math.max(star, lastWholeEnd - 1);
      }
    }
    return false;
  }

  private startsCommand(star: number): boolean {
    const { window } = this;
    return /^\r\n\*\d+\r\n\$/.test(window.text(star - 2, Math.min(window.size, star + MOST_DIGITS)));
  }

  private byte(): number {
    return this.offset < this.window.size ? this.window.byteAt(this.offset++) : ENDED;
  }

  /** Gives false at the end. */
  private expect(byte: number, wanted: number): boolean {
    if (byte === wanted || byte === ENDED) return byte === wanted;
    const [expected, found] = [wanted, byte].map((code) => JSON.stringify(String.fromCharCode(code)));
    throw new Error(`a command is damaged (${expected} was expected, not ${found})`);
  }

  private readLength(marker: number): number {
    if (!this.expect(this.byte(), marker)) return ENDED;
    let length = 0;
    let digitCount = 0;
    let byte = this.byte();
    for (; byte >= ZERO && byte <= ZERO + 9 && digitCount < MOST_DIGITS; byte = this.byte(), digitCount++) {
      length = length * 10 + byte - ZERO;
    }
    return this.expect(byte, digitCount === 0 ? ZERO : CR) && this.expect(this.byte(), LF) ? length : ENDED;
  }
}
