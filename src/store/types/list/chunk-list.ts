import type { Bytes } from '../../../support/bytes.js';
import { Account } from '../../memory/account.js';
import type { Large } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import type { Pin } from '../../memory/page.js';
import { elementBytes, insertElement, removeElements, seekElement } from './elements.js';

const CHUNK_BYTES = 16 * 1024;
/** A chunk that nothing more will be pushed to gives its spare room back, if that is over this share. */
const SEALED_SPARE_SHARE = 1 / 8;
const THINNED_SPARE_SHARE = 3 / 4;

/** A large list, as chunks of elements. None is empty, and none is larger than `CHUNK_BYTES` but for one element. */
export class ChunkList implements Large {
  readonly account = new Account();
  size = 0;
  /** The index of the first element in the chunk that `chunkAt` last gave. */
  base = 0;
  private place = 0;
  private readonly chunks: Chunk[] = [];

  constructor(chunks: readonly Chunk[]) {
    for (const chunk of chunks) if (chunk.count > 0) this.insertChunk(this.chunks.length, chunk);
  }

  /** The chunk with this element, found from the nearest of the two ends and the last one found. */
  chunkAt(index: number): Chunk {
    const { chunks, size } = this;
    let { place, base } = this;
    const distance = Math.abs(index - base);
    if (index < distance) place = base = 0;
    else if (size - index < distance) {
      place = chunks.length;
      base = size;
    }
    while (index < base) base -= chunks[--place].count;
    while (index >= base + chunks[place].count) base += chunks[place++].count;
    this.place = place;
    this.base = base;
    return chunks[place];
  }

  insertAt(index: number, element: Bytes): void {
    const growth = elementBytes(element.length);
    let chunk = this.size === 0 ? undefined : this.chunkAt(Math.min(index, this.size - 1));
    let at = index - this.base;
    if (chunk === undefined || chunk.length + growth > CHUNK_BYTES) {
      const { place } = this;
      if (chunk !== undefined && at > 0 && at < chunk.count) {
        this.split(place, at);
        this.insertAt(index, element);
        return;
      }
      chunk?.trim(SEALED_SPARE_SHARE);
      // Only a chunk at an end is likely to fill.
      const capacity = index === 0 || index === this.size ? Math.max(growth, CHUNK_BYTES) : growth;
      chunk = Chunk.within(Buffer.allocUnsafeSlow(capacity), index === 0 ? capacity : 0);
      this.insertChunk(at === 0 ? place : place + 1, chunk);
      at = 0;
    }
    insertElement(chunk, at, element);
    this.resize(1);
  }

  removeRange(start: number, end: number): void {
    for (let left = end - start; left > 0; ) {
      const chunk = this.chunkAt(start + left - 1);
      const { base, place } = this;
      const count = Math.min(left, start + left - base);
      left -= count;
      if (count === chunk.count) this.removeChunk(place);
      else {
        removeElements(chunk, start + left - base, count);
        this.resize(-count);
        if (place > 0 && place < this.chunks.length - 1) chunk.trim(THINNED_SPARE_SHARE);
      }
    }
  }

  freeze(pin: Pin): ChunkList {
    return new ChunkList(this.chunks.map((chunk) => chunk.freeze(pin)));
  }

  clone(): ChunkList {
    return new ChunkList(this.chunks.map((chunk) => Chunk.copyOf(chunk)));
  }

  private split(place: number, index: number): void {
    const left = this.chunks[place];
    const count = left.count - index;
    const right = Chunk.copyOf(left);
    removeElements(right, 0, index);
    right.trim(SEALED_SPARE_SHARE);
    left.splice(seekElement(left, index) - left.start, right.length, 0, -count);
    left.trim(THINNED_SPARE_SHARE);
    this.resize(-count);
    this.insertChunk(place + 1, right);
  }

  private resize(change: number): void {
    this.size += change;
    this.account.undo?.record(this, this.restoreSize, this.size - change);
  }

  private restoreSize(size: number): void {
    this.size = size;
    this.place = this.base = 0;
  }

  private insertChunk(place: number, chunk: Chunk): void {
    this.chunks.splice(place, 0, chunk);
    chunk.moveTo(this.account);
    this.restoreSize(this.size + chunk.count);
    this.account.undo?.record(this, this.removeChunk, place);
  }

  private removeChunk(place: number): void {
    const [chunk] = this.chunks.splice(place, 1);
    chunk.moveTo(undefined);
    this.restoreSize(this.size - chunk.count);
    this.account.undo?.record(this, this.insertChunk, place, chunk);
  }
}
