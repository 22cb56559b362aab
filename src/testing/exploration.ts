import { isDeepStrictEqual } from 'node:util';
import { BoundedSearch } from './search/bounded.js';
import { FairOrder, starvationIn } from './search/fairness.js';
import { Sample, seededRandom } from './search/sampling.js';
import { countSwitches, encodeSchedule, Replay, withFewestSwitches } from './search/schedule.js';
import { StateSearch } from './search/state-search.js';
import type { Step } from './search/step.js';
import { SystematicSearch } from './search/systematic.js';
import { SerialOrders } from './serial/serial-orders.js';
import { FAULT_KINDS, type Settings } from './settings.js';
import type { FaultBudget } from './stage/offers.js';
import { Run, type RunStrategy } from './stage/run.js';
import { FreshStart, platform, Stage } from './stage/stage.js';
import type { ExploreResult, Failure, Progress } from './types.js';

const PROGRESS_EVERY_MS = 2000;
/** How many more schedules are tried after a failure, for one with fewer switches. */
const SHRINKING_SCHEDULES = 100;
const SCHEDULES_AFTER_SURFACED_FAULT = 1000;
const REPEATS_THAT_CONVINCE = 20;
const SCHEDULES_BEFORE_STATES = 200;
/** What the schedules with few switches get of the bounds, and then the samples. */
const SHARE_AFTER_SEARCH = 0.125;
const WARMED_UP =
  'The application acted otherwise at first, as with an empty cache. Only its later behaviour was searched.';
const STOPPED_AT_FAILURE = 'The search stopped at a failure.';
const ONLY_FAIR = 'Only fair schedules were tried: no command was kept waiting while another actor slept.';
const NO_FAULTS: FaultBudget = { kinds: [], count: 0 };
const ANY_FAULTS: FaultBudget = { kinds: FAULT_KINDS, count: Number.POSITIVE_INFINITY, isForReplay: true };

type Search = RunStrategy & { advance(): boolean };

interface Suspect {
  readonly run: Run;
  /** The run's steps in their simplest order. */
  readonly steps: readonly Step[];
}

/** An actor that passes on the error of a fault is less of a find than wrong data, so the search goes on for that. */
const isSurfacedFault = ({ problem, faultCount }: Run): boolean => problem!.kind === 'actor-threw' && faultCount > 0;

const patienceAfter = (run: Run): number =>
  isSurfacedFault(run) ? SCHEDULES_AFTER_SURFACED_FAULT : SHRINKING_SCHEDULES;

const isSimpler = (first: Suspect, second: Suspect): boolean =>
  (Number(isSurfacedFault(first.run)) - Number(isSurfacedFault(second.run)) ||
    first.run.faultCount - second.run.faultCount ||
    countSwitches(first.steps) - countSwitches(second.steps) ||
    first.steps.length - second.steps.length) < 0;

/** The others take long to show again, or cannot be replayed. */
const canShrink = ({ problem }: Run): boolean =>
  ['check', 'not-serial', 'actor-threw', 'deadlock'].includes(problem!.kind);

const describeCoverage = (switches: number, isFair: boolean): string =>
  `Every ${isFair ? 'fair ' : ''}schedule with up to ${switches} switch${switches === 1 ? '' : 'es'} and no fault was covered, ` +
  'not counting switches from an actor that had ended or was blocked.';

function failureOf({ problem, steps, journal }: Run): Failure {
  const { kind, error, headline } = problem!;
  const schedule = encodeSchedule(steps);
  const timeline = `${headline.trimEnd()}\n\n${journal.draw()}\n\nTo run this order again, pass { replay: '${schedule}' }`;
  return { kind, error, timeline, schedule, switches: countSwitches(steps) };
}

