import { ignore } from '../support/async.js';
import { Attempt, type Plan } from './attempt.js';
import { Call } from './call.js';
import { checkKeys, checkWholeNumber } from './checks.js';
import { type Link, LinkError } from './drivers/driver.js';
import { ConflictError, OutcomeUnknownError, PartialCommitError, UnavailableError } from './errors.js';
import type { Pool } from './pool.js';
import { fieldsOf } from './replies.js';
import { sessionOf } from './session.js';
import { Turn } from './turns.js';
import type { Client, ConflictReason, ConnectionOf, Key, MultiOf, TransactOptions, TransactResult } from './types.js';

const DEFAULT_MAX_ATTEMPTS = 100;
const LONGEST_CONFLICT_PAUSE_MS = 50;
/** How long a turn lasts while others wait. It doubles each time that losing the turn cost the call a conflict. */
const FIRST_PATIENCE_MS = 1000;
const MAX_LOST_TURNS = 3;

async function askWhy(link: Link): Promise<ConflictReason | undefined> {
  // Any other server answers with an error.
  const fields = fieldsOf(await link.send('atomis', ['WHY']).catch(ignore));
  if (!fields.has('cause')) return undefined;
  const text = (name: string): string | null => (fields.get(name) as string | null) ?? null;
  const number = (name: string): number | null => (text(name) === null ? null : Number(text(name)));
  return {
    cause: text('cause') as ConflictReason['cause'],
    key: text('key'),
    db: number('db'),
    command: text('command'),
    clientId: number('client-id'),
    clientName: text('client-name'),
    clientAddress: text('client-addr'),
    script: text('script'),
    watchedMs: number('watched-ms'),
  };
}

function describeReason({ cause, key, command, clientId, clientName }: ConflictReason): string {
  const author = clientId === null ? '' : ` from client ${clientName || clientId}`;
  return ` Last cause: ${cause}${key === null ? '' : ` of "${key}"`}${command ? ` by ${command}` : ''}${author}.`;
}

/** Tries a plan until it commits or a bound is reached. */
class Transaction {
  private runs = 0;
  private failedRuns = 0;
  private lostTurns = 0;
  private readonly mayBeNested: boolean;

  constructor(
    private readonly call: Call,
    private readonly plan: Plan,
    private readonly maxAttempts: number,
  ) {
    this.mayBeNested = call.session.callbacksRunning > 0;
  }

  async complete(): Promise<TransactResult<unknown>> {
    const { call } = this;
    try {
      for (;;) {
        let result: TransactResult<unknown> | undefined;
        try {
          result = await this.takeTurn();
        } catch (error) {
          if (error instanceof OutcomeUnknownError || error instanceof PartialCommitError) throw error;
          await call.recover(error);
          continue;
        }
        if (result) return result;
        call.forgetSetbacks();
        await call.backOff(this.failedRuns, LONGEST_CONFLICT_PAUSE_MS);
      }
    } finally {
      call.end();
    }
  }

  /** Gives undefined for a conflict that is worth another try. */
  private async takeTurn(): Promise<TransactResult<unknown> | undefined> {
    const { call, plan } = this;
    const turn = new Turn(call.session.lastInLine, plan.keys, FIRST_PATIENCE_MS * 2 ** this.lostTurns);
    let pool: Pool | undefined;
    let link: Link | undefined;
    let attempt: Attempt | undefined;
    try {
      if (turn.started) await call.until(turn.started);
      pool = call.pool();
      link = pool.borrowIdle() ?? (await this.waitForLink(pool));
      const hadTurn = !turn.isOver;
      attempt = new Attempt(call, pool, link, plan);
      const replies = await attempt.run();
      if (replies) return { value: attempt.value, replies, attempts: this.runs + 1 };
      if (hadTurn && turn.isOver) this.lostTurns++;
      if (++this.failedRuns < this.maxAttempts && this.lostTurns < MAX_LOST_TURNS) return undefined;
      throw this.conflictError(await call.until(askWhy(link)));
    } catch (error) {
      if (!(error instanceof LinkError && attempt?.hasRunCallback) || ++this.failedRuns < this.maxAttempts) throw error;
      throw new UnavailableError(`Gave up after ${this.runs + 1} attempts: ${error.message}`, { cause: error.cause });
    } finally {
      if (attempt?.hasRunCallback) this.runs++;
      if (link) pool!.giveBack(link);
      turn.end();
    }
  }

  private async waitForLink(pool: Pool): Promise<Link> {
    const borrowing = pool.borrow(this.mayBeNested);
    try {
      return await this.call.until(borrowing);
    } catch (error) {
      borrowing.then((link) => pool.giveBack(link), ignore);
      throw error;
    }
  }

  private conflictError(reason: ConflictReason | undefined): ConflictError {
    const attempts = this.runs + 1;
    const hint =
      this.lostTurns < MAX_LOST_TURNS
        ? ''
        : ' The callback takes seconds while others wait, or calls transact on its own keys.';
    const message = `Gave up after ${attempts} attempts: the watched keys kept changing.${hint}`;
    return new ConflictError(message + (reason ? describeReason(reason) : ''), attempts, reason);
  }
}

/**
 * Watches `keys`, runs `work`, and commits what it queued on `multi` if none of the keys changed meanwhile.
 * Otherwise `work` runs again, so it should read through `conn`, write through `multi`, and do nothing else.
 *
 * @example
 * const { value: isSold } = await transact(redis, ['stock'], async (conn, multi) => {
 *   if (Number(await conn.get('stock')) < 1) return false;
 *   multi.decr('stock');
 *   return true;
 * });
 */
export async function transact<C extends Client, Value>(
  client: C,
  keys: Key | readonly Key[],
  work: (conn: ConnectionOf<C>, multi: MultiOf<C>) => Value | Promise<Value>,
  options: TransactOptions = {},
): Promise<TransactResult<Value>> {
  if (typeof work !== 'function') throw new TypeError('transact takes a client, the keys to watch and a callback');
  const maxAttempts = checkWholeNumber('maxAttempts', options.maxAttempts ?? DEFAULT_MAX_ATTEMPTS, 1);
  const plan = { client, keys: checkKeys(keys), work, isAtomic: options.atomic === true };
  const call = new Call(sessionOf(client), plan.keys, options);
  return (await new Transaction(call, plan, maxAttempts).complete()) as TransactResult<Value>;
}
