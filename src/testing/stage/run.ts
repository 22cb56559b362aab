import type { WiredEngine } from '../../create-engine.js';
import type { Reply } from '../../protocol/reply.js';
import { changesConnection, expireNow } from '../commands.js';
import { Journal } from '../report/journal.js';
import { describeDivergence, describeStandstill, type Problem, problemOf } from '../report/problems.js';
import { essenceOf } from '../report/response.js';
import { overtakenBy } from '../search/fairness.js';
import { CLOCK, type KeyName, Recorder, SCRIPTS } from '../search/recorder.js';
import { Replay } from '../search/schedule.js';
import type { StateSearch } from '../search/state-search.js';
import { type Choice, Divergence, type Step, type Strategy } from '../search/step.js';
import type { Witness } from '../search/witness.js';
import { type Ending, endingOf } from '../serial/ending.js';
import type { Listener } from './client-owner.js';
import { HeldLink, NOBODY } from './held-link.js';
import { noteOutsideTalk, noteUntriedAt, UNKNOWN_CLIENT } from './limits.js';
import { type FaultBudget, keysBehind, type Move, movesOf, type Offer, type Release } from './offers.js';
import { Player } from './player.js';
import { FreshStart, type Stage, Stall } from './stage.js';
import { Timekeeper } from './timekeeper.js';

/** The only choice when everybody waits, and somebody's wait has a timeout. */
const TIME_PASSES: Choice = { id: '_', actor: -1, label: 'time passes' };
/** An actor that polls this long without sleeping may be waiting for a key to expire, so time starts to pass. */
const SPIN_THAT_TAKES_TIME = 4;
/** The watches, database and subscriptions of the connections that actors share. */
const CONNECTIONS = 'connections';

export type RunStrategy = Strategy & { assertRepeated?(): void } & Partial<Pick<StateSearch, 'observe' | 'conclude'>>;

/** One schedule, from `setup` to `check`. */
export class Run {
  readonly steps: Step[] = [];
  readonly journal: Journal;
  problem: Problem | undefined = undefined;
  faultCount = 0;
  /** Set if there is no `check`, and all actors finished. */
  ending: Ending | undefined = undefined;
  private readonly engine: WiredEngine;
  private readonly recorder: Recorder;
  private readonly players: Player[];
  private readonly time: Timekeeper;
  private readonly awaitedKeys = new Map<HeldLink, KeyName[]>();
  private witness: Witness | undefined = undefined;
  private endMs = 0;

  private constructor(
    private readonly stage: Stage,
    private readonly budget: FaultBudget,
  ) {
    this.engine = stage.engine;
    this.recorder = new Recorder(this.engine, ({ link }) => link instanceof HeldLink && link.isGreeting);
    this.players = stage.actors.map((owner) => new Player(owner, stage));
    this.journal = new Journal(this.engine, this.recorder, this.players);
    this.time = new Timekeeper(stage, this.players, this.recorder, this.journal);
  }

  /** With a `serialOrder`, each actor starts only when those before it can go no further. */
  static async play(
    stage: Stage,
    strategy: RunStrategy,
    budget: FaultBudget,
    serialOrder?: readonly number[],
  ): Promise<Run> {
    await stage.prepare();
    const { lessonCount } = stage;
    const run = new Run(stage, budget);
    run.witness = strategy.observe?.(run.engine, run.recorder);
    run.problem = await run.act(strategy, serialOrder);
    stage.learnScripts();
    stage.labels.endRun();
    if (stage.lessonCount !== lessonCount) throw new FreshStart();
    run.problem ??= await run.check();
    return run;
  }

