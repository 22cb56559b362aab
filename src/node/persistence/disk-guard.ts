import { getSystemErrorMap } from 'node:util';
import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard, ScriptTraits } from '../../engine/guards.js';
import { ErrorReply } from '../../protocol/reply.js';
import { RequestParser } from '../../protocol/request-parser.js';
import { reasonOf } from '../../support/async.js';
import { type Bytes, bytesFromText } from '../../support/bytes.js';

const RDB_FAILING = "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk.";
const AOF_FAILING = "MISCONF Redis is configured to persist data to AOF, but it's currently unable to persist to disk.";
const SCRIPTS_BLOCKED = "Writable scripts are blocked. Use 'no-writes' flag for read only scripts.";
const WRITES_BLOCKED =
  'Commands that may modify the data set are disabled, because this instance is configured to report errors ' +
  'during writes if RDB snapshotting fails (stop-writes-on-bgsave-error option). ' +
  'Please check the Redis logs for details about the RDB error.';

/** Entries of the log that change no data. */
const FRAMING = /^(select|multi|exec)$/;
/** Commands that show data beyond the keys that they name, although they are not flagged as reading without keys. */
const SHOWS_ANY_KEY = /^(sort_ro|p?sync|debug)$/;
const USES_LIBRARIES = /^(fcall|function\|)/;

/** As C's `strerror` words it, without the path that Node adds. */
function describe(reason: unknown): Bytes {
  const text = getSystemErrorMap().get((reason as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? reasonOf(reason);
  return bytesFromText(text.replace(/^./, (first) => first.toUpperCase()));
}

/** While the disk fails, it refuses writes, and reads of what is in memory but not on disk. */
export class DiskGuard implements Guard {
  readonly rank = 'disk';
  private logError: Bytes | undefined = undefined;
  private stopsForRdb = false;
  /** By name alone, in any database. */
  private readonly hiddenKeys = new Set<Bytes>();
  private hidesEverything = false;

  constructor(private readonly engine: Engine) {}

  get isLogFailing(): boolean {
    return this.logError !== undefined;
  }

  /** For a command that had already run when the log failed. */
  get unsureReply(): ErrorReply | undefined {
    const refusal = this.logRefusal();
    return refusal && new ErrorReply(`${refusal.message}. The command ran, but what it wrote or read may be lost.`);
  }

  onLogFailure(reason: unknown, unstoredCommands: Buffer): void {
    this.engine.log('warning', `Writes are refused until the append-only file can be written: ${reasonOf(reason)}`);
    this.logError = describe(reason);
    const parser = new RequestParser();
    parser.feed(unstoredCommands);
    for (let args = parser.next(); args !== undefined; args = parser.next()) {
      // The header of a block reads as an inline command.
      if (!args[0].startsWith('#')) this.hide(args);
    }
    this.update();
  }

  onLogRecovery(): void {
    if (this.isLogFailing) this.engine.log('warning', 'The append-only file no longer stops writes.');
    this.logError = undefined;
    this.hiddenKeys.clear();
    this.hidesEverything = false;
    this.update();
  }

  setStopsForRdb(stopsWrites: boolean): void {
    this.stopsForRdb = stopsWrites;
    this.update();
  }

  /** Keeps readers from what this effect changed. */
  hide(args: readonly Bytes[]): void {
    const command = this.engine.commands.resolveAny(args as Bytes[]);
    if (FRAMING.test(command?.name ?? '')) return;
    const keys = command?.findKeys(args) ?? [];
    if (keys.length === 0) this.hidesEverything = true;
    for (const { index } of keys) this.hiddenKeys.add(args[index]);
  }

  admit(client: Client, command: Command, args: Bytes[], flags: number): ErrorReply | undefined {
    if (flags & FLAG.write || command.name === 'ping') return this.writeRefusal();
    // EXEC is checked command by command.
    return command.name === 'exec' ? undefined : this.admitQueued(client, command, args);
  }

  admitQueued(_client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    return this.showsHidden(command, args) ? this.logRefusal() : undefined;
  }

  admitScript(_client: Client, script: ScriptTraits): ErrorReply | undefined {
    if (!script.declaresFlags || script.has('no-writes')) return undefined;
    if (this.stopsForRdb) return new ErrorReply(`${RDB_FAILING} ${SCRIPTS_BLOCKED}`);
    return new ErrorReply(`${AOF_FAILING} ${SCRIPTS_BLOCKED} AOF error: ${this.logError}`);
  }

  admitScripted(client: Client, command: Command, args: Bytes[], script: ScriptTraits): ErrorReply | undefined {
    // A script is never stopped between its writes. Its reply waits for the log all the same.
    if (script.hasWritten) return undefined;
    return command.flags & FLAG.write ? this.writeRefusal() : this.admitQueued(client, command, args);
  }

  private showsHidden(command: Command, args: Bytes[]): boolean {
    const { hiddenKeys, hidesEverything } = this;
    if (hiddenKeys.size === 0 && !hidesEverything) return false;
    if (USES_LIBRARIES.test(command.name)) return hidesEverything && (command.flags & FLAG.allow_busy) === 0;
    if (SHOWS_ANY_KEY.test(command.name)) return true;
    if ((command.flags & FLAG.readonly) === 0 || command.categories.has('scripting')) return false;
    const keys = command.findKeys(args);
    return hidesEverything || keys.length === 0 || keys.some(({ index }) => hiddenKeys.has(args[index]));
  }

  private logRefusal(): ErrorReply | undefined {
    return this.isLogFailing ? new ErrorReply(`MISCONF Errors writing to the AOF file: ${this.logError}`) : undefined;
  }

  private writeRefusal(): ErrorReply | undefined {
    return this.stopsForRdb ? new ErrorReply(`${RDB_FAILING} ${WRITES_BLOCKED}`) : this.logRefusal();
  }

  private update(): void {
    this.engine.guards.set(this, this.isLogFailing || this.stopsForRdb);
  }
}
