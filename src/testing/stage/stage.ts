import timers from 'node:timers';
import { inMemorySettings } from '../../config/settings.js';
import { createEngine, type WiredEngine } from '../../create-engine.js';
import { nodePlatform } from '../../node/instance/platform.js';
import type { Bytes } from '../../support/bytes.js';
import type { FairOrder } from '../search/fairness.js';
import { seededRandom } from '../search/sampling.js';
import type { Settings } from '../settings.js';
import { ActivityTracker } from './activity.js';
import { commandsToResume, runAll } from './carry-over.js';
import type { Destination } from './client-hooks.js';
import { ClientOwner } from './client-owner.js';
import { Labels } from './labels.js';
import { SocketMatcher } from './socket-matcher.js';
import { Takeover } from './takeover.js';
import { Traffic } from './traffic.js';
import type { Turns } from './turns.js';
import { redirectClocks } from './wall-clock.js';
import { SocketWire } from './wire.js';

// Taken now, in case a test runner fakes them later.
const { setImmediate, setTimeout, clearTimeout } = timers;
export const platform = nodePlatform(() => {});

/** Loopback delivers within a turn or two. A wait that takes more than this stops burning a core. */
const EAGER_TURNS = 64;
/** `connect`, `setup` and `check` may take this many times `stallMs`, while they keep sending commands. */
const MAX_BUSY_PERIODS = 15;
const UNMATCHED_ADVICE = 'Only connections that this thread makes with net.connect are served.';
/** Past this many, a program writes its scripts as it goes, and keeping them would never end. */
const MAX_LEARNT_SCRIPTS = 64;

/** Something did not come to rest in time. */
export class Stall extends Error {}

/** The stage has learnt something that changes what runs offer, so the runs so far do not count. */
export class FreshStart extends Error {}

/** The server and the clients that schedules are played on. */
export class Stage {
  readonly actors: ClientOwner[];
  readonly host: ClientOwner;
  engine: WiredEngine;
  /** Whether a client that shows no sign of its last schedule is used for the next. */
  reusesClients = true;
  /** Set while an actor that has slept waits for the commands that were sent before it woke. */
  fairOrder: FairOrder | undefined = undefined;
  /** What was not tried, in sentences for the result. With any, the search is not exhaustive. */
  readonly limits = new Set<string>();
  readonly labels: Labels;
  readonly traffic: Traffic;
  readonly startMs: number;
  /** Actors share clients. Then all connections are the host's, and they last for the whole exploration. */
  isSharing = false;
  /** Grows with each thing learnt that calls for a `FreshStart`. */
  lessonCount = 0;
  private readonly owners: ClientOwner[];
  private readonly serverSettings: WiredEngine['settings'];
  private readonly matcher = new SocketMatcher((socket, peer, activity) => {
    const owner = this.isSharing ? undefined : this.actors.find((actor) => actor.activity === activity);
    (owner ?? this.host).addLink(new SocketWire(socket, peer));
  });
  private readonly tracker = new ActivityTracker(
    (peer, activity) => this.matcher.noteConnected(peer, activity),
    () => (this.mover ?? this.host).activity,
  );
  private readonly undoClocks: (() => void)[];
  /** Clients that live on remember which scripts they have sent, so each new engine gets those. */
  private readonly scripts: Set<Bytes>;
  private learntScriptCount = 0;
  private takeover: Takeover | undefined = undefined;

  constructor(readonly settings: Settings) {
    this.startMs = settings.on?.clock.now() ?? platform.nowMs();
    this.scripts = new Set(settings.on?.engine.scripts.sources());
    this.serverSettings = settings.on?.engine.settings ?? inMemorySettings();
    this.engine = this.newEngine();
    this.actors = Object.keys(settings.actors).map((name, index) => new ClientOwner(name, index, () => this.engine));
    this.host = new ClientOwner('', -1, () => this.engine);
    this.owners = [this.host, ...this.actors];
    this.labels = new Labels(settings.varyingValues);
    this.traffic = new Traffic(this, () => this.tracker.activity);
    this.undoClocks = redirectClocks(() => this.tracker.activity?.readDate(), this.startMs);
  }

  get turns(): Turns {
    return this.tracker.turns;
  }

  /** The actor whose step it is. */
  get mover(): ClientOwner | undefined {
    return this.actors[this.host.mover];
  }

  async open(): Promise<void> {
    const { on } = this.settings;
    this.traffic.hooks.install();
    await this.matcher.listen();
    if (on === undefined) return;
    // Replies that are on their way get there first.
    await this.letTurn(EAGER_TURNS);
    this.share();
    this.takeover = new Takeover(on, this.host, this.engine);
  }

