import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { LibraryError, type LuaState, type LuaValue } from '../native.js';
import { BACKWARD, compileSteps, FAILED, FORWARD, PAUSED, type Search } from './pattern-compiler.js';
import type { Pattern } from './pattern-plan.js';
import type { Task } from './task.js';

const WORK_PER_FUEL_BITS = 3;
const WORK_PER_COMPILED_STEP = 256;

/**
 * Searches one subject for a pattern. It backtracks without recursion and can pause whenever it does.
 * Choices and captures live in the pattern, so read the captures before any other Lua code runs.
 */
export class Matcher implements Task, Search {
  /** Where the current attempt, or the match, starts. */
  start = 0;
  /** Where the match ends, or -1 if there is none. */
  end = FAILED;
  work = 0;
  /** Where to go on from. */
  private segmentIndex = 0;
  private entry = FORWARD;
  private position = 0;

  constructor(
    readonly vm: LuaState,
    readonly pattern: Pattern,
    readonly subject: Bytes,
  ) {}

  /** Readies a search for the first match at or after `start`. */
  seek(start: number): this {
    this.start = start;
    this.end = FAILED;
    this.segmentIndex = 0;
    this.entry = FORWARD;
    this.position = start;
    return this;
  }

  /** Where the search for a further match starts: an empty match is not found twice. */
  get nextStart(): number {
    return this.end === this.start ? this.end + 1 : this.end;
  }

  advance(): boolean {
    if (this.end !== FAILED || this.start > this.subject.length) return true;
    const { segments } = this.pattern;
    let { segmentIndex: index, entry, position } = this;
    do {
      const segment = segments[index];
      if (segment.code === undefined) {
        segment.code = compileSteps(segment.steps);
        this.work += segment.steps.length * WORK_PER_COMPILED_STEP;
      }
      position = segment.code(this, segment.steps, entry, position);
      if (position === PAUSED) {
        this.segmentIndex = index;
        return false;
      }
      entry = position === FAILED ? BACKWARD : FORWARD;
      index += position === FAILED ? -1 : 1;
    } while (index >= 0 && index < segments.length);
    this.end = position;
    this.pay();
    return true;
  }

  mustPause(entry: number, position: number): boolean {
    this.entry = entry;
    this.position = position;
    this.pay();
    return this.vm.fuel < 0;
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

  /** The pattern's own captures, after `offset` places that the caller fills. */
  collect(offset: number): LuaValue[] {
    const count = this.pattern.captures.length;
    const values: LuaValue[] = new Array(offset + count);
    for (let index = 0; index < count; index++) values[offset + index] = this.captured(index);
    return values;
  }

  private pay(): void {
    this.vm.burn((this.work >> WORK_PER_FUEL_BITS) + 1);
    this.work = 0;
  }
}
