import type { Connection } from '../embedded/connection.js';
import { RUNTIME } from '../node/net/runtime.js';
import { Exploration } from './exploration.js';
import { counterpartFor } from './own-copy.js';
import { settingsFrom } from './settings.js';
import type { Actors, ExploreOptions, ExploreResult, Failure, Passed } from './types.js';

/** What `assertNoRaces` throws. Its message is the timeline, and its `cause` what the check or the actor threw. */
export class RaceError extends Error {
  override readonly name = 'RaceError';
  readonly schedule: string;

  constructor({ timeline, error, schedule }: Failure) {
    super(timeline, { cause: error });
    this.schedule = schedule;
  }
}

/**
 * Runs the actors against a server of its own, in every order of their commands that can make a difference.
 *
 * @example
 * const { ok, failure } = await explore({
 *   connect: (url) => new Redis(url),
 *   setup: (redis) => redis.set('stock', 1),
 *   actors: { A: buy, B: buy },
 *   check: async (redis) => assert.equal(await redis.get('stock'), '0'),
 * });
 */
export async function explore<Client = Connection, Cast extends Actors<Client> = Actors<Client>>(
  options: ExploreOptions<Client, Cast>,
): Promise<ExploreResult> {
  if (RUNTIME !== 'Node') throw new Error(`explore needs Node: ${RUNTIME} does not show when an actor is at rest`);
  const counterpart = counterpartFor(options?.on, 'explore', explore);
  if (counterpart) return counterpart(options);
  return new Exploration(settingsFrom(options as ExploreOptions<unknown>)).complete();
}

/** Like `explore`, but a failure rejects with a `RaceError`, which any test runner prints as the timeline. */
export async function assertNoRaces<Client = Connection, Cast extends Actors<Client> = Actors<Client>>(
  options: ExploreOptions<Client, Cast>,
): Promise<Passed> {
  const result = await explore(options);
  if (!result.ok) throw new RaceError(result.failure);
  return result;
}
