import { areDependent, type Choice, Divergence, pickFairly, type Step, type Strategy } from './step.js';

/** How many partial orders `withFewestSwitches` keeps in hand. */
const BEAM_WIDTH = 256;
const TOKEN = /^([^.*\s]+)(?:\*(\d{1,6}))?$/;

export const countSwitches = (steps: readonly Step[]): number =>
  steps.filter((step, at) => at > 0 && step.choice.actor !== steps[at - 1].choice.actor).length;

/** The same steps in an order that cannot differ, with as few changes of actor as possible. */
export function withFewestSwitches(steps: readonly Step[]): readonly Step[] {
  const actors = [...new Set(steps.map(({ choice }) => choice.actor))];
  // It never costs a switch to let an actor go on for as long as it can, so only the order of the turns is open.
  const takeTurn = (left: readonly Step[], actor: number): { taken: Step[]; left: Step[] } => {
    const turn = { taken: [] as Step[], left: [] as Step[] };
    let isStuck = false;
    for (const step of left) {
      const isOwn = step.choice.actor === actor;
      isStuck ||= isOwn && turn.left.some((earlier) => areDependent(earlier, step));
      (isOwn && !isStuck ? turn.taken : turn.left).push(step);
    }
    return turn;
  };
  let orders = [{ taken: [] as Step[], left: steps }];
  for (let turns = countSwitches(steps); turns > 0; turns--) {
    const longer = new Map<string, (typeof orders)[number]>();
    for (const order of orders) {
      for (const actor of actors) {
        const { taken, left } = takeTurn(order.left, actor);
        if (left.length === 0) return order.taken.concat(taken);
        const progress = actors.map((owner) => left.filter(({ choice }) => choice.actor === owner).length).join();
        if (taken.length > 0 && !longer.has(progress)) longer.set(progress, { taken: order.taken.concat(taken), left });
      }
    }
    orders = [...longer.values()].sort((first, second) => first.left.length - second.left.length).slice(0, BEAM_WIDTH);
  }
  return steps;
}

/** As in `a.b*3.a`: the ids of the choices, with repeats counted. */
export function encodeSchedule(steps: readonly Step[]): string {
  const runs: { id: string; count: number }[] = [];
  for (const { choice } of steps) {
    const last = runs.at(-1);
    if (last?.id === choice.id) last.count++;
    else runs.push({ id: choice.id, count: 1 });
  }
  return runs.map(({ id, count }) => (count === 1 ? id : `${id}*${count}`)).join('.');
}

/** Follows a schedule, and plays out whatever comes after it. */
export class Replay implements Strategy {
  private readonly ids: string[];
  private depth = 0;
  private lastActor = -1;

  constructor(schedule: string) {
    this.ids = (schedule.trim() === '' ? [] : schedule.trim().split('.')).flatMap((token) => {
      const match = TOKEN.exec(token);
      if (match === null) throw new TypeError(`'${schedule}' is not a schedule: pass the one that a failure gave`);
      return new Array<string>(Number(match[2] ?? 1)).fill(match[1]);
    });
  }

  pick(choices: readonly Choice[]): Choice {
    const id = this.ids[this.depth];
    const picked = id === undefined ? pickFairly(choices, this.lastActor) : choices.find((choice) => choice.id === id);
    if (picked === undefined) throw new Divergence([], choices);
    this.lastActor = picked.actor;
    return picked;
  }

  record(): void {
    this.depth++;
  }

  /** Throws if the run has ended before the schedule. */
  assertRepeated(): void {
    if (this.depth < this.ids.length) throw new Divergence([], []);
  }
}
