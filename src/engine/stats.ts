import type { ErrorReply } from '../protocol/reply.js';
import { DurationHistogram } from './duration-histogram.js';

/** Scripts can invent error codes without end. */
const MAX_ERROR_CODES = 128;

export interface SlowCalls {
  readonly count: number;
  readonly totalMs: number;
  readonly longestMs: number;
}

/** Counters for INFO. CONFIG RESETSTAT replaces the whole object. */
export class Stats {
  connectionsReceived = 0;
  connectionsRejected = 0;
  inputBytes = 0;
  outputBytes = 0;
  reads = 0;
  writes = 0;
  inputLimitDisconnections = 0;
  outputLimitDisconnections = 0;
  keyspaceHits = 0;
  keyspaceMisses = 0;
  expiredKeys = 0;
  expiredKeysActively = 0;
  expiredFields = 0;
  expiredFieldsActively = 0;
  evictedKeys = 0;
  transactionCommits = 0;
  transactionAborts = 0;
  rollbacks = 0;
  errorReplies = 0;
  readonly errorsByCode = new Map<string, number>();
  readonly denials = { auth: 0, command: 0, key: 0, channel: 0 };
  /** Under their names in INFO. */
  readonly replication = {
    total_net_repl_input_bytes: 0,
    total_net_repl_output_bytes: 0,
    sync_full: 0,
    sync_partial_ok: 0,
    sync_partial_err: 0,
    unexpected_error_replies: 0,
  };

  // By command id. Only some calls are timed, so the total time is an estimate from their mean.
  readonly calls: Float64Array;
  readonly rejectedCalls: Float64Array;
  readonly failedCalls: Float64Array;
  readonly timedCalls: Float64Array;
  readonly timedMs: Float64Array;
  readonly durations: (DurationHistogram | undefined)[] = [];
  /** What went into the slow log. */
  readonly slowCalls: (SlowCalls | undefined)[] = [];

  constructor(commandCount: number) {
    this.calls = new Float64Array(commandCount);
    this.rejectedCalls = new Float64Array(commandCount);
    this.failedCalls = new Float64Array(commandCount);
    this.timedCalls = new Float64Array(commandCount);
    this.timedMs = new Float64Array(commandCount);
  }

  noteDuration(id: number, durationMs: number): void {
    this.durations[id] ??= new DurationHistogram();
    this.durations[id].add(durationMs, this.calls[id]);
  }

  countError({ code }: ErrorReply): void {
    this.errorReplies++;
    const count = this.errorsByCode.get(code) ?? 0;
    if (count > 0 || this.errorsByCode.size < MAX_ERROR_CODES) this.errorsByCode.set(code, count + 1);
  }
}
