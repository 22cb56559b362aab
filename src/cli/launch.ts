import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import { MB } from '../config/kinds.js';
import { machineMemoryBytes, RUNTIME_MB } from '../node/instance/memory.js';
import { RUNTIME } from '../node/net/runtime.js';
import type { Configuration } from './configuration.js';

/** Each request's short-lived objects die here. Twice this stays resident, and a collection takes longer in more. */
const LARGEST_SEMI_SPACE_MB = 8;
/** A request passes through many small functions, more than V8 inlines by default. */
const INLINING_FLAGS = [
  '--max-inlined-bytecode-size=800',
  '--max-inlined-bytecode-size-small=80',
  '--max-inlined-bytecode-size-cumulative=3000',
];

export interface ServerThreadData {
  readonly configuration: Configuration;
  readonly control: MessagePort;
}

export async function serveHere({ configuration, control }: ServerThreadData): Promise<void> {
  const { serve } = await import('./serve.js');
  await serve(configuration, control);
}

/** The main thread's heap is fixed, at 4 GB or less, before any code runs. That of a new thread can be any size. */
async function serveInThread(entry: URL, workerData: ServerThreadData): Promise<void> {
  const machineMb = machineMemoryBytes() / MB;
  const semiSpaceMb = Math.min(LARGEST_SEMI_SPACE_MB, 2 ** Math.floor(Math.log2(machineMb / 32)));
  // The young generation is two semi-spaces, and as much again for large objects.
  const maxYoungGenerationSizeMb = 3 * semiSpaceMb;
  const maxOldGenerationSizeMb = Math.floor(Math.max(machineMb - maxYoungGenerationSizeMb - RUNTIME_MB, machineMb / 4));
  const resourceLimits = { maxOldGenerationSizeMb, maxYoungGenerationSizeMb };
  for (const flag of INLINING_FLAGS) setFlagsFromString(flag);
  setFlagsFromString(`--min-semi-space-size=${semiSpaceMb}`);
  await once(new Worker(entry, { workerData, transferList: [workerData.control], resourceLimits }), 'exit');
}

/** Runs the server in this process until it has shut down. `entry` is the module that calls `serveHere` in a thread. */
export async function launch(entry: URL, configuration: Configuration, onReady: () => void): Promise<void> {
  process.chdir(configuration.settings.dir);
  const { port1: server, port2: control } = new MessageChannel();
  server.once('message', onReady);
  // A signal that comes while the data is loading waits in the channel.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => server.postMessage(signal));
  }
  // Somebody who gives options to Node, such as a loader, a debugger or a heap size, means them for the server.
  await (process.execArgv.length > 0 || RUNTIME !== 'Node'
    ? serveHere({ configuration, control })
    : serveInThread(entry, { configuration, control }));
}
