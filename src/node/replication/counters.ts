import type { Engine } from '../../engine/engine.js';
import { Feature } from '../../engine/feature.js';
import type { Stats } from '../../engine/stats.js';

/** Under their names in INFO. */
const zeroCounters = () => ({
  total_net_repl_input_bytes: 0,
  total_net_repl_output_bytes: 0,
  sync_full: 0,
  sync_partial_ok: 0,
  sync_partial_err: 0,
  unexpected_error_replies: 0,
});

type Counters = ReturnType<typeof zeroCounters>;

/** Tied to the engine's `Stats`, so that CONFIG RESETSTAT resets them too. */
const COUNTERS = new Feature(() => new WeakMap<Stats, Counters>());

export function countersOf(engine: Engine): Counters {
  const counters = COUNTERS.of(engine);
  if (!counters.has(engine.stats)) counters.set(engine.stats, zeroCounters());
  return counters.get(engine.stats)!;
}
