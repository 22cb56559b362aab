import { type Problem, problemOf } from '../report/problems.js';
import { printable } from '../report/show.js';
import { drawTable } from '../report/table.js';
import { type Ending, withoutIds, wordsOf } from './ending.js';

/** All the orders of six actors. */
const MAX_ORDERS = 720;
const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_LENGTH = 200;

interface SerialOrder {
  readonly order: readonly number[];
  readonly ending: Ending;
  /** The words that two runs of this order both ended with. The others are random. */
  readonly fixed: ReadonlySet<string>;
  readonly masked: ReturnType<typeof withoutIds>;
}

function* permutations(items: readonly number[]): Generator<number[]> {
  if (items.length === 0) yield [];
  for (const first of items) {
    for (const rest of permutations(items.filter((item) => item !== first))) yield [first, ...rest];
  }
}

/** The positions in `lines` that `others` has no match for. */
function unmatched(lines: readonly string[], others: readonly string[]): number[] {
  const left = new Map<string, number>();
  for (const line of others) left.set(line, (left.get(line) ?? 0) + 1);
  return lines.flatMap((line, at) => (left.set(line, (left.get(line) ?? 0) - 1).get(line)! < 0 ? [at] : []));
}

/** The lines that only this ending has, and those that only the serial order has. */
function differences(ending: Ending, serial: SerialOrder): string[][] {
  const [own, other] = [withoutIds(ending, serial.fixed), serial.masked];
  const found = [
    unmatched(own.lines, other.lines).map((at) => ending[at]),
    unmatched(other.lines, own.lines).map((at) => serial.ending[at]),
  ];
  const haveSameIds = own.ids.length === other.ids.length && unmatched(own.ids, other.ids).length === 0;
  if (haveSameIds || found.flat().length > 0) return found;
  return [
    ending.filter((line, at) => line !== own.lines[at]),
    serial.ending.filter((line, at) => line !== other.lines[at]),
  ];
}

function shown(lines: string[]): string[] {
  const first = lines.slice(0, MAX_SHOWN_LINES).map((line) => printable(line.slice(0, MAX_SHOWN_LENGTH)));
  return lines.length > first.length ? [...first, `… ${lines.length - first.length} more`] : first;
}

/** The check for those who give none: a schedule must end as some order of running the actors one after another does. */
export class SerialOrders {
  private readonly known: SerialOrder[] = [];
  private readonly untried: Iterator<number[]>;
  private triedCount = 0;

  constructor(
    private readonly names: readonly string[],
    /** Gives no ending if an actor throws or does not finish. */
    private readonly play: (order: readonly number[]) => Promise<Ending | undefined>,
    private readonly limits: Set<string>,
  ) {
    this.untried = permutations([...names.keys()]);
  }

  /** Orders are run only as they are needed. */
  async judge(ending: Ending): Promise<Problem | undefined> {
    let nearest: { serial: SerialOrder; sides: string[][] } | undefined;
    for (let at = 0; at < this.known.length || (await this.learnNext()); at++) {
      const sides = differences(ending, this.known[at]);
      if (sides.flat().length === 0) return undefined;
      if (!nearest || sides.flat().length < nearest.sides.flat().length) nearest = { serial: this.known[at], sides };
    }
    if (this.triedCount > MAX_ORDERS) {
      this.limits.add(
        `A schedule matched none of the first ${MAX_ORDERS} serial orders, and was not judged. Give a check.`,
      );
    } else if (nearest === undefined) {
      this.limits.add('The actors do not finish one after another, so no result was judged. Give a check.');
    } else {
      const order = nearest.serial.order.map((index) => printable(this.names[index])).join(', then ');
      const table = drawTable(['this schedule', `nearest: ${order}`], [nearest.sides.map(shown)]);
      return problemOf('not-serial', `No order of running the actors one after another ends like this.\n\n${table}`);
    }
    return undefined;
  }

  private async learnNext(): Promise<boolean> {
    for (let next = this.untried.next(); !next.done && ++this.triedCount <= MAX_ORDERS; next = this.untried.next()) {
      const order = next.value;
      const ending = await this.play(order);
      const again = ending && (await this.play(order));
      if (ending === undefined || again === undefined) continue;
      const repeated = wordsOf(again);
      const fixed = new Set([...wordsOf(ending)].filter((word) => repeated.has(word)));
      this.known.push({ order, ending, fixed, masked: withoutIds(ending, fixed) });
      return true;
    }
    return false;
  }
}
