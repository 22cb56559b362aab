import { FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Bytes } from '../../support/bytes.js';

const HISTORY_LENGTH = 160;

interface Spikes {
  /** At most one for each second, oldest first. */
  readonly history: [unixSeconds: number, durationMs: number][];
  longestMs: number;
  totalMs: number;
  count: number;
}

/** Commands that took at least `latency-monitor-threshold`. */
export class LatencyMonitor {
  readonly spikesByEvent = new Map<Bytes, Spikes>();
  private stopListening: (() => void) | undefined = undefined;

  constructor(private readonly engine: Engine) {}

  applySettings(): void {
    const { dispatcher, settings } = this.engine;
    const thresholdMs = settings['latency-monitor-threshold'];
    this.stopListening?.();
    if (thresholdMs === 0) return;
    this.stopListening = dispatcher.called.listen((_client, command, _args, exactMs) => {
      if (exactMs >= thresholdMs)
        this.note(command.flags & FLAG.fast ? 'fast-command' : 'command', Math.floor(exactMs));
    });
  }

  private note(event: Bytes, durationMs: number): void {
    const spikes = this.spikesByEvent.get(event) ?? { history: [], longestMs: 0, totalMs: 0, count: 0 };
    this.spikesByEvent.set(event, spikes);
    const { history } = spikes;
    const second = Math.floor(this.engine.clock.nowMs() / 1000);
    const sameSecond = history.at(-1)?.[0] === second ? history.pop() : undefined;
    if (history.push([second, Math.max(durationMs, sameSecond?.[1] ?? 0)]) > HISTORY_LENGTH) history.shift();
    spikes.totalMs += durationMs;
    spikes.count++;
    spikes.longestMs = Math.max(spikes.longestMs, durationMs);
  }
}
