import type { VariableName } from '../runtime/site.js';
import { isTruthy } from '../runtime/values.js';
import { type Expression, literalString } from '../syntax/ast.js';

/** The variable that Lua blames when the expression's value has the wrong type. */
export function nameOf(expression: Expression | undefined): VariableName | undefined {
  switch (expression?.kind) {
    case 'local':
    case 'upvalue':
      return { kind: expression.kind, name: expression.local.name };
    case 'global':
      return { kind: 'global', name: expression.name };
    case 'index':
      return { kind: 'field', name: literalString(expression.key) ?? '?' };
    case 'stage':
      return nameOf(expression.inner);
    case 'logical': {
      const landing = followJumps(expression);
      return typeof landing === 'boolean' ? undefined : nameOf(landing);
    }
    default:
      return undefined;
  }
}

/**
 * Lua looks for a name along the path on which every test jumps, so it blames `c` for any value of `a and b or c`.
 * Gives the operand at the end of that path, or the truth of the jump that leaves the expression.
 */
function followJumps(expression: Expression): Expression | boolean {
  if (expression.kind === 'unary' && expression.operator === 'not') {
    const landing = followJumps(expression.operand);
    return typeof landing === 'boolean' ? !landing : expression;
  }
  if (expression.kind !== 'logical') return expression;
  const leavesOn = expression.operator === 'or';
  const left = followJumps(expression.left);
  if (typeof left !== 'boolean' && left.kind !== 'constant') return leavesOn;
  const truth = typeof left === 'boolean' ? left : isTruthy(left.value);
  return truth === leavesOn ? leavesOn : followJumps(expression.right);
}
