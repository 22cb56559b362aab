import type { Options } from './servers.js';

export interface Sample {
  perSecond: number;
  p99Ms?: number;
  /** The processor time of one operation: the server's, in all of its threads, and the load's. */
  cpuUs?: number;
  loadCpuUs?: number;
}

export interface Row {
  name: string;
  atomis: Sample;
  peer: Sample;
  ratio: number;
}

/** Runs about `count` operations. */
export type Run = (count: number) => Promise<Sample>;

export interface Side {
  readonly name: string;
  readonly run: Run;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((first, second) => first - second);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const medianOf = (samples: Sample[]): Sample =>
  Object.fromEntries(
    (Object.keys(samples[0]) as (keyof Sample)[]).map((figure) => [
      figure,
      median(samples.map((each) => each[figure]!)),
    ]),
  ) as unknown as Sample;

function describe({ perSecond, p99Ms, cpuUs }: Sample): string {
  const rate = `${Math.round(perSecond).toLocaleString('en').padStart(9)}/s`;
  return cpuUs === undefined
    ? rate
    : `${rate} ${cpuUs.toFixed(2).padStart(5)} µs, p99 ${p99Ms!.toFixed(1).padStart(4)} ms`;
}

/** Warms a side up for three times as long as a run, and gives the count that makes one run last about `seconds`. */
async function calibrate(run: Run, seconds: number, firstCount: number): Promise<number> {
  let count = firstCount;
  for (const endMs = performance.now() + seconds * 3000; performance.now() < endMs; ) {
    count = Math.ceil((await run(count)).perSecond * seconds * 0.5);
  }
  return count * 2;
}

/**
 * Gives the sides turns, and prints the ratio of the first one's median to the best of the others'. Gives no row if
 * `only` leaves it out.
 */
export async function compare(
  options: Options,
  name: string,
  sides: Side[],
  { firstCount = 20_000, byLatency = false } = {},
): Promise<Row[]> {
  if (!options.only.test(name)) return [];
  const counts: number[] = [];
  for (const { run } of sides) counts.push(await calibrate(run, options.seconds, firstCount));
  const samples: Sample[][] = sides.map(() => []);
  for (let round = 0; round < options.rounds; round++) {
    for (const [side, { run }] of sides.entries()) samples[side].push(await run(counts[side]));
  }
  const [atomis, ...peers] = samples.map((each, side) => ({ ...medianOf(each), name: sides[side].name }));
  const merit = ({ perSecond, p99Ms }: Sample): number => (byLatency ? 1 / p99Ms! : perSecond);
  const [peer = atomis] = peers.sort((left, right) => merit(right) - merit(left));
  const ratio = merit(atomis) / merit(peer);
  const load = peer.loadCpuUs === undefined ? '' : `  load ${peer.loadCpuUs.toFixed(2)} µs`;
  console.log(
    `${name.padEnd(46)} ${ratio.toFixed(2).padStart(5)}x ${describe(atomis)}  ${peer.name.padStart(8)} ${describe(peer)}${load}`,
  );
  return [{ name, atomis, peer, ratio }];
}

export function printGeometricMean(name: string, rows: Row[]): void {
  if (rows.length < 2) return;
  const mean = Math.exp(rows.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / rows.length);
  console.log(
    `${name}: geometric mean ${mean.toFixed(2)}x, lowest ${Math.min(...rows.map((row) => row.ratio)).toFixed(2)}x`,
  );
}
