import { callable, indexField } from '../runtime/access.js';
import type { Site } from '../runtime/site.js';
import { calledFrom, callSimple, leaveByLibraryCall, leaveByTailCall, tryAppend } from '../runtime/support.js';
import { LuaTable } from '../runtime/table.js';
import type { Call, Method } from '../syntax/ast.js';
import type { Shortcut } from './analysis.js';
import { computed, type FunctionBuilder, fixed, fuelForList, NIL, type Operand, typeTest } from './builder.js';
import { emitList, emitValue, OperandRow, spread } from './expressions.js';
import { nameOf } from './names.js';

/** How many of a call's results are wanted. */
export type Wanted = 'none' | 'first' | 'all';

/** A library function or a command counts as this many operations. */
const OPERATIONS_PER_CALL = 8;

export function emitCall(b: FunctionBuilder, call: Call, wanted: Wanted): Operand {
  const shortcut = b.analysis.shortcutOf(call);
  b.countOperations(call.line, shortcut !== undefined && 'intrinsic' in shortcut ? 1 : OPERATIONS_PER_CALL);
  if (shortcut !== undefined) return emitShortcut(b, call, shortcut);
  const { args } = call;
  const isAppend =
    b.analysis.libraryNameOf(call) === 'table.insert' && args.length === 2 && !b.analysis.isList(args[1]);
  if (isAppend && wanted === 'none') {
    return emitKnownCall(b, call, (operands, slow) => `${b.call(tryAppend, spread(operands))}||${slow}`);
  }
  const { site, operands } = emitCalleeAndArguments(b, call);
  if (b.analysis.mayRunLua(call)) b.block.push(b.noteCall(site));
  const result = emitInvocation(b, site, operands, wanted);
  // The way back from a recursion passes no loop and no entry.
  const mayRecurse = !b.isCalledOnce && b.analysis.libraryNameOf(call) === undefined;
  if (mayRecurse) b.checkFuel(call.line, wanted === 'all' ? `1+${fuelForList(result.code)}` : 1);
  else if (wanted === 'all') b.emit(`vm.burn(${fuelForList(result.code)})`);
  return result;
}

/** `operands` are the callee and its arguments. `blamed` is the site for a callee that cannot be called. */
export function emitInvocation(
  b: FunctionBuilder,
  site: Site,
  operands: Operand[],
  wanted: Wanted,
  blamed?: string,
): Operand {
  const { setUp, action } = invocation(b, site, operands, blamed);
  if (wanted === 'none') {
    b.point(site, setUp, '', action, '===null&&vm.results===null');
    return NIL;
  }
  const result = b.temporary();
  if (wanted === 'all') b.point(site, setUp, `(${result}=vm.all(`, action, '))===null');
  else b.point(site, setUp, `(${result}=`, action, `)===null&&(${result}=vm.first())===null`);
  return fixed(result, wanted === 'all' ? 'list' : 'any');
}

/** A tail call is no point: when the stack unwinds, the caller has nothing to save. */
export function emitTailCall(b: FunctionBuilder, call: Call): void {
  const { site, operands } = emitCalleeAndArguments(b, call);
  if (b.analysis.mayRunLua(call)) b.block.push(b.noteCall(site));
  const { setUp, action } = invocation(b, site, operands);
  const result = b.temporary();
  const isLibrary = b.analysis.libraryNameOf(call) !== undefined;
  const leave = isLibrary ? b.call(leaveByLibraryCall, b.unit.add(site)) : b.call(leaveByTailCall, 'vm');
  b.emit(`${setUp}return(${result}=${action})===null?${leave}:${result}`);
}

function invocation(
  b: FunctionBuilder,
  site: Site,
  [callee, ...args]: Operand[],
  blamed?: string,
): { setUp: string; action: string } {
  const at = b.unit.add(site);
  const target = callee.type === 'function' ? callee.code : asFunction(b, callee, blamed ?? at);
  b.callsOut = true;
  return { setUp: `vm.site=${at};vm.depth=d;`, action: `${target}(${spread(args)})` };
}

function asFunction(b: FunctionBuilder, callee: Operand, at: string): string {
  return b.reusing([callee], ({ code }) => `typeof ${code}==="function"?${code}:${b.call(callable, code, at)}`);
}

function emitCalleeAndArguments(b: FunctionBuilder, call: Call): { site: Site; operands: Operand[] } {
  const { method, line } = call;
  const { siteMoves } = b;
  const row = new OperandRow(b);
  if (method === undefined) row.add(() => emitValue(b, call.callee));
  else {
    const receiver = b.settle(emitValue(b, call.callee));
    row.add(() => emitMethod(b, call, method, receiver));
    row.add(() => receiver);
  }
  const operands = row.addList(call.args);
  b.tracer?.step(line);
  return {
    site: b.site(line, method === undefined ? nameOf(call.callee) : { kind: 'method', name: method.name }),
    // The site is set ahead of the call, so operands that move it must be evaluated before that.
    operands: b.siteMoves === siteMoves ? operands : operands.map((operand) => b.settle(operand)),
  };
}

function emitMethod(b: FunctionBuilder, call: Call, { name, line }: Method, receiver: Operand): Operand {
  b.tracer?.step(line);
  const lookUp = b.call(indexField, receiver.code, b.unit.use(name), b.at(line, call.callee));
  const library = b.analysis.target.vm.stringMetatable.getField('__index');
  const ofStrings = library instanceof LuaTable ? library.getField(name) : undefined;
  if (typeof ofStrings !== 'function') return b.operation(line, lookUp);
  if (receiver.type === 'string') return fixed(b.unit.use(ofStrings), 'function');
  return b.operation(line, `(${typeTest('string', receiver)}?${b.unit.use(ofStrings)}:${lookUp})`);
}

function emitShortcut(b: FunctionBuilder, call: Call, shortcut: Shortcut): Operand {
  if ('siteFunction' in shortcut) {
    const [callee, ...args] = emitList(b, [call.callee, ...call.args]);
    const argv = b.call(calledFrom, `[${spread(args)}]`, b.at(call.line, call.callee));
    b.siteMoves++;
    return computed(after(callee, `${b.unit.add(shortcut.siteFunction)}(${argv})`));
  }
  const { takes, code } = shortcut.intrinsic;
  const inline = (args: Operand[]): string =>
    code(
      args.map((arg) => arg.code),
      b.unit,
    );
  if (takes === undefined) {
    const [callee, ...args] = emitList(b, [call.callee, ...call.args]);
    return computed(after(callee, inline(args)));
  }
  return emitKnownCall(b, call, (args, slow) => {
    const test = typeTest(takes, ...args);
    return test === '' ? inline(args) : `${test}?${inline(args)}:${slow}`;
  });
}

/** Looking a known callee up can still be an error. */
function after(callee: Operand, code: string): string {
  return callee.form === 'computed' ? `(${callee.code},${code})` : code;
}

/** A call to a library function that never suspends. `build` gets the arguments, and the code for really calling it. */
export function emitKnownCall(
  b: FunctionBuilder,
  call: Call,
  build: (args: Operand[], slow: string) => string,
): Operand {
  const operands = emitList(b, [call.callee, ...call.args]);
  b.siteMoves++;
  const code = b.reusing(operands, (callee, ...args) => {
    return build(args, b.call(callSimple, callee.code, b.at(call.line, call.callee), spread(args)));
  });
  return computed(code);
}
