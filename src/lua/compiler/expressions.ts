import { index, indexField, indexItem } from '../runtime/access.js';
import { NOTABLE_SIZE } from '../runtime/state.js';
import { requirePath } from '../runtime/support.js';
import { type LuaValue, typeName } from '../runtime/values.js';
import {
  type Arithmetic,
  type Comparison,
  type Concat,
  type Expression,
  type FunctionNode,
  type Global,
  type Index,
  type Local,
  literalString,
  type Stage,
  type Unary,
} from '../syntax/ast.js';
import type { Analysis, Binding } from './analysis.js';
import { computed, type FunctionBuilder, fixed, fuelForList, isBoxed, NIL, type Operand } from './builder.js';
import { emitCall } from './calls.js';
import { emitArithmetic, emitComparison, emitConcat, emitLogical, emitUnary } from './operators.js';
import { emitTable } from './tables.js';

/** Emits the statements that the expression needs, and gives the code for its first value. */
export function emitValue(b: FunctionBuilder, expression: Expression): Operand {
  const operand = emitTyped(b, expression);
  return b.tracer?.evaluate(expression, operand) ?? operand;
}

function emitTyped(b: FunctionBuilder, expression: Expression): Operand {
  const binding = b.analysis.bindingOf(expression);
  if (binding !== undefined) return emitBound(b, expression, binding);
  const { code, form } = emitUntyped(b, expression);
  if (mayReadLongString(expression)) b.countOperations(expression.line);
  return { code, type: b.analysis.typeOf(expression), form };
}

function mayReadLongString(expression: Expression): expression is Arithmetic | Comparison | Concat | Index | Unary {
  const { kind } = expression;
  if (kind === 'index') return expression.key.kind !== 'constant';
  if (kind === 'unary') return expression.operator === '-';
  return kind === 'arithmetic' || kind === 'comparison' || kind === 'concat';
}

function emitUntyped(b: FunctionBuilder, expression: Expression): Operand {
  switch (expression.kind) {
    case 'constant':
      if (expression.value !== 0) return literal(b, expression.value);
      b.zero ??= expression.value;
      return literal(b, b.zero);
    case 'local':
    case 'upvalue': {
      const storage = b.storage(expression.local);
      return isBoxed(expression.local) ? { code: `${storage}.v`, type: 'any', form: 'box' } : fixed(storage);
    }
    case 'global':
      return emitGlobal(b, expression);
    case 'index':
      return emitIndex(b, expression);
    case 'call':
      return emitCall(b, expression, 'first');
    case 'vararg':
      return fixed('va[0]');
    case 'firstValue':
      return emitValue(b, expression.inner);
    case 'function':
      return computed(closure(b, expression.node, undefined));
    case 'table':
      return emitTable(b, expression);
    case 'arithmetic':
      return emitArithmetic(b, expression);
    case 'comparison':
      return emitComparison(b, expression);
    case 'concat':
      return emitConcat(b, expression);
    case 'logical':
      return emitLogical(b, expression);
    case 'unary':
      return emitUnary(b, expression);
    case 'stage':
      return b.stages.get(expression) ?? emitStages(b, expression);
  }
}

function literal(b: FunctionBuilder, value: LuaValue): Operand {
  if (value === undefined) return NIL;
  if (typeof value === 'boolean') return fixed(`${value}`, 'boolean');
  if (typeof value === 'string' && value.length >= NOTABLE_SIZE) {
    return computed(`(vm.noteSize(${value.length}),${b.unit.use(value)})`, 'string');
  }
  if (typeof value !== 'number') return fixed(b.unit.use(value), typeName(value));
  return fixed(value < 0 || Object.is(value, -0) ? `(-${-value})` : `${value}`, 'number');
}

function emitBound(b: FunctionBuilder, expression: Expression, { value, raisesAtLoad }: Binding): Operand {
  if (b.tracer && expression.kind === 'index') emitValue(b, expression.target);
  const operand = literal(b, value);
  if (!raisesAtLoad) return operand;
  const path: string[] = [];
  let root = expression as Index | Global;
  for (; root.kind === 'index'; root = root.target as Index | Global) path.unshift(literalString(root.key)!);
  const lookUp = b.call(requirePath, b.unit.add([root.name, ...path]), b.at(root.line));
  return computed(`(vm.globals===${b.unit.use(b.analysis.target.globals)}||${lookUp},${operand.code})`, operand.type);
}

