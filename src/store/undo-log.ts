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

/** The inverses of a unit's writes. A step is one small object, with no closure. */
export class UndoLog {
  length = 0;
  private last: Step | undefined = undefined;

  /** On rollback, `inverse` is called on `target` with up to four arguments, while nothing is recorded. */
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
  }

  clear(): void {
    this.last = undefined;
    this.length = 0;
  }

  undoTo(length: number): void {
    for (; this.length > length; this.length--) {
      const { previous, target, inverse, first, second, third, fourth } = this.last!;
      inverse.call(target, first, second, third, fourth);
      this.last = previous;
    }
  }
}
