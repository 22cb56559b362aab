import type { Call } from './call.js';
import { type Link, LinkError } from './drivers/driver.js';
import { OutcomeUnknownError } from './errors.js';
import type { Pool } from './pool.js';
import { isFromReplica } from './replies.js';

/** Something to be sent on a pool's shared link. */
export interface Request<Reply> {
  /** A step that is safe to repeat, taken first. */
  prepare?(link: Link, pool: Pool): Promise<void>;
  send(link: Link): Promise<Reply>;
  /** For how long after it is first sent the request may be repeated without being applied twice. */
  repeatableForMs: number;
}

/** Sends a request to the node that serves the call's slot, following moves and failovers. Ends the call. */
export async function sendRequest<Reply>(call: Call, request: Request<Reply>): Promise<Reply> {
  /** Set once a try has gone unanswered: from then on, no failure can claim that nothing was applied. */
  let unanswered: { error: unknown; repeatUntilMs: number } | undefined;

  async function sendOn(link: Link, pool: Pool): Promise<Reply> {
    let sentAtMs: number | undefined;
    link.retain();
    try {
      if (request.prepare) await call.until(request.prepare(link, pool));
      call.throwIfStopped();
      if (!link.isOpen) throw new Error('The connection was lost');
      if (unanswered && performance.now() >= unanswered.repeatUntilMs) throw unanswered.error;
      sentAtMs = performance.now();
      return await call.untilReply(request.send(link));
    } catch (error) {
      const isUnanswered = link.isUnanswered(error);
      if (isUnanswered || isFromReplica(error)) link.retire();
      if (sentAtMs === undefined || !(isUnanswered || call.isStopReason(error))) {
        throw isUnanswered ? new LinkError(error) : error;
      }
      unanswered ??= { error, repeatUntilMs: sentAtMs + request.repeatableForMs };
      throw new LinkError(error);
    } finally {
      link.release();
    }
  }

  try {
    for (;;) {
      try {
        const pool = call.pool();
        const link = pool.share();
        return await sendOn(link instanceof Promise ? await call.until(link) : link, pool);
      } catch (error) {
        if (unanswered && performance.now() >= unanswered.repeatUntilMs) throw unanswered.error;
        await call.recover(error);
      }
    }
  } catch (error) {
    throw unanswered ? new OutcomeUnknownError(error) : error;
  } finally {
    call.end();
  }
}
