import type { Bytes } from '../../support/bytes.js';
import type { FunctionNode, Local, Variable } from './ast.js';
import type { Lexer } from './lexer.js';

const MOST_LOCALS = 200;
const MOST_UPVALUES = 60;
const MOST_REGISTERS = 249;

/** The names in sight inside one function, and Lua's limits on them. */
export class FunctionScope {
  readonly node: FunctionNode;
  readonly active: Local[] = [];
  loopDepth = 0;
  /** The registers that Lua would be holding for half-evaluated expressions. */
  temporaries = 0;

  constructor(
    readonly parent: FunctionScope | undefined,
    private readonly lexer: Lexer,
    line: number,
  ) {
    this.node = {
      name: undefined,
      line,
      parameters: [],
      upvalues: [],
      body: [],
      isVararg: parent === undefined,
      usesVararg: false,
      argTable: undefined,
      registerCount: 0,
      tokenCount: 0,
    };
  }

  /** Adds a local to a group that comes into scope together, on `activate`. */
  declare(group: Local[], name: Bytes): Local {
    const register = this.active.length + group.length;
    this.checkLimit(register + 1, MOST_LOCALS, 'local variables');
    const local: Local = { name, register, initial: undefined, assignments: [], isRead: false, isCaptured: false };
    group.push(local);
    return local;
  }

  activate(group: readonly Local[]): void {
    for (const local of group) this.active.push(local);
    this.node.registerCount = Math.max(this.node.registerCount, this.active.length);
  }

  /** Gives nothing for a global. */
  resolve(name: Bytes): Variable | undefined {
    for (let at = this.active.length - 1; at >= 0; at--) {
      if (this.active[at].name === name) return { kind: 'local', local: this.active[at] };
    }
    const local = this.parent?.resolve(name)?.local;
    if (local === undefined) return undefined;
    const { upvalues } = this.node;
    if (!upvalues.includes(local)) this.checkLimit(upvalues.push(local), MOST_UPVALUES, 'upvalues');
    local.isCaptured = true;
    return { kind: 'upvalue', local };
  }

  holdTemporary(): void {
    if (this.active.length + ++this.temporaries > MOST_REGISTERS) {
      this.lexer.failAtToken('function or expression too complex');
    }
  }

  checkLimit(count: number, limit: number, what: string): void {
    if (count <= limit) return;
    const owner = this.parent === undefined ? 'main function' : `function at line ${this.node.line}`;
    this.lexer.fail(`${owner} has more than ${limit} ${what}`);
  }
}
