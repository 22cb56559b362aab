import type { Command } from '../engine/command.js';
import { quote } from '../features/doctor/doctor.js';
import type { FindingKind } from '../features/doctor/pitfalls.js';
import { checkSlots } from '../features/doctor/slots.js';
import type { ErrorReply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { Runner } from './runner.js';
import type { Script } from './script.js';

const SLOW_SCRIPT_MS = 100;
const MAX_INSPECTED_KEYS = 1024;

/** Tells the doctor what scripts do wrong. */
export class ScriptWatcher {
  /** Whether this run is one of the sample whose keys are checked. */
  isInspecting = false;
  /** Each with the line that first used it. */
  private readonly usedKeys = new Map<Bytes, number>();

  constructor(private readonly runner: Runner) {}

  begin(script: Script): void {
    this.isInspecting = this.runner.doctor.samples(script.runCount++);
  }

  inspectCall(command: Command, args: Bytes[]): void {
    if (this.usedKeys.size >= MAX_INSPECTED_KEYS) return;
    const { line } = this.runner.script!.sandbox.vm.site;
    for (const { index, flags } of command.findKeys(args)) {
      if (!flags.includes('not_key') && !this.usedKeys.has(args[index])) this.usedKeys.set(args[index], line);
    }
  }

  endInspection(): void {
    const { usedKeys, runner } = this;
    const { keys, script } = runner;
    const declared = new Set(keys);
    const undeclared = [...usedKeys.keys()].filter((key) => !declared.has(key));
    const [first] = undeclared;
    if (first !== undefined) this.note('undeclared-key', `uses ${quote(first)} on line ${usedKeys.get(first)}`);
    usedKeys.clear();
    const mayCross = !runner.declaresFlags || runner.has('allow-cross-slot-keys');
    checkSlots(runner.doctor, script!.name, this.label, mayCross ? keys : [...keys, ...undeclared]);
  }

  noteLoss(loss: 'fraction' | 'tail'): void {
    const place = `on line ${this.runner.script!.sandbox.vm.returnLine}`;
    if (loss === 'fraction') this.note('lost-fraction', `returns a number that is not whole ${place}`);
    else this.note('lost-array-tail', `returns an array with items after a nil ${place}`);
  }

  noteHalfApplied(failure: ErrorReply, line: number): void {
    this.note('half-applied-script', `wrote, then failed on line ${line} with ${failure.code.slice(0, 32)}`);
  }

  noteDuration(durationMs: number): void {
    if (durationMs >= SLOW_SCRIPT_MS) this.note('slow-script', `ran for ${Math.round(durationMs)} ms`);
  }

  private get label(): string {
    const { sandbox, name } = this.runner.script!;
    return `${sandbox.kind} ${name}`;
  }

  private note(kind: FindingKind, what: string): void {
    this.runner.doctor.note(kind, this.runner.script!.name, `${this.label} ${what}`);
  }
}
