import { cString, describe, LuaError, type LuaFunction, LuaTable, type LuaValue, toText } from '../lua/index.js';
import { type ErrorReply, error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { scriptFlagNamed, splitShebang } from './flags.js';
import { errorOfTable } from './from-lua.js';
import { commonFields, scriptError, tableNameOf } from './redis-table.js';
import type { Runner } from './runner.js';
import { Sandbox, strictMetatable } from './sandbox.js';
import { Script } from './script.js';

const LOAD_TIME_LIMIT_MS = 500;
const VALID_NAME = /^[A-Za-z0-9_]+$/;
const NAME_RULE = 'names can only contain letters, numbers, or underscores(_) and must be at least one character long';
const BAD_NAME = `Library ${NAME_RULE}`;
const NAME_IS_TAKEN = 'Function already exists in the library';

export interface RegisteredFunction {
  readonly script: Script;
  readonly description: Bytes | null;
}

export interface Library {
  readonly name: Bytes;
  readonly source: Bytes;
  readonly functions: readonly RegisteredFunction[];
}

interface Registration {
  name?: Bytes;
  callback?: LuaFunction;
  description?: Bytes;
  flags: number;
}

/** Reads the `#!lua name=...` line. Throws the error reply. */
export function readLibraryHeader(source: Bytes): { name: Bytes; body: Bytes } {
  if (!source.startsWith('#!')) throw error('Missing library metadata');
  const shebang = splitShebang(source);
  if (shebang?.words === undefined) throw error('Invalid library metadata');
  const [engine, ...options] = shebang.words;
  let name: Bytes | undefined;
  for (const option of options) {
    if (!/^name=/i.test(option)) throw error(`Invalid metadata value given: ${option}`);
    if (name !== undefined) throw error('Invalid metadata value, name argument was given multiple times');
    name = option.slice('name='.length);
  }
  if (name === undefined) throw error('Library name was not given');
  if (!VALID_NAME.test(name)) throw error(BAD_NAME);
  if (lowerAscii(engine) !== '#!lua') throw error(`Engine '${engine.slice(2)}' not found`);
  return { name, body: shebang.body };
}

function refuse(message: string): never {
  throw scriptError(message);
}

function flagsOf(list: LuaValue, callee: string): number {
  if (!(list instanceof LuaTable)) {
    refuse(`flags argument to ${callee} must be a table representing function flags`);
  }
  let flags = 0;
  for (let position = 1; list.getItem(position) !== undefined; position++) {
    flags |= scriptFlagNamed(lowerAscii(toText(list.getItem(position)) ?? '')) ?? refuse('unknown flag given');
  }
  return flags;
}

function namedArguments(table: LuaTable, callee: string): Registration {
  const registration: Registration = { flags: 0 };
  for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) {
    const value = table.valueAt(cursor);
    const key = lowerAscii(
      toText(table.keyAt(cursor)) ?? refuse(`named argument key given to ${callee} is not a string`),
    );
    const mustBe = (type: string): never => refuse(`${key} argument given to ${callee} must be a ${type}`);
    if (key === 'function_name') registration.name = toText(value) ?? mustBe('string');
    else if (key === 'description') registration.description = toText(value) ?? mustBe('string');
    else if (key === 'callback') registration.callback = typeof value === 'function' ? value : mustBe('function');
    else if (key === 'flags') registration.flags = flagsOf(value, callee);
    else refuse(`unknown argument given to ${callee}`);
  }
  return registration;
}

function registrationOf(args: LuaValue[], callee: string): Registration {
  const [first, callback] = args;
  if (args.length === 1) {
    if (first instanceof LuaTable) return namedArguments(first, callee);
    refuse(`calling ${callee} with a single argument is only applicable to Lua table (representing named arguments).`);
  }
  if (args.length !== 2) refuse(`wrong number of arguments to ${callee}`);
  const name = toText(first) ?? refuse(`first argument to ${callee} must be a string`);
  if (typeof callback !== 'function') refuse(`second argument to ${callee} must be a function`);
  return { name, callback, flags: 0 };
}

