import { type Bytes, MAX_BYTES_LENGTH } from '../../support/bytes.js';
import { cString, LibraryError } from '../native.js';
import { ANY_BYTE, type ByteSet, bracketSet, classSet, closingBracket, singleSet } from './pattern-sets.js';

/** From `least` to `most` bytes of `set`, as many as will do. */
export const GREEDY = 0;
/** Bytes of `set`, as few as will do. */
export const LAZY = 1;
export const LITERAL = 2;
export const CAPTURE_START = 3;
export const CAPTURE_END = 4;
export const BACK_REFERENCE = 5;
/** `%b`, with its two bytes in `text`. */
export const BALANCED = 6;
export const FRONTIER = 7;
export const SUBJECT_END = 8;
/** A malformed spot, with its message in `text`. Lua complains only if matching gets that far. */
export const FAULT = 9;
const ACCEPT = 10;

const MOST_CAPTURES = 32;
const MOST_STEPS = 20_000;
const LONGEST_PATTERN = 2 ** 20;

export class Capture {
  isClosed = false;
  start = 0;
  end = 0;

  constructor(readonly isPosition: boolean) {}
}

const NO_CAPTURE = new Capture(false);

/**
 * One element of a pattern. A pattern has no alternatives or repeated groups, so a step has at most one choice
 * pending at a time, and the steps themselves can hold the backtracking stack.
 */
export class Step {
  next: Step = this;
  set: ByteSet = ANY_BYTE;
  least = 0;
  most = MAX_BYTES_LENGTH;
  text: Bytes = '';
  capture = NO_CAPTURE;
  /** What the byte after this step must be, if the rest of the pattern says. */
  follow: ByteSet | undefined = undefined;
  /** Where the pending choice ended, how far back it may go, and the choice before it. */
  chosenEnd = 0;
  earliestEnd = 0;
  previousChoice: Step | undefined = undefined;

  constructor(readonly kind: number) {}
}

export class Pattern {
  readonly first: Step;
  /** What the first byte of a match must be, if the pattern says. */
  readonly opening: ByteSet | undefined;

  constructor(
    steps: readonly Step[],
    readonly captures: readonly Capture[],
    readonly isAnchored: boolean,
  ) {
    let next = new Step(ACCEPT);
    let follow: ByteSet | undefined;
    for (const step of steps.toReversed()) {
      step.next = next;
      step.follow = follow;
      next = step;
      follow = openingOf(step);
    }
    this.first = next;
    this.opening = follow;
  }
}

function openingOf(step: Step): ByteSet | undefined {
  if (step.kind === CAPTURE_START || step.kind === CAPTURE_END) return step.follow;
  if (step.kind === LITERAL || step.kind === BALANCED) return singleSet(step.text.charCodeAt(0));
  return step.least > 0 ? step.set : undefined;
}

const QUANTIFIERS = '*+?-';

class PatternReader {
  readonly steps: Step[] = [];
  readonly captures: Capture[] = [];

  constructor(
    private readonly source: Bytes,
    private at: number,
  ) {
    while (this.at < source.length) this.readStep();
  }

  private add(kind: number, width: number): Step {
    if (this.steps.length === MOST_STEPS) throw new LibraryError('pattern too complex');
    const step = new Step(kind);
    this.steps.push(step);
    this.at += width;
    return step;
  }

  private fault(message: string): void {
    this.add(FAULT, this.source.length).text = message;
  }

  private readStep(): void {
    const { source, at } = this;
    const char = source[at];
    if (char === '(') this.openCapture(source[at + 1] === ')');
    else if (char === ')') this.closeCapture();
    else if (char === '%') this.readEscape();
    else if (char === '[') this.readBracket(GREEDY);
    else if (char === '.') this.readRepeat(ANY_BYTE, 1);
    else if (char === '$' && at + 1 === source.length) this.add(SUBJECT_END, 1);
    else this.readLiteral(char, 1);
  }

  private openCapture(isPosition: boolean): void {
    if (this.captures.length === MOST_CAPTURES) {
      this.fault('too many captures');
      return;
    }
    const capture = new Capture(isPosition);
    capture.isClosed = isPosition;
    this.captures.push(capture);
    this.add(CAPTURE_START, isPosition ? 2 : 1).capture = capture;
  }

  private closeCapture(): void {
    const capture = this.captures.findLast((candidate) => !candidate.isClosed);
    if (capture === undefined) this.fault('invalid pattern capture');
    else {
      capture.isClosed = true;
      this.add(CAPTURE_END, 1).capture = capture;
    }
  }

  private readEscape(): void {
    const { source, at } = this;
    const char = source.charAt(at + 1);
    if (char === '') this.fault("malformed pattern (ends with '%')");
    else if (char === 'b') {
      if (at + 4 > source.length) this.fault('unbalanced pattern');
      else this.add(BALANCED, 4).text = source.slice(at + 2, at + 4);
    } else if (char === 'f') {
      this.at += 2;
      if (source[this.at] === '[') this.readBracket(FRONTIER);
      else this.fault("missing '[' after '%f' in pattern");
    } else if (char >= '0' && char <= '9') {
      const capture: Capture | undefined = this.captures[Number(char) - 1];
      if (capture?.isClosed) this.add(BACK_REFERENCE, 2).capture = capture;
      else this.fault('invalid capture index');
    } else {
      const set = classSet(char);
      if (set === undefined) this.readLiteral(char, 2);
      else this.readRepeat(set, 2);
    }
  }

  private readBracket(kind: typeof GREEDY | typeof FRONTIER): void {
    const close = closingBracket(this.source, this.at);
    if (close < 0) {
      this.fault("malformed pattern (missing ']')");
      return;
    }
    const set = bracketSet(this.source, this.at, close);
    const width = close + 1 - this.at;
    if (kind === FRONTIER) this.add(FRONTIER, width).set = set;
    else this.readRepeat(set, width);
  }

  private quantifierAfter(width: number): string {
    const char = this.source.charAt(this.at + width);
    return QUANTIFIERS.includes(char) ? char : '';
  }

  private readLiteral(char: Bytes, width: number): void {
    const last = this.steps.at(-1);
    if (this.quantifierAfter(width) !== '') this.readRepeat(singleSet(char.charCodeAt(0)), width);
    else if (last?.kind === LITERAL) {
      last.text += char;
      this.at += width;
    } else this.add(LITERAL, width).text = char;
  }

  private readRepeat(set: ByteSet, width: number): void {
    const quantifier = this.quantifierAfter(width);
    const step = this.add(quantifier === '-' ? LAZY : GREEDY, width + quantifier.length);
    step.set = set;
    if (quantifier === '' || quantifier === '+') step.least = 1;
    if (quantifier === '' || quantifier === '?') step.most = 1;
  }
}

/** In Lua 5.1 a pattern ends at its first zero byte. */
export function compilePattern(text: Bytes): Pattern {
  const source = cString(text);
  if (source.length > LONGEST_PATTERN) throw new LibraryError('pattern too complex');
  const isAnchored = source.startsWith('^');
  const { steps, captures } = new PatternReader(source, isAnchored ? 1 : 0);
  return new Pattern(steps, captures, isAnchored);
}

/** Matches exactly `text`, which is not empty. */
export function literalPattern(text: Bytes): Pattern {
  const step = new Step(LITERAL);
  step.text = text;
  return new Pattern([step], [], false);
}