  private async act(strategy: RunStrategy, serialOrder: readonly number[] | undefined): Promise<Problem | undefined> {
    const { players, stage } = this;
    const { host, traffic } = stage;
    const hostCount = host.unheldCount;
    const gate = traffic.begin();
    let problem: Problem | undefined;
    let divergence: Problem | undefined;
    let thrower: Player | undefined;
    stage.turns.reset();
    host.isHolding = stage.isSharing;
    host.listener = this.listenerFor((link) => players[link.sender] ?? players[host.mover]);
    try {
      for (const index of serialOrder ?? players.keys()) {
        players[index].owner.listener = this.listenerFor(() => players[index]);
        players[index].start();
        await this.time.settle();
        if (serialOrder) await this.takeSteps(strategy);
      }
      problem = await this.takeSteps(strategy).catch(async (thrown: unknown) => {
        if (!(thrown instanceof Divergence)) throw thrown;
        if (stage.labels.learnFrom(this.engine, thrown)) stage.lessonCount++;
        divergence = describeDivergence(thrown, stage, this.steps.length);
        // Actors that have finished can be closed in good order.
        return this.takeSteps(new Replay(''));
      });
    } catch (thrown) {
      if (!(thrown instanceof Stall)) throw thrown;
      problem = problemOf('never-ends', thrown.message);
    } finally {
      // Stopping answers what is left with errors.
      thrower = players.find((player) => player.thrown !== undefined);
      await this.stop();
    }
    if (host.unheldCount > hostCount) stage.share();
    const isShared = stage.isSharing || players.some(({ hasOverlapped }) => hasOverlapped);
    if (isShared && gate.callCount === 0) stage.limits.add(UNKNOWN_CLIENT);
    if (traffic.escape) return problemOf('unscheduled', traffic.escape);
    if (divergence) return divergence;
    if (thrower) return problemOf('actor-threw', thrower.thrown!.error, `${thrower.owner.name} threw`);
    if (problem !== undefined || this.steps.length > 0) return problem;
    return problemOf(
      'unscheduled',
      'No actor sent a command to the server under test, so there is no order to choose.',
    );
  }

  private async stop(): Promise<void> {
    const { stage, players } = this;
    const { host } = stage;
    for (const player of players) noteOutsideTalk(player, stage);
    this.endMs = Math.max(...players.map(({ owner }) => owner.activity.nowMs));
    stage.traffic.end();
    for (const player of players) player.stop();
    host.listener = undefined;
    host.mover = NOBODY;
    const busy = host.isHolding ? host.links.filter(({ running, held }) => running || held.length > 0) : [];
    for (const link of busy) link.abandon();
    host.isHolding = false;
    if (busy.length > 0) await stage.waitUntil(() => host.isQuiet);
  }

  private async takeSteps(strategy: RunStrategy): Promise<Problem | undefined> {
    const { players, recorder, steps } = this;
    for (let choices = this.choices(); choices.length > 0; choices = this.choices()) {
      if (steps.length >= this.stage.settings.maxSteps) {
        const names = players.filter((player) => !player.isDone).map(({ owner }) => owner.name);
        return problemOf('never-ends', `${names.join(' and ')} did not end within ${steps.length} steps (maxSteps).`);
      }
      const choice = strategy.pick(this.stage.fairOrder?.allowed(choices, steps) ?? choices);
      const states = players.map((player) => player.state);
      recorder.begin();
      const { footprint } = recorder;
      steps.push({ choice, footprint, overtaken: overtakenBy(choice, choices)?.actor });
      for (const { owner } of players) owner.activity.dateReadCount = 0;
      recorder.timeMatters ||= players.some(({ owner }) => owner.activity.liveTimers().length > 0);
      if (choice === TIME_PASSES) this.time.passTime();
      else await this.move(choice as Move);
      const { link, player: mover } = choice as Partial<Offer>;
      const leftCount = link?.held.length ?? 0;
      await this.time.settle();
      if (leftCount > 0 && link!.held.length > leftCount) mover!.hasOverlapped = true;
      for (const [index, player] of players.entries()) {
        if (footprint.woken.has(index)) {
          const { activity } = player.owner;
          if (player.sleptMs > 0 || activity.dateReadCount > 0 || activity.liveTimers().length > 0)
            footprint.reads.add(CLOCK);
        } else if (player.state !== states[index]) footprint.isGlobal = true;
      }
      recorder.timeMatters ||= players.some(({ owner }) => owner.activity.dateReadCount > 0);
      recorder.end();
      this.stage.labels.markNewKeys(footprint);
      strategy.record(footprint);
      this.journal.endStep();
    }
    strategy.assertRepeated?.();
    strategy.conclude?.(players.map(({ value }) => value));
    return players.every((player) => player.isDone) ? undefined : describeStandstill(players);
  }

  private async check(): Promise<Problem | undefined> {
    const { stage, players } = this;
    this.time.advanceClock(this.endMs);
    const outcomes = Object.fromEntries(players.map(({ owner, value }) => [owner.name, value]));
    const { check } = stage.settings;
    const noteEnding = async (): Promise<void> => {
      for (const name of Object.keys(outcomes)) outcomes[name] = await essenceOf(outcomes[name]);
      this.ending = this.recorder.unobserved(() => endingOf(this.engine, outcomes, stage.startMs));
    };
    try {
      const verdict = await stage.performOnTime('check', check ? () => check(stage.host.client, outcomes) : noteEnding);
      await stage.settle();
      return verdict === false ? problemOf('check', 'check returned false.') : undefined;
    } catch (thrown) {
      if (thrown instanceof Stall) return problemOf('never-ends', thrown.message);
      // What the failed check left on the way must not reach the next schedule.
      await stage.settle();
      return problemOf('check', thrown, 'The check failed');
    }
  }

