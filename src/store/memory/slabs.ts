import type { Page } from './page.js';

export const SLOT_BYTES = 256 * 1024;
const SLOTS_PER_SLAB = 128;
/** The C library keeps freed blocks that are smaller than this for itself, and never returns them to the system. */
export const SLAB_BYTES: number = SLOT_BYTES * SLOTS_PER_SLAB;

/**
 * The memory of a large arena's pages, in buffers that go back to the system when they are dropped. The pages always
 * fill the first slots, so the last slab empties as soon as any pages go.
 */
export class Slabs {
  private readonly slabs: Buffer[] = [];
  private readonly pages: Page[] = [];

  /** The memory for the next page that is added. */
  next(byteCount: number): Buffer {
    if (this.pages.length === this.slabs.length * SLOTS_PER_SLAB) this.slabs.push(Buffer.allocUnsafeSlow(SLAB_BYTES));
    return this.bytesOf(this.pages.length, byteCount);
  }

  add(page: Page): void {
    page.slot = this.pages.push(page) - 1;
  }

  remove({ slot }: Page): void {
    const { pages, slabs } = this;
    const last = pages.pop()!;
    if (slot < pages.length) {
      last.moveTo(this.bytesOf(slot, last.bytes.length));
      last.slot = slot;
      pages[slot] = last;
    }
    if (pages.length === 0) slabs.length = 0;
    else if (pages.length < (slabs.length - 1.25) * SLOTS_PER_SLAB) slabs.pop();
  }

  private bytesOf(slot: number, byteCount: number): Buffer {
    const start = (slot % SLOTS_PER_SLAB) * SLOT_BYTES;
    return this.slabs[Math.floor(slot / SLOTS_PER_SLAB)].subarray(start, start + byteCount);
  }
}
