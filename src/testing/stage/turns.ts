/** The code that runs after one event, such as a reply or a timer, until all is at rest again. */
export class Turn {
  /** The turns that began the waits which ended in this one. */
  readonly parents = new Set<Turn>();

  constructor(
    readonly serial: number,
    /** What is created in this turn has a higher id. */
    readonly afterAsyncId: number,
  ) {}

  /** Whether this turn's code may count on what was sent in the other. Otherwise they are of different tasks. */
  follows(other: Turn): boolean {
    const reached = new Set<Turn>([this]);
    for (const turn of reached)
      for (const parent of turn.parents) if (parent.serial >= other.serial) reached.add(parent);
    return reached.has(other);
  }
}

/** Tells the tasks of an actor apart, by which turn continues which. */
export class Turns {
  lastAsyncId = 0;
  private all = [new Turn(0, 0)];

  get current(): Turn {
    return this.all.at(-1)!;
  }

  begin(): void {
    this.all.push(new Turn(this.all.length, this.lastAsyncId));
  }

  reset(): void {
    this.all = [new Turn(0, 0)];
  }

  noteContinued(asyncId: number): void {
    let at = this.all.length - 1;
    while (at > 0 && this.all[at].afterAsyncId >= asyncId) at--;
    this.current.parents.add(this.all[at]);
  }
}
