import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { LibraryError, type LuaState, type LuaValue } from '../native.js';
import {
  BACK_REFERENCE,
  BALANCED,
  CAPTURE_END,
  CAPTURE_START,
  type Capture,
  FAULT,
  FRONTIER,
  GREEDY,
  LAZY,
  LITERAL,
  type Pattern,
  type Step,
  SUBJECT_END,
} from './pattern-compiler.js';
import { ANY_BYTE, type ByteSet } from './pattern-sets.js';
import type { Task } from './task.js';

/** Work is counted in bytes looked at, and paid for in batches. */
const WORK_PER_BATCH = 4096;
const WORK_PER_FUEL_BITS = 3;
const WORK_PER_STEP = 4;

const FAILED = -1;

function skipMembers(subject: Bytes, start: number, limit: number, set: ByteSet): number {
  if (set === ANY_BYTE) return limit;
  let at = start;
  while (at < limit && set[subject.charCodeAt(at)] === 1) at++;
  return at;
}

function skipOthers(subject: Bytes, start: number, set: ByteSet): number {
  let at = start;
  while (at < subject.length && set[subject.charCodeAt(at)] === 0) at++;
  return at;
}

/** The first end for a lazy step at which the rest of the pattern has a chance. */
function nextLazyEnd(subject: Bytes, start: number, { set, follow }: Step): number {
  if (follow === undefined) return start;
  let at = start;
  for (; at < subject.length; at++) {
    const code = subject.charCodeAt(at);
    if (follow[code] === 1 || set[code] === 0) break;
  }
  return at;
}

function nextGreedyEnd(subject: Bytes, { chosenEnd, earliestEnd, follow }: Step): number {
  let at = chosenEnd - 1;
  if (follow !== undefined) while (at > earliestEnd && follow[subject.charCodeAt(at)] === 0) at--;
  return at;
}

function crossesFrontier(subject: Bytes, at: number, set: ByteSet): boolean {
  const before = at === 0 ? 0 : subject.charCodeAt(at - 1);
  return set[before] === 0 && set[at < subject.length ? subject.charCodeAt(at) : 0] === 1;
}

/**
 * Searches one subject for a pattern. It backtracks without recursion and can pause whenever it does.
 * Choices and captures live in the pattern, so read the captures before any other Lua code runs.
 */
export class Matcher implements Task {
  /** Where the current attempt, or the match, starts. */
  start = 0;
  /** Where the match ends, or -1 if there is none. */
  end = FAILED;
  /** The step to go on from, or undefined to begin an attempt at `start`. */
  private step: Step | undefined = undefined;
  private position = 0;
  private choice: Step | undefined = undefined;
  private work = 0;

  constructor(
    readonly vm: LuaState,
    readonly pattern: Pattern,
    readonly subject: Bytes,
  ) {}

  /** Readies a search for the first match at or after `start`. */
  seek(start: number): this {
    this.start = start;
    this.end = FAILED;
    this.step = undefined;
    this.choice = undefined;
    return this;
  }

  /** Where the search for a further match starts: an empty match is not found twice. */
  get nextStart(): number {
    return this.end === this.start ? this.end + 1 : this.end;
  }

  advance(): boolean {
    for (;;) {
      const step = this.step ?? this.beginAttempt();
      if (step === undefined) break;
      this.end = this.runForward(step);
      if (this.end !== FAILED) break;
      this.step = this.backtrack();
      if (this.step === undefined) {
        if (this.pattern.isAnchored) break;
        this.start++;
      }
      if (this.work > WORK_PER_BATCH) {
        this.pay();
        if (this.vm.fuel < 0) return false;
      }
    }
    this.pay();
    return true;
  }

  /** The capture with this index, from 0. A pattern without captures has the whole match as its first. */
  captured(index: number): Bytes | number {
    const { captures } = this.pattern;
    if (index >= captures.length) {
      if (index > 0) throw new LibraryError('invalid capture index');
      return sliceBytes(this.subject, this.start, this.end);
    }
    const capture = captures[index];
    if (!capture.isClosed) throw new LibraryError('unfinished capture');
    return capture.isPosition ? capture.start + 1 : sliceBytes(this.subject, capture.start, capture.end);
  }