function emitGlobal(b: FunctionBuilder, { name, line }: Global): Operand {
  const { globals, loadGlobals } = b.analysis.target;
  const slot = globals.isReadonly && loadGlobals === undefined ? globals.slotOf(name) : -1;
  if (slot >= 0) return computed(`${b.unit.use(globals.values)}[${slot}]`);
  return b.operation(line, b.call(indexField, 'vm.globals', b.unit.use(name), b.at(line)));
}

function emitIndex(b: FunctionBuilder, { target, key, line }: Index): Operand {
  const [table, field] = emitOperands(b, [target, key]);
  const general = field.type === 'number' ? indexItem : index;
  const helper = literalString(key) === undefined ? general : indexField;
  return b.operation(line, b.call(helper, table.code, field.code, b.at(line, target)));
}

function emitStages(b: FunctionBuilder, last: Stage): Operand {
  const stages: Stage[] = [];
  for (let stage: Stage | undefined = last; stage !== undefined; stage = stage.previous) stages.push(stage);
  for (const stage of stages.reverse()) b.stages.set(stage, b.settle(emitValue(b, stage.inner)));
  return b.stages.get(last)!;
}

/** The upvalues that a closure has to be given. */
export function passedUpvalues(analysis: Analysis, node: FunctionNode, self: Local | undefined): Local[] {
  return node.upvalues.filter((local) => local !== self && !analysis.isAlias(local));
}

export function closure(b: FunctionBuilder, node: FunctionNode, self: Local | undefined): string {
  const upvalues = passedUpvalues(b.analysis, node, self).map((local) => b.storage(local));
  return `${b.factoryOf(node, self)}(${upvalues.join()})`;
}

/** Keeps a row of operands in order: when one needs statements, those before it are evaluated ahead of them. */
export class OperandRow {
  readonly operands: Operand[] = [];
  private settledCount = 0;

  constructor(private readonly b: FunctionBuilder) {}

  add(emit: () => Operand): void {
    const { block } = this.b;
    const start = block.length;
    const operand = emit();
    if (block.length > start && this.settledCount < this.operands.length) {
      const statements = block.splice(start);
      for (; this.settledCount < this.operands.length; this.settledCount++) {
        this.operands[this.settledCount] = this.b.settle(this.operands[this.settledCount]);
      }
      for (const statement of statements) block.push(statement);
    }
    this.operands.push(operand);
  }

  /** Adds each expression's first value, and for the last one all of them, as an operand of the type `list`. */
  addList(expressions: readonly Expression[]): Operand[] {
    expressions.forEach((expression, at) => {
      this.add(() => (at === expressions.length - 1 ? emitAll(this.b, expression) : emitValue(this.b, expression)));
    });
    return this.operands;
  }
}

export function emitAll(b: FunctionBuilder, expression: Expression): Operand {
  if (!b.analysis.isList(expression)) return emitValue(b, expression);
  if (expression.kind === 'call') return emitCall(b, expression, 'all');
  b.tracer?.step(b.tracer.layout.after.get(expression));
  b.emit(`vm.burn(${fuelForList('va')})`);
  b.countOperations(Math.max(b.node.line, 1));
  return fixed('va', 'list');
}

export function emitList(b: FunctionBuilder, expressions: readonly Expression[]): Operand[] {
  return new OperandRow(b).addList(expressions);
}

/** The operands of one instruction. Lua reads a local only when the instruction runs, after any call to its right. */
export function emitOperands(b: FunctionBuilder, expressions: readonly Expression[]): Operand[] {
  const row = new OperandRow(b);
  for (const expression of expressions) {
    row.add(() => {
      const operand = emitValue(b, expression);
      return expression.kind === 'local' ? fixed(operand.code, operand.type) : operand;
    });
  }
  return row.operands;
}

/** Exactly `count` operands, padded with nil. The values that are left over have been evaluated. */
export function emitAdjusted(b: FunctionBuilder, expressions: readonly Expression[], count: number): Operand[] {
  if (expressions.length >= count) {
    const row = new OperandRow(b);
    for (const expression of expressions) row.add(() => emitValue(b, expression));
    if (expressions.length === count) return row.operands;
    return row.operands.map((operand) => b.settle(operand)).slice(0, count);
  }
  const operands = emitList(b, expressions);
  const list = operands.at(-1)?.type === 'list' ? operands.pop() : undefined;
  for (let at = 0; operands.length < count; at++) operands.push(list ? fixed(`${list.code}[${at}]`) : NIL);
  return operands;
}

/** Operands as they go between brackets. */
export function spread(operands: readonly Operand[]): string {
  return operands.map(({ code, type }) => (type === 'list' ? `...${code}` : code)).join();
}
