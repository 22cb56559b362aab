import type { Client } from '../../engine/client.js';
import { EMPTY_INSTANCE_BYTES, usedMemoryBytes } from '../../engine/memory.js';
import { partsOf } from '../kit/parts.js';

/** What INFO memory, MEMORY STATS and MEMORY DOCTOR report, in bytes. */
export interface MemoryFigures {
  readonly used: number;
  readonly peak: number;
  readonly startup: number;
  readonly dataset: number;
  /** Of the store's buffers: what is in use, and what is held. */
  readonly allocated: number;
  readonly active: number;
  /** Of the whole process. Where that cannot be measured, what the store holds. */
  readonly resident: number;
  readonly clients: number;
  readonly replicas: number;
  readonly backlog: number;
  readonly logBuffer: number;
  readonly scripts: number;
  readonly functions: number;
}

export const ratio = (whole: number, part: number): number => (part > 0 ? whole / part : 1);

const bufferedBytesOf = ({ link, transaction }: Client): number =>
  link.inputBytes + link.outputBytes + (transaction?.bytes ?? 0);

export function memoryFigures(client: Client): MemoryFigures {
  const { engine } = client;
  const { activity, scripts, libraries } = partsOf(client);
  const { dataBytes, usedBytes, heldBytes } = engine.store.account;
  const buffered = { clients: 0, replicas: 0 };
  for (const other of engine.clients.values())
    buffered[other.kind === 'replica' ? 'replicas' : 'clients'] += bufferedBytesOf(other);
  return {
    used: usedMemoryBytes(engine),
    peak: activity.peakMemoryBytes,
    startup: EMPTY_INSTANCE_BYTES,
    dataset: dataBytes,
    allocated: usedBytes,
    active: heldBytes,
    resident: engine.platform.process?.().residentBytes ?? EMPTY_INSTANCE_BYTES + heldBytes,
    ...buffered,
    backlog: Number(engine.ports.info?.replication?.().repl_backlog_histlen ?? 0),
    logBuffer: Number(engine.ports.info?.persistence?.().aof_buffer_length ?? 0),
    scripts: scripts.sourceBytes,
    functions: libraries.sources().reduce((sum, source) => sum + source.length, 0),
  };
}

export function humanSize(byteCount: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(byteCount, 1)) / 10), 5);
  return power === 0 ? `${byteCount}B` : `${(byteCount / 1024 ** power).toFixed(2)}${'BKMGTP'[power]}`;
}
