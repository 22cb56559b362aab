import { admitScript, admitScripted } from '../engine/admission.js';
import { Client } from '../engine/client.js';
import { type Command, FLAG, type Outcome } from '../engine/command.js';
import { DETACHED_LINK } from '../engine/detached-link.js';
import type { Engine } from '../engine/engine.js';
import type { ScriptFlagName, ScriptTraits } from '../engine/guards.js';
import { type Savepoint, TO_ALL } from '../engine/unit.js';
import type { AccessControl } from '../features/acl/access-control.js';
import type { Doctor } from '../features/doctor/doctor.js';
import {
  describe,
  FatalError,
  type LuaDialect,
  type LuaFailure,
  type LuaHost,
  type LuaResult,
  LuaTable,
} from '../lua/index.js';
import { ErrorReply, error, OK, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { CoverageCounts } from './coverage.js';
import { SCRIPT_FLAG, UNDECLARED } from './flags.js';
import { errorOfTable, ReplyConverter } from './from-lua.js';
import type { Sandbox } from './sandbox.js';
import type { Script } from './script.js';
import { ScriptFiles } from './script-files.js';
import { ScriptWatcher } from './script-watcher.js';
import { errorTable } from './to-lua.js';
import { tracebackOf } from './traceback.js';

/** How long a script runs before the event loop gets a turn. */
const SLICE_MS = 10;
/** Even a quick command can take long on a huge value, so the clock is read after this many. */
const MOST_UNTIMED_CALLS = 16;

const unknownCommand = ({ compat, commands }: Engine, args: Bytes[]): ErrorReply =>
  compat.scriptNamesSubcommand && commands.named(args[0])
    ? commands.unknown(args)
    : error(`Unknown ${compat.unbrandedScriptErrors ? '' : 'Redis '}command called from script`);
const NOT_BUSY = new ErrorReply('NOTBUSY No scripts in execution right now.');
const UNKILLABLE = new ErrorReply(
  'UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait the ' +
    'script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.',
);
const OUT_OF_MEMORY = new ErrorReply('OOM not enough memory, so the script was rolled back.');
const KILLED = 'Script killed by user with SCRIPT KILL...';

const busyWith = (kind: Sandbox['kind']): ErrorReply =>
  new ErrorReply(
    `BUSY Redis is busy running a script. You can only call ${kind.toUpperCase()} KILL or SHUTDOWN NOSAVE.`,
  );

const NO_REQUEST: Bytes[] = [];

/** Runs scripts and functions, one at a time, and holds the state of the current run. */
export class Runner implements LuaHost, ScriptTraits {
  /** What scripts call commands through. */
  readonly client: Client;
  readonly dialect: LuaDialect;
  /** Scripts that are added here are named by their files in tracebacks. */
  readonly files = new ScriptFiles();
  script: Script | undefined = undefined;
  request: Bytes[] = NO_REQUEST;
  hasWritten = false;
  isKilled = false;
  /** While it is set, scripts are compiled to count their lines. */
  coverage: CoverageCounts | undefined = undefined;
  /** Read only once the run shows signs of being slow. */
  startedAtMs: number | undefined = undefined;
  private sliceEndsAtMs = 0;
  private callCount = 0;
  private flags = 0;
  private keyCount = 0;
  private firstWriteCount = 0;
  private savepoint: Savepoint | undefined = undefined;
  private readonly converter = new ReplyConverter(
    (pendingBytes) => this.isMemoryLow(pendingBytes),
    (value) => this.engine.compat.formatDouble(value),
  );
  private readonly watcher: ScriptWatcher;

  constructor(
    readonly engine: Engine,
    readonly doctor: Doctor,
    readonly access: AccessControl,
  ) {
    this.client = new Client(engine, 0, DETACHED_LINK, 'script');
    this.dialect = { isValkey: engine.compat.product === 'valkey', marksJsonArrays: engine.compat.markedJsonArrays };
    this.client.isAuthenticated = true;
    this.watcher = new ScriptWatcher(this);
  }

  get keys(): readonly Bytes[] {
    return this.request.slice(3, 3 + this.keyCount);
  }

  get declaresFlags(): boolean {
    return (this.flags & UNDECLARED) === 0;
  }

  has(flag: ScriptFlagName): boolean {
    return (this.flags & SCRIPT_FLAG[flag]) !== 0;
  }

  /** `request` is the whole EVAL or FCALL, with its keys from position 3 on. */
  run(caller: Client, script: Script, request: Bytes[], keyCount: number, isReadOnly: boolean): Outcome {
    const { client, engine } = this;
    this.request = request;
    this.keyCount = keyCount;
    this.flags = script.flags;
    this.hasWritten = false;
    this.callCount = 0;
    const refusal = admitScript(caller, this, isReadOnly);
    if (refusal !== undefined) return refusal;
    if (isReadOnly) this.flags |= SCRIPT_FLAG['no-writes'];
    client.caller = caller;
    client.dbIndex = caller.dbIndex;
    client.userName = caller.userName;
    client.protocol = 2;
    client.effectTargets = TO_ALL;
    this.script = script;
    this.firstWriteCount = engine.unit.writeCount;
    engine.unit.script = script.name;
    engine.unit.enter(caller);
    this.savepoint =
      script.flags & SCRIPT_FLAG.atomic || caller.kind === 'primary' ? engine.unit.savepoint() : undefined;
    this.watcher.begin(script);
    try {
      return this.settle(script.sandbox.start(script.main, request, keyCount));
    } catch (thrown) {
      return this.end(engine.dispatcher.replyToThrown(thrown));
    }
  }

  /** Runs a command for the script. `command` is undefined if there is no such command. */
  call(command: Command | undefined, args: Bytes[]): Reply {
    const { dispatcher } = this.engine;
    if (command === undefined) return dispatcher.countRefusal(command, unknownCommand(this.engine, args));
    const refusal = admitScripted(this.client, command, args, this);
    if (refusal !== undefined) return this.unlessOutOfMemory(dispatcher.countRefusal(command, refusal));
    if (command.flags & FLAG.write) this.hasWritten = true;
    if (command.flags & FLAG.timed) this.startClock();
    if (this.watcher.isInspecting) this.watcher.inspectCall(command, args);
    // Neither blocking nor another script is possible from here, so the reply is never pending.
    const reply = dispatcher.call(this.client, command, args) as Reply;
    // The work of a command does not show in the size of its arguments or its reply.
    const mayBeLate = (command.flags & FLAG.timed) !== 0 || ++this.callCount % MOST_UNTIMED_CALLS === 0;
    if (mayBeLate && this.shouldSuspend()) this.script!.sandbox.vm.endSlice();
    return this.unlessOutOfMemory(reply);
  }

  kill(kind: Sandbox['kind']): Reply {
    if (this.script === undefined) return NOT_BUSY;
    if (this.hasWritten && !this.engine.unit.isAtomic) return UNKILLABLE;
    if (this.script.sandbox.kind !== kind) return busyWith(this.script.sandbox.kind);
    this.isKilled = true;
    this.engine.dispatcher.dismissPrompt();
    return OK;
  }

  shouldSuspend(): boolean {
    // A library that is loading comes back at every check, to be held to its time limit.
    if (this.script === undefined) return true;
    this.startClock();
    return this.engine.platform.monotonicMs() >= this.sliceEndsAtMs;
  }

  isMemoryLow(pendingBytes: number): boolean {
    return this.engine.memory.isMemoryLow(pendingBytes);
  }

  usedBytes(): number {
    return this.engine.platform.heap?.().usedBytes ?? 0;
  }

  private unlessOutOfMemory(reply: Reply): Reply {
    if (this.engine.unit.isOutOfMemory) throw new FatalError(OUT_OF_MEMORY.message);
    return reply;
  }

  private endForMemory(): Reply {
    this.engine.unit.runOutOfMemory();
    return this.end(OUT_OF_MEMORY);
  }

  private startClock(): void {
    if (this.startedAtMs !== undefined) return;
    this.startedAtMs = this.engine.platform.monotonicMs();
    this.sliceEndsAtMs = this.startedAtMs + SLICE_MS;
  }

  private settle(result: LuaResult): Outcome {
    if (result !== null) {
      const reply = this.converter.convert(result, this.client.protocol);
      if (reply === undefined) return this.endForMemory();
      if (this.converter.loss !== undefined) this.watcher.noteLoss(this.converter.loss);
      return this.end(reply);
    }
    const { failure } = this.script!.sandbox.vm;
    if (failure === undefined) return this.suspend();
    return failure.isFatal ? this.endForMemory() : this.fail(failure);
  }

  private suspend(): Outcome {
    const { dispatcher, platform, settings, unit } = this.engine;
    const { name } = this.script!;
    this.startClock();
    const elapsedMs = platform.monotonicMs() - this.startedAtMs!;
    const thresholdMs = settings['busy-reply-threshold'];
    if (thresholdMs > 0 && elapsedMs >= thresholdMs && dispatcher.busyError === undefined) {
      this.declareBusy();
      this.engine.log('warning', `The script ${name} has run for ${Math.round(elapsedMs)} ms. Others now get BUSY.`);
    }
    return unit.suspend(() => this.resume());
  }

  /** Ends the suspended run with an error that it cannot catch. */
  abort(message: Bytes): Reply {
    return this.fail({ ...this.script!.sandbox.vm.kill(), value: message });
  }

  /** From now until the run ends, others get BUSY. */
  declareBusy(): void {
    this.engine.dispatcher.busyError = busyWith(this.script!.sandbox.kind);
  }

  resume(): Outcome {
    const { vm } = this.script!.sandbox;
    this.sliceEndsAtMs = this.engine.platform.monotonicMs() + SLICE_MS;
    try {
      return this.isKilled ? this.abort(KILLED) : this.settle(vm.resume());
    } catch (thrown) {
      return this.end(this.engine.dispatcher.replyToThrown(thrown));
    }
  }

  private fail(failure: LuaFailure): Reply {
    const { value, source, line } = failure;
    const { name, sandbox } = this.script!;
    const table = value instanceof LuaTable ? value : errorTable(`ERR ${describe(sandbox.vm, value)}`);
    const isNameless = this.engine.compat.namelessScriptErrors;
    const reply = errorOfTable(table, ` script: ${isNameless ? '' : `${name}, `}on ${source}:${line}.`);
    reply.traceback = tracebackOf(failure, this.files);
    const caller = this.client.caller!;
    caller.lastScriptFailure = { script: name, reply, abortBefore: caller.lastAbort };
    const { unit } = this.engine;
    if (unit.writeCount > this.firstWriteCount && !unit.isAtomic) this.watcher.noteHalfApplied(reply, line);
    return this.end(reply);
  }

  private end(reply: Reply): Reply {
    const { dispatcher, unit } = this.engine;
    if (this.savepoint !== undefined) {
      if (reply instanceof ErrorReply) unit.rollBack(this.savepoint);
      else unit.release();
      this.savepoint = undefined;
    }
    const fits = unit.leave(this.client.caller!, reply);
    if (this.startedAtMs !== undefined) {
      this.client.caller!.slowSinceMs = this.startedAtMs;
      this.watcher.noteDuration(this.engine.platform.monotonicMs() - this.startedAtMs);
      this.startedAtMs = undefined;
      this.isKilled = false;
      dispatcher.busyError = undefined;
    }
    if (this.watcher.isInspecting) this.watcher.endInspection();
    this.script = unit.script = undefined;
    this.request = NO_REQUEST;
    return fits ? reply : OUT_OF_MEMORY;
  }
}
