import type { Key } from './types.js';

/**
 * A place in the line for some keys. Turns only save wasted work: WATCH is what makes a commit safe.
 * So a turn that is held too long can simply lapse, and a callback that hangs, or that waits for a nested
 * call on the same keys, blocks nobody for good.
 */
export class Turn {
  /** Resolves when the turn starts. Undefined if nobody was ahead. */
  readonly started: Promise<void> | undefined;
  isOver = false;
  private readonly names: string[];
  private readonly followers: Turn[] = [];
  private turnsAhead = 0;
  private isAbandoned = false;
  private wake: (() => void) | undefined;
  private lapse: NodeJS.Timeout | undefined;

  /** Joins the lines of all keys in one step, so that overlapping key sets cannot wait for each other in a circle. */
  constructor(
    private readonly lastInLine: Map<string, Turn>,
    keys: readonly Key[],
    private readonly patienceMs: number,
  ) {
    this.names = keys.map(String);
    for (const name of this.names) {
      const ahead = lastInLine.get(name);
      lastInLine.set(name, this);
      if (ahead === undefined || ahead === this) continue;
      this.turnsAhead++;
      ahead.followers.push(this);
      ahead.limitIfInDemand();
    }
    if (this.turnsAhead === 0) return;
    this.started = new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  private limitIfInDemand(): void {
    if (this.turnsAhead > 0 || this.followers.length === 0) return;
    this.lapse ??= setTimeout(() => this.end(), this.patienceMs);
  }

  end(): void {
    this.isAbandoned = true;
    if (this.isOver || this.turnsAhead > 0) return;
    // A list rather than recursion, since a long line may have been abandoned at once.
    const ending: Turn[] = [this];
    for (const turn of ending) {
      turn.leaveLines();
      for (const follower of turn.followers) {
        if (--follower.turnsAhead > 0) continue;
        if (follower.isAbandoned) ending.push(follower);
        else follower.start();
      }
      turn.followers.length = 0;
    }
  }

  private start(): void {
    this.limitIfInDemand();
    this.wake!();
  }

  private leaveLines(): void {
    this.isOver = true;
    clearTimeout(this.lapse);
    for (const name of this.names) {
      if (this.lastInLine.get(name) === this) this.lastInLine.delete(name);
    }
  }
}
