import type { Bytes } from '../../support/bytes.js';
import {
  ArgumentError,
  type Arguments,
  argumentAt,
  checkString,
  isTruthy,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  LuaTable,
  optionalInt,
  optionalInteger,
  runSteps,
  toText,
} from '../native.js';
import { CompiledCache } from './compiled-cache.js';
import type { OutputPool } from './output.js';
import { Matcher } from './pattern-matcher.js';
import { literalPattern, type Pattern, planPattern } from './pattern-plan.js';
import { Substitution } from './pattern-substitution.js';
import { runTask } from './task.js';

const HAS_MAGIC = /^[^\0^$*+?.([%-]*[\^$*+?.([%-]/;
/** `indexOf` may compare every pair of bytes and cannot be interrupted, so it gets no more pairs than this. */
const MOST_UNINTERRUPTED_PAIRS = 2 ** 26;
const LONGEST_HARMLESS_NEEDLE = 8;

function searchStart(args: Arguments, subject: Bytes): number {
  const position = optionalInteger(args, 3, 1);
  const start = position < 0 ? subject.length + position : position - 1;
  return Math.min(Math.max(start, 0), subject.length) | 0;
}

function findResult(matcher: Matcher): LuaResult {
  if (matcher.end < 0) return undefined;
  const values = matcher.collect(2);
  values[0] = matcher.start + 1;
  values[1] = matcher.end;
  return matcher.vm.many(values);
}

function matchResult(matcher: Matcher): LuaResult {
  if (matcher.end < 0) return undefined;
  return matcher.pattern.captures.length <= 1 ? matcher.captured(0) : matcher.vm.many(matcher.collect(0));
}

function iterationResult(matcher: Matcher): LuaResult {
  if (matcher.end < 0) {
    matcher.seek(matcher.subject.length + 1);
    return matcher.vm.none();
  }
  try {
    return matchResult(matcher);
  } finally {
    matcher.seek(matcher.nextStart);
  }
}

const substitutionResult = (substitution: Substitution): LuaResult => substitution.conclude();

function findPlain(vm: LuaState, subject: Bytes, needle: Bytes, start: number): LuaResult {
  if (needle.length > LONGEST_HARMLESS_NEEDLE && needle.length * subject.length > MOST_UNINTERRUPTED_PAIRS) {
    return runTask(vm, new Matcher(vm, literalPattern(needle), subject).seek(start), findResult);
  }
  const found = subject.indexOf(needle, start);
  vm.burn((((found < 0 ? subject.length : found) - start) * needle.length) / 64);
  return found < 0 ? undefined : vm.many([found + 1, found + needle.length]);
}

/** `find`, `match`, `gmatch` and `gsub`. */
export function createPatternFunctions(vm: LuaState, outputs: OutputPool): Record<string, LuaFunction> {
  const patterns = new CompiledCache((source: Bytes): Pattern => {
    vm.burn(source.length * 4);
    return planPattern(source);
  });

  const gmatch: LuaFunction = (...args) => {
    const subject = checkString(args, 1);
    const source = checkString(args, 2);
    // An anchor would stop the iteration, so here `^` is an ordinary byte.
    const matcher = new Matcher(vm, patterns.get(source.startsWith('^') ? `%${source}` : source), subject);
    // Seeking drops the choices of a call that failed or was killed halfway.
    return () => runTask(vm, matcher.seek(matcher.start), iterationResult);
  };

  return {
    find: (...args) => {
      const subject = checkString(args, 1);
      const source = checkString(args, 2);
      const start = searchStart(args, subject);
      if (isTruthy(argumentAt(args, 4)) || !HAS_MAGIC.test(source)) return findPlain(vm, subject, source, start);
      return runTask(vm, new Matcher(vm, patterns.get(source), subject).seek(start), findResult);
    },
    match: (...args) => {
      const subject = checkString(args, 1);
      const pattern = patterns.get(checkString(args, 2));
      return runTask(vm, new Matcher(vm, pattern, subject).seek(searchStart(args, subject)), matchResult);
    },
    gmatch,
    gfind: gmatch,
    gsub: (...args) => {
      const subject = checkString(args, 1);
      const matcher = new Matcher(vm, patterns.get(checkString(args, 2)), subject);
      const replacement = argumentAt(args, 3);
      const limit = optionalInt(args, 4, subject.length + 1);
      const mostCount = matcher.pattern.isAnchored ? Math.min(limit, 1) : limit;
      const isLookup = typeof replacement === 'function' || replacement instanceof LuaTable;
      const template = isLookup ? '' : toText(replacement);
      if (template === undefined) throw new ArgumentError(3, 'string/function/table expected');
      // Many calls find nothing, and need no output.
      if (mostCount <= 0 || (matcher.advance() && matcher.end < 0)) return vm.many([subject, 0]);
      const substitution = new Substitution(matcher, outputs.take(), mostCount, template);
      return isLookup
        ? runSteps(vm, substitution.lookUpEach(replacement))
        : runTask(vm, substitution, substitutionResult);
    },
  };
}
