import { encodeSchedule } from './schedule.js';
import type { Choice, Step } from './step.js';

const dueMsOf = ({ wakesAtMs }: Choice): number => wakesAtMs ?? Number.NEGATIVE_INFINITY;

/** The command of another actor that `choice` would overtake, if commands took no time. */
export const overtakenBy = (choice: Choice, choices: readonly Choice[]): Choice | undefined =>
  choices.find((other) => other.actor !== choice.actor && !other.isSpinning && dueMsOf(other) < dueMsOf(choice));

/** Leaves out the choices that would have one actor sleep while the command of another is kept waiting. */
export class FairOrder {
  /** Sleeps often have a random length, so who woke first after given steps is decided only once. */
  private readonly firstToWake = new Map<string, number[]>();

  allowed(choices: readonly Choice[], steps: readonly Step[]): Choice[] {
    const fair = choices.filter((choice) => overtakenBy(choice, choices) === undefined);
    if (choices.filter(({ wakesAtMs }) => wakesAtMs !== undefined).length < 2) return fair;
    const path = encodeSchedule(steps);
    const actors = this.firstToWake.get(path) ?? fair.map(({ actor }) => actor);
    this.firstToWake.set(path, actors);
    const decided = choices.filter(({ actor }) => actors.includes(actor));
    return decided.length > 0 ? decided : fair;
  }
}

export interface Starvation {
  readonly starved: number;
  readonly rival: number;
  readonly retryCount: number;
}

/** The actor that was kept waiting through the most of a rival's retries, which are commands repeated after a sleep. */
export function starvationIn(steps: readonly Step[]): Starvation | undefined {
  const sent = new Set<string>();
  const counts = new Map<string, number>();
  let worst: Starvation | undefined;
  for (const { choice, overtaken } of steps) {
    const command = `${choice.actor} ${choice.label}`;
    if (overtaken !== undefined && sent.has(command)) {
      const pair = `${overtaken} ${choice.actor}`;
      const retryCount = (counts.get(pair) ?? 0) + 1;
      counts.set(pair, retryCount);
      if (retryCount > (worst?.retryCount ?? 0)) worst = { starved: overtaken, rival: choice.actor, retryCount };
    }
    sent.add(command);
  }
  return worst;
}
