import type { Bytes } from '../../support/bytes.js';
import { MOST_NATIVE_DEPTH } from '../runtime/state.js';
import {
  type Assignable,
  constant,
  type Expression,
  type FunctionNode,
  type Method,
  type Stage,
  type TableItem,
} from './ast.js';
import type { Layout } from './layout.js';
import type { Lexer, Token } from './lexer.js';
import { binary, firstValueOf, groupsToTheRight, precedenceOf, UNARY_PRECEDENCE, unary } from './operators.js';
import { FunctionScope } from './scope.js';

const LINKS_PER_STAGE = 32;
/** Lua moves a constructor's items from registers to the table in batches of this size. */
const ITEMS_PER_BATCH = 50;

export abstract class ExpressionParser {
  protected scope: FunctionScope;
  protected readonly globalNames = new Set<Bytes>();
  /** The last expression that ended in a closing parenthesis, and so is neither assignable nor a statement. */
  protected parenthesised: Expression | undefined = undefined;
  /** The variable just parsed. Lua reads it only once it knows what it is for, and blames the line it is on by then. */
  private unread: Assignable | undefined = undefined;

  /** @param nesting Syntax levels share Lua's limit on native calls, so this starts from the calls in progress. */
  constructor(
    protected readonly lexer: Lexer,
    protected nesting: number,
    protected readonly layout?: Layout,
  ) {
    this.scope = new FunctionScope(undefined, lexer, 0);
  }

  protected abstract functionBody(line: number, implicit?: Bytes): FunctionNode;

  protected accept(token: Token): boolean {
    if (this.lexer.token !== token) return false;
    this.lexer.advance();
    return true;
  }

  protected expect(token: Token): void {
    if (!this.accept(token)) this.lexer.failAtToken(`'${token}' expected`);
  }

  protected expectClosing(token: Token, opening: Token, openingLine: number): void {
    if (this.lexer.token === token || openingLine === this.lexer.line) this.expect(token);
    else this.lexer.failAtToken(`'${token}' expected (to close '${opening}' at line ${openingLine})`);
  }

  protected name(): Bytes {
    const { text } = this.lexer;
    this.expect('<name>');
    return text;
  }

  protected enterLevel(): void {
    if (++this.nesting > MOST_NATIVE_DEPTH) this.lexer.fail('chunk has too many syntax levels');
  }

  protected variable(): Assignable {
    const name = this.name();
    const local = this.scope.resolve(name);
    if (local === undefined) this.globalNames.add(name);
    else local.local.isRead = true;
    this.unread = local ?? { kind: 'global', name, line: this.lexer.previousLine };
    if (local?.kind === 'upvalue') this.layout?.after.set(local, this.lexer.previousLine);
    return this.unread;
  }

  protected index(target: Expression, key: Expression): Assignable {
    this.unread = { kind: 'index', target, key, line: this.lexer.previousLine };
    return this.unread;
  }

  private read(expression: Expression): Expression {
    if (expression !== this.unread) return expression;
    if (expression.kind === 'global' || expression.kind === 'index') expression.line = this.lexer.previousLine;
    else if (expression.kind === 'upvalue') this.layout?.after.set(expression, this.lexer.previousLine);
    this.unread = undefined;
    return expression;
  }

  private hold(expression: Expression): void {
    this.read(expression);
    this.layout?.load(expression, this.lexer.previousLine);
    this.scope.holdTemporary();
  }

  protected expressionList(): Expression[] {
    const list = [this.expression()];
    while (this.accept(',')) {
      this.hold(list[list.length - 1]);
      list.push(this.expression());
    }
    return list;
  }

  protected expression(weakest = 0): Expression {
    const { lexer, scope } = this;
    this.enterLevel();
    const { temporaries } = scope;
    let left = this.operand();
    let stage: Stage | undefined;
    for (let links = 1; precedenceOf(lexer.token) > weakest; links++) {
      const operator = lexer.token;
      lexer.advance();
      if (operator === '..') this.hold(left);
      else this.read(left);
      if (operator === 'and' || operator === 'or') this.layout?.test(left, lexer.previousLine, operator === 'or');
      const right = this.expression(precedenceOf(operator) - (groupsToTheRight(operator) ? 1 : 0));
      left = binary(operator, left, this.read(right), lexer.previousLine);
      scope.temporaries = temporaries;
      if (links % LINKS_PER_STAGE === 0 && left.kind !== 'constant') {
        stage = { kind: 'stage', inner: left, previous: stage };
        left = stage;
      }
    }
    this.nesting--;
    return left;
  }

