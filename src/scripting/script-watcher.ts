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
  private usedKeys: Bytes[] = [];

  constructor(private readonly runner: Runner) {}

  begin(script: Script): void {
    this.isInspecting = this.runner.doctor.samples(script.runCount++);
  }

  inspectCall(command: Command, args: Bytes[]): void {
    if (this.usedKeys.length >= MAX_INSPECTED_KEYS) return;
    for (const { index, flags } of command.findKeys(args))
      if (!flags.includes('not_key')) this.usedKeys.push(args[index]);
  }

  endInspection(): void {
    const { usedKeys, runner } = this;
    const { keys, script } = runner;
    this.usedKeys = [];
    const declared = new Set(keys);
    const undeclared = usedKeys.filter((key) => !declared.has(key));
    if (undeclared.length > 0) this.note('undeclared-key', `uses ${quote(undeclared[0])}`);
    const mayCross = !runner.declaresFlags || runner.has('allow-cross-slot-keys');
    checkSlots(runner.doctor, script!.name, this.label, mayCross ? keys : [...keys, ...undeclared]);
  }

  noteLoss(loss: 'fraction' | 'tail'): void {
    if (loss === 'fraction') this.note('lost-fraction', 'returns a number that is not whole');
    else this.note('lost-array-tail', 'returns an array with items after a nil');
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
