import { once } from 'node:events';
import { readSync, writeSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Run, Sample } from './compare.js';
import { cpuMs, type Server } from './servers.js';
import { type Operation, ReplyCounter, Traffic } from './traffic.js';

const CONNECTIONS = 50;
const READ_BUFFER = Buffer.allocUnsafe(256 * 1024);

export interface Load {
  readonly operation: Operation;
  readonly pipeline: number;
  readonly keyCount: number;
}

/** One connection, which has one round trip under way at a time. */
class Caller {
  readonly replies = new ReplyCounter();
  private readonly traffic: Traffic;
  private sentCount = 0;
  private sentAtMs = 0;

  constructor(
    { operation, pipeline, keyCount }: Load,
    private readonly waitsMs: number[],
  ) {
    this.traffic = new Traffic(operation, pipeline, keyCount);
  }

  nextTrip(): Buffer {
    const { trips } = this.traffic;
    const trip = this.sentCount++ % trips.length;
    if (trip === 0) this.traffic.draw();
    this.replies.left = trips[trip].replyCount;
    this.sentAtMs = performance.now();
    return trips[trip].bytes;
  }

  /** Gives true once the round trip has ended. */
  receive(length: number): boolean {
    this.replies.feed(READ_BUFFER, length);
    if (this.replies.isDone) this.waitsMs.push(performance.now() - this.sentAtMs);
    return this.replies.isDone;
  }
}

type Drive = (callers: Caller[], tripsEach: number) => Promise<() => Promise<void> | void>;

/** `drive` connects, and gives the function that is timed. */
const measured =
  (server: Server, load: Load, drive: Drive): Run =>
  async (count): Promise<Sample> => {
    const roundCount = Math.ceil(count / load.pipeline / CONNECTIONS);
    const done = roundCount * load.pipeline * CONNECTIONS;
    const waitsMs: number[] = [];
    const callers = Array.from({ length: CONNECTIONS }, () => new Caller(load, waitsMs));
    const run = await drive(callers, roundCount * load.operation.length);
    const [startMs, serverMs, own] = [performance.now(), cpuMs(server), process.cpuUsage()];
    await run();
    const { user, system } = process.cpuUsage(own);
    return {
      perSecond: (done * 1000) / (performance.now() - startMs),
      cpuUs: ((cpuMs(server) - serverMs) * 1000) / done,
      loadCpuUs: (user + system) / done,
      p99Ms: Float64Array.from(waitsMs).sort()[Math.floor(waitsMs.length * 0.99)],
    };
  };

async function blockingDescriptor(socket: Socket): Promise<number> {
  await once(socket.pause(), 'connect');
  const { _handle } = socket as unknown as { _handle: { fd: number; setBlocking(isBlocking: boolean): void } };
  _handle.setBlocking(true);
  return _handle.fd;
}

/**
 * As much as the server takes. It visits the connections in turn with one blocking read and one write, which costs
 * less than any server's event loop, so the load is never the limit.
 */
export const fullLoad = (server: Server, load: Load): Run =>
  measured(server, load, async (callers, tripsEach) => {
    const sockets = callers.map(() => connect({ port: server.port, host: '127.0.0.1', noDelay: true }));
    const descriptors = await Promise.all(sockets.map(blockingDescriptor));
    return () => {
      for (let trip = 0; trip <= tripsEach; trip++) {
        for (let which = 0; which < CONNECTIONS; which++) {
          for (let isDone = trip === 0; !isDone; ) {
            const length = readSync(descriptors[which], READ_BUFFER, 0, READ_BUFFER.length, null);
            if (length === 0) throw new Error(`${server.name} closed a connection`);
            isDone = callers[which].receive(length);
          }
          if (trip < tripsEach) writeSync(descriptors[which], callers[which].nextTrip());
        }
      }
      for (const socket of sockets) socket.destroy();
    };
  });

/** Lets one send through for each interval. Timers are too coarse for that, so it polls. */
class Pace {
  private readonly waiting: (() => void)[] = [];
  private dueMs = performance.now();

  constructor(private readonly intervalMs: number) {}

  admit(send: () => void): void {
    if (this.waiting.push(send) === 1) this.poll();
  }

  private poll(): void {
    for (; this.waiting.length > 0 && performance.now() >= this.dueMs; this.dueMs += this.intervalMs) {
      this.waiting.shift()!();
    }
    if (this.waiting.length > 0) setImmediate(() => this.poll());
  }
}

/** At most `rate` operations a second, for their latency. */
export const pacedLoad = (server: Server, load: Load, rate: number): Run =>
  measured(server, load, async (callers, tripsEach) => async () => {
    const pace = new Pace((load.pipeline * 1000) / load.operation.length / rate);
    const repeat = (caller: Caller): Promise<unknown> => {
      let tripsLeft = tripsEach;
      const send = (): void => pace.admit(() => socket.write(caller.nextTrip()));
      const callback = (length: number): boolean => {
        if (!caller.receive(length)) return true;
        if (--tripsLeft > 0) send();
        else socket.destroy();
        return true;
      };
      const onread = { buffer: READ_BUFFER, callback };
      const socket = connect({ port: server.port, host: '127.0.0.1', noDelay: true, onread }, send);
      return once(socket, 'close');
    };
    await Promise.all(callers.map(repeat));
  });
