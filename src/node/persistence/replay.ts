import type { Client } from '../../engine/client.js';
import { FLAG, isPending, type Outcome } from '../../engine/command.js';
import { ErrorReply, type Reply } from '../../protocol/reply.js';
import { startsWithRdb } from '../../rdb/file-reader.js';
import { type ByteSource, RdbReader } from '../../rdb/reader.js';
import { Deferred, reasonOf } from '../../support/async.js';
import { type Bytes, bytesToText } from '../../support/bytes.js';
import { AofReader } from './aof-reader.js';
import type { DataFolder } from './data-folder.js';
import type { Dataset } from './dataset.js';
import { replayClient } from './loading.js';
import type { AofFile, StoredAof } from './stored-aof.js';

const SLICE_BYTES = 256 * 1024;

/** The last file that holds anything, and where its last whole unit ends. */
export interface AofEnd {
  readonly file: AofFile;
  readonly wholeBytes: number;
}

/** A script that ran, and did not fail for want of a command or an option. */
const OWN_SCRIPT_FAILURE =
  /^(?!ERR (Unknown (Redis )?command|Wrong number of args|syntax error)).* script: (\w+, )?on /s;

/** Only what succeeded was logged. So a command that fails now would leave other data than there was. */
function check(reply: Reply): void {
  if (!(reply instanceof ErrorReply)) return;
  // Before 7.0, Redis logged scripts themselves, also those that failed after a write.
  if (OWN_SCRIPT_FAILURE.test(reply.message)) return;
  throw new Error(`a command fails: ${bytesToText(reply.message)}`);
}

/** Follows a replay. */
export interface ReplayObserver {
  onCommand(args: Bytes[], byteCount: number): void;
  /** After the base, and after each unit. */
  onWhole(): void;
}

/** Runs the commands of one file. */
class Replay {
  private readonly client: Client;
  private lateReply = new Deferred<Reply>();

  constructor(
    private readonly dataset: Dataset,
    private readonly commands: AofReader,
    private readonly observer: ReplayObserver | undefined,
  ) {
    this.client = replayClient(dataset.engine, (reply) => this.lateReply.resolve(reply));
  }

  /** Gives the offset after the last whole unit. */
  async run(): Promise<number> {
    const { commands, client, observer } = this;
    let pausedAt = commands.offset;
    let unitStart = pausedAt;
    try {
      for (;;) {
        const isBetweenUnits = client.transaction === undefined;
        if (isBetweenUnits && commands.offset > 0) observer?.onWhole();
        const args = commands.next();
        if (isBetweenUnits) unitStart = commands.start;
        if (args === undefined) return unitStart;
        const outcome = this.execute(args);
        const reply = isPending(outcome) ? await this.awaitReply() : outcome;
        if (Array.isArray(reply) && !isBetweenUnits) reply.forEach(check);
        else check(reply);
        observer?.onCommand(args, commands.offset - commands.start);
        if (commands.offset - pausedAt < SLICE_BYTES) continue;
        pausedAt = commands.offset;
        await this.dataset.loading.pause();
      }
    } catch (thrown) {
      throw new Error(`at offset ${commands.start}: ${reasonOf(thrown)}`);
    }
  }

  private execute(args: Bytes[]): Outcome {
    const command = this.dataset.engine.commands.resolveAny(args);
    if (command !== undefined && (command.flags & (FLAG.admin | FLAG.write)) === FLAG.admin) {
      throw new Error(`'${command.name}' has no place in a log`);
    }
    return this.dataset.engine.dispatcher.execute(this.client, args);
  }

  private async awaitReply(): Promise<Reply> {
    const reply = await this.lateReply.promise;
    this.lateReply = new Deferred();
    return reply;
  }
}

async function replayFile(
  dataset: Dataset,
  file: ByteSource,
  isRdb: boolean,
  observer?: ReplayObserver,
): Promise<number> {
  const reader = new RdbReader(file);
  // Keys whose time has passed stay, since the commands that follow may rely on them.
  if (isRdb || startsWithRdb(file)) await dataset.loading.readRdb(reader, false);
  return new Replay(dataset, new AofReader(file, reader.offset), observer).run();
}

/** Replaces the data by what the files hold, and changes none of them. Only the very end may be torn. */
export function replayAof(folder: DataFolder, { files }: StoredAof, observer?: ReplayObserver): Promise<AofEnd> {
  const { engine, dataset } = folder;
  const lastFilled = files.findLast(({ size }) => size > 0) ?? files.at(-1)!;
  const mayBeTorn = (file: AofFile): boolean => file === lastFilled && (file.isIncrement || files.length === 1);
  const replay = async (file: AofFile, source: ByteSource): Promise<number> => {
    const isRdb = file.path.endsWith('.rdb');
    if (isRdb && source.size === 0) throw new Error('at offset 0: the file is empty');
    const wholeBytes = await replayFile(dataset, source, isRdb, observer);
    if (wholeBytes === source.size || (mayBeTorn(file) && engine.settings['aof-load-truncated'])) return wholeBytes;
    const reason = mayBeTorn(file) ? 'aof-load-truncated is off' : 'it is not the last file';
    throw new Error(`at offset ${wholeBytes}: it ends inside a command or transaction, and ${reason}`);
  };
  return dataset.loading.replace(async () => {
    let end: AofEnd | undefined;
    for (const file of files) {
      const wholeBytes = await folder.read(file.path, (source) => replay(file, source));
      if (file === lastFilled) end = { file, wholeBytes };
    }
    return end!;
  });
}
