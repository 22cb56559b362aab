import { reasonOf } from '../support/async.js';
import { SLOT_COUNT } from '../support/slots.js';
import { Call } from './call.js';
import type { Link } from './drivers/driver.js';
import type { Pool } from './pool.js';
import { fieldsOf } from './replies.js';
import { sendRequest } from './request.js';
import {
  type Decoding,
  type Invoker,
  type Routine,
  type RoutineOptions,
  readSource,
  routineOf,
  type Source,
} from './routine.js';
import { type Session, sessionOf } from './session.js';
import type { SourceFile } from './traceback.js';
import type { Argument, CallOptions, Client, Key } from './types.js';

export interface FunctionOptions<Result> extends RoutineOptions<Result> {
  /** Calls it with FCALL_RO, which a replica accepts for a `no-writes` function. */
  readOnly?: boolean;
}

export interface Library {
  readonly name: string;
  /** Loads the library on every primary that lacks it or has other code under its name. */
  load(client: Client, options?: CallOptions): Promise<void>;
  /** A function that the library registers. Calling it loads the library where it is needed. */
  function<
    Keys extends readonly Key[] = readonly Key[],
    Args extends readonly Argument[] = readonly Argument[],
    Result = unknown,
  >(name: string, options: FunctionOptions<Result> & Decoding<Result>): Routine<Keys, Args, Result>;
  function<Keys extends readonly Key[] = readonly Key[], Args extends readonly Argument[] = readonly Argument[]>(
    name: string,
    options?: FunctionOptions<unknown>,
  ): Routine<Keys, Args, unknown>;
}

/** A user who may call functions but not manage them relies on what somebody else has loaded. */
function ignoreNoPermission(error: unknown): void {
  if (!reasonOf(error).startsWith('NOPERM ')) throw error;
}

/** One slot of each primary, once the client knows who serves any. */
async function slotOfEachPrimary(session: Session, options: CallOptions): Promise<number[]> {
  if (!session.driver.isCluster) return [0];
  const ping = { send: (link: Link) => link.send('ping', []), repeatableForMs: Number.POSITIVE_INFINITY };
  await sendRequest(new Call(session, [], options), ping);
  const slots = new Map<string | undefined, number>();
  for (let slot = 0; slot < SLOT_COUNT; slot++) slots.set(session.driver.addressOf(slot), slot);
  slots.delete(undefined);
  return Array.from(slots.values());
}

class FunctionLibrary implements Library {
  readonly name: string;

  constructor(
    private readonly lua: string,
    private readonly file: SourceFile | undefined,
  ) {
    const name = /^#!\S+[ \t]+name=["']?(\w+)/i.exec(lua)?.[1];
    if (name === undefined) throw new TypeError('A library must start with a line such as "#!lua name=mylib"');
    this.name = name;
  }

  async load(client: Client, options: CallOptions = {}): Promise<void> {
    const session = sessionOf(client);
    const request = { send: (link: Link) => this.install(link), repeatableForMs: Number.POSITIVE_INFINITY };
    const loads = (await slotOfEachPrimary(session, options)).map((slot) => {
      const call = new Call(session, [], options);
      call.slot = slot;
      return sendRequest(call, request);
    });
    await Promise.all(loads);
  }

  function<Keys extends readonly Key[], Args extends readonly Argument[], Result>(
    name: string,
    options: FunctionOptions<Result> = {},
  ): Routine<Keys, Args, Result> {
    const command = options.readOnly ? 'fcall_ro' : 'fcall';
    const invoker: Invoker = {
      file: this.file,
      prepare: (link, pool) => this.installOnce(link, pool),
      run: (invoke, link) =>
        invoke(command, name).catch(async (error: unknown) => {
          if (reasonOf(error) !== 'ERR Function not found') throw error;
          await this.install(link);
          return invoke(command, name);
        }),
      queued: (lease) => {
        lease.preparations ??= new Map();
        lease.preparations.set(this, () => this.install(lease.link).catch(ignoreNoPermission));
        return [command, name];
      },
    };
    return routineOf(invoker, options);
  }

  private async install(link: Link): Promise<void> {
    const libraries = (await link.send('function', ['LIST', 'LIBRARYNAME', this.name, 'WITHCODE'])) as unknown[];
    if (libraries.some((library) => fieldsOf(library).get('library_code') === this.lua)) return;
    await link.send('function', ['LOAD', 'REPLACE', this.lua]);
  }

  /** An older version would answer FCALL without complaint, so the code is compared before the first call. */
  private installOnce(link: Link, pool: Pool): Promise<void> {
    let check = pool.checkedLibraries.get(this);
    if (!check) {
      check = this.install(link).catch(ignoreNoPermission);
      check.catch(() => pool.checkedLibraries.delete(this));
      pool.checkedLibraries.set(this, check);
    }
    return check;
  }
}

/**
 * Defines a function library, whose source starts with `#!lua name=…`.
 *
 * @example
 * const counters = defineLibrary({ file: 'counters.lua' });
 * const bump = counters.function<[counter: string], [], number>('bump', { decode: Number });
 * await bump.run(redis, ['visits'], []);
 */
export function defineLibrary(source: Source): Library {
  const { lua, file } = readSource(source);
  return new FunctionLibrary(lua, file);
}
