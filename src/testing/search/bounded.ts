import { areSameChoices, type Choice, Divergence, type Footprint, pickFairly, type Strategy } from './step.js';
import { DEEPEST_BRANCH } from './systematic.js';

interface Moment {
  readonly choices: readonly Choice[];
  /** The first is the one being tried. */
  left: Choice[];
  /** The actor that could have gone on. */
  readonly running: number | undefined;
  readonly switchesBefore: number;
}

const usesNothing = ({ reads, writes, woken, isGlobal }: Footprint): boolean =>
  !isGlobal && reads.size + writes.size === 0 && woken.size <= 1;

/** Tries every schedule that switches away from an actor that could go on at most `maxSwitches` times. */
export class BoundedSearch implements Strategy {
  /** An actor polled or went on too long, so it has stopped. */
  hasGivenUp = false;
  private readonly path: Moment[] = [];
  private depth = 0;
  private switches = 0;
  private lastActor = -1;

  constructor(private readonly maxSwitches: number) {}

  pick(choices: readonly Choice[]): Choice {
    this.hasGivenUp ||= this.depth >= DEEPEST_BRANCH || choices.some(({ isSpinning }) => isSpinning);
    const picked = this.hasGivenUp ? pickFairly(choices, this.lastActor) : this.pickInTurn(choices);
    this.lastActor = picked.actor;
    return picked;
  }

  record(footprint: Footprint): void {
    if (this.hasGivenUp) return;
    const moment = this.path[this.depth++];
    const { choices, left, running } = moment;
    const isOnlyWayOn = left[0].actor === running && choices.filter(({ actor }) => actor === running).length === 1;
    // A switch just before MULTI, or a command that is only queued, ends like one just after it.
    if (isOnlyWayOn && usesNothing(footprint)) moment.left = [left[0]];
  }

  /** Gets ready for the next run. Gives false when there is none. */
  advance(): boolean {
    this.depth = this.switches = 0;
    this.lastActor = -1;
    while (this.path.at(-1)?.left.length === 1) this.path.pop();
    return !this.hasGivenUp && this.path.at(-1)?.left.shift() !== undefined;
  }

  private pickInTurn(choices: readonly Choice[]): Choice {
    this.path[this.depth] ??= this.momentOf(choices);
    const { choices: expected, left, running, switchesBefore } = this.path[this.depth];
    if (!areSameChoices(expected, choices)) throw new Divergence(expected, choices);
    this.switches = switchesBefore + Number(running !== undefined && left[0].actor !== running);
    return choices.find(({ id }) => id === left[0].id)!;
  }

  private momentOf(choices: readonly Choice[]): Moment {
    const { lastActor, switches } = this;
    const own = choices.filter(({ actor }) => actor === lastActor);
    const maySwitch = own.length === 0 || switches < this.maxSwitches;
    const left = own.concat(maySwitch ? choices.filter(({ actor }) => actor !== lastActor) : []);
    return { choices, left, running: own[0]?.actor, switchesBefore: switches };
  }
}
