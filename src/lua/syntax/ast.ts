import type { Bytes } from '../../support/bytes.js';

// A `line` is the one that Lua would blame if the node failed, which is not always the one where it starts.

export interface Local {
  readonly name: Bytes;
  /** Its place among the locals that are in scope; locals that never meet share one. */
  readonly register: number;
  /** Absent for parameters and for values that come from a list or an iterator. */
  initial: Expression | undefined;
  /** What is assigned to it later; `undefined` stands for a value from a list. */
  readonly assignments: (Expression | undefined)[];
  isRead: boolean;
  isCaptured: boolean;
}

export interface FunctionNode {
  /** As its definition names it. */
  name: Bytes | undefined;
  readonly line: number;
  readonly parameters: Local[];
  readonly upvalues: Local[];
  body: Statement[];
  isVararg: boolean;
  usesVararg: boolean;
  /** Lua 5.0's implicit `arg`, which vararg functions still have. */
  argTable: Local | undefined;
  registerCount: number;
  tokenCount: number;
}

export interface Chunk {
  readonly main: FunctionNode;
  /** In order of declaration. */
  readonly locals: Local[];
  readonly globalNames: Set<Bytes>;
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%' | '^';
export type ComparisonOperator = '<' | '<=' | '>' | '>=' | '==' | '~=';

interface Binary<Kind, Operator> {
  kind: Kind;
  operator: Operator;
  left: Expression;
  right: Expression;
  line: number;
}

export type Arithmetic = Binary<'arithmetic', ArithmeticOperator>;
export type Comparison = Binary<'comparison', ComparisonOperator>;
export type Concat = Binary<'concat', '..'>;
export type Logical = Binary<'logical', 'and' | 'or'>;
export type Constant = { kind: 'constant'; value: undefined | boolean | number | Bytes };
export type Unary = { kind: 'unary'; operator: '-' | '#' | 'not'; operand: Expression; line: number };
export type Variable = { kind: 'local' | 'upvalue'; local: Local };
export type Global = { kind: 'global'; name: Bytes; line: number };
export type Index = { kind: 'index'; target: Expression; key: Expression; line: number };
export type Method = { name: Bytes; line: number };
export type Call = { kind: 'call'; callee: Expression; method: Method | undefined; args: Expression[]; line: number };
export type TableItem = { key: Expression | undefined; value: Expression; line: number };
export type Table = { kind: 'table'; items: TableItem[] };
/** A cut in a long chain such as `a + b + c + ...`, so that nothing has to recurse along all of it. */
export type Stage = { kind: 'stage'; inner: Expression; previous: Stage | undefined };
export type Assignable = Variable | Global | Index;

export type Expression =
  | Constant
  | Assignable
  | Call
  | Arithmetic
  | Comparison
  | Concat
  | Logical
  | Unary
  | Table
  | Stage
  | { kind: 'vararg' }
  | { kind: 'function'; node: FunctionNode }
  | { kind: 'firstValue'; inner: Expression };

export interface Loop {
  body: Statement[];
  line: number;
  tokenCount: number;
}

export interface NumericFor extends Loop {
  kind: 'numericFor';
  /** The first of three hidden registers. */
  base: number;
  variable: Local;
  bounds: Expression[];
}

export interface GenericFor extends Loop {
  kind: 'genericFor';
  base: number;
  variables: Local[];
  values: Expression[];
}

export type ConditionalLoop = Loop & { kind: 'while' | 'repeat'; condition: Expression };
export type Declaration = { kind: 'declaration'; locals: Local[]; values: Expression[] };
export type Assignment = { kind: 'assignment'; targets: Assignable[]; values: Expression[]; line: number };
export type If = { kind: 'if'; clauses: { condition: Expression; body: Statement[] }[]; otherwise: Statement[] };

export type Statement =
  | Declaration
  | Assignment
  | If
  | ConditionalLoop
  | NumericFor
  | GenericFor
  | Call
  | { kind: 'localFunction'; local: Local; node: FunctionNode }
  | { kind: 'do'; body: Statement[] }
  | { kind: 'return'; values: Expression[]; line: number }
  | { kind: 'break'; line: number };

export const constant = (value: Constant['value']): Constant => ({ kind: 'constant', value });

export function isMultiValued(expression: Expression | undefined): boolean {
  return expression !== undefined && (expression.kind === 'call' || expression.kind === 'vararg');
}

export function literalString(expression: Expression | undefined): Bytes | undefined {
  return expression?.kind === 'constant' && typeof expression.value === 'string' ? expression.value : undefined;
}