/** One call of `explore`: which schedules are run, and what is made of them. */
export class Exploration {
  private readonly stage: Stage;
  private readonly startMs = platform.monotonicMs();
  /** Never advanced: it holds the first schedule, for comparison. */
  private opening = new SystematicSearch(false);
  /** What the search left out, which sampling may make up for. The stage has limits of its own. */
  private readonly limits = new Set<string>();
  private serialOrders: SerialOrders | undefined = undefined;
  private reportedAtMs = 0;
  private schedules = 0;
  private usualLength = 1;
  private best: Suspect | undefined = undefined;
  /** Set if the best failure starves an actor, and no fair schedule failed. */
  private fairVerdict: string | undefined = undefined;

  constructor(private readonly settings: Settings) {
    this.stage = new Stage(settings);
  }

  private get elapsedMs(): number {
    return platform.monotonicMs() - this.startMs;
  }

  private get hasBudget(): boolean {
    const { maxSchedules, maxTimeMs } = this.settings;
    return this.schedules === 0 || (this.schedules < maxSchedules && this.elapsedMs < maxTimeMs);
  }

  private get faultBudget(): FaultBudget {
    const { faults, maxFaults } = this.settings;
    return faults.length > 0 && maxFaults > 0 ? { kinds: faults, count: maxFaults } : NO_FAULTS;
  }

  async complete(): Promise<ExploreResult> {
    try {
      await this.stage.open();
      for (; ; this.forgetRuns()) {
        try {
          return await this.attempt();
        } catch (thrown) {
          if (!(thrown instanceof FreshStart)) throw thrown;
        }
      }
    } finally {
      await this.stage.close();
    }
  }

  private async attempt(): Promise<ExploreResult> {
    const { stage, settings } = this;
    if (settings.replay !== undefined) {
      this.limits.add('Only the schedule given as replay was run.');
      return this.resultOf(await this.play(new Replay(settings.replay), ANY_FAULTS, 'searching'));
    }
    await this.searchAndSample();
    const isUnrepeatable = this.best?.run.problem?.kind === 'not-repeatable';
    if (isUnrepeatable && stage.reusesClients && (await this.repeatsWithNewClients())) throw new FreshStart();
    await this.preferFairFailure();
    stage.fairOrder = undefined;
    return this.resultOf(this.best && (await this.simplest(this.best)));
  }

  private forgetRuns(): void {
    this.opening = new SystematicSearch(false);
    this.best = this.serialOrders = this.fairVerdict = undefined;
    this.schedules = 0;
    this.limits.clear();
    this.stage.limits.clear();
    if (this.stage.isSharing && !this.stage.reusesClients) this.stage.limits.add(WARMED_UP);
  }

  private resultOf(run: Run | undefined): ExploreResult {
    const { schedules } = this;
    const limits = [...this.stage.limits, ...this.limits];
    if (run?.problem === undefined) return { ok: true, exhaustive: limits.length === 0, limits, schedules };
    return { ok: false, exhaustive: false, limits: [STOPPED_AT_FAILURE], schedules, failure: this.explain(run) };
  }

  private explain(run: Run): Failure {
    const failure = failureOf(run);
    const starvation = starvationIn(run.steps);
    if (this.fairVerdict === undefined || starvation === undefined) return failure;
    const [starved, rival] = [starvation.starved, starvation.rival].map((actor) => this.stage.actors[actor].name);
    const note =
      `Starvation: this schedule keeps ${starved} waiting through ${starvation.retryCount} of ${rival}'s retries, ` +
      `as a stalled process or network would. ${this.fairVerdict}. To try only those, pass { fair: true }`;
    return { ...failure, starved, timeline: `${failure.timeline}\n\n${note}` };
  }

