// The parts of INFO that count and time each command.

import type { Engine } from '../../engine/engine.js';
import type { InfoFields } from '../../engine/ports.js';
import type { Stats } from '../../engine/stats.js';

export function commandStats({ commands, compat, stats }: Engine): InfoFields {
  const fields: InfoFields = {};
  for (const { id, name } of commands.all) {
    // A call is counted as it starts, and this one has not ended.
    const calls = stats.calls[id] - (name === 'info' ? 1 : 0);
    const [rejected, failed, slow] = [stats.rejectedCalls[id], stats.failedCalls[id], stats.slowCalls[id]];
    if (calls + rejected + failed === 0) continue;
    const meanMicros = (stats.timedMs[id] * 1000) / Math.max(stats.timedCalls[id], 1);
    const time = `usec=${Math.round(meanMicros * calls)},usec_per_call=${meanMicros.toFixed(2)}`;
    fields[`cmdstat_${name}`] = `calls=${calls},${time},rejected_calls=${rejected},failed_calls=${failed}`;
    if (slow === undefined || !compat.has('redis-8.8')) continue;
    const slowTime = `slowlog_time_ms_sum=${slow.totalMs.toFixed(2)},slowlog_time_ms_max=${slow.longestMs.toFixed(2)}`;
    fields[`cmdstat_${name}`] += `,slowlog_count=${slow.count},${slowTime}`;
  }
  return fields;
}

export function latencyStats({ commands, settings, stats }: Engine): InfoFields {
  const fields: InfoFields = {};
  const percentiles = settings['latency-tracking-info-percentiles'];
  if (!settings['latency-tracking'] || percentiles.length === 0) return fields;
  for (const { id, name } of commands.all) {
    const totals = stats.durations[id]?.cumulative(stats.calls[id]);
    if (!totals?.length) continue;
    const microsAt = (percentile: number): number =>
      (totals.find(([, calls]) => calls * 100 >= percentile * stats.calls[id]) ?? totals.at(-1)!)[0] / 1000;
    fields[`latency_percentiles_usec_${name}`] = percentiles.map((at) => `p${at}=${microsAt(at).toFixed(3)}`).join(',');
  }
  return fields;
}

export function slowLogTotals({ slowCalls }: Stats): InfoFields {
  const all = slowCalls.filter((slow) => slow !== undefined);
  return {
    slowlog_commands_count: all.reduce((sum, { count }) => sum + count, 0),
    slowlog_commands_time_ms_max: Math.max(0, ...all.map(({ longestMs }) => longestMs)).toFixed(2),
    slowlog_commands_time_ms_sum: all.reduce((sum, { totalMs }) => sum + totalMs, 0).toFixed(2),
  };
}
