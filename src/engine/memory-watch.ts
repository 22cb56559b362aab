import { ErrorReply } from '../protocol/reply.js';
import type { Client } from './client.js';
import type { Engine } from './engine.js';
import type { Guard } from './guards.js';
import { needsMemory } from './memory.js';

export const HEAP_IS_FULL: ErrorReply = new ErrorReply(
  'OOM command not allowed when the process is running out of memory.',
);

// Shares of the memory that there is. V8 gives up when collections keep leaving more than 80% of the heap in use.
/** With more than this alive, requests that need memory are refused. */
const REQUEST_LIMIT = 0.66;
/** A script or EXEC that has begun may go on up to here, so that only a huge one is ever cut short. */
const UNIT_LIMIT = 0.76;
/** How far past a limit garbage may reach before a collection must tell how much is alive. */
const GARBAGE_ALLOWANCE = 0.08;
/** The data grows or shrinks by at most this between two looks at the heap. */
const STEP = 1 / 256;
const LONGEST_STEP_BYTES = 4 * 1024 * 1024;
/** Small enough for any heap, and large enough that a nearly empty instance does not measure. */
const FIRST_STEP_BYTES = 256 * 1024;
/** While requests are refused, collections that look for freed memory take at most one part in this of the time. */
const RETRY_FACTOR = 20;

/** Turns the end of the process's real memory, which would be a crash, into OOM errors. */
export class MemoryWatch {
  /** Once the store is larger than this, the dispatcher asks `admitGrowth` before a command that needs memory. */
  checkAboveBytes: number = FIRST_STEP_BYTES;
  private stepBytes = FIRST_STEP_BYTES;
  private fullnessAfterCollection = 0;
  /** Set while the last collection left too much alive. */
  private shortage: { readonly storeBytes: number; readonly retryAtMs: number } | undefined = undefined;
  /** What was asked for since the heap was last measured: by the latest request, and to be kept. */
  private readonly request = { clientId: 0, number: 0, bytes: 0, wasRefused: false };
  private keptBytes = 0;

  private readonly guard: Guard = {
    rank: 'memory',
    admit: (client, command, _args, flags) =>
      needsMemory(client, command, flags) && this.isShort() ? HEAP_IS_FULL : undefined,
    admitScripted: (client, command, _args, script) =>
      needsMemory(client, command, command.flags) && !script.hasWritten && !script.has('allow-oom') && this.isShort()
        ? HEAP_IS_FULL
        : undefined,
  };

  constructor(private readonly engine: Engine) {}

  /** Call it now and then: memory also goes to queues, buffers and the host. */
  look(): void {
    if (this.fullness(0) > REQUEST_LIMIT + GARBAGE_ALLOWANCE) this.engine.guards.set(this.guard, true);
    this.checkAboveBytes = Math.min(this.checkAboveBytes, this.engine.store.usedBytes + this.stepBytes);
  }

  /** For a command that needs memory, wherever it runs. What a log or a primary has decided cannot be refused. */
  admitGrowth(client: Client): ErrorReply | undefined {
    if (!client.isTrusted && this.isMemoryLow(0)) return HEAP_IS_FULL;
    this.checkAboveBytes = this.engine.store.usedBytes + this.stepBytes;
    return undefined;
  }

  /** Whether the running request may take this much more. Small amounts add up, and cost no look at the heap. */
  hasRoom(client: Client, heapBytes: number, externalBytes = 0): boolean {
    const { request } = this;
    const { id, requestCount } = client.caller ?? client;
    if (request.clientId !== id || request.number !== requestCount) {
      request.clientId = id;
      request.number = requestCount;
      request.bytes = 0;
      request.wasRefused = false;
    }
    request.bytes += heapBytes + externalBytes;
    if (request.bytes < FIRST_STEP_BYTES || client.isTrusted) return true;
    // A transaction goes on after a refusal, and must not pay for a collection at each command.
    request.wasRefused = request.wasRefused
      ? this.fullness(heapBytes, externalBytes) > UNIT_LIMIT
      : this.isMemoryLow(heapBytes, externalBytes);
    if (!request.wasRefused) request.bytes = 0;
    return !request.wasRefused;
  }

  /** Whether this much more may be held outside the store, by the measure that applies to writes. */
  hasRoomToKeep(heapBytes: number): boolean {
    this.keptBytes += heapBytes;
    if (this.keptBytes < FIRST_STEP_BYTES) return true;
    if (this.isShort() || this.isMemoryLow(heapBytes)) return false;
    this.keptBytes = 0;
    return true;
  }

  /** Whether work that is under way must stop, and not take this much more, in the heap and outside it. */
  isMemoryLow(pendingBytes: number, externalBytes = 0): boolean {
    const fullness = this.fullness(pendingBytes, externalBytes);
    if (fullness <= REQUEST_LIMIT + GARBAGE_ALLOWANCE) return false;
    this.engine.guards.set(this.guard, true);
    if (fullness <= UNIT_LIMIT + GARBAGE_ALLOWANCE) return false;
    // A transaction goes on after an error, and each of its commands would otherwise cost a collection.
    if (this.mayHaveRoomAgain() || this.fullnessAfterCollection <= UNIT_LIMIT) this.collect();
    return this.fullness(pendingBytes, externalBytes) > UNIT_LIMIT;
  }

  /** Whether buffers of this size fit, however full the heap is. */
  hasRoomOutsideHeap(byteCount: number): boolean {
    const fits = (): boolean => {
      const heap = this.engine.platform.heap?.();
      return (
        !heap || heap.usedBytes + heap.externalBytes + byteCount <= heap.machineBytes * (UNIT_LIMIT + GARBAGE_ALLOWANCE)
      );
    };
    if (fits()) return true;
    if (this.mayHaveRoomAgain()) this.collect();
    return fits();
  }

  private isShort(): boolean {
    const allowance = this.shortage === undefined ? GARBAGE_ALLOWANCE : 0;
    if (this.fullness(0) <= REQUEST_LIMIT + allowance) this.shortage = undefined;
    else if (this.mayHaveRoomAgain()) this.collect();
    this.engine.guards.set(this.guard, this.shortage !== undefined);
    return this.shortage !== undefined;
  }

  private mayHaveRoomAgain(): boolean {
    const { shortage, engine } = this;
    return (
      shortage === undefined ||
      engine.store.usedBytes < shortage.storeBytes - this.stepBytes ||
      engine.platform.monotonicMs() > shortage.retryAtMs
    );
  }

  private collect(): void {
    const { platform, store } = this.engine;
    const startMs = platform.monotonicMs();
    platform.collectGarbage?.();
    const endMs = platform.monotonicMs();
    this.fullnessAfterCollection = this.fullness(0);
    const isShort = this.fullnessAfterCollection > REQUEST_LIMIT;
    if (isShort && this.shortage === undefined) {
      this.engine.log('warning', 'Memory is running out. Commands that need more are refused until some is freed.');
    }
    const retryAtMs = endMs + (endMs - startMs) * RETRY_FACTOR;
    this.shortage = isShort ? { storeBytes: store.usedBytes, retryAtMs } : undefined;
  }

  /** The used share of the heap or of the machine, whichever is greater. */
  private fullness(pendingBytes: number, externalBytes = 0): number {
    const heap = this.engine.platform.heap?.();
    if (heap === undefined) return 0;
    this.stepBytes = Math.min(heap.limitBytes * STEP, LONGEST_STEP_BYTES);
    const usedBytes = heap.usedBytes + pendingBytes;
    return Math.max(usedBytes / heap.limitBytes, (usedBytes + heap.externalBytes + externalBytes) / heap.machineBytes);
  }
}