/** Runs a library's code, with next to no globals, to learn the functions that it registers. */
export class LibraryLoader {
  readonly sandbox: Sandbox;
  readonly loadGlobals: LuaTable;
  private registered: Map<Bytes, RegisteredFunction> | undefined = undefined;
  /** Valkey reports a bad name only once the library has run. */
  private lateRefusal: string | undefined = undefined;

  constructor(
    private readonly runner: Runner,
    hasServerTable = runner.engine.compat.serverTable,
  ) {
    this.sandbox = new Sandbox(runner, 'function', undefined, hasServerTable);
    const redis = LuaTable.fromFields({
      register_function: (...args: LuaValue[]) => this.register(args),
      ...commonFields(this.sandbox.vm, runner),
    });
    this.loadGlobals = LuaTable.fromFields({ redis, ...(hasServerTable && { server: redis }) });
    redis.metatable = this.loadGlobals.metatable = strictMetatable();
    this.loadGlobals.freeze();
  }

  /** Throws the error reply. A library that was accepted once, as in a stored file, gets no time limit. */
  load(source: Bytes, isTimeLimited: boolean): Library {
    const { name, body } = readLibraryHeader(source);
    const { vm, globals } = this.sandbox;
    const main = this.sandbox.compile(source, body, { loadGlobals: this.loadGlobals });
    if (main instanceof LuaError) throw error(`Error compiling function: ${toText(main.value)}`);
    const registered = new Map<Bytes, RegisteredFunction>();
    this.registered = registered;
    this.lateRefusal = undefined;
    vm.globals = this.loadGlobals;
    try {
      this.runToEnd(main, isTimeLimited ? LOAD_TIME_LIMIT_MS : Number.POSITIVE_INFINITY);
    } finally {
      vm.globals = globals;
      this.registered = undefined;
    }
    if (this.lateRefusal !== undefined) throw error(this.lateRefusal);
    if (registered.size === 0) throw error('No functions registered');
    return { name, source, functions: [...registered.values()] };
  }

  private runToEnd(main: LuaFunction, limitMs: number): void {
    const { vm } = this.sandbox;
    const { platform } = this.runner.engine;
    const failed = (reason: Bytes): ErrorReply => error(`Error registering functions: ${reason}`);
    const deadlineMs = platform.monotonicMs() + limitMs;
    vm.reset(true);
    for (let result = vm.run(main); result === null; result = vm.resume()) {
      const { failure } = vm;
      if (failure?.value instanceof LuaTable) throw failed(errorOfTable(failure.value).message);
      if (failure !== undefined) throw failed(`ERR ${cString(describe(vm, failure.value))}`);
      if (platform.monotonicMs() < deadlineMs) continue;
      vm.kill();
      throw failed('ERR FUNCTION LOAD timeout');
    }
  }

  private register(args: LuaValue[]): null {
    const { registered, sandbox } = this;
    const callee = `${tableNameOf(this.runner.engine.compat)}.register_function`;
    if (registered === undefined) refuse(`${callee} can only be called on FUNCTION LOAD command`);
    const { name, callback, description, flags } = registrationOf(args, callee);
    if (name === undefined) refuse(`${callee} must get a function name argument`);
    if (callback === undefined) refuse(`${callee} must get a callback argument`);
    if (!VALID_NAME.test(name) || registered.has(name)) {
      const isValid = VALID_NAME.test(name);
      if (!this.runner.engine.compat.scriptingEngines) refuse(isValid ? NAME_IS_TAKEN : BAD_NAME);
      this.lateRefusal ??= isValid ? NAME_IS_TAKEN : `Function ${NAME_RULE}`;
    }
    registered.set(name, { script: new Script(name, flags, callback, sandbox), description: description ?? null });
    return sandbox.vm.none();
  }
}
