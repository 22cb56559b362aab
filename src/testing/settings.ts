import type { ExploreOptions, FaultKind, Progress } from './types.js';

export const FAULT_KINDS: readonly FaultKind[] = ['cut', 'lost-reply', 'script-flush', 'early-expiry', 'slow-reply'];
/** A schedule names each actor by a letter. */
export const MAX_ACTORS = 26;

const DEFAULTS = {
  setup: (): void => {},
  check: undefined,
  on: undefined,
  close: closeClient,
  faults: false,
  maxFaults: 1,
  maxSchedules: 20_000,
  maxTimeMs: 60_000,
  samples: 500,
  seed: 1,
  replay: undefined,
  maxSteps: 5000,
  stallMs: 2000,
  varyingValues: false,
  reduce: true,
  fair: false,
  onProgress: printProgress,
};

export type Settings = Required<Omit<ExploreOptions<unknown>, 'faults' | 'replay' | 'check' | 'on'>> & {
  check: ExploreOptions<unknown>['check'];
  on: ExploreOptions<unknown>['on'];
  faults: readonly FaultKind[];
  replay: string | undefined;
};

function printProgress({ schedules, elapsedMs, phase }: Progress): void {
  process.stderr.write(`atomis: ${phase}, ${schedules} schedules in ${Math.round(elapsedMs / 1000)} s\n`);
}

function closeClient(client: unknown): unknown {
  const { destroy, disconnect, close, quit } = Object(client);
  return (destroy ?? disconnect ?? close ?? quit)?.call(client);
}

export function checkCount(name: string, value: number, least: number): number {
  if ((Number.isInteger(value) || value === Number.POSITIVE_INFINITY) && value >= least) return value;
  throw new RangeError(`${name} must be a whole number from ${least} up, not ${String(value)}`);
}

function faultsFrom(faults: boolean | readonly FaultKind[]): readonly FaultKind[] {
  if (typeof faults === 'boolean') return faults ? FAULT_KINDS : [];
  if (Array.isArray(faults) && faults.every((kind) => FAULT_KINDS.includes(kind))) return faults;
  throw new TypeError(`faults must be true, false or a list of: ${FAULT_KINDS.join(', ')}`);
}

export function settingsFrom(options: ExploreOptions<unknown>): Settings {
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  const known = ['connect', 'actors', ...Object.keys(DEFAULTS)];
  // A misspelt `check` would pass everything.
  const unknown = given.find(([name]) => !known.includes(name));
  if (unknown) throw new TypeError(`Unknown option '${unknown[0]}': explore takes ${known.join(', ')}`);
  const merged = { ...DEFAULTS, ...Object.fromEntries(given) } as unknown as Settings;
  const { on } = merged;
  if (on !== undefined && on?.engine?.isClosed !== false)
    throw new TypeError('on takes an open instance from Atomis.open');
  if (on !== undefined && options.connect === undefined) {
    let connection: unknown;
    merged.connect = (): unknown => (connection ??= on.connect());
  } else if (on !== undefined && options.close === undefined) merged.close = (): void => {};
  if (merged.connect === undefined) throw new TypeError('Give connect, a function from a URL to a client, or on: db');
  for (const name of ['connect', 'setup', 'check', 'close', 'onProgress'] as const) {
    if (merged[name] !== undefined && typeof merged[name] !== 'function')
      throw new TypeError(`${name} must be a function`);
  }
  const actors = Object.values(merged.actors ?? {});
  if (actors.length === 0 || actors.length > MAX_ACTORS || actors.some((actor) => typeof actor !== 'function')) {
    throw new TypeError(`actors must hold from 1 to ${MAX_ACTORS} functions, as in { A: buy, B: buy }`);
  }
  for (const name of ['maxFaults', 'maxSchedules', 'maxTimeMs', 'samples'] as const) checkCount(name, merged[name], 0);
  for (const name of ['maxSteps', 'stallMs'] as const) checkCount(name, merged[name], 1);
  if (!Number.isSafeInteger(merged.seed)) throw new RangeError('seed must be a whole number');
  if (typeof (merged.replay ?? '') !== 'string') throw new TypeError('replay must be the schedule of a failure');
  return { ...merged, faults: faultsFrom(merged.faults) };
}
