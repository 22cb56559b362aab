import { ErrorReply } from '../protocol/reply.js';
import type { Client } from './client.js';
import type { Engine } from './engine.js';
import type { Guard } from './guards.js';
import { needsMemory } from './memory.js';

export const MEMORY_IS_SHORT: ErrorReply = new ErrorReply(
  'OOM command not allowed when the process is running out of memory.',
);

// Shares of the memory that there is. V8 gives up when collections keep leaving more than 80% of the heap in use.
/** With more than this alive, requests that need memory are refused. */
const REQUEST_LIMIT = 0.66;
/** A script or EXEC that has begun may go on up to here, so that only a huge one is ever rolled back. */
const UNIT_LIMIT = 0.76;
/** How far past a limit garbage may reach before a collection must tell how much is alive. */
const GARBAGE_ALLOWANCE = 0.08;
const SPARE_SHARE = 1 / 16;
/** Loading may fill the machine up to here, which is more than any unit can have left. */
const LOADING_LIMIT = 0.92;
/** Memory is measured whenever this much has been taken. */
const STEP_BYTES = 256 * 1024;
/** While requests are refused, collections that look for freed memory take at most one part in this of the time. */
const RETRY_FACTOR = 20;
/** A collection gives dropped buffers back once they add up to this, and to this share of the rest. */
const NOTABLE_DROP_BYTES = 16 * 1024 * 1024;
const NOTABLE_DROP_SHARE = 1 / 8;
/** The commit copies a unit's effects for the append-only file, and for replicas. */
const COPIES_OF_EFFECTS = 2;

/**
 * Turns the end of the process's real memory, which would be a crash, into OOM errors. Its guard is active only while
 * a measurement is due or memory is short, so other commands pay nothing.
 */
export class MemoryWatch {
  /** What the heap can take unmeasured, on top of its limits. */
  spareHeapBytes: number = 16 * STEP_BYTES;
  private takenBytes = 0;
  private keptBytes = 0;
  /** What the latest request has asked for since the last measurement. */
  private readonly request = { clientId: 0, number: 0, bytes: 0 };
  private fullnessAfterCollection = 0;
  /** Set while the last collection left too much alive. */
  private shortage: { readonly heldBytes: number; retryAtMs: number } | undefined = undefined;
  /** The most that the store has held since the last collection. */
  private mostHeldBytes = 0;

  private readonly guard: Guard = {
    rank: 'memory',
    admit: (client, command, _args, flags) => {
      if (needsMemory(client, command, flags)) return this.isShort() ? MEMORY_IS_SHORT : undefined;
      if (this.takenBytes >= STEP_BYTES) this.look();
      return undefined;
    },
    admitQueued: () => (this.mustStopUnit() ? this.stopUnit() : undefined),
    admitScripted: (client, command, _args, script) => {
      const isNewWork = !script.hasWritten && !script.has('allow-oom') && client.caller!.transaction === undefined;
      const isRefused = isNewWork && needsMemory(client, command, command.flags) ? this.isShort() : this.mustStopUnit();
      return isRefused ? this.stopUnit() : undefined;
    },
  };

  constructor(private readonly engine: Engine) {}

  /** For memory that is already taken. Once it adds up, the next command waits for a measurement. */
  readonly noteTaken = (byteCount: number): void => {
    this.takenBytes += byteCount;
    if (this.takenBytes >= STEP_BYTES) this.engine.guards.set(this.guard, true);
  };

  /** Memory also goes to buffers and to the host. Only the owner of the process collects without need. */
  tick(): void {
    const { platform, store, unit } = this.engine;
    if (unit.isSuspended) return;
    const isFull = this.look();
    if (!platform.ownsProcess) return;
    const { heldBytes } = store.account;
    this.mostHeldBytes = Math.max(this.mostHeldBytes, heldBytes);
    if (this.mostHeldBytes - heldBytes > Math.max(NOTABLE_DROP_BYTES, heldBytes * NOTABLE_DROP_SHARE)) this.collect();
    // What a primary sends passes no guard, and leaves garbage too.
    else if (isFull && this.shortage === undefined) this.collect();
  }

  /** After a request has failed for memory: what it had taken is garbage now, and must not get others refused. */
  noteFreed(): void {
    if (this.shortage !== undefined) this.shortage.retryAtMs = 0;
    this.fullnessAfterCollection = 0;
  }

  /** Whether the running request may take this much more. Small amounts add up, and cost no measurement. */
  hasRoom(client: Client, heapBytes: number, externalBytes = 0): boolean {
    const { request } = this;
    const { id, requestCount } = client.caller ?? client;
    if (request.clientId !== id || request.number !== requestCount) {
      request.clientId = id;
      request.number = requestCount;
      request.bytes = 0;
    }
    request.bytes += heapBytes + externalBytes;
    if (request.bytes < STEP_BYTES || client.isTrusted) return true;
    request.bytes = 0;
    return !this.isMemoryLow(heapBytes, externalBytes);
  }

