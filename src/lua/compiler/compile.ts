import type { Bytes } from '../../support/bytes.js';
import type { Site } from '../runtime/site.js';
import type { Frame } from '../runtime/state.js';
import { COMPILED_FUNCTION_NAME, checkEntry, MOST_STACK_WORDS } from '../runtime/support.js';
import { argTable } from '../runtime/table-constructors.js';
import type { LuaFunction, LuaResult, LuaValue } from '../runtime/values.js';
import type { Chunk, FunctionNode, Local } from '../syntax/ast.js';
import { Analysis, type Target } from './analysis.js';
import { ENTRY_POINT, type FactoryLookup, FunctionBuilder, fuelFor, fuelForList, isBoxed, NIL } from './builder.js';
import { renderFromTop, renderResumable } from './code.js';
import { passedUpvalues } from './expressions.js';
import { canComplete } from './flow.js';
import { emitStatements } from './statements.js';
import { LAST_LINE, type Tracer } from './tracer.js';
import { Unit } from './unit.js';

/** Makes a closure from its upvalues. */
type Factory = (...upvalues: unknown[]) => LuaFunction;
type Resumer = (point: number, result: LuaResult, variables: unknown[]) => LuaResult;

/** The words that a JavaScript frame takes beyond its variables. */
const FRAME_WORDS = 24;

export function compileChunk(chunk: Chunk, target: Target): LuaFunction {
  const analysis = new Analysis(target, chunk);
  const unit = new Unit();
  const factories = new Map<FunctionNode, Factory>();
  const nodes: FunctionNode[] = [];
  let definitions = '';
  const define: FactoryLookup = (node, self) => {
    const name = `f${nodes.push(node) - 1}`;
    const code = new Prototype(analysis, node, self, factories).emitFactory(unit, define, node === chunk.main);
    definitions += `var ${name}=${code};`;
    return name;
  };
  define(chunk.main, undefined);
  const made = unit.evaluate(target.vm, `${definitions}return[${nodes.map((_, at) => `f${at}`).join()}]`) as Factory[];
  for (const [at, node] of nodes.entries()) factories.set(node, made[at]);
  return made[0]();
}

/** One Lua function of a chunk. The variant that resumes it is compiled when a call of it is first resumed. */
class Prototype {
  private pointSites: readonly Site[] = [];
  /** Set if the chunk has a probe. */
  private scopes: { byPoint: Tracer['scopes']; variables: string[] } | undefined = undefined;
  private resumer: Resumer | undefined = undefined;

  constructor(
    private readonly analysis: Analysis,
    private readonly node: FunctionNode,
    private readonly self: Local | undefined,
    private readonly factories: ReadonlyMap<FunctionNode, Factory>,
  ) {}

  emitFactory(unit: Unit, factoryOf: FactoryLookup, isMain: boolean): string {
    const b = this.emitBody(unit, factoryOf);
    const { upvalues, parameters, locals } = variablesOf(b);
    const signature = parameters.map((name) => (name === 'va' ? '...va' : name)).join();
    const body = `var ${['p', ...locals].join()};${this.frameCode(b, renderFromTop(b.block))}`;
    const code = `function ${COMPILED_FUNCTION_NAME}(${signature}){${body}}`;
    const passed = upvalues.filter((name) => name !== COMPILED_FUNCTION_NAME).join();
    this.pointSites = b.pointSites;
    this.scopes = b.tracer && { byPoint: b.tracer.scopes, variables: savedVariables(b) };
    // V8 compiles a function in parentheses at once, which saves parsing it twice.
    return isMain ? `(function(){return(${code})})` : `(${passed})=>${code}`;
  }

  /** Called by a function that is leaving the stack. */
  save(point: number, variables: unknown[]): null {
    return this.analysis.target.vm.save(new FunctionFrame(this, this.pointSites[point], point, variables));
  }

  resume(point: number, result: LuaResult, variables: unknown[]): LuaResult {
    this.resumer ??= this.compileResumer();
    return this.resumer(point, result, variables);
  }

  localsAt(point: number, values: unknown[]): [Bytes, LuaValue][] {
    const { scopes } = this;
    return (scopes?.byPoint[point] ?? []).map(({ name, register, isBoxed }) => {
      const stored = values[scopes!.variables.indexOf(`r${register}`)];
      return [name, isBoxed ? (stored as { v: LuaValue }).v : (stored as LuaValue)];
    });
  }

