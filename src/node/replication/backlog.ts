const BLOCK_BYTES = 64 * 1024;

/** The latest bytes of the stream. Memory is taken as they come, and a block is never written twice. */
export class Backlog {
  /** How many bytes can be read back. */
  length = 0;
  private readonly blocks: Buffer[] = [];
  private lastBlockBytes = BLOCK_BYTES;

  /** Adds the chunk, and forgets what is older than the last `capacityBytes`. */
  append(chunk: Buffer, capacityBytes: number): void {
    const { blocks } = this;
    for (let at = Math.max(0, chunk.length - capacityBytes); at < chunk.length; ) {
      if (this.lastBlockBytes === BLOCK_BYTES) {
        blocks.push(Buffer.allocUnsafeSlow(BLOCK_BYTES));
        this.lastBlockBytes = 0;
      }
      const copiedBytes = chunk.copy(blocks[blocks.length - 1], this.lastBlockBytes, at);
      this.lastBlockBytes += copiedBytes;
      at += copiedBytes;
    }
    this.length = Math.min(this.length + chunk.length, capacityBytes);
    while (this.heldBytes - this.length >= BLOCK_BYTES) blocks.shift();
  }

  /** The last `byteCount` bytes, which must be held. They stay valid whatever is appended. */
  tail(byteCount: number): Buffer[] {
    if (byteCount === 0) return [];
    const start = this.heldBytes - byteCount;
    const chunks = this.blocks.slice(Math.floor(start / BLOCK_BYTES));
    chunks.push(chunks.pop()!.subarray(0, this.lastBlockBytes));
    chunks[0] = chunks[0].subarray(start % BLOCK_BYTES);
    return chunks;
  }

  private get heldBytes(): number {
    return (this.blocks.length - 1) * BLOCK_BYTES + this.lastBlockBytes;
  }
}
