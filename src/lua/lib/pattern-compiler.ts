// A pattern becomes JavaScript by its shape alone: one letter for each step. Its literals, sets and messages stay in
// the steps, so no user's text reaches the code, and patterns that differ only in those share it.
import type { Bytes } from '../../support/bytes.js';
import { LibraryError } from '../native.js';
import { CompiledCache } from './compiled-cache.js';
import type { Step, StepKind } from './pattern-reader.js';

/** Work is counted in bytes looked at, and paid for in batches. */
const WORK_PER_BATCH = 4096;

/** Where to enter compiled code: at its first step, or at its latest choice. A pause names other places. */
export const FORWARD = 0;
export const BACKWARD = 1;
const EXHAUSTED = 2;

/** What compiled code gives in place of the position at which its steps end. */
export const FAILED = -1;
export const PAUSED = -2;

export interface Search {
  readonly subject: Bytes;
  start: number;
  work: number;
  /** Pays for the work so far. Gives true if the search must pause, to go on at this entry and position. */
  mustPause(entry: number, position: number): boolean;
}

export type CompiledSteps = (search: Search, steps: readonly Step[], entry: number, position: number) => number;

interface Template {
  /** Moves `at` past `step`, or runs `fail`. */
  forward(fail: string): string;
  /** Moves `at` to the step's next choice, or runs `fail`. */
  retry?(fail: string): string;
}

const SKIP_MEMBERS = 'set = step.set; while (at < limit && set[subject.charCodeAt(at)] === 1) at++;';

const run = (skip: string, fail: string): string => `
  from = at; limit = Math.min(at + step.most, length); ${skip}
  work += at - from; from += step.least;
  if (at < from) ${fail}`;

const greedy = (skip: string): Template => ({
  forward: (fail) => `${run(skip, fail)} step.earliestEnd = from; step.chosenEnd = at;`,
  retry: (fail) => `
    at = step.chosenEnd - 1; from = step.earliestEnd; set = step.follow;
    while (at >= from && set[subject.charCodeAt(at)] === 0) at--;
    if (at < from) ${fail}
    step.chosenEnd = at;`,
});

/** Takes bytes up to the first place at which the rest of the pattern has a chance. */
function lazy(mayTake: string, record: string): Template {
  const skip = `
    from = at; set = step.follow;
    while (at < length && set[code = subject.charCodeAt(at)] === 0 && ${mayTake}) at++;
    work += at - from; step.chosenEnd = at; ${record}`;
  return {
    forward: () => skip,
    retry: (fail) => `
      at = step.chosenEnd;
      if (at === length || (code = subject.charCodeAt(at++), !(${mayTake}))) ${fail}
      ${skip}`,
  };
}

/** Matches the bytes of `text` between `from` and `limit`. */
const same = (text: string, fail: string): string => `
  if (limit - from > length - at) ${fail}
  for (; from < limit && subject.charCodeAt(at) === ${text}.charCodeAt(from); from++, at++) work++;
  if (from < limit) ${fail}`;

const TEMPLATES: Record<StepKind, Template> = {
  search: lazy('true', 'search.start = at;'),
  lazy: lazy('step.set[code] === 1', ''),
  greedy: greedy(SKIP_MEMBERS),
  greedyAny: greedy('at = limit;'),
  possessive: { forward: (fail) => run(SKIP_MEMBERS, fail) },
  member: { forward: (fail) => `if (at === length || step.set[subject.charCodeAt(at++)] === 0) ${fail}` },
  literal: { forward: (fail) => `from = 0; limit = step.text.length; ${same('step.text', fail)}` },
  captureStart: { forward: () => 'step.capture.start = at;' },
  captureEnd: { forward: () => 'step.capture.end = at;' },
  backReference: {
    forward: (fail) => `
      if (step.capture.isPosition) ${fail}
      from = step.capture.start; limit = step.capture.end; ${same('subject', fail)}`,
  },
  balanced: {
    forward: (fail) => `{
      const open = step.text.charCodeAt(0), close = step.text.charCodeAt(1);
      if (at === length || subject.charCodeAt(at) !== open) ${fail}
      let depth = 1;
      for (from = at++; depth > 0 && at < length; at++) {
        code = subject.charCodeAt(at);
        if (code === close) depth--; else if (code === open) depth++;
      }
      work += at - from;
      if (depth > 0) ${fail}
    }`,
  },
  frontier: {
    forward: (fail) => `
      if (step.set[at === 0 ? 0 : subject.charCodeAt(at - 1)] === 1) ${fail}
      if (step.set[at === length ? 0 : subject.charCodeAt(at)] === 0) ${fail}`,
  },
  subjectEnd: { forward: (fail) => `if (at !== length) ${fail}` },
  fault: { forward: () => 'throw new LibraryError(step.text);' },
};

const KINDS = Object.keys(TEMPLATES) as StepKind[];

const jumpTo = (entry: number): string => `{ entry = ${entry}; continue; }`;

/** A pattern has no alternatives, so a step that fails always goes back to the same choice: the last one before it. */
function compileShape(shape: string): CompiledSteps {
  let forwards = '';
  let retries = '';
  let latestChoice = EXHAUSTED;
  for (let index = 0; index < shape.length; index++) {
    const { forward, retry } = TEMPLATES[KINDS[shape.charCodeAt(index)]];
    const fail = jumpTo(latestChoice);
    forwards += `step = steps[${index}]; ${forward(fail)}\n`;
    if (retry === undefined) continue;
    const onward = latestChoice + 1;
    latestChoice += 2;
    forwards += `case ${onward}:\n`;
    retries += `case ${latestChoice}: step = steps[${index}]; ${retry(fail)} ${jumpTo(onward)}\n`;
  }
  const body = `"use strict";
    return function matchSteps(search, steps, entry, at) {
      const subject = search.subject, length = subject.length;
      let work = search.work, step, set, code = 0, from = 0, limit = 0;
      for (;;) {
        work += ${shape.length};
        if (work > ${WORK_PER_BATCH}) {
          search.work = work; work = 0;
          if (search.mustPause(entry, at)) return ${PAUSED};
        }
        switch (entry) {
          case ${FORWARD}: ${forwards} search.work = work; return at;
          ${retries}
          case ${BACKWARD}: ${jumpTo(latestChoice)}
          default: search.work = work; return ${FAILED};
        }
      }
    }`;
  return new Function('LibraryError', body)(LibraryError) as CompiledSteps;
}

/** The code holds no data, so all instances share it. */
const compiledShapes = new CompiledCache(compileShape);

export function compileSteps(steps: readonly Step[]): CompiledSteps {
  let shape = '';
  for (const { kind } of steps) shape += String.fromCharCode(KINDS.indexOf(kind));
  return compiledShapes.get(shape);
}
