import { assign, assignField, assignItem } from '../runtime/access.js';
import {
  type Assignable,
  type Assignment,
  type Expression,
  type FunctionNode,
  type If,
  type Local,
  literalString,
  type Statement,
} from '../syntax/ast.js';
import { type FunctionBuilder, fixed, isBoxed, NIL, type Operand } from './builder.js';
import { emitCall, emitTailCall } from './calls.js';
import { closure, emitAdjusted, emitList, emitOperands, emitValue, spread } from './expressions.js';
import { emitConditionalLoop, emitGenericFor, emitNumericFor } from './loops.js';
import { emitCondition } from './operators.js';

export function emitBlock(b: FunctionBuilder, statements: readonly Statement[]): void {
  for (const statement of statements) {
    b.nextTemporary = 0;
    emitStatement(b, statement);
  }
}

function emitStatement(b: FunctionBuilder, statement: Statement): void {
  switch (statement.kind) {
    case 'declaration':
      for (const [at, { code }] of emitAdjusted(b, statement.values, statement.locals.length).entries()) {
        b.declare(statement.locals[at], code);
      }
      break;
    case 'localFunction':
      emitLocalFunction(b, statement.local, statement.node);
      break;
    case 'assignment':
      emitAssignment(b, statement);
      break;
    case 'call':
      discard(b, emitCall(b, statement, 'none'));
      break;
    case 'if':
      emitIf(b, statement);
      break;
    case 'while':
    case 'repeat':
      emitConditionalLoop(b, statement);
      break;
    case 'numericFor':
      emitNumericFor(b, statement);
      break;
    case 'genericFor':
      emitGenericFor(b, statement);
      break;
    case 'do':
      emitBlock(b, statement.body);
      break;
    case 'return':
      emitReturn(b, statement.values, statement.line);
      break;
    case 'break':
      b.emit('break');
      break;
  }
}

function discard(b: FunctionBuilder, operand: Operand): void {
  if (operand.form === 'computed') b.emit(operand.code);
}

function emitLocalFunction(b: FunctionBuilder, local: Local, node: FunctionNode): void {
  if (!local.isRead) return;
  const storage = b.storage(local);
  if (!isBoxed(local)) b.emit(`${storage}=${closure(b, node, local.isCaptured ? local : undefined)}`);
  else {
    b.declare(local, NIL.code);
    b.emit(`${storage}.v=${closure(b, node, undefined)}`);
  }
}

const partsOf = (target: Assignable): Expression[] => (target.kind === 'index' ? [target.target, target.key] : []);

function emitAssignment(b: FunctionBuilder, { targets, values, line }: Assignment): void {
  b.countOperations(line, targets.filter(({ kind }) => kind === 'index').length);
  if (targets.length === 1 && values.length === 1) {
    const operands = emitOperands(b, [...partsOf(targets[0]), values[0]]);
    emitStore(b, targets[0], operands, line);
    return;
  }
  // Lua stores from right to left. It evaluates everything first, but for locals that no earlier store changes.
  const isReadLate = (part: Expression, at: number): boolean =>
    part.kind === 'local' &&
    !targets.slice(at + 1).some((other) => other.kind === 'local' && other.local === part.local);
  const parts = targets.map((target, at) =>
    partsOf(target).map((part) => (isReadLate(part, at) ? emitValue(b, part) : b.copy(emitValue(b, part)))),
  );
  const copies = emitAdjusted(b, values, targets.length).map((value) => b.copy(value));
  for (let at = targets.length - 1; at >= 0; at--) emitStore(b, targets[at], [...parts[at], copies[at]], line);
}

/** `operands` are the target's parts and then the value. */
function emitStore(b: FunctionBuilder, target: Assignable, operands: Operand[], line: number): void {
  if (target.kind === 'global') {
    const store = b.call(
      assign,
      spread([fixed('vm.globals'), fixed(b.unit.use(target.name)), ...operands]),
      b.unit.add(b.site(line, undefined, { kind: 'global', name: target.name })),
    );
    b.emit(store);
  } else if (target.kind === 'index') {
    const general = operands[1].type === 'number' ? assignItem : assign;
    const helper = literalString(target.key) === undefined ? general : assignField;
    discard(b, b.operation(line, b.call(helper, spread(operands), b.at(line, target.target))));
  } else b.emit(`${b.storage(target.local)}${isBoxed(target.local) ? '.v' : ''}=${operands[0].code}`);
}

function emitIf(b: FunctionBuilder, { clauses, otherwise }: If): void {
  const emitClause = ({ condition, body }: If['clauses'][number], exit?: string, emitOtherwise?: () => void): void => {
    const test = emitCondition(b, condition);
    const whenTrue = b.capture(() => {
      emitBlock(b, body);
      if (exit !== undefined) b.emit(exit);
    });
    b.branch(test, whenTrue, emitOtherwise);
  };
  if (clauses.length === 1) {
    emitClause(clauses[0], undefined, () => emitBlock(b, otherwise));
    return;
  }
  // A flat block, since a long chain of nested `else` would overflow the JavaScript parser's stack.
  const label = `L${b.labelCount++}`;
  b.nest(`${label}:`, () => {
    for (const clause of clauses) emitClause(clause, `break ${label}`);
    emitBlock(b, otherwise);
  });
}

/** Leaves the line for the doctor, where the value may become a reply that loses something. */
function noteReturn(b: FunctionBuilder, value: Expression | undefined, line: number): void {
  const mayBeReply = b.isCalledOnce || b.analysis.target.loadGlobals !== undefined;
  if (!mayBeReply || value === undefined || (value.kind === 'constant' && Number.isInteger(value.value))) return;
  if (['any', 'number', 'table'].includes(b.analysis.typeOf(value))) b.emit(`vm.returnLine=${line}`);
}

function emitReturn(b: FunctionBuilder, values: readonly Expression[], line: number): void {
  const [first] = values;
  if (values.length === 1 && first.kind === 'call' && b.analysis.isList(first)) {
    noteReturn(b, first, line);
    emitTailCall(b, first);
    return;
  }
  const operands = emitList(b, values);
  noteReturn(b, first, line);
  if (operands.length === 0) b.emit('return vm.none()');
  else if (operands.length > 1) b.emit(`return vm.many([${spread(operands)}])`);
  else b.emit(operands[0].type === 'list' ? `return vm.many(${operands[0].code})` : `return ${operands[0].code}`);
}
