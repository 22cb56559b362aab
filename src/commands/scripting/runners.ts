import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome, Trait } from '../../engine/command.js';
import { countedKeys } from '../../engine/key-specs.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { commandFlagsFor } from '../../scripting/flags.js';
import type { Bytes } from '../../support/bytes.js';
import { integerArg } from '../kit/arguments.js';
import { partsOf } from '../kit/parts.js';

export const ON_ALL_SHARDS = 'request_policy:all_shards response_policy:all_succeeded';

export const killSubcommand = (kind: 'script' | 'function'): CommandDeclaration => ({
  name: 'kill',
  arity: 2,
  flags: 'noscript allow_busy',
  tips: 'request_policy:all_shards response_policy:one_succeeded',
  run: (client) => partsOf(client).runner.kill(kind),
});

export function keyCountArg(args: Bytes[], failure?: ErrorReply): number {
  const count = integerArg(args[2], failure);
  if (count > args.length - 3) throw error("Number of keys can't be greater than number of args");
  if (count < 0) throw error("Number of keys can't be negative");
  return count;
}

/** Declares a command that runs a script, and its `_ro` twin. */
export function runnerCommands(
  name: string,
  scriptFlagsOf: (client: Client, args: Bytes[]) => number | undefined,
  run: (client: Client, args: Bytes[], isReadOnly: boolean) => Outcome,
  ...traits: Trait[]
): CommandDeclaration[] {
  return [false, true].map((isReadOnly) => ({
    name: isReadOnly ? `${name}_ro` : name,
    arity: -3,
    flags: `${isReadOnly ? 'readonly' : 'may_replicate'} noscript stale skip_monitor no_mandatory_keys quick undoable`,
    categories: 'scripting',
    traits,
    keys: [countedKeys(2, isReadOnly ? 'RO access' : 'RW access update')],
    flagsOfCall(client, args, flags) {
      const scriptFlags = scriptFlagsOf(client, args);
      return scriptFlags === undefined ? flags : commandFlagsFor(scriptFlags, flags);
    },
    run: (client, args) => run(client, args, isReadOnly),
  }));
}
