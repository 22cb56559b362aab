import type { Options } from './servers.js';

export interface Sample {
  perSecond: number;
  p99Ms?: number;
}

export interface Row {
  name: string;
  atomis: Sample;
  peer: Sample;
  ratio: number;
}

/** Runs about `count` operations. */
export type Run = (count: number) => Promise<Sample>;

export function median(values: number[]): number {
  const sorted = values.toSorted((first, second) => first - second);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const medianOf = (samples: Sample[]): Sample => ({
  perSecond: median(samples.map(({ perSecond }) => perSecond)),
  p99Ms: samples[0].p99Ms === undefined ? undefined : median(samples.map(({ p99Ms }) => p99Ms!)),
});

const describe = ({ perSecond, p99Ms }: Sample): string =>
  `${Math.round(perSecond).toLocaleString('en').padStart(10)}/s${p99Ms === undefined ? '' : ` p99 ${p99Ms.toFixed(2).padStart(6)} ms`}`;

/** Warms a side up, and gives the count that makes one run last about `seconds`. */
async function calibrate(run: Run, seconds: number, firstCount: number): Promise<number> {
  let count = firstCount;
  for (const share of [0.5, 1]) count = Math.ceil((await run(count)).perSecond * seconds * share);
  return count;
}

/** Alternates the two sides, and prints the ratio of their medians. Gives no row if `only` leaves it out. */
export async function compare(options: Options, name: string, sides: Run[], firstCount = 20_000): Promise<Row[]> {
  if (!options.only.test(name)) return [];
  const counts: number[] = [];
  for (const run of sides) counts.push(await calibrate(run, options.seconds, firstCount));
  const samples: Sample[][] = [[], []];
  for (let round = 0; round < options.rounds; round++) {
    for (const [side, run] of sides.entries()) samples[side].push(await run(counts[side]));
  }
  const [atomis, peer] = samples.map(medianOf);
  const ratio = atomis.perSecond / peer.perSecond;
  console.log(`${name.padEnd(40)} Atomis ${describe(atomis)}   peer ${describe(peer)}   ${ratio.toFixed(2)}x`);
  return [{ name, atomis, peer, ratio }];
}

export function printGeometricMean(name: string, rows: Row[]): void {
  if (rows.length < 2) return;
  const mean = Math.exp(rows.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / rows.length);
  console.log(
    `${name}: geometric mean ${mean.toFixed(2)}x, lowest ${Math.min(...rows.map((row) => row.ratio)).toFixed(2)}x`,
  );
}
