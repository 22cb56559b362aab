import { once } from 'node:events';
import { connect } from 'node:net';
import { encodeRequest } from '../../test/support/raw-client.js';
import type { Run } from './compare.js';
import { CONNECTIONS } from './redis-benchmark.js';
import type { Server } from './servers.js';

const LF = 10;
const MINUS = 45;
const VARIANTS = 64;

/** One round trip: its requests, and how many lines their replies take. */
export interface Exchange {
  requests: string[][];
  replyLines: number;
}

/**
 * A load for what redis-benchmark cannot send. Each connection repeats the exchanges that `plan` gives it, and
 * only counts lines, so that the client is not what is measured. An error reply or a nil EXEC fails the run.
 */
export function exchangeLoad(
  server: Server,
  operationsPerPlan: number,
  plan: (connection: number, variant: number) => Exchange[],
): Run {
  const plans = Array.from({ length: CONNECTIONS }, (_, connection) =>
    Array.from({ length: VARIANTS }, (_, variant) => plan(connection, variant))
      .flat()
      .map(({ requests, replyLines }) => ({
        bytes: Buffer.from(requests.map(encodeRequest).join(''), 'latin1'),
        replyLines,
      })),
  );
  return async (count) => {
    const plansEach = Math.ceil(count / operationsPerPlan / CONNECTIONS);
    const startMs = performance.now();
    await Promise.all(plans.map((steps) => repeat(server.port, steps, (plansEach * steps.length) / VARIANTS)));
    return { perSecond: (plansEach * operationsPerPlan * CONNECTIONS * 1000) / (performance.now() - startMs) };
  };
}

async function repeat(port: number, steps: { bytes: Buffer; replyLines: number }[], count: number): Promise<void> {
  const buffer = Buffer.allocUnsafe(16 * 1024);
  let sent = 0;
  let linesLeft = 0;
  const sendNext = (): void => {
    const { bytes, replyLines } = steps[sent++ % steps.length];
    linesLeft = replyLines;
    socket.write(bytes);
  };
  const callback = (length: number): boolean => {
    for (let at = 0; at < length; at++) {
      if (buffer[at] === LF) linesLeft--;
      else if (buffer[at] === MINUS) socket.destroy(new Error(`A bad reply: ${buffer.toString('latin1', 0, length)}`));
    }
    if (linesLeft > 0) return true;
    if (sent < count) sendNext();
    else socket.destroy();
    return true;
  };
  const socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer, callback } }, sendNext);
  await once(socket, 'close');
}
