import type { CommandDeclaration } from '../../engine/command.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

const FLAGS = 'admin noscript loading stale';
const REPORT_TIPS = 'nondeterministic_output request_policy:all_nodes response_policy:special';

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
        [...partsOf(client).latency.spikesByEvent].map(([event, { history, longestMs }]) => [
          event,
          ...history.at(-1)!,
          longestMs,
        ]),
    },
    {
      name: 'history',
      arity: 3,
      flags: `${FLAGS} undoable`,
      tips: REPORT_TIPS,
      run: (client, args) => partsOf(client).latency.spikesByEvent.get(args[2])?.history.slice() ?? [],
    },
    {
      name: 'reset',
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
      ['RESET [<event> ...]', 'Forget these events, or all of them.'],
    ]),
  ],
};
