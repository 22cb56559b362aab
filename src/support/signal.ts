/** A list of listeners that is cheap to emit to, and safe to change while it emits. */
export class Signal<Args extends unknown[] = []> {
  private listeners: readonly ((...args: Args) => void)[] = [];

  get isHeard(): boolean {
    return this.listeners.length > 0;
  }

  /** Gives the function that stops listening. */
  listen(listener: (...args: Args) => void): () => void {
    this.listeners = [...this.listeners, listener];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }

  emit(...args: Args): void {
    for (const listener of this.listeners) listener(...args);
  }
}

/** Resolves when one of the signals is next emitted. */
export function nextOf(...signals: Signal[]): Promise<void> {
  return new Promise((resolve) => {
    const stops = signals.map((signal) =>
      signal.listen(() => {
        for (const stop of stops) stop();
        resolve();
      }),
    );
  });
}
