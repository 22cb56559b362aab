import { power } from '../../support/math/exponential.js';
import { negated } from '../../support/nan.js';
import * as runtime from '../runtime/operators.js';
import { isTruthy } from '../runtime/values.js';
import type { Arithmetic, ArithmeticOperator, Comparison, Concat, Expression, Logical, Unary } from '../syntax/ast.js';
import { isScalar } from './analysis.js';
import { computed, type FunctionBuilder, fixed, type Operand, typeTest } from './builder.js';
import { emitOperands, emitValue, OperandRow } from './expressions.js';

function calculation(b: FunctionBuilder, operator: ArithmeticOperator, left: string, right: string): string {
  if (operator === '%') return b.call(runtime.modulo, left, right);
  return operator === '^' ? b.call(power, left, right) : `(${left}${operator}${right})`;
}

/** The operand as a number, where it can have no metamethod. */
function coerced(b: FunctionBuilder, operand: Operand, source: Expression, line: number): string {
  if (operand.type === 'number') return operand.code;
  return b.reusing([operand], (value) => {
    return `${typeTest('number', value)}?${value.code}:${b.call(runtime.operand, value.code, b.at(line, source))}`;
  });
}

export function emitArithmetic(b: FunctionBuilder, { operator, left, right, line }: Arithmetic): Operand {
  // Lua takes a literal on the left last, which decides whether the function's zero is 0 or -0.
  const operands = left.kind === 'constant' ? emitOperands(b, [right, left]).reverse() : emitOperands(b, [left, right]);
  if (b.analysis.hasMetamethods && !operands.every(({ type }) => isScalar(type))) {
    const code = b.reusing(operands, (x, y) => {
      const slow = b.call(runtime.arithmetic, `"${operator}"`, x.code, y.code, b.at(line, left, right));
      return `${typeTest('number', x, y)}?${calculation(b, operator, x.code, y.code)}:${slow}`;
    });
    return b.operation(line, code);
  }
  const build = (x: Operand, y: Operand): string =>
    calculation(b, operator, coerced(b, x, left, line), coerced(b, y, right, line));
  // The left operand may be rejected only once the right one has been evaluated.
  const mustWait = operands[0].type !== 'number' && operands[1].form === 'computed';
  return computed(mustWait ? b.reusing(operands, build) : build(operands[0], operands[1]));
}

export function emitConcat(b: FunctionBuilder, { left, right, line }: Concat): Operand {
  const row = new OperandRow(b);
  row.add(() => emitValue(b, left));
  row.add(() => emitValue(b, right));
  const [x, y] = row.operands;
  // In `a .. b .. c`, Lua keeps the result of `b .. c` where `b` was, and names it so.
  const code = b.call(runtime.concat, x.code, y.code, b.at(line, left, right.kind === 'concat' ? right.left : right));
  return isScalar(x.type) && isScalar(y.type) ? computed(code) : b.operation(line, code);
}

export function emitComparison(b: FunctionBuilder, { operator, left, right, line }: Comparison): Operand {
  const operands = emitOperands(b, [left, right]);
  const [first, second] = operands;
  if (operator === '==' || operator === '~=') {
    const mayBeTables = b.analysis.hasMetamethods && operands.every(({ type }) => type === 'any' || type === 'table');
    if (!mayBeTables) return computed(`(${first.code}${operator === '==' ? '===' : '!=='}${second.code})`);
    const result = b.operation(line, b.call(runtime.equal, first.code, second.code, b.at(line)));
    return operator === '==' ? result : computed(`(!${result.code})`);
  }
  if (isScalar(first.type) && first.type === second.type) return computed(`(${first.code}${operator}${second.code})`);
  const code = b.reusing(operands, (x, y) => {
    const [low, high] = operator.startsWith('<') ? [x, y] : [y, x];
    const slow = b.call(
      operator.endsWith('=') ? runtime.lessOrEqual : runtime.lessThan,
      low.code,
      high.code,
      b.at(line),
    );
    return `${typeTest('number', x, y)}?${x.code}${operator}${y.code}:${slow}`;
  });
  // Only two tables can be compared by a metamethod.
  return isScalar(first.type) || isScalar(second.type) ? computed(code) : b.operation(line, code);
}

export function emitUnary(b: FunctionBuilder, { operator, operand, line }: Unary): Operand {
  if (operator === 'not') return computed(`(!${emitCondition(b, operand)})`);
  const value = emitValue(b, operand);
  if (operator === '#') {
    return computed(
      value.type === 'string' ? `${value.code}.length` : b.call(runtime.length, value.code, b.at(line, operand)),
    );
  }
  if (!b.analysis.hasMetamethods || isScalar(value.type))
    return computed(b.call(negated, coerced(b, value, operand, line)));
  return b.operation(line, b.call(runtime.negate, value.code, b.at(line, operand)));
}

function truthiness(b: FunctionBuilder, operand: Operand): string {
  if (operand.type === 'boolean') return operand.code;
  return b.reusing([operand], ({ code }) => `${code}!==void 0&&${code}!==false`);
}

/** The code for whether the expression is neither nil nor false. */
function emitCondition(b: FunctionBuilder, expression: Expression): string {
  if (expression.kind === 'constant') {
    b.tracer?.step(b.tracer.layout.after.get(expression));
    return `${isTruthy(expression.value)}`;
  }
  if (expression.kind !== 'logical') return truthiness(b, emitValue(b, expression));
  const emitSide = (side: Expression): Operand => computed(emitCondition(b, side), 'boolean');
  return shortCircuit(b, expression, emitSide).code;
}

/** `emitCondition` for a statement that chooses by it. */
export function emitChoice(b: FunctionBuilder, statement: { condition: Expression }): string {
  const test = emitCondition(b, statement.condition);
  return b.tracer?.choice(statement, test) ?? test;
}

export function emitLogical(b: FunctionBuilder, expression: Logical): Operand {
  return shortCircuit(b, expression, (side) => emitValue(b, side));
}

function shortCircuit(b: FunctionBuilder, expression: Logical, emitSide: (side: Expression) => Operand): Operand {
  const isAnd = expression.operator === 'and';
  let left = emitSide(expression.left);
  if (b.tracer && expression.left.kind !== 'constant') {
    left = b.settle(left);
    b.tracer.choice(expression, truthiness(b, left));
  }
  let right = left;
  const statements = b.capture(() => {
    right = emitSide(expression.right);
  });
  if (statements.body.length > 0) {
    const result = b.copy(left);
    statements.body.push(`${result.code}=${right.code};`);
    b.branch(`${isAnd ? '' : '!'}${truthiness(b, result)}`, statements);
    return fixed(result.code);
  }
  if (left.type === 'boolean') return computed(`(${left.code}${isAnd ? '&&' : '||'}${right.code})`);
  const choose = (value: Operand): string =>
    `${truthiness(b, value)}?${isAnd ? `${right.code}:${value.code}` : `${value.code}:${right.code}`}`;
  return computed(b.reusing([left], choose));
}
