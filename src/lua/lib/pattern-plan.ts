import type { Bytes } from '../../support/bytes.js';
import { cString } from '../native.js';
import type { CompiledSteps } from './pattern-compiler.js';
import { type Capture, PatternReader, Step } from './pattern-reader.js';
import { ANY_BYTE, areDisjoint, type ByteSet, NO_BYTE, singleSet } from './pattern-sets.js';

/** A longer pattern is several functions, so that each is quick to compile and small enough to keep. */
const MOST_SEGMENT_STEPS = 32;

interface Segment {
  readonly steps: readonly Step[];
  /** Compiled when matching first gets this far. */
  code: CompiledSteps | undefined;
}

export class Pattern {
  readonly segments: Segment[] = [];

  constructor(
    steps: Step[],
    readonly captures: readonly Capture[],
    readonly isAnchored: boolean,
  ) {
    if (!isAnchored) steps.unshift(new Step('search'));
    let follow = ANY_BYTE;
    for (const step of steps.toReversed()) {
      step.follow = follow;
      follow = openingOf(step);
      specialise(step);
    }
    for (let first = 0; first === 0 || first < steps.length; first += MOST_SEGMENT_STEPS) {
      this.segments.push({ steps: steps.slice(first, first + MOST_SEGMENT_STEPS), code: undefined });
    }
  }
}

/** What the byte at the step must be, if there is one. */
function openingOf({ kind, follow, text, least, set }: Step): ByteSet {
  if (kind === 'captureStart' || kind === 'captureEnd') return follow;
  if (kind === 'literal' || kind === 'balanced') return singleSet(text.charCodeAt(0));
  if (kind === 'subjectEnd') return NO_BYTE;
  return least > 0 ? set : ANY_BYTE;
}

/** Gives the step a cheaper kind that matches the same. */
function specialise(step: Step): void {
  if (step.kind === 'literal' && step.text.length === 1) {
    step.kind = 'member';
    step.set = singleSet(step.text.charCodeAt(0));
  } else if (step.kind === 'greedy') {
    if (step.set === ANY_BYTE) step.kind = 'greedyAny';
    else if (areDisjoint(step.set, step.follow)) step.kind = 'possessive';
  }
}

/** In Lua 5.1 a pattern ends at its first zero byte. */
export function planPattern(text: Bytes): Pattern {
  const source = cString(text);
  const isAnchored = source.startsWith('^');
  const { steps, captures } = new PatternReader(source, isAnchored ? 1 : 0);
  return new Pattern(steps, captures, isAnchored);
}

/** Matches exactly `text`, which is not empty. */
export function literalPattern(text: Bytes): Pattern {
  const step = new Step('literal');
  step.text = text;
  return new Pattern([step], [], false);
}
