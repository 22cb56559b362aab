import { FLAG } from '../engine/command.js';
import type { CommandTable } from '../engine/command-table.js';
import {
  type Assignment,
  type Call,
  type Constant,
  type Expression,
  type FunctionNode,
  type If,
  type Index,
  isMultiValued,
  type Local,
  type Stage,
  type Statement,
  type Table,
} from '../lua/syntax/ast.js';
import type { Bytes } from '../support/bytes.js';
import { checkRequest } from './command-rules.js';
import {
  ARGUMENTS,
  type Facts,
  factsOfLibraryCall,
  factsOfReply,
  NUMBER,
  numberFrom,
  STRING,
  UNKNOWN,
} from './facts.js';
import { NameRules } from './name-rules.js';
import type { Problems } from './problems.js';
import { ValueRules } from './value-rules.js';
import { Effects, merge, type Written } from './write-rules.js';

export interface Registration {
  readonly callback: FunctionNode;
  readonly flags: readonly Bytes[];
  readonly line: number;
}

/** Where the walk is, inside one function. */
interface Place {
  readonly node: FunctionNode;
  readonly effects: Effects;
  written: Written;
  /** At the `break`s of the innermost loop. */
  writtenAtBreak: Written;
  /** How many branches and loops are open. */
  depth: number;
  mayHaveReturned: boolean;
}

function factsOfConstant({ value }: Constant): Facts {
  if (typeof value === 'string') return { ...STRING, literal: value };
  if (typeof value === 'number') return { ...NUMBER, isZero: value === 0, isFraction: Math.abs(value % 1) > 0 };
  return value === true ? UNKNOWN : { type: value === false ? 'false' : 'nil' };
}

/** Goes once through a chunk in the order of its text, works out facts, and shows them to the rules. */
export class Walker {
  readonly names = new NameRules();
  readonly values: ValueRules;
  readonly effects = new Map<FunctionNode, Effects>();
  readonly registrations: Registration[] = [];
  private readonly locals = new Map<Local, { facts: Facts; place: Place; depth: number }>();
  private readonly stages = new Set<Stage>();
  private place!: Place;

  /** @param entries The functions whose result is a reply. */
  constructor(
    private readonly main: FunctionNode,
    private readonly entries: ReadonlySet<FunctionNode>,
    private readonly commands: CommandTable,
    private readonly problems: Problems,
  ) {
    this.values = new ValueRules(problems);
    this.function(main);
  }

  private function(node: FunctionNode): Facts {
    const outer = this.place;
    const effects = new Effects();
    this.effects.set(node, effects);
    this.place = { node, effects, written: [], writtenAtBreak: undefined, depth: 0, mayHaveReturned: false };
    if (this.entries.has(node) && node.parameters.length > 1) this.declare(node.parameters[1], ARGUMENTS);
    this.block(node.body);
    if (this.place.written !== undefined) effects.alwaysFails = false;
    effects.written = merge(effects.written, this.place.written);
    this.place = outer;
    return { function: node };
  }

  /** Errors rest on literals, paths and functions, so those are kept only for a local that never changes. */
  private declare(local: Local, facts: Facts): void {
    const { place } = this;
    const changing = { ...facts, literal: undefined, path: undefined, function: undefined };
    const kept = local.assignments.length === 0 ? facts : changing;
    // A table may be changed through any name.
    this.locals.set(local, { facts: { ...kept, fields: undefined }, place, depth: place.depth });
  }

  private block(body: readonly Statement[]): void {
    for (const statement of body) this.statement(statement);
  }

  private statement(statement: Statement): unknown {
    const { place } = this;
    switch (statement.kind) {
      case 'declaration': {
        const values = this.list(statement.values);
        for (const [at, local] of statement.locals.entries()) this.declare(local, values[at] ?? UNKNOWN);
        return;
      }
      case 'localFunction':
        return this.declare(statement.local, this.function(statement.node));
      case 'assignment':
        return this.assignment(statement);
      case 'call':
        return this.call(statement);
      case 'do':
        return this.block(statement.body);
      case 'if':
        return this.branches(statement);
      case 'while':
        this.expression(statement.condition);
        return this.loop(statement.body);
      case 'repeat':
        return this.loop(statement.body, statement.condition);
      case 'numericFor':
        this.list(statement.bounds);
        this.declare(statement.variable, NUMBER);
        return this.loop(statement.body);
      case 'genericFor': {
        const [{ item }] = this.list(statement.values);
        if (item && statement.variables.length > 1) this.declare(statement.variables[1], item);
        return this.loop(statement.body);
      }
      case 'break':
        place.writtenAtBreak = merge(place.writtenAtBreak, place.written);
        place.written = undefined;
        return;
      case 'return':
        return this.return(statement.values, statement.line);
    }
  }

