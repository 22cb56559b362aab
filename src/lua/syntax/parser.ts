import type { Bytes } from '../../support/bytes.js';
import { MOST_NATIVE_DEPTH } from '../runtime/state.js';
import {
  type Assignable,
  type Chunk,
  constant,
  type Expression,
  type FunctionNode,
  type GenericFor,
  type If,
  type Local,
  type Loop,
  literalString,
  type NumericFor,
  type Statement,
} from './ast.js';
import { ExpressionParser } from './expression-parser.js';
import { type Layout, lastOperand } from './layout.js';
import { Lexer, type Token } from './lexer.js';
import { FunctionScope } from './scope.js';

/** Throws a LuaError that is worded as Lua 5.1 words it. */
export function parse(source: Bytes, chunkName: Bytes, nesting: number, layout?: Layout): Chunk {
  return new Parser(new Lexer(source, chunkName), nesting, layout).chunk();
}

const HIDDEN_LOOP_LOCALS = 3;

function endsBlock(token: Token): boolean {
  return token === 'end' || token === '<eof>' || token === 'else' || token === 'elseif' || token === 'until';
}

class Parser extends ExpressionParser {
  private readonly locals: Local[] = [];

  chunk(): Chunk {
    const main = this.scope.node;
    this.lexer.advance();
    main.body = this.statements();
    this.ending(main);
    this.expect('<eof>');
    main.tokenCount = this.lexer.tokenCount;
    return { main, locals: this.locals, globalNames: this.globalNames };
  }

  protected functionBody(line: number, implicit?: Bytes): FunctionNode {
    const { lexer, scope: outer } = this;
    const start = lexer.tokenCount;
    this.scope = new FunctionScope(outer, lexer, line);
    const { node } = this.scope;
    this.expect('(');
    if (implicit !== undefined) this.scope.declare(node.parameters, implicit);
    if (lexer.token !== ')') this.parameters(node);
    this.activate(node.argTable === undefined ? node.parameters : [...node.parameters, node.argTable]);
    this.expect(')');
    node.body = this.statements();
    this.expectClosing('end', 'function', line);
    node.tokenCount = lexer.tokenCount - start;
    this.scope = outer;
    return this.ending(node);
  }

  private ending<Node extends object>(node: Node): Node {
    this.layout?.ends.set(node, this.lexer.previousLine);
    return node;
  }

  private condition(): Expression {
    const condition = this.expression();
    this.layout?.test(condition, this.lexer.previousLine);
    return condition;
  }

  private loaded(value: Expression): Expression {
    this.layout?.load(value, this.lexer.previousLine);
    return value;
  }

  private parameters(node: FunctionNode): void {
    do {
      if (this.lexer.token === '<name>') this.scope.declare(node.parameters, this.name());
      else if (this.accept('...')) {
        node.isVararg = true;
        node.argTable = this.scope.declare([...node.parameters], 'arg');
      } else this.lexer.failAtToken("<name> or '...' expected");
    } while (!node.isVararg && this.accept(','));
  }

  private activate(group: readonly Local[]): void {
    this.scope.activate(group);
    for (const local of group) this.locals.push(local);
  }

  private statements(): Statement[] {
    const body: Statement[] = [];
    this.enterLevel();
    while (!endsBlock(this.lexer.token)) {
      const statement = this.statement();
      body.push(statement);
      this.accept(';');
      this.scope.temporaries = 0;
      if (statement.kind === 'return' || statement.kind === 'break') break;
    }
    this.nesting--;
    return this.ending(body);
  }

  private block(): Statement[] {
    const { active } = this.scope;
    const count = active.length;
    const body = this.statements();
    active.length = count;
    return body;
  }

  private statement(): Statement {
    const { lexer } = this;
    const { line } = lexer;
    if (lexer.token === '<name>') return this.callOrAssignment();
    if (this.accept('local')) return this.accept('function') ? this.localFunction() : this.declaration();
    if (this.accept('if')) return this.ifStatement(line);
    if (this.accept('return')) {
      const values = endsBlock(lexer.token) || lexer.token === ';' ? [] : this.expressionList();
      return { kind: 'return', values, line: lexer.previousLine };
    }
    if (this.accept('for')) return this.forStatement(line);
    if (this.accept('while')) return this.whileStatement(line);
    if (this.accept('repeat')) return this.repeatStatement(line);
    if (this.accept('function')) return this.functionStatement(line);
    if (this.accept('do')) {
      const body = this.block();
      this.expectClosing('end', 'do', line);
      return { kind: 'do', body };
    }
    if (!this.accept('break')) return this.callOrAssignment();
    if (this.scope.loopDepth === 0) lexer.failAtToken('no loop to break');
    return { kind: 'break', line };
  }

  private ifStatement(line: number): Statement {
    const clauses: If['clauses'] = [];
    do {
      const condition = this.condition();
      this.expect('then');
      clauses.push({ condition, body: this.block() });
    } while (this.accept('elseif'));
    const otherwise = this.accept('else') ? this.block() : [];
    this.expectClosing('end', 'if', line);
    return { kind: 'if', clauses, otherwise };
  }

  /** Parses the body, and leaves its locals in scope. */
  private loop(start: number, line: number, locals: readonly Local[] = []): Loop {
    this.activate(locals);
    this.scope.temporaries = 0;
    this.scope.loopDepth++;
    const body = this.statements();
    this.scope.loopDepth--;
    return { body, line, tokenCount: this.lexer.tokenCount - start };
  }

