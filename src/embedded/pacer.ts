const CALLS_PER_TURN = 2048;

/**
 * Calls inside the process finish as microtasks, so a loop that polls for what a timer will do would never let
 * the timer fire. Once in a while, a reply waits for the event loop instead.
 */
export class Pacer {
  private calls = 0;

  isDue(): boolean {
    this.calls = (this.calls + 1) % CALLS_PER_TURN;
    return this.calls === 0;
  }
}
