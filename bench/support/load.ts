import { once } from 'node:events';
import { connect } from 'node:net';
import { encodeRequest } from '../../test/helpers/raw-client.js';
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
  /** Operations a second that it does not go beyond. */
  rate = Number.POSITIVE_INFINITY,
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
    const stepsPerPlan = plans[0].length / VARIANTS;
    const pace = new Pace((operationsPerPlan * 1000) / stepsPerPlan / rate);
    const waitsMs = await Promise.all(plans.map((steps) => repeat(server.port, steps, plansEach * stepsPerPlan, pace)));
    const perSecond = (plansEach * operationsPerPlan * CONNECTIONS * 1000) / (performance.now() - startMs);
    const sorted = Float64Array.from(waitsMs.flat()).sort();
    return { perSecond, p99Ms: sorted[Math.floor(sorted.length * 0.99)] };
  };
}

/** Lets one send through for each interval. Timers are too coarse for that, so it polls. */
class Pace {
  private readonly waiting: (() => void)[] = [];
  private dueMs = performance.now();

  constructor(private readonly intervalMs: number) {}

  admit(send: () => void): void {
    if (this.intervalMs === 0) send();
    else if (this.waiting.push(send) === 1) this.poll();
  }

  private poll(): void {
    for (; this.waiting.length > 0 && performance.now() >= this.dueMs; this.dueMs += this.intervalMs) {
      this.waiting.shift()!();
    }
    if (this.waiting.length > 0) setImmediate(() => this.poll());
  }
}

/** Gives the time that each exchange took. */
async function repeat(
  port: number,
  steps: { bytes: Buffer; replyLines: number }[],
  count: number,
  pace: Pace,
): Promise<number[]> {
  const waitsMs: number[] = [];
  let sentAtMs = 0;
  const buffer = Buffer.allocUnsafe(16 * 1024);
  let sent = 0;
  let linesLeft = 0;
  const sendNext = (): void => {
    const { bytes, replyLines } = steps[sent++ % steps.length];
    linesLeft = replyLines;
    sentAtMs = performance.now();
    socket.write(bytes);
  };
  const callback = (length: number): boolean => {
    for (let at = 0; at < length; at++) {
      if (buffer[at] === LF) linesLeft--;
      else if (buffer[at] === MINUS) socket.destroy(new Error(`A bad reply: ${buffer.toString('latin1', 0, length)}`));
    }
    if (linesLeft > 0) return true;
    waitsMs.push(performance.now() - sentAtMs);
    if (sent < count) pace.admit(sendNext);
    else socket.destroy();
    return true;
  };
  const socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer, callback } }, sendNext);
  await once(socket, 'close');
  return waitsMs;
}
