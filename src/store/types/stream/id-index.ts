import { countBefore, type Identified, LARGEST_ID, type StreamId, ZERO_ID } from './id.js';

const LARGEST_BLOCK = 256;

/** Items in the order of their ids. They sit in short blocks, none of them empty, so a change moves few of them. */
export class IdIndex<Item extends Identified> {
  size = 0;
  private readonly blocks: Item[][] = [];

  get first(): Item | undefined {
    return this.size === 0 ? undefined : this.blocks[0][0];
  }

  get last(): Item | undefined {
    return this.blocks.at(-1)?.at(-1);
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const block of this.blocks) yield* block;
  }

  get(id: StreamId): Item | undefined {
    const item = this.atOrAfter(id);
    return item?.id.equals(id) ? item : undefined;
  }

  atOrAfter(id: StreamId): Item | undefined {
    const block = this.blocks.at(this.blockFor(id));
    return block?.[countBefore(block, id)];
  }

  atOrBefore(id: StreamId): Item | undefined {
    const which = this.blockFor(id);
    if (which === this.blocks.length) return this.last;
    const block = this.blocks[which];
    const at = countBefore(block, id);
    if (block[at].id.equals(id)) return block[at];
    if (at > 0) return block[at - 1];
    return which > 0 ? this.blocks[which - 1].at(-1) : undefined;
  }

  /** The first `count` items from `start` to `end`, both included, that pass the test. */
  range(
    start: StreamId = ZERO_ID,
    end: StreamId = LARGEST_ID,
    count: number = this.size,
    isWanted?: (item: Item) => boolean,
  ): Item[] {
    const { blocks } = this;
    const items: Item[] = [];
    for (let which = this.blockFor(start); which < blocks.length; which++) {
      const block = blocks[which];
      for (let at = countBefore(block, start); at < block.length; at++) {
        if (items.length >= count || end.isBefore(block[at].id)) return items;
        if (isWanted === undefined || isWanted(block[at])) items.push(block[at]);
      }
    }
    return items;
  }

  /** Adds the item, and gives the one with the same id that it replaces. */
  put(item: Item): Item | undefined {
    const { blocks } = this;
    const which = this.blockFor(item.id);
    if (which === blocks.length) {
      if (which > 0 && blocks[which - 1].length < LARGEST_BLOCK) blocks[which - 1].push(item);
      else blocks.push([item]);
    } else {
      const block = blocks[which];
      const at = countBefore(block, item.id);
      const there = block[at];
      if (there.id.equals(item.id)) {
        block[at] = item;
        return there;
      }
      block.splice(at, 0, item);
      if (block.length > LARGEST_BLOCK) blocks.splice(which + 1, 0, block.splice(LARGEST_BLOCK / 2));
    }
    this.size++;
    return undefined;
  }

  /** Gives the item that was removed. */
  delete(id: StreamId): Item | undefined {
    const { blocks } = this;
    const which = this.blockFor(id);
    if (which === blocks.length) return undefined;
    const block = blocks[which];
    const at = countBefore(block, id);
    const item = block[at];
    if (!item.id.equals(id)) return undefined;
    if (block.length === 1) blocks.splice(which, 1);
    else if (at === 0) block.shift();
    else block.splice(at, 1);
    this.size--;
    return item;
  }

  /** The first block that does not end before the id, or the number of blocks. */
  private blockFor(id: StreamId): number {
    let low = 0;
    let high = this.blocks.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const block = this.blocks[middle];
      if (block[block.length - 1].id.isBefore(id)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
