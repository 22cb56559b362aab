import type { Engine } from '../../engine/engine.js';
import { RdbFileReader, type RdbVisitor } from '../../rdb/file-reader.js';
import { type ByteSource, RdbReader } from '../../rdb/reader.js';
import type { Libraries } from '../../scripting/libraries.js';
import { bytesToBuffer } from '../../support/bytes.js';
import { loadLibrary } from '../persistence/loading.js';
import { nextTurn } from '../persistence/waiting.js';
import { unexpected } from './handshake.js';
import type { PrimarySocket } from './primary-socket.js';

const CHECK_SLICE_BYTES = 256 * 1024;

/** A primary's snapshot on its way in. It is kept outside the JavaScript heap until all of it has come. */
export class Transfer implements ByteSource {
  size = 0;
  /** Negative while it is not known. */
  announcedBytes = -1;
  private readonly chunks: Buffer[] = [];
  /** The chunk that was read last, and its position. */
  private cursor = 0;
  private cursorPosition = 0;

  constructor(
    private readonly engine: Engine,
    private readonly socket: PrimarySocket,
  ) {}

  async receive(): Promise<void> {
    const header = await this.socket.readLine();
    const [, endMark, length] = /^\$(?:EOF:(.{40})|(\d{1,15}))$/.exec(header) ?? [];
    if (endMark !== undefined) await this.receiveUntil(bytesToBuffer(endMark));
    else if (length !== undefined) await this.receiveExactly(Number(length));
    else throw unexpected('PSYNC', header);
  }

  /** Reads it all and keeps nothing, to find what would stop the load while the old data is still there. */
  async check(libraries: Libraries): Promise<void> {
    const { engine } = this;
    const { databases } = engine.settings;
    const reader = new RdbReader(this);
    const file = new RdbFileReader(reader);
    const visitor: RdbVisitor = {
      onKey({ dbIndex }) {
        if (dbIndex >= databases) throw new Error(`it uses database ${dbIndex}, but 'databases' is ${databases}`);
      },
      onLibrary: (source) => loadLibrary(libraries, source),
    };
    for (let sliceEnd = CHECK_SLICE_BYTES; file.next(visitor); ) {
      if (reader.offset < sliceEnd) continue;
      sliceEnd = reader.offset + CHECK_SLICE_BYTES;
      await nextTurn(engine);
      this.socket.assertOpen();
    }
  }

  read(target: Buffer, position: number): void {
    const { chunks } = this;
    while (position < this.cursorPosition) this.cursorPosition -= chunks[--this.cursor].length;
    for (let filled = 0; filled < target.length; ) {
      const start = position + filled - this.cursorPosition;
      if (start < chunks[this.cursor].length) filled += chunks[this.cursor].copy(target, filled, start);
      else this.cursorPosition += chunks[this.cursor++].length;
    }
  }

  private async receiveExactly(byteCount: number): Promise<void> {
    this.announcedBytes = byteCount;
    while (this.size < byteCount) {
      const chunk = await this.socket.read();
      const missingBytes = byteCount - this.size;
      this.add(chunk.subarray(0, missingBytes));
      this.socket.unread(chunk.subarray(missingBytes));
    }
  }

  /** The primary sends nothing after the mark until it is acknowledged. */
  private async receiveUntil(endMark: Buffer): Promise<void> {
    const tail = Buffer.alloc(endMark.length);
    do {
      this.add(await this.socket.read());
      if (this.size >= tail.length) this.read(tail, this.size - tail.length);
    } while (!tail.equals(endMark));
    this.size -= endMark.length;
  }

  private add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
  }
}