  private whileStatement(line: number): Statement {
    const start = this.lexer.tokenCount;
    const count = this.scope.active.length;
    const condition = this.condition();
    this.expect('do');
    const loop = this.loop(start, line);
    this.expectClosing('end', 'while', line);
    this.scope.active.length = count;
    return { kind: 'while', condition, ...loop };
  }

  private repeatStatement(line: number): Statement {
    const start = this.lexer.tokenCount;
    const count = this.scope.active.length;
    const { body } = this.loop(start, line);
    this.expectClosing('until', 'repeat', line);
    const condition = this.condition();
    this.scope.active.length = count;
    return { kind: 'repeat', condition, body, line, tokenCount: this.lexer.tokenCount - start };
  }

  private forStatement(line: number): Statement {
    const { lexer, scope } = this;
    const base = scope.active.length;
    const name = this.name();
    const isNumeric = lexer.token === '=';
    if (!isNumeric && lexer.token !== ',' && lexer.token !== 'in') lexer.failAtToken("'=' or 'in' expected");
    const locals: Local[] = [];
    while (locals.length < HIDDEN_LOOP_LOCALS) scope.declare(locals, '');
    scope.declare(locals, name);
    const statement = isNumeric ? this.numericFor(base, locals) : this.genericFor(base, locals);
    this.layout?.starts.set(statement, isNumeric ? line : statement.line);
    this.expectClosing('end', 'for', line);
    scope.active.length = base;
    return statement;
  }

  private numericFor(base: number, locals: Local[]): NumericFor {
    this.expect('=');
    const bounds = [this.loaded(this.expression())];
    this.expect(',');
    bounds.push(this.loaded(this.expression()));
    bounds.push(this.loaded(this.accept(',') ? this.expression() : constant(1)));
    this.expect('do');
    const variable = locals[HIDDEN_LOOP_LOCALS];
    // Stands for "some number".
    variable.initial = constant(Number.NaN);
    const loop = this.loop(this.lexer.tokenCount, this.lexer.previousLine, locals);
    return { kind: 'numericFor', base, variable, bounds, ...loop };
  }

  private genericFor(base: number, locals: Local[]): GenericFor {
    while (this.accept(',')) this.scope.declare(locals, this.name());
    this.expect('in');
    const { line } = this.lexer;
    const values = this.expressionList();
    this.loaded(values.at(-1)!);
    this.expect('do');
    this.ending(values);
    const loop = this.loop(this.lexer.tokenCount, line, locals);
    return { kind: 'genericFor', base, variables: locals.slice(HIDDEN_LOOP_LOCALS), values, ...loop };
  }

  private functionStatement(line: number): Statement {
    let target = this.variable();
    while (this.accept('.')) target = this.index(target, constant(this.name()));
    const isMethod = this.accept(':');
    if (isMethod) target = this.index(target, constant(this.name()));
    const node = this.functionBody(line, isMethod ? 'self' : undefined);
    return assignment([target], [{ kind: 'function', node }], line);
  }

  private localFunction(): Statement {
    const local = this.scope.declare([], this.name());
    this.activate([local]);
    const node = this.functionBody(this.lexer.line);
    node.name = local.name;
    local.initial = { kind: 'function', node };
    return { kind: 'localFunction', local, node };
  }

  private declaration(): Statement {
    const locals: Local[] = [];
    do this.scope.declare(locals, this.name());
    while (this.accept(','));
    const values = this.accept('=') ? this.expressionList() : [];
    for (const [at, local] of locals.entries()) {
      local.initial = values[at];
      nameFunction(values[at], local.name);
    }
    const last = values.at(-1);
    if (last !== undefined && (last.kind !== 'constant' || last.value !== undefined)) this.loaded(last);
    this.activate(locals);
    return this.ending<Statement>({ kind: 'declaration', locals, values });
  }

  private callOrAssignment(): Statement {
    const first = this.suffixed();
    if (first.kind === 'call') return first;
    const targets = [this.assignable(first)];
    while (this.accept(',')) {
      const next = this.suffixed();
      this.scope.checkLimit(targets.length, MOST_NATIVE_DEPTH - this.nesting, 'variables in assignment');
      targets.push(this.assignable(next));
    }
    this.expect('=');
    const values = this.expressionList();
    const last = values[values.length - 1];
    if (last.kind === 'logical') this.layout?.after.set(lastOperand(last), this.lexer.previousLine);
    return assignment(targets, values, this.lexer.previousLine);
  }

  private assignable(target: Expression): Assignable {
    const { kind } = target;
    const isVariable = kind === 'local' || kind === 'upvalue' || kind === 'global' || kind === 'index';
    return isVariable && target !== this.parenthesised ? target : this.lexer.failAtToken('syntax error');
  }
}

function nameFunction(value: Expression | undefined, name: Bytes | undefined): void {
  if (value?.kind === 'function') value.node.name = name;
}

function assignment(targets: Assignable[], values: Expression[], line: number): Statement {
  targets.forEach((target, at) => {
    if (target.kind === 'local' || target.kind === 'upvalue') target.local.assignments.push(values[at]);
    if (target.kind === 'index') nameFunction(values[at], literalString(target.key));
    else nameFunction(values[at], target.kind === 'global' ? target.name : target.local.name);
  });
  return { kind: 'assignment', targets, values, line };
}
