import { MB } from '../../config/kinds.js';
import type { HeapUsage, ProcessUsage } from '../../engine/platform.js';
import { RUNTIME } from '../net/runtime.js';

// Node's modules are loaded on first use, since node:v8 alone would add milliseconds to every import of the package.
const { getBuiltinModule } = process;

/** The largest young generation that Node 20 to 24 choose by themselves. */
const LARGEST_YOUNG_BYTES = 192 * MB;
const OLD_SPACE_FLAG = /--max[-_]old[-_]space[-_]size=(\d+)/g;

/** What Node itself takes, outside the server's heap. */
export const RUNTIME_MB = 64;

let processLimits: Pick<HeapUsage, 'limitBytes' | 'machineBytes' | 'runtimeBytes'> | undefined;

export const machineMemoryBytes = (): number =>
  Math.min(getBuiltinModule('node:os').totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

/** V8 reports one limit for both generations, but it is the old one alone that fills up. */
function oldGenerationLimitBytes(heapLimitBytes: number): number {
  const flags = [...`${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`.matchAll(OLD_SPACE_FLAG)];
  const givenMb =
    Number(flags.at(-1)?.[1]) || getBuiltinModule('node:worker_threads').resourceLimits?.maxOldGenerationSizeMb;
  if (givenMb) return Math.min(givenMb * MB, heapLimitBytes);
  return heapLimitBytes - Math.min(LARGEST_YOUNG_BYTES, heapLimitBytes / 4);
}

/** A page holds only whole objects, so strings of about 90 KB leave a third of each one empty. */
const WORST_PAGE_WASTE = 1.5;
/** Pages may come closer to the limit than objects may, since their gaps cause no collections. */
const PAGE_WEIGHT = 0.9;

/** What the objects take of the heap's limit, which V8 counts in pages. Young ones have yet to be given theirs. */
function occupiedBytes(objectBytes: number): number {
  let pageBytes = 0;
  for (const space of getBuiltinModule('node:v8').getHeapSpaceStatistics()) {
    pageBytes += space.space_name === 'new_space' ? space.space_used_size * WORST_PAGE_WASTE : space.space_size;
  }
  return Math.max(objectBytes, Math.min(pageBytes * PAGE_WEIGHT, objectBytes * WORST_PAGE_WASTE));
}

const limitsWith = (limitBytes: number): NonNullable<typeof processLimits> => ({
  limitBytes,
  machineBytes: machineMemoryBytes(),
  runtimeBytes: Math.min(RUNTIME_MB * MB, machineMemoryBytes() / 2),
});

/** Bun's node:v8 walks the whole heap for each answer, and a running script asks often. Its heap has no limit. */
function heapUsageInBun(): HeapUsage {
  const { heapUsed, external } = process.memoryUsage();
  processLimits ??= limitsWith(machineMemoryBytes());
  return { usedBytes: Math.max(0, heapUsed - external), externalBytes: external, ...processLimits };
}

export function heapUsage(): HeapUsage {
  if (RUNTIME === 'Bun') return heapUsageInBun();
  const { used_heap_size, heap_size_limit, external_memory } = getBuiltinModule('node:v8').getHeapStatistics();
  processLimits ??= limitsWith(oldGenerationLimitBytes(heap_size_limit));
  return { usedBytes: occupiedBytes(used_heap_size), externalBytes: external_memory, ...processLimits };
}

/** V8 gives `gc` only to contexts that are made while a flag is set. The host's own contexts stay as they were. */
function findCollector(): NodeJS.GCFunction {
  if (globalThis.gc) return globalThis.gc;
  const { setFlagsFromString } = getBuiltinModule('node:v8');
  setFlagsFromString('--expose-gc');
  const collector = getBuiltinModule('node:vm').runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  return collector;
}

let collector: NodeJS.GCFunction | undefined;

export function collectGarbage(): void {
  collector ??= findCollector();
  collector();
  // Dead buffers are freed in the background, and the next collection waits for that. A minor one is quick.
  collector(true);
}

/** Getters, so that a reader pays only for the system calls that it needs. */
const PROCESS_USAGE: ProcessUsage = {
  id: process.pid,
  get system() {
    const os = getBuiltinModule('node:os');
    return `${os.type()} ${os.release()} ${os.machine()}`;
  },
  get residentBytes() {
    return process.memoryUsage.rss();
  },
  get userCpuSeconds() {
    return process.cpuUsage().user / 1e6;
  },
  get systemCpuSeconds() {
    return process.cpuUsage().system / 1e6;
  },
};

export const processUsage = (): ProcessUsage => PROCESS_USAGE;
