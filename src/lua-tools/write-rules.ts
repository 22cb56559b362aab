import { FLAG } from '../engine/command.js';
import type { FunctionNode } from '../lua/syntax/ast.js';
import { titleOf } from './command-rules.js';
import type { CommandCall } from './facts.js';
import type { Problems } from './problems.js';

/** The first few writes that may have happened by some point, or nothing where that point is never reached. */
export type Written = readonly CommandCall[] | undefined;

const MOST_TRACKED_WRITES = 4;

export function merge(one: Written, other: Written): Written {
  return one && other ? [...new Set([...one, ...other])].slice(0, MOST_TRACKED_WRITES) : (one ?? other);
}

/** What one function does, apart from the functions inside it. */
export class Effects {
  /** `isCertain`: no condition stands before it in its function. */
  readonly calls: { call: CommandCall; isCertain: boolean }[] = [];
  readonly callees: { node: FunctionNode; isCertain: boolean }[] = [];
  /** Where it raises or returns an error. */
  readonly failures: { line: number; written: Written }[] = [];
  /** By the time that it returns. */
  written: Written = undefined;
  /** Whether each of its returns gives an error reply. */
  alwaysFails: boolean | undefined = undefined;
}

function reportWrite({ command, line }: CommandCall, isCertain: boolean, problems: Problems): void {
  if ((command.flags & (FLAG.write | FLAG.may_replicate)) === 0) return;
  const message = `${titleOf(command)} ${isCertain ? 'is' : 'may be'} called under the flag no-writes`;
  problems.add('no-writes', line, message, 'Remove the flag, or the write.', isCertain ? 'error' : 'warning');
}

export function checkReadOnlyScript(effects: Iterable<Effects>, problems: Problems): void {
  for (const { calls } of effects) for (const { call } of calls) reportWrite(call, true, problems);
}

/** A helper that functions share may write only for the others, so a write behind its conditions is a warning. */
export function checkReadOnlyFunction(
  entry: FunctionNode,
  effectsOf: ReadonlyMap<FunctionNode, Effects>,
  problems: Problems,
): void {
  const reached = new Map([[entry, true]]);
  for (const [node, isReached] of reached) {
    const { calls, callees } = effectsOf.get(node)!;
    const follows = (isCertain: boolean): boolean => node === entry || (isReached && isCertain);
    for (const { call, isCertain } of calls) reportWrite(call, follows(isCertain), problems);
    for (const callee of callees) if (!reached.get(callee.node)) reached.set(callee.node, follows(callee.isCertain));
  }
}

export function checkFailures({ failures }: Effects, problems: Problems): void {
  for (const { line, written } of failures) {
    if (!written?.length) continue;
    problems.add(
      'error-after-write',
      line,
      `fails after ${titleOf(written[0].command)} has written, and that write stays`,
      'Check everything before the first write.',
    );
  }
}
