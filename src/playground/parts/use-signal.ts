import { useLayoutEffect, useState } from 'preact/hooks';
import type { Signal } from '../../support/signal.js';

/** Draws the component again whenever the signal is emitted. */
export function useSignal(signal: Signal): void {
  const [, setCount] = useState(0);
  useLayoutEffect(() => signal.listen(() => setCount((count) => count + 1)), [signal]);
}