  /** Appends the pattern's own captures to `values`. */
  collect(values: LuaValue[]): LuaValue[] {
    for (let index = 0; index < this.pattern.captures.length; index++) values.push(this.captured(index));
    return values;
  }

  private pay(): void {
    this.vm.burn((this.work >> WORK_PER_FUEL_BITS) + 1);
    this.work = 0;
  }

  private beginAttempt(): Step | undefined {
    const { pattern, subject, start } = this;
    if (pattern.opening !== undefined && !pattern.isAnchored) {
      this.start = skipOthers(subject, start, pattern.opening);
      this.work += this.start - start;
    }
    this.position = this.start;
    return this.start > subject.length ? undefined : pattern.first;
  }

  /** Follows the steps until the pattern is used up or one of them fails. */
  private runForward(first: Step): number {
    const { subject } = this;
    let at = this.position;
    for (let step = first; at !== FAILED; step = step.next) {
      this.work += WORK_PER_STEP;
      switch (step.kind) {
        case GREEDY: {
          const end = skipMembers(subject, at, Math.min(at + step.most, subject.length), step.set);
          this.work += end - at;
          step.earliestEnd = at + step.least;
          if (end > step.earliestEnd) this.choose(step, end);
          at = end < step.earliestEnd ? FAILED : end;
          break;
        }
        case LAZY:
          this.choose(step, nextLazyEnd(subject, at, step));
          this.work += step.chosenEnd - at;
          at = step.chosenEnd;
          break;
        case LITERAL:
          at = this.skipSame(at, step.text, 0, step.text.length);
          break;
        case CAPTURE_START:
          step.capture.start = at;
          break;
        case CAPTURE_END:
          step.capture.end = at;
          break;
        case BACK_REFERENCE:
          at = this.skipCaptured(at, step.capture);
          break;
        case BALANCED:
          at = this.skipBalanced(at, step.text.charCodeAt(0), step.text.charCodeAt(1));
          break;
        case FRONTIER:
          if (!crossesFrontier(subject, at, step.set)) return FAILED;
          break;
        case SUBJECT_END:
          return at === subject.length ? at : FAILED;
        case FAULT:
          throw new LibraryError(step.text);
        default:
          return at;
      }
    }
    return FAILED;
  }

  private choose(step: Step, end: number): void {
    step.chosenEnd = end;
    step.previousChoice = this.choice;
    this.choice = step;
  }

  /** Changes the latest choice that can be changed, and gives the step to go on from. */
  private backtrack(): Step | undefined {
    const { subject } = this;
    for (let step = this.choice; step !== undefined; step = this.choice) {
      this.choice = step.previousChoice;
      if (step.kind === GREEDY) {
        this.position = nextGreedyEnd(subject, step);
        if (this.position > step.earliestEnd) this.choose(step, this.position);
        return step.next;
      }
      if (step.chosenEnd < subject.length && step.set[subject.charCodeAt(step.chosenEnd)] === 1) {
        this.position = step.chosenEnd + 1;
        return step;
      }
    }
    return undefined;
  }

  private skipSame(at: number, text: Bytes, start: number, end: number): number {
    const { subject } = this;
    const length = end - start;
    if (at + length > subject.length) return FAILED;
    let same = 0;
    while (same < length && subject.charCodeAt(at + same) === text.charCodeAt(start + same)) same++;
    this.work += same;
    return same === length ? at + length : FAILED;
  }

  private skipCaptured(at: number, capture: Capture): number {
    return capture.isPosition ? FAILED : this.skipSame(at, this.subject, capture.start, capture.end);
  }

  private skipBalanced(start: number, open: number, close: number): number {
    const { subject } = this;
    if (start === subject.length || subject.charCodeAt(start) !== open) return FAILED;
    let depth = 1;
    let at = start + 1;
    while (depth > 0 && at < subject.length) {
      const code = subject.charCodeAt(at++);
      if (code === close) depth--;
      else if (code === open) depth++;
    }
    this.work += at - start;
    return depth === 0 ? at : FAILED;
  }
}
