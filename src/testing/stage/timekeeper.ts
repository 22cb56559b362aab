import type { WiredEngine } from '../../create-engine.js';
import type { Journal } from '../report/journal.js';
import { CLOCK, type Recorder } from '../search/recorder.js';
import { noteLeftTimers } from './limits.js';
import type { Lateness } from './offers.js';
import type { Player } from './player.js';
import { type Stage, Stall } from './stage.js';
import type { VirtualTimer } from './virtual-timer.js';

/** The time of one schedule: the server's clock, the actors' timers, and waits in real time. */
export class Timekeeper {
  /** Everybody has waited for a timeout. */
  hasTimePassed = false;
  private readonly engine: WiredEngine;
  private firedCount = 0;

  constructor(
    private readonly stage: Stage,
    private readonly players: readonly Player[],
    private readonly recorder: Recorder,
    private readonly journal: Journal,
  ) {
    this.engine = stage.engine;
  }

  async delayReply({ player, untilMs }: Lateness): Promise<void> {
    const { activity } = player.owner;
    this.journal.beginLateness(player.owner, untilMs - activity.nowMs);
    for (
      let [timer] = activity.liveTimers();
      timer?.dueMs <= untilMs && !player.isDone;
      [timer] = activity.liveTimers()
    ) {
      this.fire(player, timer);
      await this.stage.settle();
    }
  }

  nextTimeoutMs(): number {
    const waiting = this.players.filter((player) => player.hasStarted && !player.isDone);
    const never = Number.POSITIVE_INFINITY;
    if (waiting.length === 0) return never;
    const dueTimes = waiting.map(({ owner }) => owner.activity.liveTimers()[0]?.dueMs ?? never);
    return Math.min(this.engine.clock.nextAlarmMs() ?? never, ...dueTimes);
  }

  passTime(): void {
    const untilMs = this.nextTimeoutMs();
    this.hasTimePassed = true;
    this.recorder.footprint.isGlobal = true;
    this.journal.beginWait(untilMs - this.engine.clock.nowMs());
    this.advanceClock(untilMs);
  }

  advanceClock(untilMs: number): void {
    const { engine } = this;
    this.recorder.footprint.writes.add(CLOCK);
    if (untilMs <= engine.clock.nowMs()) return;
    engine.clock.freeze(untilMs);
    engine.readClock();
    engine.activeExpiry.run(Number.POSITIVE_INFINITY);
  }

  /** Goes on until each actor has sent a command, has finished, or waits for another. */
  async settle(): Promise<void> {
    do await this.stage.settle();
    while (this.fireTimer() || (await this.waitForOutside()));
    for (const player of this.players) noteLeftTimers(player, this.stage);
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
      this.fire(player, timers[0]);
      return true;
    }
    return false;
  }

  private fire(player: Player, timer: VirtualTimer): void {
    if (++this.firedCount > this.stage.settings.maxSteps) {
      throw new Stall(`${player.owner.name} did not end within ${this.firedCount - 1} sleeps (maxSteps).`);
    }
    this.recorder.footprint.woken.add(player.owner.index);
    player.fire(timer);
  }

  /** Gives real time to actors that wait for something unknown, such as a web service. Gives true if one went on. */
  private async waitForOutside(): Promise<boolean> {
    const { players, stage } = this;
    const isStandstill = players.every((player) => player.hasStarted && !player.hasCommand);
    const isAway = ({ isIdle, isListening, owner }: Player): boolean =>
      isIdle && !isListening && (isStandstill || !owner.waitsForOthers);
    const away = players.filter(isAway);
    if (away.length === 0) return false;
    const stateOfAway = (): string =>
      away.map((player) => `${player.state} ${player.hasCommand} ${player.owner.talksToOthers}`).join();
    const before = stateOfAway();
    if (await stage.waitUntil(() => stateOfAway() !== before)) return true;
    for (const { owner } of away) owner.waitsForOthers = true;
    stage.limits.add('An actor waited for something other than the server or a timer, whose timing was not varied.');
    return false;
  }
}
