import { intern } from '../../support/bytes.js';
import { checkKey } from '../runtime/access.js';
import { LuaTable } from '../runtime/table.js';
import { type ConstructorPlan, mixedTable } from '../runtime/table-constructors.js';
import { powerOfTwoFrom, roomForItems } from '../runtime/table-sizes.js';
import { isMultiValued, literalString, type Table, type TableItem } from '../syntax/ast.js';
import { computed, type FunctionBuilder, type Operand } from './builder.js';
import { emitAll, emitOperands, emitValue, OperandRow, spread } from './expressions.js';

export function emitTable(b: FunctionBuilder, node: Table): Operand {
  const { items } = node;
  b.tracer?.step(b.tracer.layout.starts.get(node));
  const names = items.map(({ key }) => literalString(key));
  const listLength = items.filter(({ key }) => key === undefined).length;
  const fieldNames = names.slice(listLength);
  const isListThenRecord = !fieldNames.includes(undefined) && new Set(fieldNames).size === fieldNames.length;
  const row = new OperandRow(b);
  items.forEach((item, at) => {
    if (item.key !== undefined && !isListThenRecord)
      row.add(() => (b.tracer ? b.copy(emitKeyed(b, item)) : emitKeyed(b, item)));
    else if (item.key === undefined && at === items.length - 1) row.add(() => emitAll(b, item.value));
    else row.add(() => emitValue(b, item.value));
    if (b.tracer && item.key !== undefined) b.tracer.step(item.line);
  });
  const { operands } = row;
  const isOpenEnded = endsInList(items);
  const arraySize = roomForItems(isOpenEnded ? listLength - 1 : listLength);
  const nodeCount = powerOfTwoFrom(items.length - listLength);
  if (!isListThenRecord) {
    const plan: ConstructorPlan = { isKeyed: items.map(({ key }) => key !== undefined), arraySize, nodeCount };
    return computed(b.call(mixedTable, b.unit.add(plan), `[${spread(operands)}]`));
  }
  const list = operands.slice(0, listLength);
  const keys = fieldNames.map((name) => intern(name!));
  const record = keys.length === 0 ? 'void 0,void 0' : `${b.unit.add(keys)},[${spread(operands.slice(listLength))}]`;
  const table = b.unit.use(LuaTable);
  if (isOpenEnded || list.some(({ type }) => type === 'any' || type === 'nil')) {
    return computed(`(${table}.fromList([${spread(list)}],${arraySize},${record}))`);
  }
  return computed(`(new ${table}([${spread(list)}],${record},${arraySize},${nodeCount}))`);
}

/** Lua makes no room beforehand for a last call or `...`, even one that is known to give one value. */
function endsInList(items: readonly TableItem[]): boolean {
  const last = items.at(-1);
  return last !== undefined && last.key === undefined && isMultiValued(last.value);
}

/** A list of the key and its value. */
function emitKeyed(b: FunctionBuilder, { key, value, line }: TableItem): Operand {
  const operands = emitOperands(b, [key!, value]);
  b.tracer?.step(line);
  if (key!.kind === 'constant' && key!.value !== undefined) return computed(`[${spread(operands)}]`, 'list');
  const check = (k: Operand, v: Operand): string => `${b.call(checkKey, k.code, b.at(line))},[${k.code},${v.code}]`;
  return computed(b.reusing(operands, check), 'list');
}
