import type { Comparison } from '../lua/syntax/ast.js';
import { titleOf } from './command-rules.js';
import type { CommandCall, Facts } from './facts.js';
import type { Problems } from './problems.js';

/** A reply of 0 from these is a count that they have written. */
const COUNTERS = /incr|decr|^setbit$|^append$/;

/** The write that changed nothing if this value is false or 0. */
const idleIfEmpty = ({ replyOf }: Facts): CommandCall | undefined =>
  replyOf === undefined || COUNTERS.test(replyOf.command.name) || replyOf.command.name === 'getset'
    ? undefined
    : replyOf;

/** The rules about what a script compares and returns. */
export class ValueRules {
  private readonly nilTests: { call: CommandCall; line: number }[] = [];
  private readonly testedForFalse = new Set<CommandCall | undefined>();

  constructor(private readonly problems: Problems) {}

  negate(operand: Facts): Facts {
    this.testedForFalse.add(operand.replyOf);
    return { provesIdle: idleIfEmpty(operand) };
  }

  compare({ operator, line }: Comparison, left: Facts, right: Facts): Facts {
    const [value, other] = right.replyOf || right.isOutsideText ? [right, left] : [left, right];
    const { replyOf } = value;
    if (other.type === 'false') this.testedForFalse.add(replyOf);
    if (other.type === 'nil' && value.mayBeFalse && replyOf) this.nilTests.push({ call: replyOf, line });
    if (other.type === 'number' && value.isOutsideText) {
      const what = replyOf ? `the reply of ${titleOf(replyOf.command)}` : 'an argument';
      const outcome = operator === '==' || operator === '~=' ? 'never equals' : 'cannot be compared with';
      const message = `${what} is a string, which ${outcome} a number`;
      this.problems.add('string-number', line, message, 'Convert it with tonumber().');
    }
    const isEmpty = operator === '==' && (other.type === 'false' || other.isZero);
    return isEmpty ? { provesIdle: idleIfEmpty(value) } : {};
  }

  checkResult({ isFraction }: Facts, line: number): void {
    if (!isFraction) return;
    const message = 'returns a number that may not be whole, and the reply drops its fraction';
    this.problems.add('lost-fraction', line, message, 'Return it with tostring(), or round it with math.floor().');
  }

  /** Not for a script that asks for RESP3, where a missing value is nil. */
  reportNilTests(): void {
    for (const { call, line } of this.nilTests) {
      if (this.testedForFalse.has(call)) continue;
      const message = `the reply of ${titleOf(call.command)} is never nil: a missing value is false`;
      this.problems.add('nil-reply', line, message, "Compare it with false, or use 'not'.");
    }
  }
}
