import type { WiredEngine } from '../../create-engine.js';
import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, expireNow, keysOf } from '../commands.js';
import { Journal } from '../report/journal.js';
import { describeDivergence, describeStandstill, type Problem, problemOf } from '../report/problems.js';
import { onlyFair, overtakenBy } from '../search/fairness.js';
import { CLOCK, type KeyName, Recorder, SCRIPTS } from '../search/recorder.js';
import { Replay } from '../search/schedule.js';
import type { StateSearch } from '../search/state-search.js';
import { type Choice, Divergence, type Step, type Strategy } from '../search/step.js';
import type { Witness } from '../search/witness.js';
import { HeldLink } from './held-link.js';
import { type FaultBudget, faultsAt, keysBehind, type Offer } from './offers.js';
import { Player } from './player.js';
import { type Stage, Stall } from './stage.js';

const FIRST_LETTER = 'a'.charCodeAt(0);
/** The only choice when everybody waits, and somebody's wait has a timeout. */
const TIME_PASSES: Choice = { id: '_', actor: -1, label: 'time passes' };
/** An actor that polls this long without sleeping may be waiting for a key to expire, so time starts to pass. */
const SPIN_THAT_TAKES_TIME = 4;

export type RunStrategy = Strategy & { assertRepeated?(): void } & Partial<Pick<StateSearch, 'observe' | 'conclude'>>;

/** One schedule, from `setup` to `check`. */
export class Run {
  readonly steps: Step[] = [];
  readonly journal: Journal;
  problem: Problem | undefined = undefined;
  faultCount = 0;
  private readonly engine: WiredEngine;
  private readonly recorder: Recorder;
  private readonly players: Player[];
  private readonly awaitedKeys = new Map<HeldLink, KeyName[]>();
  private witness: Witness | undefined = undefined;
  private firedCount = 0;
  private hasTimePassed = false;

  private constructor(
    private readonly stage: Stage,
    private readonly budget: FaultBudget,
  ) {
    this.engine = stage.engine;
    this.recorder = new Recorder(this.engine, ({ link }) => link instanceof HeldLink && link.isGreeting);
    this.players = stage.actors.map((owner) => new Player(owner, stage));
    this.journal = new Journal(this.engine, this.recorder, stage.actors);
  }

  static async play(stage: Stage, strategy: RunStrategy, budget: FaultBudget): Promise<Run> {
    await stage.prepare();
    const run = new Run(stage, budget);
    run.witness = strategy.observe?.(run.engine, run.recorder);
    run.problem = (await run.act(strategy)) ?? (await run.check());
    return run;
  }

  private async act(strategy: RunStrategy): Promise<Problem | undefined> {
    const { players, stage } = this;
    const hostCount = stage.host.unheldCount;
    let problem: Problem | undefined;
    let divergence: Problem | undefined;
    try {
      for (const player of players) this.start(player);
      await this.settle();
      problem = await this.takeSteps(strategy).catch(async (thrown: unknown) => {
        if (!(thrown instanceof Divergence)) throw thrown;
        divergence = describeDivergence(thrown, stage, this.steps.length);
        // Actors that have finished can be closed in good order.
        return this.takeSteps(new Replay(''));
      });
    } catch (thrown) {
      if (!(thrown instanceof Stall)) throw thrown;
      problem = problemOf('never-ends', thrown.message);
    } finally {
      for (const player of players) player.stop();
    }
    if (divergence) return divergence;
    const thrower = players.find((player) => player.thrown !== undefined);
    if (thrower) return problemOf('actor-threw', thrower.thrown!.error, `${thrower.owner.name} threw`);
    if (stage.host.unheldCount > hostCount || (problem === undefined && this.steps.length === 0)) {
      const fact = this.steps.length === 0 ? 'No actor sent a command through' : 'An actor used a client other than';
      return problemOf('unscheduled', `${fact} the client that it was given, so its order cannot be chosen.`);
    }
    return problem;
  }

