import type { WiredEngine } from '../../create-engine.js';
import { type AreEqual, Mismatch, Model, type State } from './model.js';
import type { Recorder } from './recorder.js';
import { seededRandom } from './sampling.js';
import { type Choice, type Footprint, pickFairly, type Strategy } from './step.js';
import { DEEPEST_BRANCH } from './systematic.js';
import { type Effect, Witness } from './witness.js';

/** About 150 MB. */
const MAX_STATES = 2_000_000;

/** A state, and a way to it. */
interface Visit {
  readonly state: State;
  readonly from?: { readonly visit: Visit; readonly choice: Choice };
}

function pathTo(visit: Visit): Choice[] {
  const path: Choice[] = [];
  for (let { from } = visit; from !== undefined; from = from.visit.from) path.push(from.choice);
  return path.reverse();
}

/**
 * Visits every state of a model that it learns from real runs, and asks for a run only to learn a step or to check an
 * end that is new. An actor's next command follows from its replies so far, and a command's effect from the keys that
 * it uses, so orders that meet in one state are followed once.
 *
 * A failed WATCH attempt changes nothing on the server, so no actor can tell whether another has had one. The retries
 * of each actor are therefore tried against rivals that have none. If an actor ever acts differently after a retry,
 * the search starts again and tries all of them together.
 *
 * It gives up at a step that `Witness` cannot describe, and at a run that contradicts the model.
 */
export class StateSearch implements Strategy {
  hasGivenUp = false;
  private readonly random = seededRandom(1);
  private forgetsAttempts = true;
  private model: Model;
  private plans: Iterator<Choice[]>;
  private plan: Choice[] = [];
  private witness: Witness | undefined = undefined;
  private state: State | undefined = undefined;
  private last: { choice: Choice; effect?: Effect } | undefined = undefined;
  private mismatch: Mismatch | undefined = undefined;
  private depth = 0;
  private hasEnded = false;

  constructor(
    private readonly actorCount: number,
    private readonly areEqual: AreEqual,
  ) {
    this.model = new Model(actorCount, true);
    this.plans = this.walk();
  }

  observe(engine: WiredEngine, recorder: Recorder): Witness {
    this.witness = new Witness(engine, recorder);
    return this.witness;
  }

  pick(choices: readonly Choice[]): Choice {
    this.learn(choices);
    const planned = this.plan[this.depth++];
    const choice =
      this.mismatch === undefined
        ? (choices.find(({ id }) => id === planned?.id) ?? choices[Math.floor(this.random() * choices.length)])
        : pickFairly(choices, this.last?.choice.actor ?? -1);
    this.last = { choice };
    return choice;
  }

  record(footprint: Footprint): void {
    const last = this.last!;
    if (this.mismatch === undefined) last.effect = this.witness!.endStep(last.choice.actor, footprint);
  }

  conclude(values: readonly unknown[]): void {
    this.hasEnded = true;
    this.learn([]);
    this.attempt(() => this.model.conclude(this.state!, values, this.areEqual));
  }

  /** Gets ready for the next run. Gives false when there is none, or when it has given up. */
  advance(): boolean {
    const { mismatch, hasEnded } = this;
    this.state = this.last = this.mismatch = undefined;
    this.depth = 0;
    this.hasEnded = false;
    if (mismatch?.isFromRetry && this.forgetsAttempts) {
      this.forgetsAttempts = false;
      this.model = new Model(this.actorCount, false);
      this.plans = this.walk();
      this.plan = [];
      return true;
    }
    this.hasGivenUp = mismatch !== undefined || !hasEnded;
    if (this.hasGivenUp) return false;
    const next = this.plans.next();
    this.plan = next.value;
    return !next.done;
  }

  private learn(choices: readonly Choice[]): void {
    const { model, last } = this;
    this.attempt(() => {
      const isEndless = this.depth >= DEEPEST_BRANCH || choices.some(({ isSpinning }) => isSpinning);
      if (isEndless || (last !== undefined && last.effect === undefined)) throw new Mismatch();
      this.state = last ? model.learn(this.state!, last.choice, last.effect!, choices) : model.begin(choices);
    });
  }

  private attempt(work: () => void): void {
    try {
      if (this.mismatch === undefined) work();
    } catch (thrown) {
      if (!(thrown instanceof Mismatch)) throw thrown;
      this.mismatch = thrown;
    }
  }

  /** Yields the start of each run that it needs. */
  private *walk(): Generator<Choice[]> {
    const { model } = this;
    const seen = new Set<string>();
    let pending: Visit[] = [];
    for (let contendedCount = -1; contendedCount !== model.contendedCount || pending.length > 0; ) {
      // What was taken for a private step may not be one.
      if (contendedCount !== model.contendedCount) {
        contendedCount = model.contendedCount;
        seen.clear();
        pending = [{ state: model.start! }];
      }
      const visit = pending.pop()!;
      const { state } = visit;
      let choices = this.privateStepAt(state);
      if (choices === undefined) {
        const { size } = seen;
        if (seen.add([state.data.id, state.broken, ...state.histories.map(({ id }) => id)].join()).size === size)
          continue;
        choices = state.histories.flatMap(({ position }) => position.choices);
      }
      this.hasGivenUp = seen.size > MAX_STATES;
      if (this.hasGivenUp) return;
      if (choices.length === 0 && !model.isChecked(state)) yield pathTo(visit);
      for (const choice of choices) {
        let next = this.follow(state, choice);
        if (next === undefined) {
          yield [...pathTo(visit), choice];
          next = this.follow(state, choice)!;
        }
        const retrierCount = next.histories.reduce((count, { hasRetried }) => count + Number(hasRetried), 0);
        if (retrierCount <= 1) pending.push({ state: next, from: { visit, choice } });
      }
    }
  }

  /** A step that no other can affect, or be affected by, may as well go first. */
  private privateStepAt(state: State): readonly Choice[] | undefined {
    for (const { position } of state.histories) {
      const rule = position.choices.length === 1 ? this.model.ruleFor(state, position.choices[0]) : undefined;
      if (rule !== undefined && this.model.isPrivate(rule)) return position.choices;
    }
    return undefined;
  }

  private follow(state: State, choice: Choice): State | undefined {
    const rule = this.model.ruleFor(state, choice);
    return rule && this.model.follow(state, choice, rule);
  }
}
