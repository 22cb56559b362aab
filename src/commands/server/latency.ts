import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { fieldMap, map, type Reply, verbatim } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { subcommandsOf } from './command-info.js';

const FLAGS = 'admin noscript loading stale';
const REPORT_TIPS = 'nondeterministic_output request_policy:all_nodes response_policy:special';

/** Redis's buckets double from 1024 nanoseconds, and are named by an end that is a little above that. */
const bucketMicrosOf = (nanos: number): number =>
  Math.floor((2 ** Math.max(10, Math.ceil(Math.log2(nanos))) * (129 / 128)) / 1000);

function histogram({ engine: { commands, stats } }: Client, args: Bytes[]): Reply {
  const named = args.slice(2).flatMap((name) => commands.withFullName(name) ?? []);
  const chosen = args.length > 2 ? named.flatMap((command) => [command, ...subcommandsOf(command)]) : commands.all;
  return map(
    [...new Set(chosen)].flatMap(({ id, name }) => {
      const totals = stats.durations[id]?.cumulative(stats.calls[id]);
      if (totals === undefined) return [];
      const buckets = new Map(totals.map(([nanos, calls]) => [bucketMicrosOf(nanos), calls]));
      return [name, fieldMap({ calls: stats.calls[id], histogram_usec: map([...buckets].flat()) })];
    }),
  );
}

function doctor(client: Client): Reply {
  const thresholdMs = client.engine.settings['latency-monitor-threshold'];
  const findings = [...partsOf(client).latency.spikesByEvent].map(
    ([event, { history, longestMs }]) =>
      `${event}: slow in ${history.length} recent seconds, and ${longestMs} ms at the worst. SLOWLOG GET shows the commands.`,
  );
  const nothing =
    thresholdMs > 0 ? `No command has taken ${thresholdMs} ms.` : 'Set latency-monitor-threshold to record delays.';
  return verbatim(`${findings.join('\n') || nothing}\n`);
}

export const latencyCommand: CommandDeclaration = {
  name: 'latency',
  arity: -2,
  subcommands: [
    {
      name: 'latest',
      arity: 2,
      flags: `${FLAGS} undoable`,
      tips: REPORT_TIPS,
      run: (client) =>
        [...partsOf(client).latency.spikesByEvent].map(([event, { history, longestMs, totalMs, count }]) => [
          event,
          ...history.at(-1)!,
          longestMs,
          ...(client.engine.compat.has('valkey-8') ? [totalMs, count] : []),
        ]),
    },
    {
      name: 'history',
      arity: 3,
      flags: `${FLAGS} undoable`,
      tips: REPORT_TIPS,
      run: (client, args) => partsOf(client).latency.spikesByEvent.get(args[2])?.history.slice() ?? [],
    },
    { name: 'histogram', arity: -2, flags: `${FLAGS} undoable`, tips: REPORT_TIPS, run: histogram },
    { name: 'doctor', arity: 2, flags: `${FLAGS} undoable`, tips: REPORT_TIPS, run: doctor },
    {
      name: 'reset',
      revisions: [{ since: 'redis-7.2', tips: 'request_policy:all_nodes response_policy:agg_sum' }],
      arity: -2,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      run(client, args) {
        const { spikesByEvent } = partsOf(client).latency;
        const events = args.length > 2 ? args.slice(2) : [...spikesByEvent.keys()];
        return events.filter((event) => spikesByEvent.delete(event)).length;
      },
    },
    helpSubcommand('latency', [
      ['LATEST', 'Show the last and the longest delay of each event.'],
      ['HISTORY <event>', 'Show the recent delays of an event.'],
      ['HISTOGRAM [<command> ...]', 'Show how long the calls of these commands took, or of all.'],
      ['DOCTOR', 'Sum up the delays in words.'],
      ['RESET [<event> ...]', 'Forget these events, or all of them.'],
    ]),
  ],
};
