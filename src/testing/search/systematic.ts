import {
  areDependent,
  areSameChoices,
  type Choice,
  Divergence,
  type Footprint,
  isWithin,
  pickFairly,
  type Step,
  type Strategy,
} from './step.js';

/** Past this many steps a run is finished fairly and not varied, or one that can retry for ever would. */
export const DEEPEST_BRANCH = 1000;
const TOO_DEEP = `Only the first ${DEEPEST_BRANCH} steps of a schedule were varied.`;
const POLLING =
  'An actor polls. Once it had repeated a command on unchanged data 3 times with sleeps between, or 12 times ' +
  'without, the others went first.';

/** A moment of the current run. */
interface Moment {
  readonly choices: readonly Choice[];
  /** The actors that must be tried from here. */
  readonly wanted: Set<number>;
  /** Steps whose every continuation from here has been tried: here, or earlier in an order that cannot differ. */
  readonly asleep: Step[];
  /** How many of those were asleep on arrival. */
  readonly inheritedCount: number;
  /** Actors with several choices, of which some were asleep on arrival. Trying them does not show all their races. */
  readonly drowsy: ReadonlySet<number>;
  choice: Choice;
  step: Step | undefined;
  /** For each actor, the position of its last step that must come before this one, or is this one. */
  after: Map<number, number>;
}

const isAsleep = (asleep: readonly Step[], { id }: Choice): boolean => asleep.some(({ choice }) => choice.id === id);

/**
 * Depth-first search with dynamic partial-order reduction, by source sets and sleep sets (Abdulla, Aronis, Jonsson
 * and Sagonas, 2014). It reaches every outcome, and varies only the order of steps that were seen to race.
 *
 * @example
 * do {
 *   const run = start();
 *   while (run.choices().length > 0) search.record(run.take(search.pick(run.choices())));
 * } while (search.advance());
 */
export class SystematicSearch implements Strategy {
  /** Why orders were left out that could have differed. */
  readonly limits = new Set<string>();
  private readonly path: Moment[] = [];
  private depth = 0;
  private lastActor = -1;
  /** The rest of this run is only played out. */
  private isCoasting = false;

  /** Without reduction it tries every order. */
  constructor(private readonly reduces = true) {}

  pick(choices: readonly Choice[]): Choice {
    const known = this.isCoasting ? undefined : this.path[this.depth];
    if (known !== undefined && !areSameChoices(known.choices, choices)) throw new Divergence(known.choices, choices);
    const moment = known ?? (this.isCoasting ? undefined : this.extend(choices));
    this.isCoasting = moment === undefined;
    const picked = moment ? choices.find(({ id }) => id === moment.choice.id)! : pickFairly(choices, this.lastActor);
    this.lastActor = picked.actor;
    return picked;
  }

  record(footprint: Footprint): void {
    if (this.isCoasting) return;
    const position = this.depth++;
    const moment = this.path[position];
    if (moment.step !== undefined) return;
    moment.step = { choice: moment.choice, footprint };
    if (!this.reduces) return;
    // Waking an actor may take a choice from it, which no later step would reveal.
    for (const actor of footprint.woken) moment.wanted.add(actor);
    this.findRaces(position);
  }

  /** Throws if the run has ended sooner than it did before. */
  assertRepeated(): void {
    if (!this.isCoasting && this.depth < this.path.length) throw new Divergence(this.path[this.depth].choices, []);
  }

  /** Starts the same run again. */
  rewind(): void {
    this.depth = 0;
    this.lastActor = -1;
    this.isCoasting = false;
  }

  /** Gets ready for the next run. Gives false when there is none. */
  advance(): boolean {
    this.rewind();
    for (let moment = this.path.at(-1); moment !== undefined; moment = this.path.at(-1)) {
      if (moment.step !== undefined) moment.asleep.push(moment.step);
      const next = moment.step && this.untried(moment);
      if (next !== undefined) {
        moment.choice = next;
        moment.step = undefined;
        return true;
      }
      this.path.pop();
    }
    return false;
  }