  private compileResumer(): Resumer {
    const unit = new Unit();
    const b = this.emitBody(unit, (node) => unit.use(this.factories.get(node)));
    const restore = savedVariables(b).map((name, at) => `var ${name}=s[${at}];`);
    const body = restore.join('') + this.frameCode(b, renderResumable(b.block));
    return unit.evaluate(this.analysis.target.vm, `return(function(p,v,s){${body}})`) as Resumer;
  }

  private emitBody(unit: Unit, factoryOf: FactoryLookup): FunctionBuilder {
    const { node } = this;
    const b = new FunctionBuilder(this.analysis, unit, node, this.self, factoryOf);
    for (const parameter of node.parameters) {
      if (isBoxed(parameter)) b.declare(parameter, b.storage(parameter));
      else b.tracer?.show(parameter);
    }
    if (node.argTable && needsArgTable(b))
      b.declare(node.argTable, node.usesVararg ? NIL.code : b.call(argTable, 'va'));
    emitStatements(b, node.body);
    if (b.tracer && canComplete(node.body)) b.tracer.step(b.tracer.layout.ends.get(node));
    if (node.body.at(-1)?.kind !== 'return') b.emit('return vm.none()');
    if (needsEntryCheck(b)) emitEntryCheck(b);
    return b;
  }

  private frameCode(b: FunctionBuilder, body: string): string {
    if (b.pointSites.length === 0 && !b.callsOut) return body;
    const saved = savedVariables(b);
    const words = `${FRAME_WORDS + saved.length}${keepsVarargs(b) ? '+va.length' : ''}`;
    return `var d=vm.depth+${words};S:{${withTraceback(b, body)}}return ${b.unit.use(this)}.save(p,[${saved.join()}])`;
  }
}

class FunctionFrame implements Frame {
  constructor(
    private readonly prototype: Prototype,
    readonly site: Site,
    private readonly point: number,
    private readonly variables: unknown[],
  ) {}

  resume(result: LuaResult): LuaResult {
    return this.prototype.resume(this.point, result, this.variables);
  }

  locals(): [Bytes, LuaValue][] {
    return this.prototype.localsAt(this.point, this.variables);
  }
}

/** Makes the function add itself to the traceback of an error that passes through it. */
function withTraceback(b: FunctionBuilder, body: string): string {
  if (b.callSites.length === 0) return body;
  return `var c=0;try{${body}}catch(e){vm.abandonedCalls.push(${b.unit.add(b.callSites)}[c]);throw e}`;
}

const needsArgTable = ({ node, tracer }: FunctionBuilder): boolean =>
  node.argTable !== undefined && (node.argTable.isRead || tracer !== undefined);
const keepsVarargs = (b: FunctionBuilder): boolean => b.node.usesVararg || needsArgTable(b);

/** A short function that calls nothing can neither recurse nor take long. */
function needsEntryCheck(b: FunctionBuilder): boolean {
  return !b.isCalledOnce && (b.callsOut || fuelFor(b.node.tokenCount) > 2);
}

function emitEntryCheck(b: FunctionBuilder): void {
  const site = b.site(Math.max(b.node.line, 1));
  const fuel = `${fuelFor(b.node.tokenCount)}${keepsVarargs(b) ? `+${fuelForList('va')}` : ''}`;
  const action = `((vm.fuel-=${fuel})<0||d>${MOST_STACK_WORDS})&&${b.call(checkEntry, 'd', b.unit.add(site))}`;
  b.pointSites[ENTRY_POINT] = site;
  b.block.unshift({ kind: 'point', last: ENTRY_POINT, setUp: '', open: '', action, close: '' });
}

function variablesOf(b: FunctionBuilder): { upvalues: string[]; parameters: string[]; locals: string[] } {
  const { node, self } = b;
  const upvalues = passedUpvalues(b.analysis, node, self).map((local) => b.storage(local));
  if (self !== undefined) upvalues.push(COMPILED_FUNCTION_NAME);
  const parameters = node.parameters.map((local) => b.storage(local));
  if (keepsVarargs(b)) parameters.push('va');
  const locals: string[] = b.tracer ? [LAST_LINE] : [];
  for (let at = node.parameters.length; at < node.registerCount; at++) locals.push(`r${at}`);
  for (let at = 0; at < b.temporaryCount; at++) locals.push(`t${at}`);
  return { upvalues, parameters, locals };
}

function savedVariables(b: FunctionBuilder): string[] {
  const { upvalues, parameters, locals } = variablesOf(b);
  return upvalues.concat(parameters, locals);
}
