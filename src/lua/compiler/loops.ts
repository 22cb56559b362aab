import { advanceFrom } from '../runtime/access.js';
import { loopBound } from '../runtime/support.js';
import { LuaTable } from '../runtime/table.js';
import type { Call, ConditionalLoop, GenericFor, Loop, NumericFor } from '../syntax/ast.js';
import { type FunctionBuilder, fixed, fuelFor, NIL } from './builder.js';
import { emitInvocation, emitKnownCall } from './calls.js';
import { emitAdjusted } from './expressions.js';
import { emitChoice } from './operators.js';
import { emitBlock, emitStatements } from './statements.js';

/** Every loop is `for(;;)`, so that resuming can enter it without running a test. */
function emitLoop(b: FunctionBuilder, loop: Loop, emitTurn: () => void): void {
  b.tracer?.enterLoop();
  b.nest('for(;;)', () => {
    emitTurn();
    b.checkFuel(loop.line, fuelFor(loop.tokenCount));
  });
}

export function emitConditionalLoop(b: FunctionBuilder, loop: ConditionalLoop): void {
  const { tracer } = b;
  const visible = tracer?.visible;
  emitLoop(b, loop, () => {
    if (loop.kind === 'while') {
      b.emit(`if(!${emitChoice(b, loop)})break`);
      emitBlock(b, loop.body, tracer?.layout.ends.get(loop.body));
    } else {
      emitStatements(b, loop.body);
      b.emit(`if(${emitChoice(b, loop)})break`);
    }
    tracer?.jumpBack();
  });
  if (tracer) tracer.visible = visible!;
}

/** `emitAdvance` gives the condition for another turn, and `declare` then sets the loop's variables. */
function emitFor(
  b: FunctionBuilder,
  loop: NumericFor | GenericFor,
  emitAdvance: () => string,
  declare: () => void,
): void {
  const { tracer } = b;
  const isNumeric = loop.kind === 'numericFor';
  tracer?.showHidden(loop.base, isNumeric ? ['index', 'limit', 'step'] : ['generator', 'state', 'control']);
  tracer?.step(isNumeric ? loop.line : tracer.layout.ends.get(loop.values));
  emitLoop(b, loop, () => {
    tracer?.step(tracer.layout.starts.get(loop));
    const goesOn = emitAdvance();
    b.emit(`if(!(${tracer?.choice(loop, goesOn) ?? goesOn}))break`);
    tracer?.jumpBack();
    declare();
    emitBlock(b, loop.body, undefined, loop.base + 3);
  });
  if (tracer) tracer.visible = tracer.visible.slice(0, loop.base);
}

const hiddenRegisters = ({ base }: NumericFor | GenericFor): string[] => [`r${base}`, `r${base + 1}`, `r${base + 2}`];

export function emitNumericFor(b: FunctionBuilder, loop: NumericFor): void {
  b.countOperations(loop.line);
  const registers = hiddenRegisters(loop);
  const bounds = emitAdjusted(b, loop.bounds, registers.length);
  for (const [at, { code }] of bounds.entries()) b.emit(`${registers[at]}=${code}`);
  for (const [at, { type }] of bounds.entries()) {
    if (type !== 'number') b.emit(`${registers[at]}=${b.call(loopBound, registers[at], `${at}`, b.at(loop.line))}`);
  }
  const [counter, limit] = registers;
  const given = loop.bounds[2];
  const knownStep = given.kind === 'constant' && typeof given.value === 'number' ? given.value : undefined;
  const step = knownStep === undefined ? registers[2] : bounds[2].code;
  const [upward, downward] = [`${counter}<=${limit}`, `${counter}>=${limit}`];
  const goesOn = knownStep === undefined ? `${step}>0?${upward}:${downward}` : knownStep > 0 ? upward : downward;
  // Lua steps back and then forward, which rounding can show.
  b.emit(`${counter}-=${step}`);
  const emitAdvance = (): string => {
    b.emit(`${counter}+=${step}`);
    return goesOn;
  };
  emitFor(b, loop, emitAdvance, () => b.declare(loop.variable, counter));
}

export function emitGenericFor(b: FunctionBuilder, loop: GenericFor): void {
  const [first] = loop.values;
  if (
    !b.tracer &&
    loop.values.length === 1 &&
    first.kind === 'call' &&
    first.args.length === 1 &&
    !b.analysis.isList(first.args[0])
  ) {
    const name = b.analysis.libraryNameOf(first);
    if (name === 'ipairs' || name === 'pairs') {
      emitTraversal(b, loop, first, name);
      return;
    }
  }
  const registers = hiddenRegisters(loop);
  for (const [at, { code }] of emitAdjusted(b, loop.values, registers.length).entries())
    b.emit(`${registers[at]}=${code}`);
  const control = registers[2];
  let results = '';
  const emitAdvance = (): string => {
    const isSingle = loop.variables.length === 1;
    const site = b.site(loop.line, { kind: 'local', name: '(for generator)' });
    const operands = registers.map((register) => fixed(register));
    // No coroutine may yield inside an iterator.
    b.emit(`${b.noteCall(site)}vm.nativeDepth++`);
    results = emitInvocation(b, site, operands, isSingle ? 'first' : 'all', b.at(loop.line)).code;
    b.emit('vm.nativeDepth--');
    return `(${control}=${isSingle ? results : `${results}[0]`})!==void 0`;
  };
  emitFor(b, loop, emitAdvance, () => {
    for (const [at, variable] of loop.variables.entries())
      b.declare(variable, at === 0 ? control : `${results}[${at}]`);
  });
}

/** Walks the table in place of calling the iterator that `ipairs` or `pairs` would give. */
function emitTraversal(b: FunctionBuilder, loop: GenericFor, call: Call, name: 'ipairs' | 'pairs'): void {
  const [table, cursor, item] = hiddenRegisters(loop);
  const checked = emitKnownCall(
    b,
    call,
    ([{ code }], slow) => `${code} instanceof ${b.unit.use(LuaTable)}?${code}:${slow}`,
  );
  b.emit(`${table}=${checked.code};${cursor}=0`);
  emitLoop(b, loop, () => {
    if (name === 'ipairs') b.emit(`if((${item}=${table}.getItem(++${cursor}))===void 0)break`);
    else {
      const next = b.call(advanceFrom, table, cursor, item, b.at(loop.line));
      b.emit(`if((${cursor}=${next})===0)break;${item}=${table}.keyAt(${cursor})`);
    }
    const values = name === 'ipairs' ? [cursor, item] : [item, `${table}.valueAt(${cursor})`];
    for (const [at, variable] of loop.variables.entries()) {
      if (variable.isRead) b.declare(variable, values[at] ?? NIL.code);
    }
    emitBlock(b, loop.body);
  });
}
