import type { ChunkName } from '../runtime/site.js';
import type { LuaState } from '../runtime/state.js';
import { LuaTable } from '../runtime/table.js';
import { type LuaFunction, type LuaValue, typeName } from '../runtime/values.js';
import {
  type Call,
  type Chunk,
  type Expression,
  type FunctionNode,
  isMultiValued,
  type Local,
  literalString,
} from '../syntax/ast.js';
import { INTRINSICS, type Intrinsic } from './intrinsics.js';
import type { Probing } from './tracer.js';

/** Runs one call site: it takes all arguments as a fresh array, gives exactly one value, and never calls back. */
type SiteFunction = (args: LuaValue[]) => LuaValue;
/** Given a call's literal first argument. It may decline, and may be asked more than once for one site. */
export type Specialiser = (literal: string) => SiteFunction | undefined;

/** What a chunk is compiled against. */
export interface Target {
  readonly vm: LuaState;
  readonly name: ChunkName;
  readonly globals: LuaTable;
  /** Other globals that the chunk may also run under. */
  readonly loadGlobals: LuaTable | undefined;
  /** Whether a script made the chunk, and so can hand it any value. */
  readonly isFromScript: boolean;
  /** Such as "math.floor", for the standard functions. */
  readonly libraryNames: ReadonlyMap<LuaValue, string>;
  readonly specialisers: ReadonlyMap<LuaValue, Specialiser>;
  readonly probing: Probing | undefined;
}

export type StaticType = ReturnType<typeof typeName> | 'any' | 'list';

/** A value that is known while compiling. With `raisesAtLoad`, reading it under the load globals is an error. */
export interface Binding {
  readonly value: LuaValue;
  readonly raisesAtLoad: boolean;
}

/** How to call a known function without the general protocol. */
export type Shortcut = { intrinsic: Intrinsic; callee: LuaFunction } | { siteFunction: SiteFunction };

/** A chunk that names none of these can never meet a metamethod written in Lua. */
const WAYS_TO_METATABLES = ['setmetatable', '_G', 'load', 'loadstring'];
const CALLING_BACK: unknown[] = ['table.sort', 'table.foreach', 'table.foreachi', 'string.gsub', 'tostring'];
const MOST_INFERENCE_ROUNDS = 6;
const RAISES = Symbol('raises');

/** What can be proved about a chunk before it runs. */
export class Analysis {
  /** Without metamethods, operators never suspend and arithmetic always gives a number. */
  readonly hasMetamethods: boolean;
  private readonly aliases = new Map<Local, LuaValue>();
  private readonly types = new Map<Local, StaticType>();
  private readonly shortcuts = new Map<Call, Shortcut | undefined>();
  private readonly names = new Map<FunctionNode, ChunkName>();

  constructor(
    readonly target: Target,
    { locals, globalNames }: Chunk,
  ) {
    this.hasMetamethods = target.isFromScript || WAYS_TO_METATABLES.some((name) => globalNames.has(name));
    for (const local of locals) {
      const binding = local.assignments.length === 0 && local.initial && this.bindingOf(local.initial);
      if (binding) this.aliases.set(local, binding.value);
    }
    this.inferTypes(locals);
  }

  /** What the sites of one function share. */
  nameOf(node: FunctionNode): ChunkName {
    if (!this.names.has(node)) {
      const functionName = node.name ?? (node.line === 0 ? 'top level' : 'function');
      this.names.set(node, { ...this.target.name, functionName });
    }
    return this.names.get(node)!;
  }

  /** Whether an error in other Lua code may come out of the call. */
  mayRunLua(call: Call): boolean {
    if (call.method !== undefined || this.bindingOf(call.callee) === undefined) return true;
    return CALLING_BACK.includes(this.libraryNameOf(call));
  }

  /** Whether the local is only another name for a known value, and so needs no storage. */
  isAlias(local: Local): boolean {
    return this.aliases.has(local);
  }

  bindingOf(expression: Expression): Binding | undefined {
    const { globals, loadGlobals } = this.target;
    const value = this.valueUnder(globals, expression);
    if (value === undefined || value === RAISES) return undefined;
    const atLoad = loadGlobals === undefined ? value : this.valueUnder(loadGlobals, expression);
    return atLoad === value || atLoad === RAISES ? { value, raisesAtLoad: atLoad === RAISES } : undefined;
  }

