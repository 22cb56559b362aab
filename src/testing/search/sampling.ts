import { type Choice, pickFairly, type Strategy } from './step.js';
import { DEEPEST_BRANCH } from './systematic.js';

/** Numbers from 0 up to 1, from a 32-bit counter that is scrambled. */
export function seededRandom(seed: number): () => number {
  let counter = seed | 0;
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

/** One random run. Each has its own rate of switches, since some races need many and others one long stretch. */
export class Sample implements Strategy {
  private readonly switchChance: number;
  private lastActor = -1;
  private depth = 0;

  constructor(
    private readonly random: () => number,
    /** About how many steps a run has, so that a fault is as likely late as early. */
    private readonly usualLength: number,
  ) {
    this.switchChance = (1 / Math.max(2, usualLength)) ** random();
  }

  pick(choices: readonly Choice[]): Choice {
    const picked = this.depth < DEEPEST_BRANCH ? this.pickAtRandom(choices) : pickFairly(choices, this.lastActor);
    this.lastActor = picked.actor;
    return picked;
  }

  record(): void {
    this.depth++;
  }

  private pickAtRandom(choices: readonly Choice[]): Choice {
    const wantsFault = this.random() * this.usualLength < 1 && choices.some((choice) => choice.isFault);
    const ofKind = choices.filter((choice) => (choice.isFault ?? false) === wantsFault);
    const staying = this.random() < this.switchChance ? [] : ofKind.filter(({ actor }) => actor === this.lastActor);
    const candidates = staying.length > 0 ? staying : ofKind;
    return candidates[Math.floor(this.random() * candidates.length)];
  }
}
