import type { Bytes } from '../../support/bytes.js';
import { type Probe, reachLine } from '../runtime/probe.js';
import type { Declaration, Expression, Local, Statement } from '../syntax/ast.js';
import { isMultiValued } from '../syntax/ast.js';
import type { Layout } from '../syntax/layout.js';
import { type FunctionBuilder, isBoxed, type Operand } from './builder.js';
import type { Code } from './code.js';

/** The variable that holds the line that a call last reported. */
export const LAST_LINE = 'l';

/** What the functions of one probed chunk share. */
export interface Probing {
  readonly probe: Probe;
  readonly layout: Layout;
  /** A function is compiled again to be resumed, and must then find the same hooks. */
  readonly branchHooks: Map<object, unknown>;
}

export interface VisibleLocal {
  readonly name: Bytes;
  readonly register: number;
  readonly isBoxed: boolean;
  readonly isCaptured: boolean;
}

const isNil = (value: Expression): boolean => value.kind === 'constant' && value.value === undefined;

/** Adds a probe's hooks to one function. Lua calls its line hook on a new line and after a jump back, and so does this. */
export class Tracer {
  readonly layout: Layout;
  /** The locals in scope. The list is replaced, and never changed. */
  visible: readonly VisibleLocal[] = [];
  /** Those at each point, by its number. */
  readonly scopes: (readonly VisibleLocal[])[] = [];
  private latestLine = 0;
  private latestPoint: Code | undefined = undefined;
  private hasSteps = false;

  constructor(
    private readonly b: FunctionBuilder,
    private readonly probing: Probing,
  ) {
    this.layout = probing.layout;
  }

  /** A step that Lua takes on this line comes next. */
  step(line: number | undefined): void {
    const { b } = this;
    if (line === undefined) return;
    if (line === this.latestLine && b.block.findLast((code) => typeof code !== 'string') === this.latestPoint) return;
    const site = b.site(line);
    const report = b.call(reachLine, b.unit.use(this.probing.probe.line(line)), b.unit.add(site));
    b.point(site, '', '', `${LAST_LINE}!==${line}&&(${LAST_LINE}=${line},${report})`, '');
    this.latestLine = line;
    this.latestPoint = b.block.at(-1);
    this.hasSteps = true;
  }

  /** A step that is taken only straight after one on the line `from`. */
  stepAfter(from: number | undefined, line: number | undefined): void {
    if (line === undefined) return;
    this.b.branch(
      `${LAST_LINE}===${from}`,
      this.b.capture(() => this.step(line)),
    );
  }

  /** The next step is reported even if it is on the same line. */
  jumpBack(): void {
    this.b.emit(`${LAST_LINE}=0`);
    this.latestLine = 0;
  }

  enterLoop(): void {
    this.hasSteps = true;
  }

  /** Evaluates the operand now, between the expression's own step and the one that follows it. */
  evaluate(expression: Expression, operand: Operand): Operand {
    const { kind } = expression;
    if (kind === 'function') this.step(this.layout.ends.get(expression.node));
    else if (kind === 'table') this.step(this.layout.ends.get(expression));
    else if (kind !== 'logical' && 'line' in expression) this.step(expression.line);
    const value = operand.form === 'computed' ? this.b.copy(operand) : operand;
    this.step(this.layout.after.get(expression));
    return value;
  }

  /** Reports which way a choice goes. Gives the code for its condition from then on. */
  choice(subject: object, condition: string): string {
    const { probe, branchHooks } = this.probing;
    if (probe.branch === undefined || condition === 'true' || condition === 'false') return condition;
    if (!branchHooks.has(subject)) branchHooks.set(subject, probe.branch(branchHooks.size, this.latestLine));
    const outcome = this.b.temporary();
    this.b.emit(this.b.call(branchHooks.get(subject), `${outcome}=${condition}`));
    return outcome;
  }

  /** Lua takes no step to make locals nil at the start of a function, or straight after others. */
  fillWithNil(declaration: Declaration, before: Statement | undefined): void {
    const isMerged = !this.hasSteps || (before?.kind === 'declaration' && endsInNil(before));
    if (isMerged && declaration.values.every(isNil)) return;
    if (endsInNil(declaration)) this.step(this.layout.ends.get(declaration));
  }

  show(local: Local): void {
    const { name, register, isCaptured } = local;
    this.visible = [...this.visible.slice(0, register), { name, register, isCaptured, isBoxed: isBoxed(local) }];
  }

  /** The hidden locals of a `for` loop, under the names that Lua gives them. */
  showHidden(base: number, names: readonly string[]): void {
    const hidden = names.map((name, at) => ({ name: `(for ${name})`, register: base + at }));
    this.visible = [...this.visible, ...hidden.map((local) => ({ ...local, isBoxed: false, isCaptured: false }))];
  }
}

function endsInNil({ locals, values }: Declaration): boolean {
  const last = values.at(-1);
  return last === undefined || isNil(last) || (values.length < locals.length && !isMultiValued(last));
}
