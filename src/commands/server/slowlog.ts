import type { CommandDeclaration } from '../../engine/command.js';
import { error, OK } from '../../protocol/reply.js';
import { INT64_MAX } from '../../support/integers.js';
import { rangedIntegerArg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

const DEFAULT_COUNT = 10;
const FLAGS = 'admin loading stale';

export const slowlogCommand: CommandDeclaration = {
  name: 'slowlog',
  arity: -2,
  subcommands: [
    {
      name: 'get',
      arity: -2,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes nondeterministic_output',
      run(client, args) {
        if (args.length > 3) return subcommandSyntaxError(args);
        const count =
          args.length === 3
            ? rangedIntegerArg(args[2], -1, INT64_MAX, error('count should be greater than or equal to -1'))
            : DEFAULT_COUNT;
        return partsOf(client).slowLog.latest(count < 0 ? Number.POSITIVE_INFINITY : count);
      },
    },
    {
      name: 'len',
      arity: 2,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes response_policy:agg_sum nondeterministic_output',
      run: (client) => partsOf(client).slowLog.length,
    },
    {
      name: 'reset',
      arity: 2,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      run(client) {
        partsOf(client).slowLog.trimTo(0);
        return OK;
      },
    },
    helpSubcommand('slowlog', [
      ['GET [<count>]', 'Show the latest entries: 10 by default, and all for -1.'],
      ['LEN', 'Count the entries.'],
      ['RESET', 'Remove all entries.'],
    ]),
  ],
};
