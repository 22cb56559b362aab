import type { Client } from '../../engine/client.js';
import { type Command, type CommandDeclaration, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { Feature } from '../../engine/feature.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { rangedIntegerArg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';

const MAX_ARGUMENTS = 32;
const MAX_ARGUMENT_BYTES = 128;
const DEFAULT_COUNT = 10;
/** Quick commands are not timed, unless the threshold is so low that they could reach it. */
const QUICK_MICROS = 1000;
const FLAGS = 'admin loading stale';

function abridged(args: readonly Bytes[]): Bytes[] {
  const keptCount = args.length > MAX_ARGUMENTS ? MAX_ARGUMENTS - 1 : args.length;
  const kept = args.slice(0, keptCount).map((arg) => {
    const excess = arg.length - MAX_ARGUMENT_BYTES;
    return excess > 0 ? `${sliceBytes(arg, 0, MAX_ARGUMENT_BYTES)}... (${excess} more bytes)` : arg;
  });
  return keptCount < args.length ? [...kept, `... (${args.length - keptCount} more arguments)`] : kept;
}

class SlowLog {
  /** By id, without gaps. */
  private readonly entries = new Map<number, Reply>();
  private nextId = 0;

  constructor(private readonly engine: Engine) {
    engine.dispatcher.called.listen((client, command, args, durationMs) =>
      this.note(client, command, args, durationMs),
    );
  }

  get length(): number {
    return this.entries.size;
  }

  applySettings(): void {
    const thresholdMicros = this.engine.settings['slowlog-log-slower-than'];
    this.engine.dispatcher.observeEveryCall(this, thresholdMicros >= 0 && thresholdMicros < QUICK_MICROS);
    this.trimTo(this.engine.settings['slowlog-max-len']);
  }

  latest(count: number): Reply[] {
    return Array.from({ length: Math.min(count, this.length) }, (_, age) => this.entries.get(this.nextId - 1 - age)!);
  }

  trimTo(length: number): void {
    while (this.length > length) this.entries.delete(this.nextId - this.length);
  }

  private note(client: Client, command: Command, args: Bytes[], durationMs: number): void {
    const { settings, clock } = this.engine;
    const thresholdMicros = settings['slowlog-log-slower-than'];
    if (thresholdMicros < 0 || durationMs * 1000 < thresholdMicros) return;
    if (command.flags & FLAG.skip_slowlog || client.kind === 'replay') return;
    const id = this.nextId++;
    const words = abridged(command.declaration.redact?.(args) ?? args);
    const address = client.kind === 'script' ? '?:0' : client.link.address;
    this.entries.set(id, [
      id,
      Math.floor(clock.nowMs() / 1000),
      Math.round(durationMs * 1000),
      words,
      address,
      client.name,
    ]);
    this.trimTo(settings['slowlog-max-len']);
  }
}

export const slowLog = new Feature((engine) => new SlowLog(engine));

export const slowlogCommand: CommandDeclaration = {
  name: 'slowlog',
  arity: -2,
  subcommands: [
    {
      name: 'get',
      arity: -2,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes nondeterministic_output',
      run({ engine }, args) {
        if (args.length > 3) return subcommandSyntaxError(args);
        const count =
          args.length === 3
            ? rangedIntegerArg(args[2], -1, INT64_MAX, error('count should be greater than or equal to -1'))
            : DEFAULT_COUNT;
        return slowLog.of(engine).latest(count < 0 ? Number.POSITIVE_INFINITY : count);
      },
    },
    {
      name: 'len',
      arity: 2,
      flags: `${FLAGS} undoable`,
      tips: 'request_policy:all_nodes response_policy:agg_sum nondeterministic_output',
      run: ({ engine }) => slowLog.of(engine).length,
    },
    {
      name: 'reset',
      arity: 2,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      run({ engine }) {
        slowLog.of(engine).trimTo(0);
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
