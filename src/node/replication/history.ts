import type { Engine } from '../../engine/engine.js';
import type { Resumption } from '../../engine/replication.js';
import type { Bytes } from '../../support/bytes.js';
import { randomId } from '../../support/random-id.js';
import { Backlog } from './backlog.js';

const NO_PARENT: Resumption = { id: '0'.repeat(40), nextOffset: -1 };

/** A place in a stream, with all that it takes to go on from there. */
export interface Position {
  readonly id: Bytes;
  readonly offset: number;
  /** The database that the stream has selected. */
  readonly dbIndex: number;
}

/**
 * The stream of writes that led to the data, be it this instance's own or its primary's. Two instances with the
 * same id and offset hold the same data. The offset is always at the end of a whole unit.
 */
export class History implements Position {
  /** A test keeps this replica behind its primary. */
  isHeld = false;
  offset = 0;
  dbIndex = 0;
  /** The history that this one branched off, and the first byte that they do not share. */
  parent = NO_PARENT;
  /** Absent while writes are not recorded, and the id and offset say nothing about the data. */
  backlog: Backlog | undefined = undefined;
  private knownId: Bytes | undefined = undefined;

  constructor(private readonly engine: Engine) {}

  get id(): Bytes {
    this.knownId ??= randomId(this.engine.platform);
    return this.knownId;
  }

  get isRecorded(): boolean {
    return this.backlog !== undefined;
  }

  append(chunk: Buffer): void {
    this.offset += chunk.length;
    this.backlog?.append(chunk, this.engine.settings['repl-backlog-size']);
  }

  /** What a replica has missed, if that is still known and less than `limitBytes`. */
  missedBy({ id, nextOffset }: Resumption, limitBytes: number): Buffer[] | undefined {
    const { backlog, parent } = this;
    const isShared = id === this.id || (id === parent.id && nextOffset <= parent.nextOffset);
    const byteCount = this.offset + 1 - nextOffset;
    const isHeld = backlog !== undefined && byteCount >= 0 && byteCount <= backlog.length;
    return isShared && isHeld && byteCount < limitBytes ? backlog.tail(byteCount) : undefined;
  }

  /** Records from this position on, with no past. */
  startAt({ id, offset, dbIndex }: Position): void {
    this.knownId = id;
    this.offset = offset;
    this.dbIndex = dbIndex;
    this.parent = NO_PARENT;
    this.backlog = new Backlog();
  }

  /** Goes on under another id. Whoever got no further than here under the old one can follow. */
  branch(id: Bytes = randomId(this.engine.platform)): void {
    this.parent = { id: this.id, nextOffset: this.offset + 1 };
    this.knownId = id;
  }

  /** Takes an id that nobody can resume from. */
  disown(): void {
    this.knownId = undefined;
    this.parent = NO_PARENT;
  }

  forget(): void {
    this.disown();
    this.backlog = undefined;
  }
}

/** The aux fields in which an RDB file tells its position. */
export const auxOfPosition = ({ id, offset, dbIndex }: Position): Record<string, Bytes | number> => ({
  'repl-stream-db': dbIndex,
  'repl-id': id,
  'repl-offset': offset,
});

export const dbIndexOfAux = (aux: ReadonlyMap<Bytes, Bytes>): number => Number(aux.get('repl-stream-db') ?? 0);

export function positionOfAux(aux: ReadonlyMap<Bytes, Bytes>): Position | undefined {
  const id = aux.get('repl-id');
  const offset = Number(aux.get('repl-offset'));
  return id !== undefined && offset >= 0 ? { id, offset, dbIndex: dbIndexOfAux(aux) } : undefined;
}