  private operand(): Expression {
    const { lexer } = this;
    const { token } = lexer;
    switch (token) {
      case '<name>':
        return this.suffixed();
      case '-':
      case '#':
      case 'not':
        lexer.advance();
        return unary(token, this.expression(UNARY_PRECEDENCE), lexer.previousLine);
      case '<number>':
        return this.consume(constant(lexer.number));
      case '<string>':
        return this.consume(constant(lexer.text));
      case 'nil':
        return this.consume(constant(undefined));
      case 'true':
      case 'false':
        return this.consume(constant(token === 'true'));
      case '...': {
        if (!this.scope.node.isVararg) lexer.failAtToken("cannot use '...' outside a vararg function");
        this.scope.node.usesVararg = true;
        const vararg: Expression = { kind: 'vararg' };
        this.layout?.after.set(vararg, lexer.previousLine);
        return this.consume(vararg);
      }
      case '{':
        return this.table();
      case 'function':
        lexer.advance();
        return { kind: 'function', node: this.functionBody(lexer.line) };
      default:
        return this.suffixed();
    }
  }

  private consume(expression: Expression): Expression {
    this.lexer.advance();
    return expression;
  }

  private primary(): Expression {
    const { token, line } = this.lexer;
    if (token === '<name>') return this.variable();
    if (!this.accept('(')) this.lexer.failAtToken('unexpected symbol');
    const inner = this.expression();
    this.expectClosing(')', '(', line);
    this.parenthesised = firstValueOf(this.read(inner));
    return this.parenthesised;
  }

  protected suffixed(): Expression {
    let expression = this.primary();
    let stage: Stage | undefined;
    for (let links = 1; startsSuffix(this.lexer.token); links++) {
      if (links % LINKS_PER_STAGE === 0) {
        stage = { kind: 'stage', inner: expression, previous: stage };
        expression = stage;
      }
      expression = this.suffix(expression);
    }
    return expression;
  }

  private suffix(target: Expression): Expression {
    if (this.accept('.')) return this.index(target, constant(this.name()));
    if (this.lexer.token === '[') return this.index(target, this.bracketedKey());
    const { temporaries } = this.scope;
    const method: Method | undefined = this.accept(':')
      ? { name: this.name(), line: this.lexer.previousLine }
      : undefined;
    this.hold(target);
    if (method !== undefined) this.scope.holdTemporary();
    const { line } = this.lexer;
    const args = this.callArguments(line);
    if (args.length > 0) this.hold(args[args.length - 1]);
    this.scope.temporaries = temporaries;
    return { kind: 'call', callee: target, method, args, line };
  }

  private bracketedKey(): Expression {
    this.lexer.advance();
    const key = this.expression();
    this.expect(']');
    return key;
  }

  private callArguments(line: number): Expression[] {
    const { lexer } = this;
    const { token } = lexer;
    if (token === '<string>') return [this.consume(constant(lexer.text))];
    if (token === '{') return [this.table()];
    if (token !== '(') lexer.failAtToken('function arguments expected');
    if (line !== lexer.previousLine) lexer.failAtToken('ambiguous syntax (function call x new statement)');
    lexer.advance();
    const args = lexer.token === ')' ? [] : this.expressionList();
    this.expectClosing(')', '(', line);
    return args;
  }

  private table(): Expression {
    const { lexer, scope } = this;
    const { line } = lexer;
    const { temporaries } = scope;
    const items: TableItem[] = [];
    const table: Expression = { kind: 'table', items };
    let pending: Expression | undefined;
    this.layout?.starts.set(table, lexer.previousLine);
    scope.holdTemporary();
    lexer.advance();
    while (lexer.token !== '}') {
      if (pending !== undefined) this.hold(pending);
      if (scope.temporaries > temporaries + ITEMS_PER_BATCH) scope.temporaries = temporaries + 1;
      const item = this.tableItem();
      items.push(item);
      pending = item.key === undefined ? item.value : undefined;
      if (!this.accept(',') && !this.accept(';')) break;
    }
    this.expectClosing('}', '{', line);
    if (pending !== undefined) this.hold(pending);
    scope.temporaries = temporaries;
    if (this.layout && items.some(({ key }) => key === undefined)) this.layout.ends.set(table, lexer.previousLine);
    return table;
  }

  private tableItem(): TableItem {
    const { lexer } = this;
    let key: Expression | undefined;
    if (lexer.token === '[') key = this.bracketedKey();
    else if (lexer.token === '<name>' && lexer.peek() === '=') key = constant(this.name());
    if (key !== undefined) this.expect('=');
    return { key, value: this.expression(), line: lexer.previousLine };
  }
}

function startsSuffix(token: Token): boolean {
  return token === '.' || token === '(' || token === '[' || token === ':' || token === '<string>' || token === '{';
}