  async close(): Promise<void> {
    try {
      this.takeover?.handBack();
      await this.dismiss(this.owners);
    } finally {
      for (const undo of this.undoClocks) undo();
      this.traffic.close();
      this.tracker.close();
      this.engine.close();
      this.matcher.close();
    }
  }

  share(): void {
    if (this.isSharing) return;
    this.isSharing = true;
    this.lessonCount++;
    for (const link of this.actors.flatMap((owner) => owner.links.splice(0))) {
      link.owner = this.host;
      this.host.links.push(link);
    }
    this.host.isHolding = this.traffic.gate !== undefined;
  }

  /** Whether commands that go there come here. */
  serves({ stream, port, path }: Destination): boolean {
    const end = path ? `${path}:0` : `:${port}`;
    return (
      port === this.matcher.port ||
      this.host.links.some(
        ({ wire, localAddress }) => (stream !== undefined && wire.peer === stream) || localAddress.endsWith(end),
      )
    );
  }

  /** Gives every owner a client on a new engine, so that nothing of the last schedule is left, and runs `setup`. */
  async prepare(): Promise<void> {
    const isKept = (owner: ClientOwner): boolean => this.isSharing || (this.reusesClients && owner.isReusable);
    await this.dismiss(this.owners.filter((owner) => owner.hasClient && !isKept(owner)));
    const old = this.engine;
    this.engine = this.newEngine();
    for (const link of this.owners.flatMap((owner) => owner.links)) {
      if (!link.client.isClosed) link.moveTo(this.engine, this.isSharing ? commandsToResume(link.client) : undefined);
    }
    this.takeover?.moveTo(this.engine);
    old.close();
    const newcomers = this.owners.filter((owner) => !owner.hasClient);
    if (newcomers.length > 0) {
      await Promise.all(newcomers.map((owner) => this.connect(owner)));
      await this.settle();
      for (const owner of newcomers) owner.noteConnected();
      if (old.stats.connectionsReceived === 0) this.traffic.hooks.install();
      const clients = this.owners.map(({ client }) => client).filter((client) => client === Object(client));
      if (new Set(clients).size < clients.length) this.share();
    }
    await this.performOnTime('setup', () => this.settings.setup(this.host.client));
    await this.settle();
    this.learnScripts();
  }

  learnScripts(): void {
    if (!this.isSharing) return;
    for (const source of this.engine.scripts.sources()) {
      if (this.scripts.has(source) || ++this.learntScriptCount > MAX_LEARNT_SCRIPTS) continue;
      this.scripts.add(source);
      this.lessonCount++;
    }
  }

  /** Runs `setup` or `check`, for which `Date` gives the server's time. */
  async performOnTime<Result>(what: string, work: () => Result): Promise<Awaited<Result>> {
    const { activity } = this.host;
    Object.assign(activity, { hasVirtualDate: true, dateReadCount: 0, nowMs: this.engine.clock.nowMs() });
    try {
      return await this.perform(this.host, what, work);
    } finally {
      activity.hasVirtualDate = false;
    }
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
      const timer = setTimeout(() => void this.letTurn(EAGER_TURNS).then(() => isOver || look()), period);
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

  private async letTurn(count: number): Promise<void> {
    let left = count;
    await this.waitUntil(() => --left === 0);
  }

  private isAtRest(): boolean {
    if (this.engine.unit.isSuspended || this.matcher.hasUnaccepted || !this.tracker.isQuiet) return false;
    if (!this.owners.every((owner) => owner.isQuiet)) return false;
    return !this.owners.some((owner) => owner.proceed());
  }

  private newEngine(): WiredEngine {
    const engine = createEngine({ ...platform, random: seededRandom(0) }, { ...this.serverSettings });
    engine.clock.freeze(this.startMs);
    engine.readClock();
    runAll(
      engine,
      Array.from(this.scripts, (source) => ['SCRIPT', 'LOAD', source]),
    );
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
    const closing = [
      ...new Map(owners.filter((owner) => owner.hasClient).map((owner) => [owner.client, owner])).values(),
    ];
    // A client that is closed already may refuse to close again.
    const close = (owner: ClientOwner): Promise<unknown> =>
      this.perform(owner, 'close', () => this.settings.close(owner.client));
    await Promise.allSettled(closing.map(close));
    await this.waitUntil(() => owners.every((owner) => owner.isQuiet));
    for (const owner of owners) owner.forgetClient();
  }
}
