import type { Engine } from '../../engine/engine.js';
import { usedMemoryBytes } from '../../engine/memory.js';
import type { Stats } from '../../engine/stats.js';
import { randomId } from '../../support/random-id.js';

const TICKS_PER_SAMPLE = 10;

interface Totals {
  readonly commands: number;
  readonly inputBytes: number;
  readonly outputBytes: number;
  readonly replicationInputBytes: number;
  readonly replicationOutputBytes: number;
}

const NOTHING: Totals = {
  commands: 0,
  inputBytes: 0,
  outputBytes: 0,
  replicationInputBytes: 0,
  replicationOutputBytes: 0,
};

export const commandCount = (stats: Stats): number => stats.calls.reduce((sum, calls) => sum + calls, 0);

/** What INFO can only know by watching over time. */
export class Activity {
  readonly startedAtMs: number;
  /** Over the last whole second. */
  perSecond = NOTHING;
  peakAtMs = 0;
  private peak = 0;
  private shardId: string | undefined = undefined;
  private nodeId: string | undefined = undefined;
  private id: string | undefined = undefined;
  private totals = NOTHING;
  private sampledAtMs: number;
  private ticks = 0;

  constructor(private readonly engine: Engine) {
    this.startedAtMs = this.sampledAtMs = engine.platform.monotonicMs();
  }

  get runId(): string {
    this.id ??= randomId(this.engine.platform);
    return this.id;
  }

  get clusterNodeId(): string {
    this.nodeId ??= randomId(this.engine.platform);
    return this.nodeId;
  }

  get clusterShardId(): string {
    this.shardId ??= randomId(this.engine.platform);
    return this.shardId;
  }

  get peakMemoryBytes(): number {
    this.notePeak();
    return this.peak;
  }

  tick(): void {
    this.notePeak();
    if (++this.ticks % TICKS_PER_SAMPLE === 0) this.sample();
  }

  private notePeak(): void {
    const usedBytes = usedMemoryBytes(this.engine);
    if (usedBytes <= this.peak) return;
    this.peak = usedBytes;
    this.peakAtMs = this.engine.coarseNowMs;
  }

  private sample(): void {
    const { stats, platform } = this.engine;
    const nowMs = platform.monotonicMs();
    const totals = {
      commands: commandCount(stats),
      inputBytes: stats.inputBytes,
      outputBytes: stats.outputBytes,
      replicationInputBytes: stats.replication.total_net_repl_input_bytes,
      replicationOutputBytes: stats.replication.total_net_repl_output_bytes,
    };
    // CONFIG RESETSTAT makes a total go down.
    const rateOf = (name: keyof Totals): number =>
      (Math.max(0, totals[name] - this.totals[name]) * 1000) / Math.max(1, nowMs - this.sampledAtMs);
    this.perSecond = {
      commands: rateOf('commands'),
      inputBytes: rateOf('inputBytes'),
      outputBytes: rateOf('outputBytes'),
      replicationInputBytes: rateOf('replicationInputBytes'),
      replicationOutputBytes: rateOf('replicationOutputBytes'),
    };
    this.totals = totals;
    this.sampledAtMs = nowMs;
  }
}
