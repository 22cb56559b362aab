import type { Bytes } from '../../../support/bytes.js';
import { Container, sizeOfBytes, type ValueType } from '../../value.js';
import { Ring } from './ring.js';

/** What a list offers for reading by index. */
export type ListElements = Pick<Ring, 'size' | 'at' | 'slice'>;

export class ListValue extends Container {
  private readonly ring = new Ring();

  get type(): ValueType {
    return 'list';
  }

  get size(): number {
    return this.ring.size;
  }

  get elements(): ListElements {
    return this.ring;
  }

  get encoding(): string {
    return 'quicklist';
  }

  push(element: Bytes, atHead = false): void {
    this.ring.push(element, atHead);
    this.undo?.record(this, this.pop, atHead);
    this.grow(sizeOfBytes(element));
  }

  /** The list must not be empty. */
  pop(atHead: boolean): Bytes {
    const element = this.ring.pop(atHead);
    this.undo?.record(this, this.push, element, atHead);
    this.grow(-sizeOfBytes(element));
    return element;
  }

  setAt(index: number, element: Bytes): void {
    const old = this.ring.at(index);
    this.ring.setAt(index, element);
    this.undo?.record(this, this.setAt, index, old);
    this.grow(element.length - old.length);
  }

  /** Inserts copies of one element so that they come to stand at `indexes`, which ascend. */
  insertAll(indexes: readonly number[], element: Bytes): void {
    const { ring } = this;
    const count = indexes.length;
    const atHead = isNearerToHead(indexes, ring.size + count);
    for (let added = 0; added < count; added++) ring.push('', atHead);
    // The gap starts at the nearer end and travels inwards, leaving one slot at each index.
    const step = atHead ? 1 : -1;
    for (let to = atHead ? 0 : ring.size - 1, gap = count; gap > 0; to += step) {
      const isTarget = to === indexes[atHead ? count - gap : gap - 1];
      ring.setAt(to, isTarget ? element : ring.at(to + step * gap));
      if (isTarget) gap--;
    }
    this.undo?.record(this, this.removeAll, indexes);
    this.grow(count * sizeOfBytes(element));
  }

  /** Removes the elements at `indexes`, which ascend and must all hold the same bytes. */
  removeAll(indexes: readonly number[]): void {
    const { ring } = this;
    const count = indexes.length;
    const element = ring.at(indexes[0]);
    const atHead = isNearerToHead(indexes, ring.size);
    // The gap starts at the innermost index and travels to the nearer end, taking in each removed slot.
    const step = atHead ? -1 : 1;
    for (let from = indexes[atHead ? count - 1 : 0], gap = 0; from >= 0 && from < ring.size; from += step) {
      if (gap < count && from === indexes[atHead ? count - 1 - gap : gap]) gap++;
      else ring.setAt(from - step * gap, ring.at(from));
    }
    for (let removed = 0; removed < count; removed++) ring.pop(atHead);
    this.undo?.record(this, this.insertAll, indexes, element);
    this.grow(-count * sizeOfBytes(element));
  }

  clone(): ListValue {
    const copy = new ListValue();
    for (let index = 0; index < this.size; index++) copy.push(this.ring.at(index));
    return copy;
  }
}

const isNearerToHead = (indexes: readonly number[], size: number): boolean =>
  indexes[indexes.length - 1] < size - indexes[0];
