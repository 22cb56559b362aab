import timers from 'node:timers';
import { inMemorySettings } from '../../config/settings.js';
import { createEngine } from '../../create-engine.js';
import type { Engine } from '../../engine/engine.js';
import { nodePlatform } from '../../node/instance/platform.js';
import { seededRandom } from '../search/sampling.js';
import type { Settings } from '../settings.js';
import { ActivityTracker } from './activity.js';
import { Party } from './party.js';
import { Switchboard } from './switchboard.js';

// Taken now, in case a test runner fakes them later.
const { setImmediate, setTimeout, clearTimeout } = timers;
export const platform = nodePlatform(() => {});

/** Loopback delivers within a turn or two. A wait that takes more than this stops burning a core. */
const EAGER_TURNS = 64;
/** `connect`, `setup` and `check` may take this many times `stallMs`, while they keep sending commands. */
const MAX_BUSY_PERIODS = 15;
const STRANGERS_WAIT = 'Only connections that this thread makes with net.connect are served.';

/** Something did not come to rest in time. */
export class Stall extends Error {}

/** The server and the clients that schedules are played on. */
export class Stage {
  readonly actors: Party[];
  readonly host: Party;
  engine: Engine;
  /** Whether a client that shows no sign of its last schedule is used for the next. */
  reusesClients = true;
  /** Something happened at one moment that could have happened at others, and those were not tried. */
  hasGaps = false;
  private readonly parties: Party[];
  private readonly serverSettings = inMemorySettings();
  private readonly startMs = platform.nowMs();
  private readonly switchboard = new Switchboard((socket, peer, activity) =>
    (this.actors.find((party) => party.activity === activity) ?? this.host).addWire(socket, peer),
  );
  private readonly tracker = new ActivityTracker((peer, activity) => this.switchboard.noteConnected(peer, activity));

  constructor(readonly settings: Settings) {
    this.engine = this.newEngine();
    this.actors = Object.keys(settings.actors).map((name, index) => new Party(name, index, () => this.engine));
    this.host = new Party('', -1, () => this.engine);
    this.parties = [this.host, ...this.actors];
  }

  open(): Promise<void> {
    return this.switchboard.listen();
  }

  async close(): Promise<void> {
    try {
      await this.dismiss(this.parties);
    } finally {
      this.tracker.close();
      this.engine.close();
      this.switchboard.close();
    }
  }

  /** Gives every party a client on a new engine, so that nothing of the last schedule is left, and runs `setup`. */
  async prepare(): Promise<void> {
    await this.dismiss(this.parties.filter((party) => party.hasClient && !(this.reusesClients && party.isReusable)));
    const old = this.engine;
    this.engine = this.newEngine();
    for (const party of this.parties) for (const wire of party.wires) wire.moveTo(this.engine);
    old.close();
    const newcomers = this.parties.filter((party) => !party.hasClient);
    if (newcomers.length > 0) {
      await Promise.all(newcomers.map((party) => this.connect(party)));
      await this.settle();
      for (const party of newcomers) party.noteConnected();
    }
    await this.perform(this.host, 'setup', () => this.settings.setup(this.host.client));
    await this.settle();
  }

  /** Runs code of the user's on behalf of a party. */
  runAs<Result>(party: Party, work: () => Result): Result {
    return this.tracker.run(party.activity, work);
  }

  /** Runs code of the user's whose commands are not held, and waits for its end. */
  perform<Result>(party: Party, what: string, work: () => Result): Promise<Awaited<Result>> {
    return new Promise((resolve, reject) => {
      let { unheldCount } = party;
      let periods = 0;
      const look = (): void => {
        if (party.unheldCount === unheldCount || ++periods >= MAX_BUSY_PERIODS) {
          party.isUnfinished = true;
          const advice = this.switchboard.hasStranger ? STRANGERS_WAIT : 'If it is only slow, raise stallMs.';
          reject(new Stall(`${what} did not end. ${advice}`));
        } else timer.refresh();
        unheldCount = party.unheldCount;
      };
      const period = Math.min(this.settings.stallMs, 2 ** 31 - 1);
      // A process that was held up gets to read what has arrived before it is judged.
      const timer = setTimeout(() => void this.turns(EAGER_TURNS).then(() => isOver || look()), period);
      let isOver = false;
      this.runAs(party, async (): Promise<Awaited<Result>> => await work())
        .then(resolve, reject)
        .finally(() => {
          isOver = true;
          clearTimeout(timer);
        });
    });
  }

  /** Waits until every client has read all that it was sent, and all that it did about it has arrived. */
  async settle(): Promise<void> {
    if (await this.waitUntil(() => this.isAtRest())) return;
    if (this.engine.unit.isSuspended) throw new Stall('A script does not end.');
    const restless = this.parties.find((party) => !party.isQuiet) ?? this.host;
    throw new Stall(`${restless.name || 'setup or check'} keeps busy without coming to rest.`);
  }

  /** Lets the event loop turn until the condition holds. Gives false if it has not after `stallMs`. */
  waitUntil(condition: () => boolean): Promise<boolean> {
    return new Promise((resolve) => {
      let turns = 0;
      let deadlineMs = Number.POSITIVE_INFINITY;
      const look = (): void => {
        if (condition()) resolve(true);
        else if (++turns % EAGER_TURNS !== 0) setImmediate(look);
        else if (platform.monotonicMs() > deadlineMs) resolve(false);
        else {
          deadlineMs = Math.min(deadlineMs, platform.monotonicMs() + this.settings.stallMs);
          setTimeout(() => setImmediate(look), 1);
        }
      };
      setImmediate(look);
    });
  }

  private async turns(count: number): Promise<void> {
    let left = count;
    await this.waitUntil(() => --left === 0);
  }

  private isAtRest(): boolean {
    if (this.engine.unit.isSuspended || this.switchboard.isRinging) return false;
    if (!this.parties.every((party) => party.isQuiet)) return false;
    return !this.parties.some((party) => party.proceed());
  }

  private newEngine(): Engine {
    const engine = createEngine({ ...platform, random: seededRandom(0) }, { ...this.serverSettings });
    engine.clock.freeze(this.startMs);
    engine.readClock();
    return engine;
  }

  private async connect(party: Party): Promise<void> {
    party.adopt(await this.perform(party, 'connect', () => this.settings.connect(this.switchboard.url)));
  }

  private async dismiss(parties: Party[]): Promise<void> {
    if (parties.length === 0) return;
    if (this.engine.unit.isSuspended) for (const party of parties) party.isUnfinished = true;
    // Closing the client of an unfinished actor would wake it with errors, and it might retry without end.
    for (const party of parties) if (party.isUnfinished) party.forgetClient();
    const closing = parties.filter((party) => party.hasClient);
    // A client that is closed already may refuse to close again.
    const close = (party: Party): Promise<unknown> =>
      this.perform(party, 'close', () => this.settings.close(party.client));
    await Promise.allSettled(closing.map(close));
    await this.waitUntil(() => closing.every((party) => party.isQuiet));
    for (const party of parties) party.forgetClient();
  }
}
