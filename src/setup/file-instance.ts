import { Atomis } from '../embedded/atomis.js';
import type { OpenOptions } from '../embedded/types.js';
import { clientVariables } from '../node/net/client-variables.js';
import { trackClientSockets } from './client-sockets.js';
import { explainStalls } from './stalls.js';

/** What a runner's config may give under the name `atomis`. */
export type SetupOptions = Pick<OpenOptions, 'compat' | 'config'>;

/** The globals of a test file, which its fake timers replace. */
export type TestGlobals = typeof globalThis;

/**
 * Opens the instance of one test file, and makes it known there as `atomis` and by REDIS_URL. `timeOption` is the
 * runner's option that lets fake time pass by itself. Gives the function that ends it.
 */
export async function openForFile(
  globals: TestGlobals,
  options: SetupOptions | undefined,
  timeOption: string,
): Promise<() => Promise<void>> {
  const db = await Atomis.open({ clock: () => globals.Date.now(), clockCommand: true, ...options });
  const endpoint = await db.listen();
  const dropClients = trackClientSockets(endpoint.port);
  // Jest gives each file a copy of the environment, but its child processes inherit the real one.
  for (const { env } of [process, globals.process]) Object.assign(env, clientVariables(endpoint, db.engine.settings));
  globals.atomis = db;
  explainStalls(db.engine, globals, timeOption);
  return () => {
    dropClients();
    return db.close();
  };
}