  /** Whether this much more may be held outside the store, by the measure that applies to writes. */
  hasRoomToKeep(heapBytes: number): boolean {
    this.keptBytes += heapBytes;
    if (this.keptBytes < STEP_BYTES) return true;
    if (this.isShort() || this.isMemoryLow(heapBytes)) return false;
    this.keptBytes = 0;
    return true;
  }

  /** Whether work that is under way must stop, and not take this much more, in the heap and outside it. */
  isMemoryLow(pendingBytes: number, externalBytes = 0): boolean {
    this.engine.unit.isLarge = true;
    const fullness = this.fullness(pendingBytes, externalBytes);
    if (fullness <= REQUEST_LIMIT + GARBAGE_ALLOWANCE) return false;
    this.engine.guards.set(this.guard, true);
    if (fullness <= UNIT_LIMIT + GARBAGE_ALLOWANCE) return false;
    // Those who ask again and again while memory stays short must not cost a collection each time.
    if (this.mayHaveRoomAgain() || this.fullnessAfterCollection <= UNIT_LIMIT) this.collect();
    return this.fullness(pendingBytes, externalBytes) > UNIT_LIMIT;
  }

  /** Whether buffers of this size fit, however full the heap is. */
  hasRoomOutsideHeap(byteCount: number): boolean {
    const fits = (): boolean => this.shares(0, byteCount).ofMachine <= UNIT_LIMIT + GARBAGE_ALLOWANCE;
    if (fits()) return true;
    if (this.mayHaveRoomAgain() || this.fullnessAfterCollection <= UNIT_LIMIT) this.collect();
    return fits();
  }

  /** Whether loading may go on. */
  hasRoomToLoad(): boolean {
    const fits = (heapLimit: number): boolean => {
      const { ofHeap, ofMachine } = this.shares(0, 0);
      return ofHeap <= heapLimit && ofMachine <= LOADING_LIMIT;
    };
    if (fits(UNIT_LIMIT + GARBAGE_ALLOWANCE)) return true;
    this.collect();
    return fits(UNIT_LIMIT);
  }

  /** Measures, and leaves the guard active if the next request that needs memory must look closer. */
  private look(): boolean {
    this.takenBytes = 0;
    const isFull = this.fullness(0) > REQUEST_LIMIT + GARBAGE_ALLOWANCE;
    this.engine.guards.set(this.guard, isFull || this.shortage !== undefined);
    return isFull;
  }

  private mustStopUnit(): boolean {
    if (this.takenBytes < STEP_BYTES) return false;
    this.engine.unit.isLarge = true;
    return this.look() && this.isMemoryLow(0);
  }

  private stopUnit(): ErrorReply {
    this.engine.unit.runOutOfMemory();
    return MEMORY_IS_SHORT;
  }

  private isShort(): boolean {
    this.takenBytes = 0;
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
      engine.store.account.heldBytes < shortage.heldBytes - STEP_BYTES ||
      engine.platform.monotonicMs() > shortage.retryAtMs
    );
  }

  private collect(): void {
    const { platform, store, guards } = this.engine;
    const startMs = platform.monotonicMs();
    platform.collectGarbage?.();
    const endMs = platform.monotonicMs();
    const { heldBytes } = store.account;
    this.mostHeldBytes = heldBytes;
    this.fullnessAfterCollection = this.fullness(0);
    const isShort = this.fullnessAfterCollection > REQUEST_LIMIT;
    if (isShort && this.shortage === undefined) {
      this.engine.log('warning', 'Memory is running out. Commands that need more are refused until some is freed.');
      guards.set(this.guard, true);
    }
    this.shortage = isShort ? { heldBytes, retryAtMs: endMs + (endMs - startMs) * RETRY_FACTOR } : undefined;
  }

  private fullness(pendingBytes: number, externalBytes = 0): number {
    const { ofHeap, ofMachine } = this.shares(pendingBytes, externalBytes);
    return Math.max(ofHeap, ofMachine);
  }

  /** How much would be in use with this much more. The data lies outside the heap, and counts for the machine alone. */
  private shares(pendingBytes: number, externalBytes: number): { ofHeap: number; ofMachine: number } {
    const { platform, unit } = this.engine;
    const heap = platform.heap?.();
    if (heap === undefined) return { ofHeap: 0, ofMachine: 0 };
    this.spareHeapBytes = heap.limitBytes * SPARE_SHARE;
    const heapBytes = heap.usedBytes + pendingBytes;
    const outsideBytes = heap.externalBytes + externalBytes + COPIES_OF_EFFECTS * unit.packedEffectBytes;
    const machineBytes = heap.machineBytes - (heap.runtimeBytes ?? 0);
    return { ofHeap: heapBytes / heap.limitBytes, ofMachine: (heapBytes + outsideBytes) / machineBytes };
  }
}
