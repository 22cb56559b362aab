type Inverse = (this: unknown, first: unknown, second: unknown, third: unknown) => unknown;

const STEP_WIDTH = 5;

/** The inverses of the writes of an atomic unit. Steps are stored flat, so recording one allocates no closure. */
export class UndoLog {
  private steps: unknown[] = [];

  get length(): number {
    return this.steps.length;
  }

  /** On rollback, `inverse` is called on `target` with up to three arguments, while nothing is recorded. */
  record<Target, First = undefined, Second = undefined, Third = undefined>(
    target: Target,
    inverse: (this: Target, first: First, second: Second, third: Third) => unknown,
    first?: NoInfer<First>,
    second?: NoInfer<Second>,
    third?: NoInfer<Third>,
  ): void {
    this.steps.push(target, inverse, first, second, third);
  }

  clear(): void {
    this.steps = [];
  }

  undoTo(length: number): void {
    const { steps } = this;
    for (let at = steps.length - STEP_WIDTH; at >= length; at -= STEP_WIDTH) {
      (steps[at + 1] as Inverse).call(steps[at], steps[at + 2], steps[at + 3], steps[at + 4]);
    }
    steps.length = length;
  }
}
