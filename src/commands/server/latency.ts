import { type CommandDeclaration, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { Feature } from '../../engine/feature.js';
import type { Bytes } from '../../support/bytes.js';
import { helpSubcommand } from '../kit/help.js';

const HISTORY_LENGTH = 160;
const FLAGS = 'admin noscript loading stale';
const REPORT_TIPS = 'nondeterministic_output request_policy:all_nodes response_policy:special';

interface Spikes {
  /** At most one for each second, oldest first. */
  readonly history: [unixSeconds: number, durationMs: number][];
  longestMs: number;
}

function watchCommands({ dispatcher, settings, clock }: Engine): Map<Bytes, Spikes> {
  const spikesByEvent = new Map<Bytes, Spikes>();
  dispatcher.called.listen((_client, command, _args, exactMs) => {
    const thresholdMs = settings['latency-monitor-threshold'];
    if (thresholdMs === 0 || exactMs < thresholdMs) return;
    const event = command.flags & FLAG.fast ? 'fast-command' : 'command';
    const spikes = spikesByEvent.get(event) ?? { history: [], longestMs: 0 };
    spikesByEvent.set(event, spikes);
    const [second, durationMs] = [Math.floor(clock.nowMs() / 1000), Math.floor(exactMs)];
    const sameSecond = spikes.history.at(-1)?.[0] === second ? spikes.history.pop() : undefined;
    if (spikes.history.push([second, Math.max(durationMs, sameSecond?.[1] ?? 0)]) > HISTORY_LENGTH)
      spikes.history.shift();
    spikes.longestMs = Math.max(spikes.longestMs, durationMs);
  });
  return spikesByEvent;
}

/** Commands that took at least `latency-monitor-threshold`. */
export const latencySpikes = new Feature(watchCommands);

export const latencyCommand: CommandDeclaration = {
  name: 'latency',
  arity: -2,
  subcommands: [
    {
      name: 'latest',
      arity: 2,
      flags: `${FLAGS} undoable`,
      tips: REPORT_TIPS,
      run: ({ engine }) =>
        [...latencySpikes.of(engine)].map(([event, { history, longestMs }]) => [event, ...history.at(-1)!, longestMs]),
    },
    {
      name: 'history',
      arity: 3,
      flags: `${FLAGS} undoable`,
      tips: REPORT_TIPS,
      run: ({ engine }, args) => latencySpikes.of(engine).get(args[2])?.history.slice() ?? [],
    },
    {
      name: 'reset',
      arity: -2,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      run({ engine }, args) {
        const spikesByEvent = latencySpikes.of(engine);
        const events = args.length > 2 ? args.slice(2) : [...spikesByEvent.keys()];
        return events.filter((event) => spikesByEvent.delete(event)).length;
      },
    },
    helpSubcommand('latency', [
      ['LATEST', 'Show the last and the longest delay of each event.'],
      ['HISTORY <event>', 'Show the recent delays of an event.'],
      ['RESET [<event> ...]', 'Forget these events, or all of them.'],
    ]),
  ],
};
