import { type Bytes, MAX_BYTES_LENGTH } from '../../support/bytes.js';
import { LibraryError } from '../native.js';
import { ANY_BYTE, type ByteSet, bracketSet, classSet, closingBracket, singleSet } from './pattern-sets.js';

export type StepKind =
  /** Passes over bytes to where a match starts. It leads a pattern that has no anchor. */
  | 'search'
  /** Bytes of `set`, as few as will do. */
  | 'lazy'
  /** From `least` to `most` bytes of `set`, as many as will do. */
  | 'greedy'
  | 'greedyAny'
  /** Greedy, where giving a byte back cannot help. */
  | 'possessive'
  /** One byte of `set`. */
  | 'member'
  | 'literal'
  | 'captureStart'
  | 'captureEnd'
  | 'backReference'
  /** `%b`, with its two bytes in `text`. */
  | 'balanced'
  | 'frontier'
  | 'subjectEnd'
  /** A malformed spot, with its message in `text`. Lua complains only if matching gets that far. */
  | 'fault';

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
  set: ByteSet = ANY_BYTE;
  least = 0;
  most = MAX_BYTES_LENGTH;
  text: Bytes = '';
  capture = NO_CAPTURE;
  /** What the byte after this step must be, if there is one, for the rest of the pattern to have a chance. */
  follow: ByteSet = ANY_BYTE;
  /** Where the pending choice ended, and how far back it may go. */
  chosenEnd = 0;
  earliestEnd = 0;

  constructor(public kind: StepKind) {}
}

const QUANTIFIERS = '*+?-';

export class PatternReader {
  readonly steps: Step[] = [];
  readonly captures: Capture[] = [];

  constructor(
    private readonly source: Bytes,
    private at: number,
  ) {
    if (source.length > LONGEST_PATTERN) throw new LibraryError('pattern too complex');
    while (this.at < source.length) this.readStep();
  }

  private add(kind: StepKind, width: number): Step {
    if (this.steps.length === MOST_STEPS) throw new LibraryError('pattern too complex');
    const step = new Step(kind);
    this.steps.push(step);
    this.at += width;
    return step;
  }

  private fault(message: string): void {
    this.add('fault', this.source.length).text = message;
  }

  private readStep(): void {
    const { source, at } = this;
    const char = source[at];
    if (char === '(') this.openCapture(source[at + 1] === ')');
    else if (char === ')') this.closeCapture();
    else if (char === '%') this.readEscape();
    else if (char === '[') this.readBracket('greedy');
    else if (char === '.') this.readRepeat(ANY_BYTE, 1);
    else if (char === '$' && at + 1 === source.length) this.add('subjectEnd', 1);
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
    this.add('captureStart', isPosition ? 2 : 1).capture = capture;
  }

  private closeCapture(): void {
    const capture = this.captures.findLast((candidate) => !candidate.isClosed);
    if (capture === undefined) this.fault('invalid pattern capture');
    else {
      capture.isClosed = true;
      this.add('captureEnd', 1).capture = capture;
    }
  }

  private readEscape(): void {
    const { source, at } = this;
    const char = source.charAt(at + 1);
    if (char === '') this.fault("malformed pattern (ends with '%')");
    else if (char === 'b') {
      if (at + 4 > source.length) this.fault('unbalanced pattern');
      else this.add('balanced', 4).text = source.slice(at + 2, at + 4);
    } else if (char === 'f') {
      this.at += 2;
      if (source[this.at] === '[') this.readBracket('frontier');
      else this.fault("missing '[' after '%f' in pattern");
    } else if (char >= '0' && char <= '9') {
      const capture: Capture | undefined = this.captures[Number(char) - 1];
      if (capture?.isClosed) this.add('backReference', 2).capture = capture;
      else this.fault('invalid capture index');
    } else {
      const set = classSet(char);
      if (set === undefined) this.readLiteral(char, 2);
      else this.readRepeat(set, 2);
    }
  }

  private readBracket(kind: 'greedy' | 'frontier'): void {
    const close = closingBracket(this.source, this.at);
    if (close < 0) {
      this.fault("malformed pattern (missing ']')");
      return;
    }
    const set = bracketSet(this.source, this.at, close);
    const width = close + 1 - this.at;
    if (kind === 'frontier') this.add('frontier', width).set = set;
    else this.readRepeat(set, width);
  }

  private quantifierAfter(width: number): string {
    const char = this.source.charAt(this.at + width);
    return QUANTIFIERS.includes(char) ? char : '';
  }

  private readLiteral(char: Bytes, width: number): void {
    const last = this.steps.at(-1);
    if (this.quantifierAfter(width) !== '') this.readRepeat(singleSet(char.charCodeAt(0)), width);
    else if (last?.kind === 'literal') {
      last.text += char;
      this.at += width;
    } else this.add('literal', width).text = char;
  }

  private readRepeat(set: ByteSet, width: number): void {
    const quantifier = this.quantifierAfter(width);
    const step = this.add(
      quantifier === '' ? 'member' : quantifier === '-' ? 'lazy' : 'greedy',
      width + quantifier.length,
    );
    step.set = set;
    if (quantifier === '' || quantifier === '+') step.least = 1;
    if (quantifier === '?') step.most = 1;
  }
}
