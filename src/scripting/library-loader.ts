import { cString, describe, LuaError, type LuaFunction, LuaTable, type LuaValue, toText } from '../lua/index.js';
import { type ErrorReply, error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { scriptFlagNamed, splitShebang } from './flags.js';
import { errorOfTable } from './from-lua.js';
import { commonFields, scriptError } from './redis-table.js';
import type { Runner } from './runner.js';
import { Sandbox, strictMetatable } from './sandbox.js';
import { Script } from './script.js';

const LOAD_TIME_LIMIT_MS = 500;
const VALID_NAME = /^[A-Za-z0-9_]+$/;
const BAD_NAME =
  'Library names can only contain letters, numbers, or underscores(_) and must be at least one character long';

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

function flagsOf(list: LuaValue): number {
  if (!(list instanceof LuaTable)) {
    refuse('flags argument to redis.register_function must be a table representing function flags');
  }
  let flags = 0;
  for (let position = 1; list.getItem(position) !== undefined; position++) {
    flags |= scriptFlagNamed(lowerAscii(toText(list.getItem(position)) ?? '')) ?? refuse('unknown flag given');
  }
  return flags;
}

function namedArguments(table: LuaTable): Registration {
  const registration: Registration = { flags: 0 };
  for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) {
    const value = table.valueAt(cursor);
    const key = lowerAscii(
      toText(table.keyAt(cursor)) ?? refuse('named argument key given to redis.register_function is not a string'),
    );
    const mustBe = (type: string): never =>
      refuse(`${key} argument given to redis.register_function must be a ${type}`);
    if (key === 'function_name') registration.name = toText(value) ?? mustBe('string');
    else if (key === 'description') registration.description = toText(value) ?? mustBe('string');
    else if (key === 'callback') registration.callback = typeof value === 'function' ? value : mustBe('function');
    else if (key === 'flags') registration.flags = flagsOf(value);
    else refuse('unknown argument given to redis.register_function');
  }
  return registration;
}

function registrationOf(args: LuaValue[]): Registration {
  const [first, callback] = args;
  if (args.length === 1) {
    if (first instanceof LuaTable) return namedArguments(first);
    refuse(
      'calling redis.register_function with a single argument is only applicable to Lua table ' +
        '(representing named arguments).',
    );
  }
  if (args.length !== 2) refuse('wrong number of arguments to redis.register_function');
  const name = toText(first) ?? refuse('first argument to redis.register_function must be a string');
  if (typeof callback !== 'function') refuse('second argument to redis.register_function must be a function');
  return { name, callback, flags: 0 };
}

/** Runs a library's code, with next to no globals, to learn the functions that it registers. */
export class LibraryLoader {
  readonly sandbox: Sandbox;
  readonly loadGlobals: LuaTable;
  private registered: Map<Bytes, RegisteredFunction> | undefined = undefined;

  constructor(private readonly runner: Runner) {
    this.sandbox = new Sandbox(runner, 'function');
    const redis = LuaTable.fromFields({
      register_function: (...args: LuaValue[]) => this.register(args),
      ...commonFields(this.sandbox.vm, runner),
    });
    this.loadGlobals = LuaTable.fromFields({ redis, server: redis });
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
    vm.globals = this.loadGlobals;
    try {
      this.runToEnd(main, isTimeLimited ? LOAD_TIME_LIMIT_MS : Number.POSITIVE_INFINITY);
    } finally {
      vm.globals = globals;
      this.registered = undefined;
    }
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
    if (registered === undefined) refuse('redis.register_function can only be called on FUNCTION LOAD command');
    const { name, callback, description, flags } = registrationOf(args);
    if (name === undefined) refuse('redis.register_function must get a function name argument');
    if (callback === undefined) refuse('redis.register_function must get a callback argument');
    if (!VALID_NAME.test(name)) refuse(BAD_NAME);
    if (registered.has(name)) refuse('Function already exists in the library');
    registered.set(name, { script: new Script(name, flags, callback, sandbox), description: description ?? null });
    return sandbox.vm.none();
  }
}