  private async takeSteps(strategy: RunStrategy): Promise<Problem | undefined> {
    const { players, recorder, steps } = this;
    for (let choices = this.choices(); choices.length > 0; choices = this.choices()) {
      if (steps.length >= this.stage.settings.maxSteps) {
        const names = players.filter((player) => !player.isDone).map(({ owner }) => owner.name);
        return problemOf('never-ends', `${names.join(' and ')} did not end within ${steps.length} steps (maxSteps).`);
      }
      const choice = strategy.pick(this.stage.isFair ? onlyFair(choices) : choices);
      const states = players.map((player) => player.state);
      recorder.begin();
      const { footprint } = recorder;
      steps.push({ choice, footprint, overtaken: overtakenBy(choice, choices)?.actor });
      if (choice === TIME_PASSES) this.passTime();
      else this.take(choice as Offer);
      await this.settle();
      for (const [index, player] of players.entries()) {
        if (footprint.woken.has(index)) {
          if (player.sleptMs > 0 || player.owner.activity.liveTimers().length > 0) footprint.reads.add(CLOCK);
        } else if (player.state !== states[index]) footprint.isGlobal = true;
      }
      strategy.record(recorder.end());
      this.journal.endStep(players);
    }
    strategy.assertRepeated?.();
    strategy.conclude?.(players.map(({ value }) => value));
    return players.every((player) => player.isDone) ? undefined : describeStandstill(players);
  }

  private async check(): Promise<Problem | undefined> {
    const { stage, players } = this;
    this.advanceClock(Math.max(...players.map(({ owner }) => owner.activity.nowMs)));
    const outcomes = Object.fromEntries(players.map(({ owner, value }) => [owner.name, value]));
    try {
      const verdict = await stage.perform(stage.host, 'check', () => stage.settings.check(stage.host.client, outcomes));
      await stage.settle();
      return verdict === false ? problemOf('check', 'check returned false.') : undefined;
    } catch (thrown) {
      if (thrown instanceof Stall) return problemOf('never-ends', thrown.message);
      // What the failed check left on the way must not reach the next schedule.
      await stage.settle();
      return problemOf('check', thrown, 'The check failed');
    }
  }

  private start(player: Player): void {
    const { owner } = player;
    const wake = (): void => {
      this.recorder.footprint.woken.add(owner.index);
      owner.activity.nowMs = Math.max(owner.activity.nowMs, this.engine.clock.nowMs());
    };
    owner.listener = {
      answered: (link: HeldLink, reply: Reply, isPush: boolean): void => {
        wake();
        this.journal.noteReply(owner, link, reply, isPush);
        if (!link.isGreeting) this.witness?.noteReply(link.client, reply);
        if (isPush) return;
        // It leaves the line of every key that it waited for.
        for (const name of this.awaitedKeys.get(link) ?? []) this.recorder.write(name);
        this.awaitedKeys.delete(link);
      },
      left: (_link: HeldLink, wasWaiting: boolean): void => {
        wake();
        this.recorder.footprint.isGlobal ||= wasWaiting;
      },
    };
    player.start();
  }

  private choices(): Choice[] {
    const { budget, recorder } = this;
    const offers: Offer[] = [];
    for (const player of this.players) {
      const actor = player.owner.index;
      for (const { link, number, label } of player.readyLinks((args) => this.labelOf(args))) {
        const id = String.fromCharCode(FIRST_LETTER + actor) + (number > 1 ? number : '');
        const isSpinning = player.spinOf(label) >= 1;
        const wakesAtMs = player.sleptMs > 0 ? player.owner.activity.nowMs : undefined;
        const plain: Offer = {
          id,
          actor,
          label,
          isSpinning,
          wakesAtMs,
          player,
          link,
          connection: number,
          args: link.next!,
        };
        offers.push(plain);
        if (this.faultCount < budget.count) offers.push(...faultsAt(plain, budget, recorder));
      }
    }
    return offers.length > 0 || this.nextTimeoutMs() === Number.POSITIVE_INFINITY ? offers : [TIME_PASSES];
  }

  private labelOf(args: Bytes[]): string {
    const { engine } = this;
    const { varyingValues } = this.stage.settings;
    return JSON.stringify(varyingValues ? [commandNameOf(engine, args)].concat(keysOf(engine, args)) : args);
  }

