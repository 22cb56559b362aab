import type { ByteSource } from '../../rdb/reader.js';
import type { Bytes } from '../../support/bytes.js';
import { type BlockHeader, parseBlockHeader } from './block-header.js';
import { ByteWindow } from './byte-window.js';
import { checksumOf } from './checksums.js';
import { CommandReader } from './command-reader.js';

const TAIL_BYTES = 64 * 1024;

/** A crash can leave a file longer than what was written to it. A command never ends in a zero byte. */
function sizeWithoutZeros(source: ByteSource, start: number): number {
  const window = new ByteWindow(source);
  for (let end = source.size; end > start; end -= TAIL_BYTES) {
    const from = Math.max(start, end - TAIL_BYTES);
    const last = window.range(from, end).findLastIndex((byte) => byte !== 0);
    if (last >= 0) return from + last + 1;
  }
  return start;
}

/** Reads the commands of an append-only file. Those of a block are given only once its checksum is found right. */
export class AofReader {
  /** Where the last command that was asked for begins, or the annotations before it. */
  start: number;
  private readonly window: ByteWindow;
  private readonly commands: CommandReader;

  constructor(
    private readonly file: ByteSource,
    start: number,
  ) {
    this.start = start;
    this.window = new ByteWindow(file, sizeWithoutZeros(file, start));
    this.commands = new CommandReader(this.window, start);
  }

  get offset(): number {
    return this.commands.offset;
  }

  /** Undefined at the end, also if that is torn: then `start` is where the torn part begins. Throws for damage. */
  next(): Bytes[] | undefined {
    const { commands } = this;
    this.start = commands.offset;
    while (commands.isAtAnnotation) {
      const line = commands.annotation();
      if (line === undefined) return undefined;
      const header = parseBlockHeader(line);
      if (header === undefined) this.start = commands.offset;
      else if (!this.isBlockWhole(header)) return undefined;
    }
    const args = commands.command();
    if (args === undefined && commands.hasCommandsAhead()) throw new Error('a command has a false length');
    return args;
  }

  private isBlockWhole({ byteCount, checksum }: BlockHeader): boolean {
    const { window, offset, file } = this;
    const end = offset + byteCount;
    if (end <= window.size && checksumOf(window.pieces(offset, end)) === checksum) return true;
    if (this.wasTakenOver(end)) return true;
    // One zero in place of the very last byte is a changed byte, far more likely than a write that just missed it.
    const isLastByteZero = end === file.size && end === window.size + 1;
    if (end > window.size && !isLastByteZero) return false;
    throw new Error(`the checksum of the next ${byteCount} bytes is wrong`);
  }

  /**
   * Whether the block was torn, and Redis cut it at a unit and appended from there. Redis begins with SELECT, which
   * Atomis puts outside a transaction only at the start of a block.
   */
  private wasTakenOver(end: number): boolean {
    const { window, offset } = this;
    const trial = new CommandReader(window, offset);
    let isInTransaction = false;
    try {
      while (trial.offset < end) {
        const isFirst = trial.offset === offset;
        const name = trial.isAtAnnotation ? trial.annotation() : trial.command()?.[0];
        if (name === undefined) return false;
        if (name === 'SELECT' && !isFirst && !isInTransaction) return !this.endsBlock(end);
        if (name === 'MULTI' || name === 'EXEC') isInTransaction = name === 'MULTI';
      }
    } catch {
      // The caller reports the damage.
    }
    return false;
  }

  private endsBlock(position: number): boolean {
    return position === this.window.size || new CommandReader(this.window, position).isAtAnnotation;
  }
}
