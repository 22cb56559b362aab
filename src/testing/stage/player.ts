import type { Bytes } from '../../support/bytes.js';
import type { ClientOwner } from './client-owner.js';
import type { Parcel } from './gate.js';
import type { HeldLink } from './held-link.js';
import type { Stage } from './stage.js';
import type { VirtualTimer } from './virtual-timer.js';

/** An actor is spinning once it has asked the same of unchanged data 3 times with sleeps between, or 12 without. */
const SPIN_LIMIT = 12;
const SPIN_WEIGHT_AFTER_SLEEP = 4;

/** An actor in one schedule. */
export class Player {
  hasStarted = false;
  isDone = false;
  value: unknown = undefined;
  thrown: { error: unknown } | undefined = undefined;
  /** Since its last step. */
  sleptMs = 0;
  /** It has sent a command behind others that were still held, as tasks that run side by side do. */
  hasOverlapped = false;
  /** How many of its commands were sent without being run, each to be struck by a fault. */
  sendOnlyCount = 0;
  private readonly numbered: HeldLink[] = [];
  private readonly askings = new Map<string, number>();
  private askedAtWriteCount = 0;

  constructor(
    readonly owner: ClientOwner,
    private readonly stage: Stage,
  ) {}

  /** Its own connections, or the shared ones on which its command is first in line or ran last. */
  get links(): HeldLink[] {
    const { owner, stage } = this;
    return stage.isSharing ? stage.host.links.filter(({ sender }) => sender === owner.index) : owner.links;
  }

  get parcels(): Parcel[] {
    return this.stage.traffic.gate?.parcelsOf(this.owner.index) ?? [];
  }

  get readyParcels(): Parcel[] {
    return this.stage.traffic.gate?.readyParcelsOf(this.owner.index) ?? [];
  }

  /** Whether it has a command that can run now. */
  get canMove(): boolean {
    return this.links.some((link) => link.next !== undefined) || this.readyParcels.length > 0;
  }

  /** Whether it has a command that can run now, or that waits only for another actor's to leave the connection. */
  get hasCommand(): boolean {
    const { stage, owner } = this;
    if (this.canMove) return true;
    const isBehind = (link: HeldLink): boolean =>
      link.next !== undefined && (this.parcels.length > 0 || link.holdsFor(owner.index));
    return stage.isSharing && stage.host.links.some(isBehind);
  }

  get blockedCommand(): Bytes[] | undefined {
    return this.links.find((link) => link.running !== undefined)?.running;
  }

  /** It is blocked or subscribed, so another actor's command may wake it. */
  get isListening(): boolean {
    if (this.parcels.length > 0 && this.stage.host.links.some(({ running }) => running)) return true;
    return this.links.some(({ running, client }) => running || (!client.isClosed && client.subscriptionCount > 0));
  }

  /** It has not finished, and has no command to run. */
  get isIdle(): boolean {
    return this.hasStarted && !this.isDone && !this.hasCommand;
  }

  /** Changes whenever it does anything that can be seen from outside. */
  get state(): string {
    const busy = this.links.filter(({ held }) => held.length > 0 || !this.stage.isSharing);
    return `${this.isDone} ${this.owner.activity.liveTimers().length} ${this.parcels.length} ${busy.map(({ held }) => held.length)}`;
  }

  start(): void {
    const { owner, stage } = this;
    owner.activity.written.clear();
    this.hasStarted = owner.isHolding = owner.isUnfinished = true;
    owner.activity.hasVirtualTime = owner.activity.hasVirtualDate = true;
    this.beginTurn();
    owner.activity.nowMs = stage.engine.clock.nowMs();
    stage
      .runAs(owner, async () => {
        this.value = await stage.settings.actors[owner.name](owner.client);
      })
      .catch((error: unknown) => {
        this.thrown ??= { error };
      })
      .then(() => {
        this.isDone = true;
      });
  }

  /** What arrives from now on is taken to be its doing. */
  beginTurn(): void {
    this.stage.host.mover = this.owner.index;
    this.stage.turns.begin();
  }

  stop(): void {
    const { owner } = this;
    if (!this.hasStarted) return;
    owner.isUnfinished = !this.isDone || owner.links.some((link) => link.running !== undefined || link.held.length > 0);
    // node-redis remembers a watch, and fails its next EXEC if it has reconnected since.
    const hasWatch = owner.links.some(({ client }) => client.watches.length > 0 || client.conflict !== undefined);
    owner.isSpent ||= hasWatch && this.stage.settings.faults.length > 0;
    owner.isHolding = owner.activity.hasVirtualTime = owner.activity.hasVirtualDate = false;
    owner.listener = undefined;
    if (this.stage.isSharing) {
      owner.renewActivity();
      owner.isUnfinished = false;
    } else if (owner.isUnfinished) owner.forgetClient();
  }

  fire(timer: VirtualTimer): void {
    const { activity } = this.owner;
    if (timer.wasPassedOver && !this.stage.settings.faults.includes('slow-reply')) {
      this.stage.limits.add(`A timer of ${this.owner.name} waited for a command. An earlier firing was not tried.`);
    }
    this.beginTurn();
    activity.dateReadCount = 0;
    const wakeMs = Math.max(activity.nowMs, timer.dueMs);
    this.sleptMs += wakeMs - activity.nowMs;
    activity.nowMs = wakeMs;
    try {
      this.stage.runAs(this.owner, () => timer.fire());
    } catch (error) {
      this.thrown ??= { error };
    }
  }

  /**
   * Its connections that have a command, each with its number. They are numbered by first use, and then by the
   * command, since the order in which they connected may change from run to run.
   */
  readyLinks(labelOf: (args: Bytes[]) => string): { link: HeldLink; number: number; label: string }[] {
    const ready = this.links.filter((link) => link.next);
    ready.sort(
      (first, second) => Number(`${first.next}` > `${second.next}`) - Number(`${first.next}` < `${second.next}`),
    );
    return ready
      .map((link) => ({ link, label: labelOf(link.next!), number: this.numberOf(link) }))
      .sort((first, second) => first.number - second.number);
  }

  numberOf(link: HeldLink): number {
    return this.numbered.indexOf(link) + 1 || this.numbered.push(link);
  }

  /** From 1 up, it is spinning. */
  spinOf(label: string): number {
    const { writeCount } = this.stage.engine.unit;
    if (writeCount !== this.askedAtWriteCount) this.askings.clear();
    this.askedAtWriteCount = writeCount;
    return (this.askings.get(label) ?? 0) / SPIN_LIMIT;
  }

  noteAsked(label: string): void {
    this.askings.set(label, (this.askings.get(label) ?? 0) + (this.sleptMs > 0 ? SPIN_WEIGHT_AFTER_SLEEP : 1));
  }
}