  private assignment({ targets, values, line }: Assignment): void {
    const facts = this.list(values);
    for (const [at, target] of targets.entries()) {
      if (target.kind === 'index') this.list([target.target, target.key]);
      else if (target.kind === 'global') {
        this.names.write({ path: target.name, line: Math.min(line, target.line), isAtTop: false });
      } else {
        const known = this.locals.get(target.local);
        if (known?.place === this.place && known.depth === this.place.depth) {
          this.declare(target.local, facts[at] ?? UNKNOWN);
        } else if (known) known.facts = UNKNOWN;
      }
    }
  }

  private branches({ clauses, otherwise }: If): void {
    const { place } = this;
    let after: Written;
    for (const [at, { condition, body }] of clauses.entries()) {
      const { provesIdle } = this.expression(condition);
      if (at === 0) place.depth++;
      const before = place.written;
      place.written = before?.filter((call) => call !== provesIdle);
      this.block(body);
      after = merge(after, place.written);
      place.written = before;
    }
    this.block(otherwise);
    place.written = merge(after, place.written);
    place.depth--;
  }

  private loop(body: readonly Statement[], until?: Expression): void {
    const { place } = this;
    const { written, writtenAtBreak, effects } = place;
    const firstFailure = effects.failures.length;
    place.writtenAtBreak = undefined;
    place.depth++;
    this.block(body);
    if (until) this.expression(until);
    place.depth--;
    // A failure in one round comes after the writes of the round before.
    for (const failure of effects.failures.slice(firstFailure))
      failure.written &&= merge(failure.written, place.written);
    place.written = merge(written, merge(place.written, place.writtenAtBreak));
    place.writtenAtBreak = writtenAtBreak;
  }

  private return(values: readonly Expression[], lastLine: number): void {
    const { place } = this;
    const { effects } = place;
    const [result = UNKNOWN] = this.list(values);
    const line = values[0]?.kind === 'call' ? values[0].line : lastLine;
    if (this.entries.has(place.node)) {
      this.values.checkResult(result, line);
      if (result.isErrorReply) effects.failures.push({ line, written: place.written });
    }
    effects.alwaysFails = effects.alwaysFails !== false && result.isErrorReply === true;
    effects.written = merge(effects.written, place.written);
    place.written = undefined;
    place.mayHaveReturned = true;
  }

  private list(expressions: readonly Expression[]): Facts[] {
    return expressions.map((expression) => this.expression(expression));
  }

  private expression(expression: Expression, isCalled = false): Facts {
    switch (expression.kind) {
      case 'constant':
        return factsOfConstant(expression);
      case 'local':
        return this.locals.get(expression.local)?.facts ?? UNKNOWN;
      case 'upvalue':
        return (expression.local.assignments.length === 0 && this.locals.get(expression.local)?.facts) || UNKNOWN;
      case 'global':
        this.use(expression.name, expression.line, isCalled);
        if (expression.name === 'ARGV') return ARGUMENTS;
        if (expression.name === 'KEYS' || expression.name === '_G') return UNKNOWN;
        return { path: expression.name === 'server' ? 'redis' : expression.name };
      case 'index':
        return this.index(expression, isCalled);
      case 'call':
        return this.call(expression);
      case 'arithmetic': {
        const number = numberFrom(this.list([expression.left, expression.right]));
        return expression.operator === '/' ? { ...number, isFraction: true } : number;
      }
      case 'comparison':
        return this.values.compare(expression, this.expression(expression.left), this.expression(expression.right));
      case 'concat':
        this.list([expression.left, expression.right]);
        return STRING;
      case 'logical':
        return this.logical(expression.operator, expression.left, expression.right);
      case 'unary': {
        const operand = this.expression(expression.operand);
        if (expression.operator === 'not') return this.values.negate(operand);
        return expression.operator === '-' ? numberFrom([operand]) : NUMBER;
      }
      case 'table':
        return this.table(expression);
      case 'stage':
        return this.stage(expression);
      case 'function':
        return this.function(expression.node);
      case 'firstValue':
        return this.expression(expression.inner, isCalled);
      case 'vararg':
        return UNKNOWN;
    }
  }

