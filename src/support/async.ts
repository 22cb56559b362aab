/** For a failure that is reported elsewhere, or that changes nothing. */
export function ignore(): void {}

export const reasonOf = (thrown: unknown): string => (thrown instanceof Error ? thrown.message : String(thrown));

/** Gives a function that schedules the task, unless it is waiting to run already. */
export function coalesced(schedule: (run: () => void) => void, task: () => void): () => void {
  let isScheduled = false;
  const run = (): void => {
    isScheduled = false;
    task();
  };
  return () => {
    if (!isScheduled) schedule(run);
    isScheduled = true;
  };
}

/** A promise that is settled from outside. Nobody has to await it. */
export class Deferred<Result = void> {
  readonly promise: Promise<Result>;
  resolve!: (result: Result) => void;
  reject!: (reason: unknown) => void;

  constructor() {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.promise.catch(ignore);
  }
}
