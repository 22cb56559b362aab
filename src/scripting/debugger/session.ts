import type { Client } from '../../engine/client.js';
import { type Command, isPending, type Outcome } from '../../engine/command.js';
import type { Cancel } from '../../engine/platform.js';
import type { Savepoint } from '../../engine/unit.js';
import { describe, type Frame, LuaError, type LuaFunction, LuaTable, type LuaValue, toText } from '../../lua/index.js';
import { ErrorReply, type Reply, sequence } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import type { DebugHooks } from '../redis-table.js';
import type { Runner } from '../runner.js';
import { Sandbox } from '../sandbox.js';
import { compileScript } from '../script-cache.js';
import { type Debuggee, runDebuggerCommand } from './commands.js';
import { DebugConsole } from './console.js';
import { showReply, showRequest, showValue } from './show.js';

/** For a script that runs on without a stop, if `busy-reply-threshold` is 0. */
const DEFAULT_TIMEOUT_MS = 5000;
/** Code given to `eval` runs without a turn of the event loop. */
const EVAL_LIMIT_MS = 1000;

/**
 * One EVAL under the debugger. Its unit stays suspended throughout, and while the script is stopped, each request of
 * the client is a command of the debugger.
 */
export class DebugSession implements Debuggee, DebugHooks {
  readonly console: DebugConsole;
  private readonly sandbox: Sandbox;
  /** The script's own machine is in the middle of a run, so `eval` and `redis` get another. */
  private readonly aside: Sandbox;
  private savepoint: Savepoint | undefined = undefined;
  private isStepping = true;
  private isBreakpointCalled = false;
  private isOverdue = false;
  private isStopped = false;
  private resumedAtMs = 0;
  private cancelBusyTimer: Cancel | undefined = undefined;

  constructor(
    private readonly runner: Runner,
    private readonly client: Client,
    private readonly request: Bytes[],
  ) {
    this.console = new DebugConsole(request[1]);
    this.sandbox = new Sandbox(runner, 'script', this);
    this.aside = new Sandbox(runner, 'script', this);
  }

  get frames(): Frame[] {
    const { vm } = this.sandbox;
    return (vm.thread?.stack ?? vm.mainStack).waiting;
  }

  start(countKeys: (request: Bytes[]) => number, isReadOnly: boolean): Outcome {
    const { runner, client, request } = this;
    const { engine } = runner;
    engine.log('warning', `The client at ${client.link.address} is debugging a script. Others wait until it ends.`);
    if (client.debugMode === 'yes') this.savepoint = engine.unit.savepoint();
    this.resumedAtMs = engine.platform.monotonicMs();
    return this.follow(() => {
      const keyCount = countKeys(request);
      const script = compileScript(this.sandbox, request[1], { line: (line) => () => this.stopsAt(line) });
      return runner.run(client, script, request, keyCount, isReadOnly);
    });
  }

  show(value: LuaValue): Bytes {
    return showValue(this.sandbox.vm, value);
  }

  global(name: 'KEYS' | 'ARGV'): LuaValue {
    return this.sandbox.globals.getField(name);
  }

  evaluate(code: Bytes): void {
    const { vm, globals } = this.aside;
    for (const name of ['KEYS', 'ARGV'] as const) globals.values[globals.slotOf(name)] = this.global(name);
    let main = vm.compile(`return ${code}`, '@ldb_eval');
    if (main instanceof LuaError) main = vm.compile(code, '@ldb_eval');
    const result = main instanceof LuaError ? main : this.runAside(main);
    if (!(result instanceof LuaError)) this.console.printValue(`<retval> ${this.show(result)}`);
    else {
      const message = result.value instanceof LuaTable ? result.value.getField('err') : result.value;
      this.console.print(`<error> ${toText(message) ?? describe(vm, result.value)}`);
    }
  }

  callCommand(args: Bytes[]): void {
    const pcall = (this.aside.globals.getField('redis') as LuaTable).getField('pcall') as LuaFunction;
    this.isStepping = true;
    this.runAside(() => pcall(...args));
    this.isStepping = false;
  }

  call(command: Command | undefined, args: Bytes[]): Reply {
    const { runner, console } = this;
    if (!this.isStepping) return runner.call(command, args);
    console.print(`<redis> ${showRequest(args)}`);
    const { calls } = runner.engine.stats;
    const callsBefore = command && calls[command.id];
    const reply = runner.call(command, args);
    const wasRefused = callsBefore === (command && calls[command.id]);
    if (reply instanceof ErrorReply) {
      console.print(`<error> ${wasRefused && reply.code === 'ERR' ? reply.message.slice(4) : `-${reply.message}`}`);
    }
    if (!wasRefused) console.printValue(`<reply> ${showReply(reply, runner.client.protocol)}`);
    return reply;
  }

