import { Site, type VariableName } from '../runtime/site.js';
import { COMPILED_FUNCTION_NAME, refuel } from '../runtime/support.js';
import type { Expression, FunctionNode, Local } from '../syntax/ast.js';
import type { Analysis, StaticType } from './analysis.js';
import type { Code } from './code.js';
import { nameOf } from './names.js';
import { Tracer } from './tracer.js';
import type { Unit } from './unit.js';

/** A JavaScript expression that needs no parentheses. It may fail, but never runs Lua code or suspends. */
export interface Operand {
  readonly code: string;
  readonly type: StaticType;
  /** `fixed` keeps its value to the end of the statement; `box` is cheap to read again, but a call may change it. */
  readonly form: 'fixed' | 'box' | 'computed';
}

export const fixed = (code: string, type: StaticType = 'any'): Operand => ({ code, type, form: 'fixed' });
export const computed = (code: string, type: StaticType = 'any'): Operand => ({ code, type, form: 'computed' });
export const NIL = fixed('(void 0)', 'nil');

/** Closures share such a local through a box, `{v}`. All other upvalues are copied. */
export const isBoxed = (local: Local): boolean => local.isCaptured && local.assignments.length > 0;

const TOKENS_PER_FUEL = 32;
export const fuelFor = (tokenCount: number): number => 1 + Math.floor(tokenCount / TOKENS_PER_FUEL);

/** The code for the fuel that passing on a list of values takes. */
export const fuelForList = (list: string): string => `(${list}.length>>3)`;

/** Any operation may pass over a long string, so code without loops checks its fuel after this many. */
const MOST_UNCHECKED_OPERATIONS = 32;

/** The point that every function keeps for the check on entry. */
export const ENTRY_POINT = 1;

/** Gives the code of the factory that makes closures of a nested function. */
export type FactoryLookup = (node: FunctionNode, self: Local | undefined) => string;

/**
 * Collects the code of one function. Locals are `r0...`, upvalues `u0...`, temporaries `t0...`, varargs `va`, and
 * `d` is the depth of the stack.
 */
export class FunctionBuilder {
  block: Code[] = [];
  /** The site of each point, by its number. */
  readonly pointSites: Site[] = [];
  pointCount = ENTRY_POINT;
  /** The places from which it may run other Lua code that fails. */
  readonly callSites: Site[] = [];
  /** Whether it may run other Lua code. */
  callsOut = false;
  /** Counts the expressions that move `vm.site`. */
  siteMoves = 0;
  temporaryCount = 0;
  /** Temporaries are reused from one statement to the next, and never within one. */
  nextTemporary = 0;
  labelCount = 0;
  /** Lua keeps 0 and -0 as one constant, so a function has only the one that it uses first. */
  zero: number | undefined = undefined;
  readonly stages = new Map<Expression, Operand>();
  /** Set if the chunk has a probe. */
  readonly tracer: Tracer | undefined;
  private uncheckedOperations = 0;

  /** @param self The local that is known to hold this very closure. */
  constructor(
    readonly analysis: Analysis,
    readonly unit: Unit,
    readonly node: FunctionNode,
    readonly self: Local | undefined,
    readonly factoryOf: FactoryLookup,
  ) {
    const { probing } = analysis.target;
    this.tracer = probing && new Tracer(this, probing);
  }

  emit(code: string): void {
    this.block.push(`${code};`);
  }

  /** The code for calling a function of the runtime. */
  call(helper: unknown, ...args: string[]): string {
    return `${this.unit.use(helper)}(${args.join()})`;
  }

  temporary(): string {
    this.temporaryCount = Math.max(this.temporaryCount, this.nextTemporary + 1);
    return `t${this.nextTemporary++}`;
  }

  /** Evaluates the operand now. */
  copy({ code, type }: Operand): Operand {
    const temporary = this.temporary();
    this.emit(`${temporary}=${code}`);
    return fixed(temporary, type);
  }

  settle(operand: Operand): Operand {
    return operand.form === 'fixed' ? operand : this.copy(operand);
  }

