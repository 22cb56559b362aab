import type { Bytes } from '../support/bytes.js';
import { BATCH_BYTES, PackedRows } from '../support/packed-rows.js';

/** A command that repeats a write exactly, whenever and wherever it runs. */
export interface Effect {
  readonly dbIndex: number;
  readonly args: readonly Bytes[];
  readonly targets: number;
}

type Batch = PackedRows<[dbIndex: number, targets: number, ...args: Bytes[]]>;

/** What an argument costs on the heap, beyond its bytes. */
const ARGUMENT_OVERHEAD_BYTES = 32;

export function heapBytesOf(args: readonly Bytes[]): number {
  let byteCount = 0;
  for (let index = 0; index < args.length; index++) byteCount += args[index].length + ARGUMENT_OVERHEAD_BYTES;
  return byteCount;
}

const unpack = (batch: Batch): Effect[] =>
  batch.unpack().map(([dbIndex, targets, ...args]) => ({ dbIndex, args, targets }));

/** The effects of the unit in progress. Those of a large unit move off the heap. */
export class Effects {
  length = 0;
  packedBytes = 0;
  private batches: Batch[] = [];
  private latest: Effect[] = [];
  private heapBytes = 0;

  constructor(private readonly onPacked: (byteCount: number) => void) {}

  add(effect: Effect): void {
    if (this.heapBytes > BATCH_BYTES) this.pack();
    this.latest.push(effect);
    this.length++;
    this.heapBytes += heapBytesOf(effect.args);
  }

  truncate(length: number): void {
    while (this.length - this.latest.length > length) {
      const batch = this.batches.pop()!;
      this.length -= this.latest.length;
      this.packedBytes -= batch.byteCount;
      this.latest = unpack(batch);
    }
    this.latest.length -= this.length - length;
    this.length = length;
    this.heapBytes = this.latest.reduce((sum, { args }) => sum + heapBytesOf(args), 0);
  }

  /** Leaves none. The result can be walked any number of times. */
  take(): Iterable<Effect> {
    const { batches, latest } = this;
    this.latest = [];
    this.length = this.heapBytes = this.packedBytes = 0;
    if (batches.length === 0) return latest;
    this.batches = [];
    return {
      *[Symbol.iterator]() {
        for (const batch of batches) yield* unpack(batch);
        yield* latest;
      },
    };
  }

  private pack(): void {
    const batch: Batch = new PackedRows(this.latest.map(({ dbIndex, targets, args }) => [dbIndex, targets, ...args]));
    this.batches.push(batch);
    this.packedBytes += batch.byteCount;
    this.latest = [];
    this.heapBytes = 0;
    this.onPacked(batch.byteCount);
  }
}
