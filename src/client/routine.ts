import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Call } from './call.js';
import { checkKeys, isKey } from './checks.js';
import type { Link } from './drivers/driver.js';
import { type Lease, leaseOf } from './lease.js';
import type { Pool } from './pool.js';
import { readOnlyFormOf, rethrowScriptFailure } from './reads.js';
import { sendRequest } from './request.js';
import { sessionOf } from './session.js';
import { rethrowWithLuaStack, type SourceFile } from './traceback.js';
import type { Argument, CallOptions, Client, Key } from './types.js';

/** Lua code, or the file that holds it. */
export type Source = string | { file: string | URL };

export interface RoutineOptions<Result> {
  /** Turns the reply into the result of `run`. Without it, the result is the reply, and its type is `unknown`. */
  decode?(reply: unknown): Result;
  /** Running it twice does no harm, so it is sent again when its reply is lost. */
  idempotent?: boolean;
}

/** Options that vouch for the result's type. */
export type Decoding<Result> = { decode(reply: unknown): Result };

/** A script, or a function of a library. */
export interface Routine<Keys extends readonly Key[], Args extends readonly Argument[], Result> {
  /** Runs it through a client, or at once on the `conn` of a `transact` callback, where it may only read. */
  run(client: Client, keys: Keys, args: Args, options?: CallOptions): Promise<Result>;
  /** Queues it on the `multi` of a `transact` callback. Its reply is among the transaction's, not decoded. */
  queue(multi: object, keys: Keys, args: Args): void;
}

/** Sends one command that carries the routine's keys and arguments, such as `evalsha <sha>`. */
type Invoke = (command: string, target: string) => Promise<unknown>;

/** What differs between a script and a function. */
export interface Invoker {
  readonly file?: SourceFile;
  prepare?(link: Link, pool: Pool): Promise<void>;
  run(invoke: Invoke, link: Link): Promise<unknown>;
  /** Gives the command and its first argument, in a form that cannot fail inside EXEC for want of the code. */
  queued(lease: Lease): [command: string, target: string];
}

export function readSource(source: Source): { lua: string; file?: SourceFile } {
  const text = typeof source === 'string' ? source : readFileSync(source.file, 'utf8');
  if (typeof source === 'string' && /^[\w./\\:-]+\.lua$/.test(source)) {
    throw new TypeError(`"${source}" looks like a path, not Lua: pass { file: … } to read it`);
  }
  // Lua rejects a byte-order mark, and the server sees a #! line only at the very start.
  const lua = text.replace(/^\uFEFF/, '').replace(/^\s+(?=#!)/, '');
  if (typeof source === 'string') return { lua };
  const path = typeof source.file === 'string' ? resolve(source.file) : fileURLToPath(source.file);
  return { lua, file: { path, skippedLines: text.slice(0, text.length - lua.length).split('\n').length - 1 } };
}

function argumentText(argument: Argument): Key {
  if (isKey(argument)) return argument;
  if (typeof argument === 'number' || typeof argument === 'bigint') return String(argument);
  throw new TypeError(`Arguments must be strings, numbers, bigints or Buffers, not ${String(argument)}`);
}

function commandArguments(link: Link, target: string, keys: Key[], args: Key[]): Key[] {
  const prefixedKeys = keys.map((key) => link.keyArgument(key));
  return ([target, String(keys.length)] as Key[]).concat(prefixedKeys, args);
}

/** Runs a routine through a client, and repeats it after a lost reply only within `repeatableForMs`. */
export function runThroughClient(
  invoker: Invoker,
  client: Client,
  keys: Key[],
  args: Key[],
  options: CallOptions,
  repeatableForMs: number,
): Promise<unknown> {
  const call = new Call(sessionOf(client), keys, options);
  let usedLink: Link | undefined;
  const send = (link: Link): Promise<unknown> =>
    invoker.run((command, target) => {
      call.throwIfStopped();
      usedLink = link;
      if (call.askAddress !== undefined) link.sendAsking();
      return link.send(command, commandArguments(link, target, keys, args));
    }, link);
  return sendRequest(call, { prepare: invoker.prepare, send, repeatableForMs }).catch((error) =>
    rethrowWithLuaStack(error, usedLink, invoker.file),
  );
}

function runOnLease(invoker: Invoker, lease: Lease, keys: Key[], args: Key[]): Promise<unknown> {
  const { link } = lease;
  return invoker.run(async (command, target) => {
    const refusal = lease.admit(keys[0]);
    if (refusal) throw refusal;
    const reply = link.send(readOnlyFormOf(command) ?? command, commandArguments(link, target, keys, args));
    return reply.catch((error) => rethrowWithLuaStack(error, link, invoker.file)).catch(rethrowScriptFailure);
  }, link);
}

export function routineOf<Keys extends readonly Key[], Args extends readonly Argument[], Result>(
  invoker: Invoker,
  { decode, idempotent }: RoutineOptions<Result>,
): Routine<Keys, Args, Result> {
  return {
    async run(client: Client, keys: Keys, args: Args, options: CallOptions = {}): Promise<Result> {
      const lease = leaseOf(client);
      const keyList = checkKeys(keys);
      const texts = Array.from(args, argumentText);
      if (lease && !lease.isOver) await invoker.prepare?.(lease.link, lease.pool);
      const reply = await (lease
        ? runOnLease(invoker, lease, keyList, texts)
        : runThroughClient(invoker, client, keyList, texts, options, idempotent ? Number.POSITIVE_INFINITY : 0));
      return decode ? decode(reply) : (reply as Result);
    },

    queue(multi: object, keys: Keys, args: Args): void {
      const lease = leaseOf(multi);
      if (!lease || lease.isOver) throw new TypeError('queue takes the multi of a transact callback that is running');
      const [command, target] = invoker.queued(lease);
      lease.draft.queue(command, commandArguments(lease.link, target, checkKeys(keys), Array.from(args, argumentText)));
    },
  };
}
