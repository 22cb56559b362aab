import type { Bytes } from '../../../support/bytes.js';
import { parseInt64 } from '../../../support/integers.js';
import type { Body } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import { isPackedAt, readPacked } from '../../memory/packing.js';
import type { Container } from '../../value.js';
import { ChunkList } from './chunk-list.js';
import { elementBytes, insertElement, removeElements, seekElement } from './elements.js';

/** A push to the head of a packed list moves all of it. */
const LARGEST_PACKED_BYTES = 4096;
const LARGEST_LISTPACK_BYTES = 8192;
const LISTPACK_FRAME_BYTES = 7;
/** An integer in one of Redis's listpacks takes two bytes, and one more for each of these sizes that it reaches. */
const INTEGER_STEPS = [7, 12, 15, 23, 31, 31, 31, 31].map((bits) => 2 ** bits);

function listpackBytes(element: Bytes): number {
  const { length } = element;
  const integer = parseInt64(element);
  if (integer === undefined) return length + (length < 64 ? 2 : length < 126 ? 3 : length < 4096 ? 4 : 7);
  const reach = integer < 0 ? Math.max(INTEGER_STEPS[0], -Number(integer) - 1) : integer;
  return 2 + INTEGER_STEPS.filter((step) => reach >= step).length;
}

export class ListValue implements Container {
  constructor(public body: Body = new Chunk()) {}

  get type(): 'list' {
    return 'list';
  }

  get size(): number {
    return this.chunks?.size ?? this.body.count;
  }

  get encoding(): string {
    let byteCount = LISTPACK_FRAME_BYTES;
    for (let at = 0; at < this.size && byteCount <= LARGEST_LISTPACK_BYTES; at++)
      byteCount += listpackBytes(this.at(at));
    return byteCount <= LARGEST_LISTPACK_BYTES ? 'listpack' : 'quicklist';
  }

  at(index: number): Bytes {
    const body = this.seek(index);
    return readPacked(body.bytes, body.start + body.cursorOffset);
  }

  holdsAt(index: number, element: Bytes): boolean {
    const body = this.seek(index);
    return isPackedAt(body.bytes, body.start + body.cursorOffset, element);
  }

  /** The elements from `start` up to, but not including, `end`. */
  slice(start: number, end: number): Bytes[] {
    const elements: Bytes[] = [];
    for (let index = start; index < end; index++) elements.push(this.at(index));
    return elements;
  }

  push(element: Bytes, atHead = false): void {
    this.insertAt(atHead ? 0 : this.size, element);
  }

  /** The list must not be empty. */
  pop(atHead: boolean): Bytes {
    const index = atHead ? 0 : this.size - 1;
    const element = this.at(index);
    this.removeRange(index, index + 1);
    return element;
  }

  setAt(index: number, element: Bytes): void {
    this.removeRange(index, index + 1);
    this.insertAt(index, element);
  }

  insertAt(index: number, element: Bytes): void {
    const { chunks, body } = this;
    if (chunks === undefined && body.length + elementBytes(element.length) <= LARGEST_PACKED_BYTES) {
      insertElement(body, index, element);
    } else (chunks ?? this.unpack()).insertAt(index, element);
  }

  /** Removes the elements from `start` up to, but not including, `end`. */
  removeRange(start: number, end: number): void {
    const { chunks } = this;
    if (chunks !== undefined) chunks.removeRange(start, end);
    else if (start < end) removeElements(this.body, start, end - start);
  }

  clone(): ListValue {
    const { chunks } = this;
    return new ListValue(chunks === undefined ? Chunk.copyOf(this.body) : Chunk.around(chunks.clone()));
  }

  /** Undefined while the list is packed, and then the body is ready for use. */
  private get chunks(): ChunkList | undefined {
    return this.body.sync().large as ChunkList | undefined;
  }

  /** The body with this element, and with its cursor there. */
  private seek(index: number): Body {
    const { chunks } = this;
    const body = chunks?.chunkAt(index) ?? this.body;
    seekElement(body, index - (chunks?.base ?? 0));
    return body;
  }

  private unpack(): ChunkList {
    const chunks = new ChunkList([Chunk.copyOf(this.body)]);
    this.body.unpack(chunks);
    return chunks;
  }
}
