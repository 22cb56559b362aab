import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import { Deferred, ignore, reasonOf } from '../../support/async.js';
import { randomId } from '../../support/random-id.js';

const MOST_MEMORY_BYTES = 8 * 1024 * 1024;
const READ_BYTES = 256 * 1024;

interface FileRange {
  readonly position: number;
  readonly length: number;
}

/** The file loses its name at once, so that nothing is left of it however the process ends. */
async function openNameless({ platform }: Engine, folder: string): Promise<FileHandle> {
  const path = join(folder, `temp-atomis-sync-${randomId(platform)}`);
  const file = await open(path, 'wx+', 0o600);
  await unlink(path).catch(ignore);
  return file;
}

/**
 * Holds the part of a snapshot that a replica has not taken yet, so that the snapshot never waits for the replica,
 * nor the next snapshot for this one. What exceeds a few megabytes waits in a temporary file.
 */
export class Spool {
  /** Of all that was written. */
  size = 0;
  private queue: (Buffer | FileRange)[] = [];
  private memoryBytes = 0;
  private file: Promise<FileHandle> | undefined = undefined;
  private fileBytes = 0;
  private hasFileFailed = false;
  private isEnded = false;
  private changed = new Deferred();

  constructor(private readonly engine: Engine) {}

  /** One at a time. */
  async write(chunk: Buffer): Promise<void> {
    const fits = this.memoryBytes + chunk.length <= MOST_MEMORY_BYTES;
    const range = fits || this.hasFileFailed || this.isEnded ? undefined : await this.store(chunk);
    if (range === undefined) this.memoryBytes += chunk.length;
    this.queue.push(range ?? chunk);
    this.size += chunk.length;
    this.changed.resolve();
  }

  end(): void {
    this.isEnded = true;
    this.changed.resolve();
  }

  /** Gives all that is written until `end`. */
  async *read(): AsyncGenerator<Buffer> {
    while (this.queue.length > 0 || !this.isEnded) {
      const piece = this.queue.shift();
      if (piece === undefined) {
        this.changed = new Deferred();
        await this.changed.promise;
      } else if (Buffer.isBuffer(piece)) {
        yield piece;
        this.memoryBytes -= piece.length;
      } else yield* this.fetch(piece);
    }
  }

  async discard(): Promise<void> {
    this.queue = [];
    this.end();
    await this.file?.then((file) => file.close()).catch(ignore);
  }

  private async store(chunk: Buffer): Promise<FileRange | undefined> {
    const { engine } = this;
    const range = { position: this.fileBytes, length: chunk.length };
    try {
      this.file ??= openNameless(engine, engine.settings.dir || tmpdir()).catch(() => openNameless(engine, tmpdir()));
      await (await this.file).writeFile(chunk);
      this.fileBytes += chunk.length;
      return range;
    } catch (thrown) {
      this.hasFileFailed = true;
      if (!this.isEnded) engine.log('warning', `A replica's snapshot waits in memory: ${reasonOf(thrown)}`);
      return undefined;
    }
  }

  private async *fetch({ position, length }: FileRange): AsyncGenerator<Buffer> {
    const file = await this.file!;
    for (let done = 0; done < length; ) {
      const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, length - done));
      const { bytesRead } = await file.read(buffer, 0, buffer.length, position + done);
      if (bytesRead === 0) throw new Error('its temporary file shrank');
      done += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }
}
