import { type Bytes, bytesFromArray, MAX_BYTES_LENGTH, sliceBytes } from '../../support/bytes.js';
import type { LuaState } from '../native.js';

const BUFFER_BYTES = 4096;
/** Longer runs are quicker to link than to copy. */
const LONGEST_COPIED_RUN = 256;

/** For each byte, the text that stands for it, or undefined if it stands for itself. */
export type Escapes = readonly (Bytes | undefined)[];

export const escapesFrom = (escapeOf: (byte: number) => Bytes | undefined): Escapes =>
  Array.from({ length: 256 }, (_, byte) => escapeOf(byte));

/** Builds a string from small pieces without a heap object for each, and accounts for its size. */
export class Output {
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private used = 0;
  private flushed: Bytes = '';
  private approvedLength = 0;

  constructor(
    private readonly vm: LuaState,
    private readonly pool: OutputPool,
  ) {}

  /** Writes the low eight bits. */
  byte(value: number): void {
    if (this.used === BUFFER_BYTES) this.flush();
    this.buffer[this.used++] = value;
  }

  text(text: Bytes): void {
    this.range(text, 0, text.length);
  }

  range(text: Bytes, start: number, end: number): void {
    if (end - start > LONGEST_COPIED_RUN) {
      this.flush();
      this.link(sliceBytes(text, start, end));
      return;
    }
    if (this.used + end - start > BUFFER_BYTES) this.flush();
    const { buffer } = this;
    let { used } = this;
    for (let at = start; at < end; at++) buffer[used++] = text.charCodeAt(at);
    this.used = used;
  }

  /** Writes `text` between double quotes. */
  quoted(text: Bytes, escapes: Escapes): void {
    const { buffer } = this;
    this.byte(34);
    let { used } = this;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const replacement = escapes[code];
      if (replacement === undefined && used < BUFFER_BYTES) {
        buffer[used++] = code;
        continue;
      }
      this.used = used;
      if (replacement === undefined) this.byte(code);
      else this.text(replacement);
      used = this.used;
    }
    this.used = used;
    this.byte(34);
  }

  /** Gives the string and hands this object back to its pool. */
  finish(): Bytes {
    this.flush();
    const { flushed } = this;
    this.flushed = '';
    this.approvedLength = 0;
    this.pool.spare = this;
    return flushed;
  }

  private flush(): void {
    if (this.used === 0) return;
    this.link(bytesFromArray(this.buffer, 0, this.used));
    this.used = 0;
  }

  private link(piece: Bytes): void {
    const length = this.flushed.length + piece.length;
    if (length > this.approvedLength) {
      this.vm.allocate(length);
      this.approvedLength = Math.min(length + (length >> 2), MAX_BYTES_LENGTH);
    }
    this.flushed += piece;
  }
}

/** Lends out one Output. A call that fails never returns it, so half-built strings are not kept alive. */
export class OutputPool {
  spare: Output | undefined = undefined;

  constructor(private readonly vm: LuaState) {}

  take(): Output {
    const output = this.spare ?? new Output(this.vm, this);
    this.spare = undefined;
    return output;
  }
}
