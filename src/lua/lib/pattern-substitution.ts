import type { Bytes } from '../../support/bytes.js';
import {
  getIndexed,
  isTruthy,
  LibraryError,
  type LuaFunction,
  type LuaResult,
  type LuaTable,
  type LuaValue,
  type Steps,
  toText,
  typeName,
} from '../native.js';
import type { Output } from './output.js';
import type { Matcher } from './pattern-matcher.js';
import { continueTask, type Task } from './task.js';

const PERCENT = 37;
const ZERO = 48;

/** One call of `string.gsub`. As a task it fills in `template`; `lookUpEach` serves tables and functions. */
export class Substitution implements Task {
  private count = 0;
  /** The subject before this position has been dealt with. */
  private copied = 0;

  constructor(
    private readonly matcher: Matcher,
    private readonly output: Output,
    private readonly mostCount: number,
    private readonly template: Bytes,
  ) {}

  advance(): boolean {
    const { matcher } = this;
    while (this.count < this.mostCount) {
      if (!matcher.advance()) return false;
      if (matcher.end < 0) break;
      this.dropMatch();
      this.fillTemplate();
      this.passMatch();
      if (matcher.vm.fuel < 0) return false;
    }
    return true;
  }

  *lookUpEach(source: LuaTable | LuaFunction): Steps {
    const { matcher } = this;
    const { vm } = matcher;
    while (this.count < this.mostCount) {
      if (!matcher.advance()) yield* continueTask(vm, matcher);
      if (matcher.end < 0) break;
      let value = this.lookUp(source);
      if (value === null) value = yield;
      if (isTruthy(value)) this.replaceWith(value);
      this.passMatch();
      if (vm.mustYield(1)) yield;
    }
    return this.conclude();
  }

  conclude(): LuaResult {
    const { subject, vm } = this.matcher;
    const isChanged = this.count > 0;
    if (isChanged) this.output.range(subject, this.copied, subject.length);
    const text = this.output.finish();
    return vm.many([isChanged ? text : subject, this.count]);
  }

  private lookUp(source: LuaTable | LuaFunction): LuaResult {
    const { matcher } = this;
    if (typeof source !== 'function') return getIndexed(matcher.vm, source, matcher.captured(0));
    if (matcher.pattern.captures.length <= 1) return matcher.vm.callback(source, matcher.captured(0));
    return matcher.vm.callback(source, ...matcher.collect(0));
  }

  private replaceWith(value: LuaValue): void {
    const text = toText(value);
    if (text === undefined) throw new LibraryError(`invalid replacement value (a ${typeName(value)})`);
    this.dropMatch();
    this.output.text(text);
  }

  private dropMatch(): void {
    const { subject, start, end } = this.matcher;
    this.output.range(subject, this.copied, start);
    this.copied = end;
  }

  private passMatch(): void {
    const { matcher } = this;
    this.count++;
    matcher.seek(matcher.nextStart);
  }

  private fillTemplate(): void {
    const { template, matcher, output } = this;
    matcher.vm.burn(template.length >> 3);
    for (let at = 0; at < template.length; at++) {
      const code = template.charCodeAt(at);
      if (code !== PERCENT) {
        output.byte(code);
        continue;
      }
      // A final `%` escapes the zero that ends a C string.
      const escaped = ++at < template.length ? template.charCodeAt(at) : 0;
      if (escaped < ZERO || escaped > ZERO + 9) output.byte(escaped);
      else if (escaped === ZERO) output.range(matcher.subject, matcher.start, matcher.end);
      else output.text(`${matcher.captured(escaped - ZERO - 1)}`);
    }
  }
}