  /** An expression that evaluates each operand once, in order, and may then use it any number of times. */
  reusing(operands: readonly Operand[], build: (...operands: Operand[]) => string): string {
    let setUp = '';
    const reusable = operands.map((operand) => {
      if (operand.form !== 'computed') return operand;
      const temporary = this.temporary();
      setUp += `${temporary}=${operand.code},`;
      return fixed(temporary, operand.type);
    });
    return `(${setUp}${build(...reusable)})`;
  }

  /** The variable that holds a local's value, or its box. */
  storage(local: Local): string {
    if (local === this.self) return COMPILED_FUNCTION_NAME;
    const upvalue = this.node.upvalues.indexOf(local);
    return upvalue < 0 ? `r${local.register}` : `u${upvalue}`;
  }

  declare(local: Local, code: string): void {
    this.emit(`${this.storage(local)}=${isBoxed(local) ? `{v:${code}}` : code}`);
    this.tracer?.show(local);
  }

  site(line: number, subject?: VariableName, other?: VariableName): Site {
    return new Site(this.analysis.target.vm, this.analysis.nameOf(this.node), line, subject, other);
  }

  /** The code that notes which call is in progress, for a traceback. Only the handler reads it, so V8 folds it away. */
  noteCall(site: Site): string {
    return `c=${this.callSites.push(site) - 1};`;
  }

  /** The code for a new site whose errors name these expressions. */
  at(line: number, subject?: Expression, other?: Expression): string {
    return this.unit.add(this.site(line, nameOf(subject), nameOf(other)));
  }

  point(site: Site, setUp: string, open: string, action: string, close: string): void {
    this.pointSites[++this.pointCount] = site;
    if (this.tracer !== undefined) this.tracer.scopes[this.pointCount] = this.tracer.visible;
    this.block.push({ kind: 'point', last: this.pointCount, setUp, open, action, close });
  }

  /** A point that pays for work, and where the script can be suspended or killed. */
  checkFuel(line: number, fuel: number | string): void {
    const site = this.site(line);
    this.point(site, '', '', `(vm.fuel-=${fuel})<0&&${this.call(refuel, this.unit.add(site))}`, '');
    this.uncheckedOperations = 0;
  }

  countOperations(line: number, count = 1): void {
    this.uncheckedOperations += count;
    if (this.uncheckedOperations > MOST_UNCHECKED_OPERATIONS) this.checkFuel(line, 1);
  }

  /** Whether this is a script's main function, which nothing in the script can call. */
  get isCalledOnce(): boolean {
    return this.node.line === 0 && !this.analysis.target.isFromScript;
  }

  /** An operation that runs a metamethod if it must. It is a point in a chunk that can have any. */
  operation(line: number, code: string): Operand {
    if (!this.analysis.hasMetamethods) return computed(code);
    this.tracer?.step(line);
    const temporary = this.temporary();
    this.callsOut = true;
    const site = this.site(line);
    this.point(site, this.noteCall(site), `(${temporary}=`, code, ')===null');
    return fixed(temporary);
  }

  /** Sets aside the code that `build` emits. */
  capture(build: () => void): { body: Code[]; last: number } {
    const { block, pointCount, uncheckedOperations } = this;
    const body: Code[] = [];
    this.block = body;
    build();
    this.block = block;
    // A check in the code may never be reached.
    this.uncheckedOperations = Math.max(this.uncheckedOperations, uncheckedOperations);
    return { body, last: this.pointCount > pointCount ? this.pointCount : 0 };
  }

  branch(condition: string, whenTrue: ReturnType<FunctionBuilder['capture']>, buildOtherwise?: () => void): void {
    const lastWhenTrue = this.pointCount;
    const otherwise = buildOtherwise === undefined ? undefined : this.capture(buildOtherwise);
    const whenFalse = otherwise?.body ?? [];
    const last = Math.max(whenTrue.last, otherwise?.last ?? 0);
    this.block.push({ kind: 'branch', condition, whenTrue: whenTrue.body, whenFalse, lastWhenTrue, last });
  }

  nest(head: string, build: () => void): void {
    const { body, last } = this.capture(build);
    this.block.push({ kind: 'block', head, body, last });
  }
}

/** The test that all operands have a type; empty if they are known to. */
export function typeTest(type: 'number' | 'string', ...operands: Operand[]): string {
  const unknown = operands.filter((operand) => operand.type !== type);
  return unknown.map(({ code }) => `typeof ${code}==="${type}"`).join('&&');
}
