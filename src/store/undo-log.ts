import { BATCH_BYTES, PackedRows } from '../support/packed-rows.js';

type Inverse = (this: unknown, first: unknown, second: unknown, third: unknown, fourth: unknown) => unknown;

interface Step {
  readonly previous: Step | undefined;
  readonly target: unknown;
  readonly inverse: Inverse;
  readonly first: unknown;
  readonly second: unknown;
  readonly third: unknown;
  readonly fourth: unknown;
}

type Row = [target: unknown, inverse: Inverse, first: unknown, second: unknown, third: unknown, fourth: unknown];

interface Batch {
  readonly previous: Batch | undefined;
  /** The latest step first. */
  readonly rows: PackedRows<Row>;
}

const STEP_BYTES = 128;

const lengthOf = (argument: unknown): number => (typeof argument === 'string' ? argument.length : 0);

/** The inverses of a unit's writes. A step is one small object, with no closure. Older steps move off the heap. */
export class UndoLog {
  length = 0;
  private last: Step | undefined = undefined;
  private heapBytes = 0;
  private lastBatch: Batch | undefined = undefined;

  constructor(private readonly onPacked?: (byteCount: number) => void) {}

  /**
   * On rollback, `inverse` is called on `target` with up to four arguments, while nothing is recorded. A string among
   * them must be Bytes, and the first must not be a long one.
   */
  record<Target, First = undefined, Second = undefined, Third = undefined, Fourth = undefined>(
    target: Target,
    inverse: (this: Target, first: First, second: Second, third: Third, fourth: Fourth) => unknown,
    first?: NoInfer<First>,
    second?: NoInfer<Second>,
    third?: NoInfer<Third>,
    fourth?: NoInfer<Fourth>,
  ): void {
    this.last = { previous: this.last, target, inverse: inverse as Inverse, first, second, third, fourth };
    this.length++;
    this.heapBytes += STEP_BYTES + lengthOf(second) + lengthOf(third) + lengthOf(fourth);
    if (this.heapBytes > BATCH_BYTES) this.pack();
  }

  clear(): void {
    this.last = this.lastBatch = undefined;
    this.length = this.heapBytes = 0;
  }

  undoTo(length: number): void {
    for (; this.length > length; this.length--) {
      if (this.last === undefined) this.unpack();
      const { previous, target, inverse, first, second, third, fourth } = this.last!;
      inverse.call(target, first, second, third, fourth);
      this.last = previous;
    }
  }

  private pack(): void {
    const steps: Row[] = [];
    for (let step = this.last; step !== undefined; step = step.previous) {
      steps.push([step.target, step.inverse, step.first, step.second, step.third, step.fourth]);
    }
    const rows = new PackedRows(steps);
    this.lastBatch = { previous: this.lastBatch, rows };
    this.last = undefined;
    this.heapBytes = 0;
    this.onPacked?.(rows.byteCount);
  }

  private unpack(): void {
    const { previous, rows } = this.lastBatch!;
    for (const [target, inverse, first, second, third, fourth] of rows.unpack().reverse()) {
      this.last = { previous: this.last, target, inverse, first, second, third, fourth };
    }
    this.lastBatch = previous;
  }
}
