import timers from 'node:timers';
import { inMemorySettings } from '../../config/settings.js';
import { createEngine, type WiredEngine } from '../../create-engine.js';
import { nodePlatform } from '../../node/instance/platform.js';
import { seededRandom } from '../search/sampling.js';
import type { Settings } from '../settings.js';
import { ActivityTracker } from './activity.js';
import { ClientOwner } from './client-owner.js';
import { SocketMatcher } from './socket-matcher.js';

// Taken now, in case a test runner fakes them later.
const { setImmediate, setTimeout, clearTimeout } = timers;
export const platform = nodePlatform(() => {});

/** Loopback delivers within a turn or two. A wait that takes more than this stops burning a core. */
const EAGER_TURNS = 64;
/** `connect`, `setup` and `check` may take this many times `stallMs`, while they keep sending commands. */
const MAX_BUSY_PERIODS = 15;
const UNMATCHED_ADVICE = 'Only connections that this thread makes with net.connect are served.';

/** Something did not come to rest in time. */
export class Stall extends Error {}

/** The server and the clients that schedules are played on. */
export class Stage {
  readonly actors: ClientOwner[];
  readonly host: ClientOwner;
  engine: WiredEngine;
  /** Whether a client that shows no sign of its last schedule is used for the next. */
  reusesClients = true;
  /** Whether an actor that has slept waits for the commands that were sent before it woke. */
  isFair = false;
  /** What was not tried, in sentences for the result. With any, the search is not exhaustive. */
  readonly limits = new Set<string>();
  private readonly owners: ClientOwner[];
  private readonly serverSettings = inMemorySettings();
  private readonly startMs = platform.nowMs();
  private readonly matcher = new SocketMatcher((socket, peer, activity) =>
    (this.actors.find((owner) => owner.activity === activity) ?? this.host).addLink(socket, peer),
  );
  private readonly tracker = new ActivityTracker((peer, activity) => this.matcher.noteConnected(peer, activity));

  constructor(readonly settings: Settings) {
    this.engine = this.newEngine();
    this.actors = Object.keys(settings.actors).map((name, index) => new ClientOwner(name, index, () => this.engine));
    this.host = new ClientOwner('', -1, () => this.engine);
    this.owners = [this.host, ...this.actors];
  }

  open(): Promise<void> {
    return this.matcher.listen();
  }

  async close(): Promise<void> {
    try {
      await this.dismiss(this.owners);
    } finally {
      this.tracker.close();
      this.engine.close();
      this.matcher.close();
    }
  }

  /** Gives every owner a client on a new engine, so that nothing of the last schedule is left, and runs `setup`. */
  async prepare(): Promise<void> {
    await this.dismiss(this.owners.filter((owner) => owner.hasClient && !(this.reusesClients && owner.isReusable)));
    const old = this.engine;
    this.engine = this.newEngine();
    for (const owner of this.owners) for (const link of owner.links) link.moveTo(this.engine);
    old.close();
    const newcomers = this.owners.filter((owner) => !owner.hasClient);
    if (newcomers.length > 0) {
      await Promise.all(newcomers.map((owner) => this.connect(owner)));
      await this.settle();
      for (const owner of newcomers) owner.noteConnected();
    }
    await this.perform(this.host, 'setup', () => this.settings.setup(this.host.client));
    await this.settle();
  }

  /** Runs code of the user's on behalf of a client's owner. */
  runAs<Result>(owner: ClientOwner, work: () => Result): Result {
    return this.tracker.run(owner.activity, work);
  }

  /** Runs code of the user's whose commands are not held, and waits for its end. */
  perform<Result>(owner: ClientOwner, what: string, work: () => Result): Promise<Awaited<Result>> {
    return new Promise((resolve, reject) => {
      let { unheldCount } = owner;
      let periods = 0;
      const look = (): void => {
        if (owner.unheldCount === unheldCount || ++periods >= MAX_BUSY_PERIODS) {
          owner.isUnfinished = true;
          const advice = this.matcher.hasUnmatched ? UNMATCHED_ADVICE : 'If it is only slow, raise stallMs.';
          reject(new Stall(`${what} did not end. ${advice}`));
        } else timer.refresh();
        unheldCount = owner.unheldCount;
      };
      const period = Math.min(this.settings.stallMs, 2 ** 31 - 1);
      // A process that was held up gets to read what has arrived before it is judged.
      const timer = setTimeout(() => void this.turns(EAGER_TURNS).then(() => isOver || look()), period);
      let isOver = false;
      this.runAs(owner, async (): Promise<Awaited<Result>> => await work())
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
    const restless = this.owners.find((owner) => !owner.isQuiet) ?? this.host;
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
    if (this.engine.unit.isSuspended || this.matcher.hasUnaccepted) return false;
    if (!this.owners.every((owner) => owner.isQuiet)) return false;
    return !this.owners.some((owner) => owner.proceed());
  }

  private newEngine(): WiredEngine {
    const engine = createEngine({ ...platform, random: seededRandom(0) }, { ...this.serverSettings });
    engine.clock.freeze(this.startMs);
    engine.readClock();
    return engine;
  }

  private async connect(owner: ClientOwner): Promise<void> {
    owner.adopt(await this.perform(owner, 'connect', () => this.settings.connect(this.matcher.url)));
  }

  private async dismiss(owners: ClientOwner[]): Promise<void> {
    if (owners.length === 0) return;
    if (this.engine.unit.isSuspended) for (const owner of owners) owner.isUnfinished = true;
    // Closing the client of an unfinished actor would wake it with errors, and it might retry without end.
    for (const owner of owners) if (owner.isUnfinished) owner.forgetClient();
    const closing = owners.filter((owner) => owner.hasClient);
    // A client that is closed already may refuse to close again.
    const close = (owner: ClientOwner): Promise<unknown> =>
      this.perform(owner, 'close', () => this.settings.close(owner.client));
    await Promise.allSettled(closing.map(close));
    await this.waitUntil(() => closing.every((owner) => owner.isQuiet));
    for (const owner of owners) owner.forgetClient();
  }
}