  private use(path: Bytes, line: number, isCalled: boolean): void {
    this.names.read({ path, line, isAtTop: this.place.node === this.main }, isCalled);
  }

  private index({ target, key, line }: Index, isCalled: boolean): Facts {
    const [{ path, item }, { literal }] = this.list([target, key]);
    if (literal === undefined) return item ?? UNKNOWN;
    if (path === undefined || path.includes('.')) return UNKNOWN;
    this.use(`${path}.${literal}`, line, isCalled);
    return { path: `${path}.${literal}` };
  }

  private logical(operator: 'and' | 'or', left: Expression, right: Expression): Facts {
    const first = this.expression(left);
    this.place.depth++;
    const second = this.expression(right);
    this.place.depth--;
    if (operator === 'and') return { isFraction: second.isFraction };
    const { replyOf, isOutsideText } = first;
    const type = first.type === second.type ? first.type : undefined;
    return { type, replyOf, isOutsideText, isFraction: first.isFraction || second.isFraction };
  }

  private table({ items }: Table): Facts {
    const fields = new Map<Bytes | number, Facts>();
    let isFraction = false;
    for (const [at, { key, value }] of items.entries()) {
      const name = key && (this.expression(key).literal ?? '');
      const facts = this.expression(value);
      fields.set(name ?? at, facts);
      isFraction ||= key === undefined && facts.isFraction === true;
    }
    return { fields, isFraction, isErrorReply: fields.has('err') };
  }

  /** From the start of a long chain, so that the walk never goes deep. */
  private stage(last: Stage): Facts {
    const pending: Stage[] = [];
    for (let stage: Stage | undefined = last; stage && !this.stages.has(stage); stage = stage.previous) {
      this.stages.add(stage);
      pending.push(stage);
    }
    for (const { inner } of pending.reverse()) this.expression(inner);
    return UNKNOWN;
  }

  private call(call: Call): Facts {
    const { place } = this;
    const { line } = call;
    const callee = this.expression(call.callee, call.method === undefined);
    const args = this.list(call.args);
    if (call.method !== undefined) return UNKNOWN;
    const { path } = callee;
    if (callee.function !== undefined) {
      const { written, alwaysFails } = this.effects.get(callee.function)!;
      place.effects.callees.push({ node: callee.function, isCertain: this.isCertain });
      place.written &&= merge(place.written, written);
      return { isErrorReply: alwaysFails };
    }
    if (path === 'redis.call' || path === 'redis.pcall') return this.command(call, args, path === 'redis.pcall');
    if (path === 'redis.register_function') this.register(args, line);
    if (path === 'error' || path === 'assert') place.effects.failures.push({ line, written: place.written });
    if (path === 'error' && place.depth === 0) place.written = undefined;
    if (path === 'ipairs' || path === 'pairs') return { item: args[0]?.item };
    return path === undefined ? UNKNOWN : factsOfLibraryCall(path, args);
  }

  private get isCertain(): boolean {
    return this.place.depth === 0 && !this.place.mayHaveReturned;
  }

  private command({ line, args: written }: Call, given: Facts[], isProtected: boolean): Facts {
    const { place } = this;
    const isOpen = isMultiValued(written.at(-1)) && !given.at(-1)!.isSingle;
    const args = isOpen ? given.slice(0, -1) : given;
    const command = checkRequest({ args, isOpen, isProtected, line }, this.commands, this.problems);
    if (command === undefined) return { isSingle: true };
    const call = { command, line };
    place.effects.calls.push({ call, isCertain: this.isCertain });
    if (command.flags & FLAG.write) place.written &&= merge(place.written, [call]);
    return factsOfReply(call);
  }

  private register([first, second]: Facts[], line: number): void {
    const callback = (second ?? first?.fields?.get('callback'))?.function;
    const flags = [...(first?.fields?.get('flags')?.fields?.values() ?? [])].flatMap(({ literal }) => literal ?? []);
    if (callback !== undefined) this.registrations.push({ callback, flags, line });
  }
}
