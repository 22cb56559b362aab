import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import type { SlowLog } from '../../features/diagnostics/slow-log.js';
import { error, OK } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { rangedIntegerArg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

const DEFAULT_COUNT = 10;
const FLAGS = 'admin loading stale';

function countArg(arg: Bytes): number {
  const count = rangedIntegerArg(arg, -1, INT64_MAX, error('count should be greater than or equal to -1'));
  return count < 0 ? Number.POSITIVE_INFINITY : count;
}

/** SLOWLOG and COMMANDLOG differ in their arities, and in how a request names the log. */
function logSubcommands(
  [getArity, otherArity]: [number, number],
  logOf: (client: Client, args: Bytes[]) => SlowLog,
): CommandDeclaration[] {
  return [
    {
      name: 'get',
      arity: getArity,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes nondeterministic_output',
      run(client, args) {
        if (args.length > otherArity + 1) return subcommandSyntaxError(args);
        const count = args.length > 2 ? countArg(args[2]) : DEFAULT_COUNT;
        return logOf(client, args).latest(count);
      },
    },
    {
      name: 'len',
      arity: otherArity,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes response_policy:agg_sum nondeterministic_output',
      run: (client, args) => logOf(client, args).length,
    },
    {
      name: 'reset',
      arity: otherArity,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      run(client, args) {
        logOf(client, args).trimTo(0);
        return OK;
      },
    },
  ];
}

function logNamedLast(client: Client, args: Bytes[]): SlowLog {
  const type = lowerAscii(args.at(-1)!);
  if (type === 'slow') return partsOf(client).slowLog;
  if (type === 'large-request' || type === 'large-reply') throw error(`Atomis does not have the ${type} log`);
  throw error('type should be one of the following: slow, large-request, large-reply');
}

export const slowlogCommand: CommandDeclaration = {
  name: 'slowlog',
  arity: -2,
  subcommands: [
    ...logSubcommands([-2, 2], (client) => partsOf(client).slowLog),
    helpSubcommand('slowlog', [
      ['GET [<count>]', 'Show the latest entries: 10 by default, and all for -1.'],
      ['LEN', 'Count the entries.'],
      ['RESET', 'Remove all entries.'],
    ]),
  ],
};

export const commandlogCommand: CommandDeclaration = {
  name: 'commandlog',
  since: 'valkey-8',
  arity: -2,
  subcommands: [
    ...logSubcommands([4, 3], logNamedLast),
    helpSubcommand('commandlog', [
      ['GET <count> SLOW', 'Show the latest slow commands, or all for -1.'],
      ['LEN SLOW', 'Count the entries.'],
      ['RESET SLOW', 'Remove all entries.'],
    ]),
  ],
};