  private async searchAndSample(): Promise<void> {
    const budget = this.faultBudget;
    this.stage.fairOrder = this.settings.fair ? new FairOrder() : undefined;
    if (this.settings.fair) this.limits.add(ONLY_FAIR);
    // A search repeats only the starts of its runs. This shows that the actors repeat themselves to the end.
    for (let repeats = 0; repeats < 2; repeats++) {
      const run = await this.playOpening();
      if (run.problem === undefined) continue;
      this.consider(run);
      if (canShrink(run)) break;
      this.schedules++;
      return;
    }
    // A failure that needs no fault is the better one to show.
    if (!(await this.search(NO_FAULTS))) {
      this.noteBound();
      await this.coverFewSwitches();
    } else if (budget !== NO_FAULTS && this.best === undefined && !(await this.search(budget))) {
      this.noteBound();
      this.limits.add('The search without faults was finished.');
    }
    if (this.limits.size > 0 && this.best === undefined) await this.sample(budget);
  }

  /** Whether the actors differed only because a reused client remembered something. */
  private async repeatsWithNewClients(): Promise<boolean> {
    this.stage.reusesClients = false;
    // Shared clients cannot be replaced, so what they have learnt becomes the start.
    if (this.stage.isSharing) this.opening = new SystematicSearch(false);
    for (let repeats = 0; repeats < REPEATS_THAT_CONVINCE; repeats++) {
      if ((await this.playOpening()).problem !== undefined) return false;
    }
    return true;
  }

  private playOpening(): Promise<Run> {
    this.opening.rewind();
    return this.judged(this.opening, NO_FAULTS);
  }

  /** Gives false if it stopped before its end. */
  private async search(budget: FaultBudget): Promise<boolean> {
    const { reduce, actors } = this.settings;
    const orders = new SystematicSearch(reduce);
    if (reduce && budget === NO_FAULTS && !this.stage.fairOrder && this.stage.labels.areExact) {
      // A search of orders sees more of actors that share variables, so a small case is left to it.
      const untilCount = this.schedules + SCHEDULES_BEFORE_STATES;
      const isSmall = (): boolean => this.hasBudget && (this.schedules < untilCount || this.best !== undefined);
      if (await this.follow(orders, budget, isSmall)) return this.adoptLimits(orders);
      if (this.best !== undefined) return false;
      const states = new StateSearch(Object.keys(actors).length, isDeepStrictEqual);
      if ((await this.follow(states, budget)) && !states.hasGivenUp) return true;
      if (this.best !== undefined) return false;
    }
    return (await this.follow(orders, budget)) && this.adoptLimits(orders);
  }

  private adoptLimits({ limits }: SystematicSearch): true {
    for (const limit of limits) this.limits.add(limit);
    return true;
  }

  /** Plays the schedules of a search, and gives true if they ran out. */
  private async follow(search: Search, budget: FaultBudget, mayGoOn = (): boolean => this.hasBudget): Promise<boolean> {
    let shrinkingCount = 0;
    do {
      if (!mayGoOn()) return false;
      if (this.consider(await this.play(search, budget, this.best ? 'shrinking' : 'searching'))) return false;
      if (this.best !== undefined && ++shrinkingCount > patienceAfter(this.best.run)) return false;
    } while (search.advance());
    return true;
  }

  private noteBound(): void {
    const { maxSchedules, maxTimeMs } = this.settings;
    const bound = this.schedules >= maxSchedules ? `maxSchedules (${maxSchedules})` : `maxTimeMs (${maxTimeMs})`;
    this.limits.add(`The search stopped at ${bound}.`);
  }

  /** A search that was cut short has varied only the ends of its schedules. This covers something that can be named. */
  private async coverFewSwitches(): Promise<void> {
    const { maxSchedules, maxTimeMs } = this.settings;
    const untilCount = this.schedules + Math.floor(maxSchedules * SHARE_AFTER_SEARCH);
    const untilMs = this.elapsedMs + maxTimeMs * SHARE_AFTER_SEARCH;
    const mayGoOn = (): boolean => this.schedules < untilCount && this.elapsedMs < untilMs;
    let covered = -1;
    while (this.best === undefined) {
      const search = new BoundedSearch(covered + 1);
      if (!(await this.follow(search, NO_FAULTS, mayGoOn)) || search.hasGivenUp) break;
      covered++;
    }
    if (covered >= 0) this.limits.add(describeCoverage(covered, this.settings.fair));
  }

