/** Something that may happen next. An actor with several connections, or with faults on offer, has several. */
export interface Choice {
  /** Unique among the choices of one moment, and the same whenever that moment is reached again. */
  readonly id: string;
  readonly actor: number;
  /** What it would do. It must be the same under replay. */
  readonly label: string;
  readonly isFault?: boolean;
  /** It uses no key that another choice of its actor does not, so it has no race of its own. */
  readonly isShadow?: boolean;
  /** The actor keeps asking the same thing although nothing changes, so others go first. */
  readonly isSpinning?: boolean;
  /** When it would be sent, if its actor has slept since its last step. */
  readonly wakesAtMs?: number;
}

/** What a step really used: keys, and other shared things such as the script cache. */
export class Footprint {
  readonly reads = new Set<string>();
  readonly writes = new Set<string>();
  /** The actors that got a reply or message, or were woken in another way. */
  readonly woken = new Set<number>();
  /** It cannot be shown to be independent of anything. */
  isGlobal = false;
}

export interface Step {
  readonly choice: Choice;
  readonly footprint: Footprint;
  /** An actor whose command was kept waiting while this one's actor slept. */
  readonly overtaken?: number;
}

/** Decides one run after another. In a run, each `pick` is followed by a `record` of what that choice did. */
export interface Strategy {
  pick(choices: readonly Choice[]): Choice;
  record(footprint: Footprint): void;
}

/** A run did not offer what it offered the last time that it got here. */
export class Divergence extends Error {
  constructor(
    readonly expected: readonly Choice[],
    readonly found: readonly Choice[],
  ) {
    super('The run did not repeat itself');
  }
}

export const areSameChoices = (first: readonly Choice[], second: readonly Choice[]): boolean =>
  first.length === second.length &&
  first.every(({ id, label }, at) => id === second[at].id && label === second[at].label);

function overlap<Item>(first: ReadonlySet<Item>, second: ReadonlySet<Item>): boolean {
  for (const item of first) if (second.has(item)) return true;
  return false;
}

const affects = ({ footprint }: Step, other: Step): boolean =>
  footprint.isGlobal || footprint.woken.has(other.choice.actor) || overlap(footprint.writes, other.footprint.reads);

/** Whether the order of two steps can make a difference. */
export function areDependent(first: Step, second: Step): boolean {
  return (
    first.choice.actor === second.choice.actor ||
    affects(first, second) ||
    affects(second, first) ||
    overlap(first.footprint.writes, second.footprint.writes) ||
    overlap(first.footprint.woken, second.footprint.woken)
  );
}

const isSubset = <Item>(part: ReadonlySet<Item>, whole: ReadonlySet<Item>): boolean =>
  [...part].every((item) => whole.has(item));

/** Whether all that depends on the step with `part` also depends on the one with `whole`. */
export const isWithin = (part: Footprint, whole: Footprint): boolean =>
  whole.isGlobal ||
  (!part.isGlobal &&
    isSubset(part.reads, whole.reads) &&
    isSubset(part.writes, whole.writes) &&
    isSubset(part.woken, whole.woken));

/** Takes turns, so that a run ends if it can: the next actor after `lastActor` that is neither spinning nor faulted. */
export function pickFairly(choices: readonly Choice[], lastActor: number): Choice {
  const plain = choices.filter((choice) => !choice.isFault);
  const eager = plain.filter((choice) => !choice.isSpinning);
  const candidates = eager.length > 0 ? eager : plain;
  return candidates.find((choice) => choice.actor > lastActor) ?? candidates[0];
}