  noteError(text: Bytes): void {
    if (this.isStepping) this.console.print(`<error> -${text.replace(/^-/, '')}`);
  }

  breakpoint(): void {
    this.isBreakpointCalled = true;
  }

  debug(values: LuaValue[]): void {
    const text = values.map((value) => this.show(value)).join(', ');
    this.sandbox.vm.noteSize(text.length);
    this.console.print(`<debug> line ${this.console.currentLine}: ${text}`);
  }

  private stopsAt(line: number): boolean {
    const { console } = this;
    console.currentLine = line;
    const reason = this.reasonToStop(line);
    if (reason === undefined || this.client.isClosed) return false;
    this.isStepping = this.isBreakpointCalled = this.isOverdue = false;
    this.isStopped = true;
    console.makeRoom();
    console.print(`* Stopped at ${line}, stop reason = ${reason}`);
    console.printLine(line);
    return true;
  }

  private reasonToStop(line: number): string | undefined {
    if (this.isBreakpointCalled) return 'redis.breakpoint() called';
    if (this.console.breakpoints.has(line)) return 'break point';
    if (this.isOverdue) return 'timeout reached, infinite loop?';
    return this.isStepping ? 'step over' : undefined;
  }

  /** Takes the place of the runner's own continuation, for as long as the script has not ended. */
  private follow(advance: () => Outcome): Outcome {
    const { dispatcher, unit, platform, settings } = this.runner.engine;
    let outcome: Outcome;
    try {
      outcome = advance();
    } catch (thrown) {
      outcome = dispatcher.replyToThrown(thrown);
    }
    if (!isPending(outcome)) return this.end(outcome);
    const thresholdMs = settings['busy-reply-threshold'];
    if (thresholdMs > 0) this.cancelBusyTimer ??= platform.setTimer(() => this.turnOthersAway(), thresholdMs, false);
    if (this.isStopped) dispatcher.prompt(this.console.take());
    else this.isOverdue = platform.monotonicMs() - this.resumedAtMs >= (thresholdMs || DEFAULT_TIMEOUT_MS);
    return unit.suspend(() => this.follow(() => this.goOn(outcome)));
  }

  private goOn(pending: Outcome): Outcome {
    const { runner, client } = this;
    const { dispatcher, platform } = runner.engine;
    const request = dispatcher.takeAnswer();
    // The time that a person takes does not make the script a slow one.
    if (this.isStopped) runner.startedAtMs = this.resumedAtMs = platform.monotonicMs();
    if (runner.isKilled) return runner.resume();
    if (client.isClosed && (this.savepoint !== undefined || this.isOverdue)) {
      return runner.abort('the debugging client closed its connection');
    }
    if (this.isStopped) {
      const resumption = request === undefined ? 'continue' : runDebuggerCommand(this, request);
      if (resumption === undefined) return pending;
      if (resumption === 'abort') return runner.abort('script aborted for user request');
      this.isStepping = resumption === 'step';
      this.isStopped = false;
    }
    return runner.resume();
  }

  private turnOthersAway(): void {
    const { runner } = this;
    runner.declareBusy();
    runner.engine.dispatcher.retryPostponed();
  }

  private runAside(main: LuaFunction): LuaValue | LuaError {
    const { vm } = this.aside;
    const { platform } = this.runner.engine;
    const deadlineMs = platform.monotonicMs() + EVAL_LIMIT_MS;
    vm.reset();
    let result = vm.run(main);
    while (result === null && vm.failure === undefined && platform.monotonicMs() < deadlineMs) result = vm.resume();
    if (result !== null) return result;
    if (vm.failure !== undefined) return new LuaError(vm.failure.value);
    vm.kill();
    return new LuaError(`the code was stopped after ${EVAL_LIMIT_MS} ms`);
  }

  private end(reply: Reply): Reply {
    const { engine } = this.runner;
    this.cancelBusyTimer?.();
    if (this.savepoint !== undefined) engine.unit.rollBack(this.savepoint);
    engine.log('warning', 'The debugging session has ended.');
    this.client.link.close();
    return sequence([this.console.take('<endsession>'), reply]);
  }
}
