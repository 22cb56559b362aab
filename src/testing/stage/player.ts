import type { Bytes } from '../../support/bytes.js';
import type { ClientOwner } from './client-owner.js';
import type { HeldLink } from './held-link.js';
import type { Stage } from './stage.js';
import type { VirtualTimer } from './virtual-timer.js';

/** An actor is spinning once it has asked the same of unchanged data 3 times with sleeps between, or 12 without. */
const SPIN_LIMIT = 12;
const SPIN_WEIGHT_AFTER_SLEEP = 4;

/** An actor in one schedule. */
export class Player {
  isDone = false;
  value: unknown = undefined;
  thrown: { error: unknown } | undefined = undefined;
  /** Since its last step. */
  sleptMs = 0;
  private readonly numbered: HeldLink[] = [];
  private readonly askings = new Map<string, number>();
  private askedAtWriteCount = 0;

  constructor(
    readonly owner: ClientOwner,
    private readonly stage: Stage,
  ) {}

  get hasCommand(): boolean {
    return this.owner.links.some((link) => link.next !== undefined);
  }

  get blockedCommand(): Bytes[] | undefined {
    return this.owner.links.find((link) => link.running !== undefined)?.running;
  }

  /** It is blocked or subscribed, so another actor's command may wake it. */
  get isListening(): boolean {
    return this.owner.links.some(
      ({ running, client }) => running || (!client.isClosed && client.subscriptionCount > 0),
    );
  }

  /** It has not finished, and has no command to run. */
  get isIdle(): boolean {
    return !this.isDone && !this.hasCommand;
  }

  /** Changes whenever it does anything that can be seen from outside. */
  get state(): string {
    const { links, activity } = this.owner;
    return `${this.isDone} ${activity.liveTimers().length} ${links.map(({ held }) => held.length)}`;
  }

  start(): void {
    const { owner, stage } = this;
    owner.isHolding = owner.isUnfinished = owner.activity.hasVirtualTime = true;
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

  stop(): void {
    const { owner } = this;
    owner.isUnfinished = !this.isDone || owner.links.some((link) => link.running !== undefined || link.held.length > 0);
    // node-redis remembers a watch, and fails its next EXEC if it has reconnected since.
    const hasWatch = owner.links.some(({ client }) => client.watches.length > 0 || client.conflict !== undefined);
    owner.isSpent ||= hasWatch && this.stage.settings.faults.length > 0;
    owner.isHolding = owner.activity.hasVirtualTime = false;
    owner.listener = undefined;
    if (owner.isUnfinished) owner.forgetClient();
  }

  fire(timer: VirtualTimer): void {
    const { activity } = this.owner;
    if (timer.wasPassedOver) {
      this.stage.limits.add(`A timer of ${this.owner.name} waited for a command. An earlier firing was not tried.`);
    }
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
    const ready = this.owner.links.filter((link) => link.next).map((link) => ({ link, label: labelOf(link.next!) }));
    ready.sort((first, second) => Number(first.label > second.label) - Number(first.label < second.label));
    for (const { link } of ready) if (!this.numbered.includes(link)) this.numbered.push(link);
    return ready
      .map(({ link, label }) => ({ link, label, number: this.numbered.indexOf(link) + 1 }))
      .sort((first, second) => first.number - second.number);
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
