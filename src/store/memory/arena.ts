import type { Account } from './account.js';
import { NO_PAGE, Page, type Pin } from './page.js';
import { SLAB_BYTES, SLOT_BYTES, Slabs } from './slabs.js';

/** Names a block: the number of its page, then its number in that page. */
export type Ref = number;

const BLOCK_BITS = 14;
const MOST_BLOCKS = 1 << BLOCK_BITS;
const MOST_PAGES = 2 ** (31 - BLOCK_BITS);
const SMALLEST_PAGE_BYTES = 512;
/** An empty page of up to this size is kept even if nothing else of its block size is. */
const KEPT_PAGE_BYTES = 4096;
/** Holes are left alone until they add up to this, and to a quarter of the data. */
const TOLERATED_HOLE_BYTES = 16 * 1024;
const DENSE_SHARE = 7 / 8;

/** Blocks come in steps of 4 bytes up to 64, and then in eight steps for each doubling. */
const stepBitsFor = (byteCount: number): number => Math.max(2, 28 - Math.clz32(byteCount - 1));

export function blockBytesFor(byteCount: number): number {
  const step = 1 << stepBitsFor(byteCount);
  return (byteCount + step - 1) & -step;
}

function sizeIndexOf(blockBytes: number): number {
  const stepBits = stepBitsFor(blockBytes);
  return (stepBits - 2) * 8 + (blockBytes >> stepBits);
}

/** The pages of one block size. */
class SizeClass {
  /** Those with room. The last one is filled first. */
  readonly open: Page[] = [];
  /** An empty page, so that a block which comes and goes does not cost a buffer each time. */
  spare: Page | undefined = undefined;
  liveCount = 0;

  list(page: Page): void {
    page.openIndex = this.open.push(page) - 1;
  }

  unlist(page: Page): void {
    if (page.openIndex < 0) return;
    const last = this.open.pop()!;
    if (last !== page) this.open[page.openIndex] = last;
    last.openIndex = page.openIndex;
    page.openIndex = -1;
  }
}

/**
 * Hands out blocks of memory that the collector never looks into. Pages start small and grow with the data, and
 * one that empties is let go. The owner moves blocks out of sparse pages, since only it knows who points to them.
 */
export class Arena {
  private pages: Page[] = [];
  private readonly freeIds: number[] = [];
  private readonly classes: (SizeClass | undefined)[] = [];
  /** Set once the arena is large enough to fill half of one. */
  private slabs: Slabs | undefined = undefined;
  private liveBytes = 0;
  /** Blocks that were handed out at some time, in the pages that are left. */
  private touchedBytes = 0;

  constructor(private readonly account: Account) {}

  get isSparse(): boolean {
    return this.touchedBytes > this.liveBytes * 1.25 + TOLERATED_HOLE_BYTES;
  }

  pageOf(ref: Ref): Page {
    return this.pages[ref >> BLOCK_BITS];
  }

  static startOf(ref: Ref, page: Page): number {
    return (ref & (MOST_BLOCKS - 1)) * page.blockBytes;
  }

  /** Takes a size that `blockBytesFor` gave. The block holds whatever was there before. */
  allocate(blockBytes: number): Ref {
    const sizeClass = this.classes[sizeIndexOf(blockBytes)] ?? this.addClass(blockBytes);
    const { open } = sizeClass;
    const page = open.length > 0 ? open[open.length - 1] : this.openPage(sizeClass, blockBytes);
    if (page.liveCount === page.touchedCount) this.touchedBytes += blockBytes;
    const block = page.take();
    if (page.isFull) sizeClass.unlist(page);
    sizeClass.liveCount++;
    this.liveBytes += blockBytes;
    this.account.addData(blockBytes);
    return (page.id << BLOCK_BITS) | block;
  }

  free(ref: Ref): void {
    const page = this.pageOf(ref);
    const { blockBytes } = page;
    const sizeClass = this.classes[sizeIndexOf(blockBytes)]!;
    page.give(ref & (MOST_BLOCKS - 1));
    sizeClass.liveCount--;
    this.liveBytes -= blockBytes;
    this.account.addData(-blockBytes);
    if (page.liveCount === 0) this.retire(sizeClass, page);
    else if (page.openIndex < 0 && !page.isDraining) sizeClass.list(page);
  }

  /** Marks the pages that the owner is to move its blocks out of. */
  drainSparsePages(): void {
    for (const page of this.pages) {
      if (page.liveCount >= page.touchedCount * DENSE_SHARE) continue;
      page.isDraining = true;
      this.classes[sizeIndexOf(page.blockBytes)]!.unlist(page);
    }
  }

  /** Lets an empty arena read the blocks as they are now. */
  freezeInto(copy: Arena, pin: Pin): void {
    copy.pages = this.pages.map((page) => (page.liveCount > 0 ? page.freeze(pin) : NO_PAGE));
  }

  private addClass(blockBytes: number): SizeClass {
    const index = sizeIndexOf(blockBytes);
    while (this.classes.length < index) this.classes.push(undefined);
    this.classes[index] = new SizeClass();
    return this.classes[index];
  }

  private openPage(sizeClass: SizeClass, blockBytes: number): Page {
    const page = sizeClass.spare ?? this.createPage(blockBytes, (sizeClass.liveCount * blockBytes) / 2);
    sizeClass.spare = undefined;
    sizeClass.list(page);
    return page;
  }

  private createPage(blockBytes: number, wantedBytes: number): Page {
    const pageBytes = Math.min(Math.max(wantedBytes, SMALLEST_PAGE_BYTES), SLOT_BYTES);
    const byteCount = Math.min(Math.max(1, Math.floor(pageBytes / blockBytes)), MOST_BLOCKS) * blockBytes;
    if (this.freeIds.length === 0 && this.pages.length === MOST_PAGES)
      throw new RangeError('an arena has run out of pages');
    if (this.liveBytes >= SLAB_BYTES / 2) this.slabs ??= new Slabs();
    const slabs = byteCount <= SLOT_BYTES && byteCount > SLOT_BYTES * DENSE_SHARE ? this.slabs : undefined;
    const bytes = slabs?.next(byteCount) ?? Buffer.allocUnsafeSlow(byteCount);
    const id = this.freeIds.pop() ?? this.pages.length;
    this.pages[id] = new Page(id, blockBytes, bytes);
    slabs?.add(this.pages[id]);
    this.account.addBuffer(byteCount);
    return this.pages[id];
  }

  private retire(sizeClass: SizeClass, page: Page): void {
    sizeClass.unlist(page);
    this.touchedBytes -= page.touchedCount * page.blockBytes;
    page.clear();
    page.isDraining = false;
    if (sizeClass.spare !== undefined) this.dropPage(sizeClass.spare);
    const isKept = page.bytes.length <= Math.max(KEPT_PAGE_BYTES, sizeClass.liveCount * page.blockBytes);
    sizeClass.spare = isKept ? page : undefined;
    if (!isKept) this.dropPage(page);
  }

  private dropPage(page: Page): void {
    if (page.slot >= 0) this.slabs!.remove(page);
    this.pages[page.id] = NO_PAGE;
    this.freeIds.push(page.id);
    this.account.addBuffer(-page.bytes.length);
  }
}
