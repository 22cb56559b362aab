import type { Atomis } from '../embedded/atomis.js';

/** What can go wrong at a command, besides its order. */
export type FaultKind = 'cut' | 'lost-reply' | 'script-flush' | 'early-expiry' | 'slow-reply';

export type Actors<Client> = Record<string, (client: Client) => unknown>;

/** What each actor returned, by name. */
export type Outcomes<Cast extends Actors<never>> = { [Name in keyof Cast]: Awaited<ReturnType<Cast[Name]>> };

export interface Progress {
  schedules: number;
  elapsedMs: number;
  phase: 'searching' | 'sampling' | 'shrinking';
}

export interface ExploreOptions<Client, Cast extends Actors<Client> = Actors<Client>> {
  /** Gives a real client for this URL. It is called for each actor, and for `setup` and `check`, and may give one for all. */
  connect?(url: string): Client | PromiseLike<Client>;
  /** In place of `connect`: takes over the clients of this instance. `setup` and `check` get a `db.connect()`. */
  on?: Atomis;
  /** Runs before each schedule, on an empty server, or on a copy of the data of `on`. */
  setup?(client: Client): unknown;
  /** They start together. */
  actors: Cast & Actors<Client>;
  /**
   * Runs after each schedule, and throws (or returns false) if the result is wrong. Without it, a schedule must
   * end as some order of running the actors one after another does.
   */
  check?(client: Client, outcomes: Outcomes<Cast>): unknown;
  /** Closes what `connect` gave. ioredis and node-redis need none. */
  close?(client: Client): unknown;
  /** The faults to try at each command; `true` is all five. */
  faults?: boolean | readonly FaultKind[];
  /** How many faults one schedule may have. Default 1. */
  maxFaults?: number;
  /** The systematic search gives way to sampling after this many schedules. Default 20,000. */
  maxSchedules?: number;
  /** Or after this time. Sampling then gets a quarter as long again. Default 60,000. */
  maxTimeMs?: number;
  /** How many random schedules to try if the search was not exhaustive. Default 500. */
  samples?: number;
  /** Decides the samples. Default 1. */
  seed?: number;
  /** Runs only this schedule, as a failure gave it. */
  replay?: string;
  /** A schedule with more steps than this never ends. Default 5,000. */
  maxSteps?: number;
  /** How long to wait for something other than the server or a timer. Default 2,000. */
  stallMs?: number;
  /** Lets even short arguments, and their number, differ from run to run. Random ids and times need no option. */
  varyingValues?: boolean;
  /** `false` also tries the orders that cannot differ on the server, for actors that share variables. */
  reduce?: boolean;
  /** Keeps no command waiting while another actor sleeps, so a lock's holder is not starved through a rival's retries. */
  fair?: boolean;
  /** Called every two seconds. By default, a line goes to standard error. */
  onProgress?(progress: Progress): void;
}

export type FailureKind =
  'check' | 'not-serial' | 'actor-threw' | 'deadlock' | 'never-ends' | 'not-repeatable' | 'unscheduled';

export interface Failure {
  kind: FailureKind;
  /** What `check` or the actor threw, or a description of what went wrong. */
  error: Error;
  /** A table of the steps, for a terminal. */
  timeline: string;
  /** Pass it as `replay`. */
  schedule: string;
  /** How often the schedule changes from one actor to another. */
  switches: number;
  /** The actor that this schedule keeps waiting through a rival's retries, if no fair schedule was seen to fail. */
  starved?: string;
}

interface Coverage {
  /** Nothing was left out: every order that can make a difference was tried, and passed. */
  exhaustive: boolean;
  /** Why it is not exhaustive, and what was covered all the same, in sentences. Empty if it is exhaustive. */
  limits: string[];
  /** How many were run. */
  schedules: number;
}

export interface Passed extends Coverage {
  ok: true;
  failure?: undefined;
}

export interface Failed extends Coverage {
  ok: false;
  exhaustive: false;
  failure: Failure;
}

export type ExploreResult = Passed | Failed;
