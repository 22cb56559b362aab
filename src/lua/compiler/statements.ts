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
import { canComplete } from './flow.js';
import { emitConditionalLoop, emitGenericFor, emitNumericFor } from './loops.js';
import { emitChoice } from './operators.js';

/**
 * @param jumpLine For a probe: the line of the jump that Lua makes after the block. What jumps to it skips it.
 * @param outerCount For a probe: how many locals outlive the block, if some were declared ahead of it.
 */
export function emitBlock(
  b: FunctionBuilder,
  block: readonly Statement[],
  jumpLine?: number,
  outerCount?: number,
): void {
  const { tracer } = b;
  if (tracer === undefined) {
    emitStatements(b, block);
    return;
  }
  const count = outerCount ?? tracer.visible.length;
  // Lua takes a step to close the locals that closures hold.
  const closes = [...tracer.visible.slice(count), ...block.flatMap(localsOf)].some(({ isCaptured }) => isCaptured);
  const isJumpInside = !closes && block.length > 0 && 'body' in firstPart(block.at(-1)!);
  emitStatements(b, block, isJumpInside ? jumpLine : undefined);
  tracer.visible = tracer.visible.slice(0, count);
  if (isJumpInside || !canComplete(block)) return;
  if (closes) tracer.step(tracer.layout.ends.get(block));
  tracer.step(jumpLine);
}

const firstPart = (statement: Statement): object => (statement.kind === 'if' ? statement.clauses[0] : statement);

function localsOf(statement: Statement): Local[] {
  if (statement.kind === 'declaration') return statement.locals;
  return statement.kind === 'localFunction' ? [statement.local] : [];
}

/** `emitBlock` that leaves the locals in scope. */
export function emitStatements(b: FunctionBuilder, block: readonly Statement[], jumpLine?: number): void {
  for (let at = 0; at < block.length; at++) {
    b.nextTemporary = 0;
    emitStatement(b, block[at], at > 0 ? block[at - 1] : undefined, at === block.length - 1 ? jumpLine : undefined);
  }
}

function emitStatement(b: FunctionBuilder, statement: Statement, before?: Statement, jumpLine?: number): void {
  switch (statement.kind) {
    case 'declaration': {
      const values = emitAdjusted(b, statement.values, statement.locals.length);
      b.tracer?.fillWithNil(statement, before);
      for (const [at, { code }] of values.entries()) b.declare(statement.locals[at], code);
      break;
    }
    case 'localFunction':
      emitLocalFunction(b, statement.local, statement.node);
      break;
    case 'assignment':
      emitAssignment(b, statement);
      break;
    case 'call': {
      const result = emitCall(b, statement, 'none');
      b.tracer?.step(statement.line);
      discard(b, result);
      break;
    }
    case 'if':
      emitIf(b, statement, jumpLine);
      break;
    case 'while':
    case 'repeat':
      emitConditionalLoop(b, statement);
      break;
    case 'numericFor':
    case 'genericFor':
      if (statement.kind === 'numericFor') emitNumericFor(b, statement);
      else emitGenericFor(b, statement);
      b.tracer?.stepAfter(b.tracer.layout.starts.get(statement), jumpLine);
      break;
    case 'do':
      emitBlock(b, statement.body, jumpLine);
      break;
    case 'return':
      emitReturn(b, statement.values, statement.line);
      break;
    case 'break':
      b.tracer?.step(statement.line);
      b.emit('break');
      break;
  }
}

function discard(b: FunctionBuilder, operand: Operand): void {
  if (operand.form === 'computed') b.emit(operand.code);
}

function emitLocalFunction(b: FunctionBuilder, local: Local, node: FunctionNode): void {
  if (!local.isRead && !b.tracer) return;
  b.tracer?.step(b.tracer.layout.ends.get(node));
  b.tracer?.show(local);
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
    if (b.tracer && needsStoreStep(targets[0], values[0])) b.tracer.step(line);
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
  b.tracer?.step(line);
  for (let at = targets.length - 1; at >= 0; at--) emitStore(b, targets[at], [...parts[at], copies[at]], line);
}

/** Lua takes no step to set a local to itself, and `and` and `or` leave their value in it. */
function needsStoreStep(target: Assignable, value: Expression): boolean {
  if (target.kind !== 'local') return true;
  return value.kind === 'local' ? value.local !== target.local : value.kind !== 'logical';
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

function emitIf(b: FunctionBuilder, { clauses, otherwise }: If, jumpLine?: number): void {
  const hasElse = b.tracer?.layout.ends.has(otherwise);
  const emitElse = (): void => emitBlock(b, otherwise, otherwise.length > 0 ? jumpLine : undefined);
  const emitClause = (clause: If['clauses'][number], exit?: string, emitOtherwise?: () => void): void => {
    const test = emitChoice(b, clause);
    const isLast = !hasElse && clause === clauses.at(-1);
    const whenTrue = b.capture(() => {
      emitBlock(b, clause.body, isLast ? jumpLine : b.tracer?.layout.ends.get(clause.body));
      if (exit !== undefined) b.emit(exit);
    });
    b.branch(test, whenTrue, emitOtherwise);
  };
  if (clauses.length === 1) {
    emitClause(clauses[0], undefined, emitElse);
    return;
  }
  // A flat block, since a long chain of nested `else` would overflow the JavaScript parser's stack.
  const label = `L${b.labelCount++}`;
  b.nest(`${label}:`, () => {
    for (const clause of clauses) emitClause(clause, `break ${label}`);
    emitElse();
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
  // After a library function, Lua still takes the step that returns.
  const mayLeave = first?.kind === 'call' && !(b.tracer && b.analysis.bindingOf(first.callee) && !first.method);
  if (values.length === 1 && mayLeave && b.analysis.isList(first)) {
    noteReturn(b, first, line);
    emitTailCall(b, first);
    return;
  }
  const operands = emitList(b, values);
  b.tracer?.step(line);
  noteReturn(b, first, line);
  if (operands.length === 0) b.emit('return vm.none()');
  else if (operands.length > 1) b.emit(`return vm.many([${spread(operands)}])`);
  else b.emit(operands[0].type === 'list' ? `return vm.many(${operands[0].code})` : `return ${operands[0].code}`);
}
