import { createHash } from 'node:crypto';
import { reasonOf } from '../support/async.js';
import {
  type Decoding,
  type Invoker,
  type Routine,
  type RoutineOptions,
  readSource,
  routineOf,
  type Source,
} from './routine.js';
import type { SourceFile } from './traceback.js';
import type { Argument, Key } from './types.js';

/**
 * The clients' own script handling is not used: ioredis resends a script whose reply was lost and queues a bare
 * SHA inside MULTI, and node-redis takes scripts only when a client is created.
 */
export function scriptInvoker(lua: string, file?: SourceFile): Invoker {
  const sha = createHash('sha1').update(lua).digest('hex');
  return {
    file,
    run: (invoke) =>
      invoke('evalsha', sha).catch((error: unknown) => {
        if (!reasonOf(error).startsWith('NOSCRIPT No matching script')) throw error;
        return invoke('eval', lua);
      }),
    queued: () => ['eval', lua],
  };
}

/**
 * Defines a script that works on any client, and that survives a flushed cache and a failover.
 *
 * @example
 * const add = defineScript<[counter: string], [amount: number], number>(
 *   "return redis.call('INCRBY', KEYS[1], ARGV[1])",
 *   { decode: Number },
 * );
 * const total = await add.run(redis, ['visits'], [5]);
 */
export function defineScript<
  Keys extends readonly Key[] = readonly Key[],
  Args extends readonly Argument[] = readonly Argument[],
  Result = unknown,
>(source: Source, options: RoutineOptions<Result> & Decoding<Result>): Routine<Keys, Args, Result>;
export function defineScript<
  Keys extends readonly Key[] = readonly Key[],
  Args extends readonly Argument[] = readonly Argument[],
>(source: Source, options?: RoutineOptions<unknown>): Routine<Keys, Args, unknown>;
export function defineScript(
  source: Source,
  options: RoutineOptions<unknown> = {},
): Routine<Key[], Argument[], unknown> {
  const { lua, file } = readSource(source);
  return routineOf(scriptInvoker(lua, file), options);
}
