import { ignore, reasonOf } from '../support/async.js';
import type { Call } from './call.js';
import { type Draft, type Link, LinkError } from './drivers/driver.js';
import { CrossSlotError, OutcomeUnknownError, PartialCommitError, RolledBackError } from './errors.js';
import { Lease } from './lease.js';
import type { Pool } from './pool.js';
import { isFromReplica, MigrationError, redirectOf } from './replies.js';
import type { Key } from './types.js';

type Work = (conn: never, multi: never) => unknown;

export interface Plan {
  client: object;
  keys: readonly Key[];
  work: Work;
  isAtomic: boolean;
}

const ROLLED_BACK = /^EXECABORT Transaction rolled back: command (\d+) \((.*?)\) failed: (.*)$/s;
const NO_ATOMIC_EXEC = /^EXECABORT .*wrong number of arguments for 'exec'/;

function explainAtomicFailure(error: unknown): unknown {
  const [, position, command, message] = ROLLED_BACK.exec(reasonOf(error)) ?? [];
  if (position) return new RolledBackError({ index: Number(position) - 1, command, error: new Error(message) });
  if (!NO_ATOMIC_EXEC.test(reasonOf(error))) return error;
  return new Error('The atomic option needs Atomis: this server cannot roll back, and ran nothing', { cause: error });
}

const isError = (reply: unknown): boolean => reply instanceof Error;

/** One try on one link: WATCH, the callback, then MULTI and EXEC. */
export class Attempt {
  hasRunCallback = false;
  value: unknown = undefined;
  private readonly isImporting: boolean;

  constructor(
    private readonly call: Call,
    private readonly pool: Pool,
    private readonly link: Link,
    private readonly plan: Plan,
  ) {
    this.isImporting = call.askAddress !== undefined;
  }

  /** Gives the replies, or null for a conflict. However it ends, the link has no watch left or is retired. */
  async run(): Promise<unknown[] | null> {
    const { call, link, plan } = this;
    let draft: Draft | undefined;
    try {
      if (plan.keys.length > 0) {
        if (this.isImporting) link.sendAsking();
        await call.until(link.send('watch', this.keyArguments()));
      }
      call.throwIfStopped();
      const lease = new Lease(this.pool, link, link.draft(plan.client), plan.keys, this.isImporting);
      await this.runCallback(lease);
      if (lease.preparations) for (const prepare of lease.preparations.values()) await call.until(prepare());
      call.throwIfStopped();
      if (!link.isOpen) throw new Error('The connection was lost before EXEC');
      draft = lease.draft;
      return this.check(await call.untilReply(this.commit(draft)), draft);
    } catch (error) {
      const failure = draft ? this.explainCommitFailure(error, draft) : this.explainEarlyFailure(error);
      await this.cleanUp(error);
      throw failure;
    }
  }

  private keyArguments(): Key[] {
    return this.plan.keys.map((key) => this.link.keyArgument(key));
  }

  private async runCallback(lease: Lease): Promise<void> {
    const { session } = this.call;
    this.hasRunCallback = true;
    session.callbacksRunning++;
    try {
      this.value = await this.call.until(this.plan.work(lease.conn as never, lease.draft.multi as never));
    } catch (error) {
      throw lease.obstacle ?? error;
    } finally {
      session.callbacksRunning--;
      lease.isOver = true;
      lease.draft.seal();
    }
    if (lease.obstacle) throw lease.obstacle;
  }

  private commit(draft: Draft): Promise<unknown[] | null> {
    if (this.isImporting) {
      // Naming the watched keys makes the node refuse the transaction if it also uses a key that has not arrived.
      draft.queue('exists', this.keyArguments());
      this.link.sendAsking();
    }
    return draft.commit(this.plan.isAtomic);
  }

  private check(replies: unknown[] | null, draft: Draft): unknown[] | null {
    if (this.isImporting) replies?.pop();
    if (replies?.some(isError)) throw new PartialCommitError(draft.commands(), replies, this.value);
    return replies;
  }

  /** For a failure that is known to have committed nothing. */
  private explainEarlyFailure(error: unknown): unknown {
    const { call, link, plan } = this;
    // If it came from a nested call, a rerun would be a resend.
    if (error instanceof OutcomeUnknownError) return error;
    if (!link.isOpen) return new LinkError(error);
    const redirect = this.hasRunCallback && call.session.driver.isCluster ? redirectOf(error) : undefined;
    if (!redirect) return error;
    if (plan.keys.length > 0 && redirect.slot !== call.slot) {
      return new CrossSlotError(`The watched keys are in slot ${call.slot}, but slot ${redirect.slot} was used too`);
    }
    // Only an ASK in answer to WATCH may be followed: this one may be about another key, with ours still here.
    return redirect.isAsk ? new MigrationError() : error;
  }

  private explainCommitFailure(error: unknown, draft: Draft): unknown {
    if (error instanceof PartialCommitError) return error;
    if (!this.link.isUnanswered(error) && !this.call.isStopReason(error)) {
      return this.explainEarlyFailure(this.plan.isAtomic ? explainAtomicFailure(error) : error);
    }
    const isHarmless = draft.wasNotSent(error) || draft.commands().length === 0;
    return isHarmless ? new LinkError(error) : new OutcomeUnknownError(error);
  }

  private async cleanUp(error: unknown): Promise<void> {
    const { call, link } = this;
    // Commands may still be pending on a link whose call was stopped. A replica's link may reconnect to a primary.
    if (call.isStopped || link.isUnanswered(error) || isFromReplica(error)) link.retire();
    else await call.until(link.send('unwatch', [])).then(ignore, () => link.retire());
  }
}
