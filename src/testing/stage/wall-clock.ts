import { performance } from 'node:perf_hooks';
import { patch } from './patch.js';

/**
 * Has `Date` and `performance.now()` follow `nowMs` wherever that gives a time. Gives the functions that undo it.
 * `startMs` is the time that stands for the present.
 */
export function redirectClocks(nowMs: () => number | undefined, startMs: number): (() => void)[] {
  const monotonicStartMs = Math.ceil(performance.now());
  const redirectMonotonic = (target: { now(): number }): (() => void) =>
    patch(target, 'now', (inner) => () => {
      const timeMs = nowMs();
      return timeMs === undefined ? inner.call(target) : monotonicStartMs + timeMs - startMs;
    });
  return [
    ...[...new Set([performance, globalThis.performance])].map(redirectMonotonic),
    patch(globalThis, 'Date', (Inner) => {
      const now = (): number => nowMs() ?? Inner.now();
      return new Proxy(Inner, {
        apply: () => new Inner(now()).toString(),
        construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
        get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
      });
    }),
  ];
}
