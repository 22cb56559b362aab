import { useLayoutEffect, useState } from 'preact/hooks';
import { coalesced } from '../../support/async.js';
import { inMicrotask } from '../../support/microtask.js';
import type { Signal } from '../../support/signal.js';

/** Draws the component again whenever the signal is emitted. */
export function useSignal(signal: Signal): void {
  const [, setCount] = useState(0);
  useLayoutEffect(() => signal.listen(coalesced(inMicrotask, () => setCount((count) => count + 1))), [signal]);
}
