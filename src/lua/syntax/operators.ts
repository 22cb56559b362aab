import { calculate } from '../runtime/operators.js';
import { type ArithmeticOperator, type ComparisonOperator, constant, type Expression, isMultiValued } from './ast.js';
import type { Token } from './lexer.js';

export const UNARY_PRECEDENCE = 7;

/** How tightly a binary operator binds; 0 for any other token. */
export function precedenceOf(token: Token): number {
  switch (token) {
    case 'or':
      return 1;
    case 'and':
      return 2;
    case '<':
    case '<=':
    case '>':
    case '>=':
    case '==':
    case '~=':
      return 3;
    case '..':
      return 4;
    case '+':
    case '-':
      return 5;
    case '*':
    case '/':
    case '%':
      return 6;
    case '^':
      return 8;
    default:
      return 0;
  }
}

export const groupsToTheRight = (operator: Token): boolean => operator === '..' || operator === '^';

const literalNumber = (expression: Expression): number | undefined =>
  expression.kind === 'constant' && typeof expression.value === 'number' ? expression.value : undefined;

export function firstValueOf(expression: Expression): Expression {
  return isMultiValued(expression) ? { kind: 'firstValue', inner: expression } : expression;
}

// Constants are folded where Lua folds them, since that shows in which variable an error names.

export function unary(operator: '-' | '#' | 'not', operand: Expression, line: number): Expression {
  const number = literalNumber(operand);
  if (operator === '-' && number !== undefined) return constant(-number);
  if (operator === 'not' && operand.kind === 'constant') {
    return constant(operand.value === undefined || operand.value === false);
  }
  return { kind: 'unary', operator, operand, line };
}

export function binary(operator: Token, left: Expression, right: Expression, line: number): Expression {
  if (operator === 'and' || operator === 'or') {
    const isLeftIdle =
      left.kind === 'constant' && (left.value === undefined || left.value === false) === (operator === 'or');
    return isLeftIdle ? firstValueOf(right) : { kind: 'logical', operator, left, right, line };
  }
  if (operator === '..') return { kind: 'concat', operator, left, right, line };
  if (precedenceOf(operator) === precedenceOf('==')) {
    return { kind: 'comparison', operator: operator as ComparisonOperator, left, right, line };
  }
  return arithmetic(operator as ArithmeticOperator, left, right, line);
}

function arithmetic(operator: ArithmeticOperator, left: Expression, right: Expression, line: number): Expression {
  const a = literalNumber(left);
  const b = literalNumber(right);
  if (a !== undefined && b !== undefined && !(operator === '/' && b === 0)) {
    const value = calculate(operator, a, b);
    if (!Number.isNaN(value)) return constant(value);
  }
  return { kind: 'arithmetic', operator, left, right, line };
}