  private take(offer: Offer): void {
    const { engine, recorder } = this;
    const { player, link, fault, label } = offer;
    const { footprint } = recorder;
    footprint.woken.add(offer.actor);
    this.journal.beginStep(offer);
    // After an earlier timeout, this command could have met those of the others.
    if (this.hasTimePassed && this.players.length > 1) {
      this.stage.limits.add('Timeouts came only when nobody else could go on. Earlier ones were not tried.');
    }
    for (const { owner } of this.players) for (const timer of owner.activity.liveTimers()) timer.wasPassedOver = true;
    const spin = player.spinOf(label);
    if (spin >= SPIN_THAT_TAKES_TIME) {
      footprint.isGlobal = true;
      this.advanceClock(engine.clock.nowMs() + Math.ceil(spin ** 2));
    }
    player.noteAsked(label);
    if (player.sleptMs > 0) this.advanceClock(player.owner.activity.nowMs);
    player.sleptMs = 0;
    player.owner.noteCommand(offer.args);
    // Whether an expiry is on offer depends on these keys, also where the command does not get to read them.
    if (this.budget.kinds.includes('early-expiry')) for (const name of keysBehind(link, recorder)) recorder.read(name);
    if (fault !== undefined) this.faultCount++;
    if (fault === 'cut') {
      link.close();
      return;
    }
    if (fault === 'lost-reply') link.isDeaf = true;
    else if (fault === 'early-expiry') expireNow(engine, offer.expiring!);
    else if (fault === 'script-flush') {
      engine.scripts.flush();
      footprint.writes.add(SCRIPTS);
    }
    link.runNext();
    this.noteBlocking(link);
  }

  private noteBlocking(link: HeldLink): void {
    const { wait, dbIndex } = link.client;
    if (wait === undefined) return;
    const names = wait.request.keys.map((key) => ({ dbIndex, key }));
    this.awaitedKeys.set(link, names);
    for (const name of names) this.recorder.write(name);
    if (wait.request.timeoutMs > 0) this.recorder.footprint.reads.add(CLOCK);
  }

  private nextTimeoutMs(): number {
    const waiting = this.players.filter((player) => !player.isDone);
    const never = Number.POSITIVE_INFINITY;
    if (waiting.length === 0) return never;
    const dueTimes = waiting.map(({ owner }) => owner.activity.liveTimers()[0]?.dueMs ?? never);
    return Math.min(this.engine.clock.nextAlarmMs() ?? never, ...dueTimes);
  }

  private passTime(): void {
    const untilMs = this.nextTimeoutMs();
    this.hasTimePassed = true;
    this.recorder.footprint.isGlobal = true;
    this.journal.beginWait(untilMs - this.engine.clock.nowMs());
    this.advanceClock(untilMs);
  }

  private advanceClock(untilMs: number): void {
    const { engine } = this;
    this.recorder.footprint.writes.add(CLOCK);
    if (untilMs <= engine.clock.nowMs()) return;
    engine.clock.freeze(untilMs);
    engine.readClock();
    engine.activeExpiry.run(Number.POSITIVE_INFINITY);
  }

  /** Goes on until each actor has sent a command, has finished, or waits for another. */
  private async settle(): Promise<void> {
    do await this.stage.settle();
    while (this.fireTimer() || (await this.waitForOutside()));
  }

  /**
   * A sleep ends at once: the command after it can still be held for any time, so no order is lost. The timer of
   * an actor that is blocked or subscribed is a timeout, and waits for the server's clock.
   */
  private fireTimer(): boolean {
    for (const player of this.players) {
      const timers = player.owner.activity.liveTimers();
      if (timers.length === 0 || !player.isIdle) continue;
      const isAsleep = !player.isListening && !player.owner.talksToOthers && timers.some((timer) => timer.isAwaited);
      if (!isAsleep && timers[0].dueMs > this.engine.clock.nowMs()) continue;
      if (++this.firedCount > this.stage.settings.maxSteps) {
        throw new Stall(`${player.owner.name} did not end within ${this.firedCount - 1} sleeps (maxSteps).`);
      }
      this.recorder.footprint.woken.add(player.owner.index);
      player.fire(timers[0]);
      return true;
    }
    return false;
  }

  /** Gives real time to actors that wait for something unknown, such as a web service. Gives true if one went on. */
  private async waitForOutside(): Promise<boolean> {
    const { players, stage } = this;
    const isStandstill = players.every((player) => !player.hasCommand);
    const isAway = ({ isIdle, isListening, owner }: Player): boolean =>
      isIdle && !isListening && (isStandstill || !owner.waitsForOthers);
    const away = players.filter(isAway);
    if (away.length === 0) return false;
    const stateOfAway = (): string => away.map((player) => `${player.state} ${player.owner.talksToOthers}`).join();
    const before = stateOfAway();
    if (await stage.waitUntil(() => stateOfAway() !== before)) return true;
    for (const { owner } of away) owner.waitsForOthers = true;
    stage.limits.add('An actor waited for something other than the server or a timer, whose timing was not varied.');
    return false;
  }
}