  /** A failure that needs no starving is the better one to show. */
  private async preferFairFailure(): Promise<void> {
    const { best, stage } = this;
    if (stage.fairOrder || best === undefined || !canShrink(best.run) || !starvationIn(best.run.steps)) return;
    this.best = undefined;
    stage.fairOrder = new FairOrder();
    this.limits.clear();
    const isWhole = await this.search(best.run.faultCount > 0 ? this.faultBudget : NO_FAULTS);
    const fair = this.best as Suspect | undefined;
    if (fair !== undefined && canShrink(fair.run)) return;
    this.best = best;
    this.fairVerdict =
      isWhole && this.limits.size + stage.limits.size === 0
        ? 'Every fair schedule passes'
        : 'No fair schedule was seen to fail';
  }

  private async sample(budget: FaultBudget): Promise<void> {
    const { samples, seed, maxTimeMs } = this.settings;
    const random = seededRandom(seed);
    const untilMs = this.elapsedMs + maxTimeMs * SHARE_AFTER_SEARCH;
    let left = samples;
    for (let hasTime = true; left > 0 && hasTime; left--, hasTime = this.elapsedMs < untilMs) {
      const run = await this.play(new Sample(random, this.usualLength), budget, this.best ? 'shrinking' : 'sampling');
      if (this.consider(run)) return;
      if (this.best !== undefined) left = Math.min(left, patienceAfter(this.best.run));
    }
  }

  /** Keeps the run if it is the simplest failure so far. Gives true if there is no use in going on. */
  private consider(run: Run): boolean {
    if (run.problem === undefined) return false;
    if (!canShrink(run)) {
      this.best ??= { run, steps: run.steps };
      return true;
    }
    const suspect = { run, steps: withFewestSwitches(run.steps) };
    if (this.best === undefined || isSimpler(suspect, this.best)) this.best = suspect;
    if (isSurfacedFault(this.best.run)) return false;
    // Each actor that takes part needs a turn.
    return countSwitches(this.best.steps) < new Set(this.best.steps.map(({ choice }) => choice.actor)).size;
  }

  private async simplest({ run, steps }: Suspect): Promise<Run> {
    if (steps === run.steps) return run;
    const again = await this.judged(new Replay(encodeSchedule(steps)), ANY_FAULTS);
    return again.problem?.kind === run.problem!.kind ? again : run;
  }

  private async judged(strategy: RunStrategy, budget: FaultBudget): Promise<Run> {
    const { stage } = this;
    const run = await Run.play(stage, strategy, budget);
    if (run.ending === undefined) return run;
    this.serialOrders ??= new SerialOrders(
      stage.actors.map(({ name }) => name),
      async (order) => {
        const limits = [...stage.limits];
        const { ending } = await Run.play(stage, new Replay(''), NO_FAULTS, order);
        // What these runs leave out says nothing of the search.
        for (const limit of stage.limits) if (!limits.includes(limit)) stage.limits.delete(limit);
        return ending;
      },
      stage.limits,
    );
    run.problem = await this.serialOrders.judge(run.ending);
    return run;
  }

  private async play(strategy: RunStrategy, budget: FaultBudget, phase: Progress['phase']): Promise<Run> {
    const run = await this.judged(strategy, budget);
    const { elapsedMs } = this;
    this.schedules++;
    this.usualLength = Math.max(1, run.steps.length);
    if (elapsedMs - this.reportedAtMs >= PROGRESS_EVERY_MS) {
      this.reportedAtMs = elapsedMs;
      this.settings.onProgress({ schedules: this.schedules, elapsedMs, phase });
    }
    return run;
  }
}
