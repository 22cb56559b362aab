import { checkKey } from '../runtime/access.js';
import { mixedTable } from '../runtime/support.js';
import { LuaTable } from '../runtime/table.js';
import { literalString, type Table, type TableItem } from '../syntax/ast.js';
import { computed, type FunctionBuilder, NIL, type Operand } from './builder.js';
import { emitAll, emitOperands, emitValue, OperandRow, spread } from './expressions.js';
import { intern } from './unit.js';

export function emitTable(b: FunctionBuilder, { items }: Table): Operand {
  const names = items.map(({ key }) => literalString(key));
  const listLength = items.filter(({ key }) => key === undefined).length;
  const fieldNames = names.slice(listLength);
  const isListThenRecord = !fieldNames.includes(undefined) && new Set(fieldNames).size === fieldNames.length;
  const row = new OperandRow(b);
  items.forEach((item, at) => {
    if (item.key !== undefined && !isListThenRecord) row.add(() => emitKeyed(b, item));
    else if (item.key === undefined && at === items.length - 1) row.add(() => emitAll(b, item.value));
    else row.add(() => emitValue(b, item.value));
  });
  const { operands } = row;
  if (!isListThenRecord) {
    return computed(b.call(mixedTable, b.unit.add(items.map(({ key }) => key !== undefined)), `[${spread(operands)}]`));
  }
  const list = operands.slice(0, listLength);
  const fields = fieldNames
    .map((name, at) => ({ name: intern(name!), value: operands[listLength + at] }))
    .filter(({ value }) => value.code !== NIL.code);
  const keys = fields.map(({ name }) => name);
  const record = keys.length === 0 ? '' : `,${b.unit.add(keys)},[${spread(fields.map(({ value }) => value))}]`;
  const mayHoldNil = list.some(({ type }) => type === 'any' || type === 'nil' || type === 'list');
  const table = b.unit.use(LuaTable);
  return computed(`(${mayHoldNil ? `${table}.fromList` : `new ${table}`}([${spread(list)}]${record}))`);
}

/** A list of the key and its value. */
function emitKeyed(b: FunctionBuilder, { key, value, line }: TableItem): Operand {
  const operands = emitOperands(b, [key!, value]);
  if (key!.kind === 'constant' && key!.value !== undefined) return computed(`[${spread(operands)}]`, 'list');
  const check = (k: Operand, v: Operand): string => `${b.call(checkKey, k.code, b.at(line))},[${k.code},${v.code}]`;
  return computed(b.reusing(operands, check), 'list');
}