  private listenerFor(playerOn: (link: HeldLink) => Player | undefined): Listener {
    const wake = (link: HeldLink): Player | undefined => {
      const player = playerOn(link);
      if (player === undefined) return undefined;
      const { index, activity } = player.owner;
      this.recorder.footprint.woken.add(index);
      activity.nowMs = Math.max(activity.nowMs, this.engine.clock.nowMs());
      return player;
    };
    return {
      answered: (link: HeldLink, reply: Reply, isPush: boolean): void => {
        const player = wake(link);
        if (player !== undefined) this.journal.noteReply(player.owner, link, reply, isPush);
        if (!link.isGreeting) this.witness?.noteReply(link.client, reply);
        if (isPush) return;
        // It leaves the line of every key that it waited for.
        for (const name of this.awaitedKeys.get(link) ?? []) this.recorder.write(name);
        this.awaitedKeys.delete(link);
      },
      left: (link: HeldLink, wasWaiting: boolean): void => {
        wake(link);
        this.recorder.footprint.isGlobal ||= wasWaiting;
      },
    };
  }

  private choices(): Choice[] {
    const budget = this.faultCount < this.budget.count ? this.budget : undefined;
    const moves = this.players.flatMap((player) =>
      movesOf(player, budget, this.recorder, (args) => this.stage.labels.of(this.engine, args)),
    );
    return moves.length > 0 || this.time.nextTimeoutMs() === Number.POSITIVE_INFINITY ? moves : [TIME_PASSES];
  }

  private async move(move: Move): Promise<void> {
    this.recorder.footprint.woken.add(move.actor);
    move.player.beginTurn();
    if ('parcel' in move) return this.release(move);
    this.holdUpOthers();
    if (!('untilMs' in move)) return this.take(move);
    this.faultCount++;
    return this.time.delayReply(move);
  }

  /** While a shared connection is in use, the others cannot go, which no later step would show the search. */
  private holdUpOthers(): void {
    if (this.stage.isSharing) for (const index of this.players.keys()) this.recorder.footprint.woken.add(index);
  }

  private async release({ player, parcel, sendsOnly, ...choice }: Release): Promise<void> {
    const { stage } = this;
    const busy = player.links.filter(({ next }) => next);
    stage.traffic.gate!.release(parcel);
    await stage.settle();
    const link = player.links.find((candidate) => candidate.next && !busy.includes(candidate));
    if (sendsOnly) player.sendOnlyCount++;
    if (sendsOnly || link === undefined) return this.holdUpOthers();
    // Nobody can tell that commands are queued, so a whole transaction is one step.
    for (let isFirst = true; isFirst || (link.next && link.client.transaction); isFirst = false) {
      if (!isFirst) this.journal.endStep();
      const [args, connection] = [link.next!, player.numberOf(link)];
      const label = isFirst ? choice.label : stage.labels.of(this.engine, args);
      this.take({ ...choice, label, player, link, connection, args });
    }
    if (link.running || link.held.length > 0 || link.client.transaction) this.holdUpOthers();
  }

  private take(offer: Offer): void {
    const { engine, recorder } = this;
    const { player, link, fault, label } = offer;
    const { footprint } = recorder;
    this.journal.beginStep(offer);
    if (this.stage.isSharing) {
      const isChange = fault !== undefined || changesConnection(engine, offer.args);
      (isChange ? footprint.writes : footprint.reads).add(CONNECTIONS);
    }
    noteUntriedAt(offer, this.stage);
    // After an earlier timeout, this command could have met those of the others.
    if (this.time.hasTimePassed && this.players.length > 1) {
      this.stage.limits.add('Timeouts came only when nobody else could go on. Earlier ones were not tried.');
    }
    for (const { owner } of this.players) for (const timer of owner.activity.liveTimers()) timer.wasPassedOver = true;
    const spin = player.spinOf(label);
    if (spin >= SPIN_THAT_TAKES_TIME) {
      footprint.isGlobal = true;
      this.time.advanceClock(engine.clock.nowMs() + Math.ceil(spin ** 2));
    }
    player.noteAsked(label);
    if (player.sleptMs > 0) this.time.advanceClock(player.owner.activity.nowMs);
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
}
