import type { Expression } from './ast.js';

/**
 * The lines of the steps that cannot fail, which only a probed chunk needs. Lua gives each step the line of the last
 * token that it had read when it knew that the step was needed.
 */
export class Layout {
  /** For a step that follows an expression: loading its value, or testing it. */
  readonly after = new Map<Expression, number>();
  /** Where a table is made, or a `for` loop is tested. */
  readonly starts = new Map<object, number>();
  /** The last line of a block, function, table or declaration, or of the head of a `for` loop. */
  readonly ends = new Map<object, number>();

  /** The value goes to a register. What computes a value has put it there already. */
  load(expression: Expression, line: number): void {
    const last = lastOperand(expression);
    if (LOADED_KINDS.includes(last.kind)) this.after.set(last, line);
  }

  /** The value decides a jump. A comparison has jumped already. */
  test(expression: Expression, line: number, jumpsIfTrue = false): void {
    const last = lastOperand(expression);
    const neverJumps = last.kind === 'constant' && isAlwaysTrue(last) !== jumpsIfTrue;
    if (last.kind !== 'comparison' && !neverJumps) this.after.set(last, line);
  }
}

const LOADED_KINDS = ['constant', 'local', 'comparison'];

export const lastOperand = (expression: Expression): Expression =>
  expression.kind === 'logical' ? lastOperand(expression.right) : expression;

export const isAlwaysTrue = (expression: Expression): boolean =>
  expression.kind === 'constant' && expression.value !== undefined && expression.value !== false;