  /** The name of the standard function that a call is known to reach. */
  libraryNameOf({ callee, method }: Call): string | undefined {
    return method === undefined ? this.target.libraryNames.get(this.bindingOf(callee)?.value) : undefined;
  }

  shortcutOf(call: Call): Shortcut | undefined {
    if (!this.shortcuts.has(call)) this.shortcuts.set(call, this.findShortcut(call));
    return this.shortcuts.get(call);
  }

  /** Whether the expression may give any number of values. */
  isList(expression: Expression | undefined): boolean {
    return expression?.kind === 'call' ? this.shortcutOf(expression) === undefined : isMultiValued(expression);
  }

  /** The type of the expression's first value. */
  typeOf(expression: Expression | undefined): StaticType {
    switch (expression?.kind) {
      case 'constant':
        return typeName(expression.value);
      case 'local':
      case 'upvalue':
        return this.types.get(expression.local) ?? 'any';
      case 'function':
      case 'table':
        return expression.kind;
      case 'comparison':
        return 'boolean';
      case 'arithmetic':
        return this.resultOf('number', expression.left, expression.right);
      case 'concat':
        return this.resultOf('string', expression.left, expression.right);
      case 'unary':
        if (expression.operator === '-') return this.resultOf('number', expression.operand);
        return expression.operator === '#' ? 'number' : 'boolean';
      case 'logical': {
        const type = this.typeOf(expression.right);
        return type !== 'any' && type === this.typeOf(expression.left) ? type : 'any';
      }
      case 'firstValue':
        return this.typeOf(expression.inner);
      case 'call': {
        const shortcut = this.shortcutOf(expression);
        return shortcut !== undefined && 'intrinsic' in shortcut ? shortcut.intrinsic.gives : 'any';
      }
      default:
        return 'any';
    }
  }

  private resultOf(type: StaticType, ...operands: Expression[]): StaticType {
    const isCertain = !this.hasMetamethods || operands.every((operand) => isScalar(this.typeOf(operand)));
    return isCertain ? type : 'any';
  }

  /** Takes each local to keep the type that it starts with, and drops that guess wherever an assignment disagrees. */
  private inferTypes(locals: readonly Local[]): void {
    for (const local of locals) this.types.set(local, this.typeOf(local.initial));
    for (let round = 1, hasChanged = true; hasChanged; round++) {
      hasChanged = false;
      for (const local of locals) {
        const type = this.types.get(local);
        if (type === 'any') continue;
        const agrees = (value: Expression | undefined): boolean => this.typeOf(value) === type;
        if (round <= MOST_INFERENCE_ROUNDS && agrees(local.initial) && local.assignments.every(agrees)) continue;
        this.types.set(local, 'any');
        hasChanged = true;
      }
    }
  }

  /** Gives nil for "not known". */
  private valueUnder(globals: LuaTable, expression: Expression): LuaValue | typeof RAISES {
    if (expression.kind === 'global') return fixedField(globals, expression.name);
    if (expression.kind === 'local' || expression.kind === 'upvalue') return this.aliases.get(expression.local);
    if (expression.kind !== 'index') return undefined;
    const key = literalString(expression.key);
    if (key === undefined) return undefined;
    const table = this.valueUnder(globals, expression.target);
    if (table === RAISES) return RAISES;
    return table instanceof LuaTable ? fixedField(table, key) : undefined;
  }

  private findShortcut(call: Call): Shortcut | undefined {
    const callee = call.method === undefined ? this.bindingOf(call.callee)?.value : undefined;
    if (typeof callee !== 'function') return undefined;
    const { args } = call;
    const literal = literalString(args[0]);
    const siteFunction = literal === undefined ? undefined : this.target.specialisers.get(callee)?.(literal);
    if (siteFunction !== undefined) return { siteFunction };
    const intrinsic = INTRINSICS.get(this.target.libraryNames.get(callee));
    return intrinsic?.fits(args, this) ? { intrinsic, callee } : undefined;
  }
}

export const isScalar = (type: StaticType): boolean => type === 'number' || type === 'string';

/** A read-only table that has a metatable is one that raises an error for a missing key. */
function fixedField(table: LuaTable, key: string): LuaValue | typeof RAISES {
  if (!table.isReadonly) return undefined;
  if (table.slotOf(key) < 0) return table.metatable === undefined ? undefined : RAISES;
  const value = table.getField(key);
  return value instanceof LuaTable && !value.isReadonly ? undefined : value;
}