  private untried({ choices, wanted, asleep }: Moment): Choice | undefined {
    const awake = choices.filter((choice) => !isAsleep(asleep, choice));
    const owed = awake.filter(({ actor }) => wanted.has(actor));
    const next = owed.find((choice) => !choice.isSpinning);
    if (next !== undefined || owed.length === 0) return next;
    this.limits.add(POLLING);
    return awake.find((choice) => !choice.isSpinning);
  }

  private extend(choices: readonly Choice[]): Moment | undefined {
    if (this.depth >= DEEPEST_BRANCH) {
      this.limits.add(TOO_DEEP);
      return undefined;
    }
    const parent = this.path.at(-1);
    const asleep = (this.reduces && parent?.asleep.filter((step) => !areDependent(step, parent.step!))) || [];
    const awake = choices.filter((choice) => !isAsleep(asleep, choice));
    if (awake.length === 0) return undefined;
    const eager = awake.filter((choice) => !choice.isSpinning);
    if (eager.length === 0 && choices.some(({ actor }) => actor !== awake[0].actor)) {
      this.limits.add(POLLING);
      return undefined;
    }
    const candidates = eager.length > 0 ? eager : awake;
    const distinct = choices.filter((choice) => !choice.isShadow);
    const sleepers = distinct.filter((choice) => isAsleep(asleep, choice));
    const hasOthers = (choice: Choice): boolean =>
      distinct.some((other) => other !== choice && other.actor === choice.actor);
    const drowsy = new Set(sleepers.filter(hasOthers).map(({ actor }) => actor));
    const fresh = candidates.filter(({ actor }) => !sleepers.some((sleeper) => sleeper.actor === actor));
    const choice = fresh.find(({ actor }) => actor === this.lastActor) ?? fresh[0] ?? candidates[0];
    const wanted = new Set(this.reduces && fresh.length > 0 ? [choice.actor] : choices.map(({ actor }) => actor));
    const moment: Moment = {
      choices,
      wanted,
      asleep,
      inheritedCount: asleep.length,
      drowsy,
      choice,
      step: undefined,
      after: new Map(),
    };
    this.path.push(moment);
    return moment;
  }

  private findRaces(position: number): void {
    const moment = this.path[position];
    const after = new Map([[moment.choice.actor, -1]]);
    const rivals: number[] = [];
    for (let earlier = position - 1; earlier >= 0; earlier--) {
      const other = this.path[earlier];
      const { actor } = other.choice;
      if ((after.get(actor) ?? -1) >= earlier || !areDependent(other.step!, moment.step!)) continue;
      if (actor !== moment.choice.actor) rivals.push(earlier);
      for (const [owner, at] of other.after) after.set(owner, Math.max(at, after.get(owner) ?? -1));
    }
    moment.after = after.set(moment.choice.actor, position);
    for (const rival of rivals) this.reverse(rival, position);
  }

  /** Sees to it that some run from just before `first` can reach `second` without taking `first`. */
  private reverse(first: number, second: number): void {
    const { choices, wanted, asleep, inheritedCount, drowsy, choice } = this.path[first];
    const { choice: racer, footprint } = this.path[second].step!;
    const twin = asleep.slice(0, inheritedCount).find((step) => step.choice.id === racer.id);
    // Taken here, `second` would use more than it did, and being asleep it cannot show with whom it would then race.
    if (twin !== undefined && !isWithin(twin.footprint, footprint)) {
      for (const { actor } of choices) wanted.add(actor);
      return;
    }
    const firstPositions = new Map<number, number>();
    const starters: number[] = [];
    for (let position = first + 1; position <= second; position++) {
      const { after, choice: later } = this.path[position];
      const followsFirst = position < second && (after.get(choice.actor) ?? -1) >= first;
      if (followsFirst || firstPositions.has(later.actor)) continue;
      // Without `first` before it, `second` may use other keys than it did, and so depend on any of these steps.
      const waits = [...firstPositions].some(([actor, at]) => position === second || (after.get(actor) ?? -1) >= at);
      const canStart = !drowsy.has(later.actor) && choices.some(({ actor }) => actor === later.actor);
      if (!waits && canStart) starters.push(later.actor);
      firstPositions.set(later.actor, position);
    }
    if (starters.length === 0) for (const { actor } of choices) wanted.add(actor);
    else if (!starters.some((actor) => wanted.has(actor))) wanted.add(starters[0]);
  }
}
