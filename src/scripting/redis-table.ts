import type { Command } from '../engine/command.js';
import type { Compat } from '../engine/compat.js';
import { LOG_LEVELS } from '../engine/platform.js';
import { TO_ALL, TO_AOF, TO_REPLICAS } from '../engine/unit.js';
import {
  cString,
  LuaError,
  type LuaFunction,
  LuaTable,
  type LuaValue,
  type LuaVm,
  toNumber,
  toText,
} from '../lua/index.js';
import { ErrorReply, type Reply } from '../protocol/reply.js';
import { type Bytes, bytesToText } from '../support/bytes.js';
import { castToInt } from '../support/casts.js';
import { trimLineBreaks } from './from-lua.js';
import type { Runner } from './runner.js';
import type { Sandbox } from './sandbox.js';
import { sha1Hex } from './sha1.js';
import { countedErrorTable, errorTable, replyToLua, statusTable } from './to-lua.js';

const FUEL_PER_COMMAND = 20;
const FUEL_PER_LOG_LINE = 200;
const BAD_REPLY_ARGUMENTS = 'ERR wrong number or type of arguments';

/** What the `redis` table tells a debugger. Commands go through it, in place of the runner. */
export interface DebugHooks extends Pick<Runner, 'call'> {
  breakpoint(): void;
  debug(values: LuaValue[]): void;
  /** The script has made an error reply from this text. */
  noteError(text: Bytes): void;
}

/** A Lua error that reaches the client as `ERR message`, with no position in front. */
export const scriptError = (message: Bytes): LuaError => new LuaError(errorTable(`ERR ${message}`));

/** Turns numbers into text in place. Gives the complaint if the values make no request. */
function makeRequest(values: LuaValue[], compat: Compat): Bytes | undefined {
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === 'string') continue;
    if (typeof value !== 'number')
      return `${compat.unbrandedScriptErrors ? 'Command' : 'Lua redis lib command'} arguments must be strings or integers`;
    values[index] = value === 0 && compat.shortDoubles ? '0' : compat.formatDouble(value);
  }
  if (values.length > 0) return undefined;
  return `Please specify at least one argument for this ${compat.unbrandedScriptErrors ? '' : 'redis lib '}call`;
}

/** What error texts call the `redis` table. */
export const tableNameOf = (compat: Compat): string => (compat.serverTable ? 'server' : 'redis');

const versionNumber = (version: string): number =>
  version.split('.').reduce((number, part) => number * 256 + Number(part), 0);

/** What both a running script and a loading library have in their `redis` table. */
export function commonFields(vm: LuaVm, { engine }: Runner): Record<string, LuaValue> {
  const { compat } = engine;
  return {
    log(...args: LuaValue[]) {
      if (args.length < 2) throw scriptError(`${tableNameOf(compat)}.log() requires two arguments or more.`);
      const level = toNumber(args[0]);
      if (level === undefined) throw scriptError('First argument must be a number (log level).');
      if (!(Math.trunc(level) in LOG_LEVELS))
        throw scriptError(`Invalid ${compat.invalidLogLevel ? 'log' : 'debug'} level.`);
      vm.burn(FUEL_PER_LOG_LINE);
      const words = args.slice(1).flatMap((value) => toText(value) ?? []);
      engine.log(
        LOG_LEVELS[Math.trunc(level)],
        JSON.stringify(bytesToText(words.join(' ').slice(0, 1024))).slice(1, -1),
      );
      return vm.none();
    },
    ...Object.fromEntries(LOG_LEVELS.map((level, index) => [`LOG_${level.toUpperCase()}`, index])),
    REDIS_VERSION_NUM: versionNumber(compat.redisVersion),
    REDIS_VERSION: compat.redisVersion,
    ...(compat.serverTable && {
      SERVER_NAME: compat.product,
      VALKEY_VERSION_NUM: versionNumber(compat.version),
      VALKEY_VERSION: compat.version,
    }),
  };
}

function createCall(
  vm: LuaVm,
  runner: Runner,
  raisesErrors: boolean,
  caller: Pick<Runner, 'call'> = runner,
): LuaFunction {
  const { commands } = runner.engine;
  const { client } = runner;

  const fail = (failure: LuaTable): LuaValue => {
    if (raisesErrors) throw new LuaError(failure);
    return failure;
  };
  const call = (command: Command | undefined, values: LuaValue[]): LuaValue => {
    const complaint = makeRequest(values, runner.engine.compat);
    if (complaint !== undefined) return fail(errorTable(`ERR ${complaint}`));
    const args = values as Bytes[];
    vm.burn(FUEL_PER_COMMAND);
    const reply: Reply = caller.call(command ?? commands.resolve(args), args);
    if (typeof reply === 'number') return reply;
    return reply instanceof ErrorReply ? fail(countedErrorTable(reply)) : replyToLua(vm, reply, client.protocol);
  };

  const general: LuaFunction = (...values) => call(undefined, values);
  vm.specialise(general, (name) => {
    const named = commands.named(name);
    const command = named?.subcommands === undefined ? named : undefined;
    return (values) => call(command, values);
  });
  return general;
}

function errorReply(...args: LuaValue[]): LuaTable {
  if (args.length !== 1 || typeof args[0] !== 'string') return errorTable(BAD_REPLY_ARGUMENTS);
  const text = cString(args[0]).replace(/^-/, '');
  const space = text.indexOf(' ');
  return errorTable(`${space < 0 ? 'ERR' : text.slice(0, space)} ${trimLineBreaks(text.slice(space + 1))}`);
}

export function createRedisTable(vm: LuaVm, runner: Runner, kind: Sandbox['kind'], hooks?: DebugHooks): LuaTable {
  const { client, engine } = runner;
  const tableName = tableNameOf(engine.compat);
  const wholeNumber = (value: LuaValue): number => castToInt(toNumber(value) ?? 0);
  const ofScripts = {
    breakpoint() {
      hooks?.breakpoint();
      return hooks !== undefined;
    },
    debug(...values: LuaValue[]) {
      hooks?.debug(values);
      return vm.none();
    },
    // Effects are always what is replicated.
    replicate_commands: () => true,
  };
  // In the order in which Redis adds them, which decides that of `pairs`.
  return LuaTable.fromFields({
    call: createCall(vm, runner, true, hooks),
    pcall: createCall(vm, runner, false, hooks),
    ...commonFields(vm, runner),
    setresp(...args: LuaValue[]) {
      if (args.length !== 1) throw scriptError(`${tableName}.setresp() requires one argument.`);
      const version = wholeNumber(args[0]);
      if (version !== 2 && version !== 3) throw scriptError('RESP version must be 2 or 3.');
      client.protocol = version;
      return vm.none();
    },
    sha1hex(...args: LuaValue[]) {
      if (args.length !== 1) throw scriptError('wrong number of arguments');
      const text = toText(args[0]) ?? '';
      vm.burn(text.length + FUEL_PER_COMMAND);
      return sha1Hex(text);
    },
    error_reply(...args: LuaValue[]) {
      if (args.length === 1 && typeof args[0] === 'string') hooks?.noteError(args[0]);
      return errorReply(...args);
    },
    status_reply: (...args: LuaValue[]) =>
      args.length === 1 && typeof args[0] === 'string' ? statusTable(args[0]) : errorTable(BAD_REPLY_ARGUMENTS),
    set_repl(...args: LuaValue[]) {
      if (args.length !== 1)
        throw scriptError(
          `${tableName}.set_repl() requires ${engine.compat.setReplWantsOne ? 'one argument' : 'two arguments'}.`,
        );
      const targets = wholeNumber(args[0]);
      if (targets < 0 || targets > TO_ALL) {
        throw scriptError('Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.');
      }
      client.effectTargets = targets;
      return vm.none();
    },
    REPL_NONE: 0,
    REPL_AOF: TO_AOF,
    REPL_SLAVE: TO_REPLICAS,
    REPL_REPLICA: TO_REPLICAS,
    REPL_ALL: TO_ALL,
    acl_check_cmd(...values: LuaValue[]) {
      const complaint = makeRequest(values, runner.engine.compat);
      if (complaint !== undefined) throw scriptError(complaint);
      const command = engine.commands.resolve(values as Bytes[]);
      if (command === undefined) throw scriptError(`Invalid command passed to ${tableName}.acl_check_cmd()`);
      if (engine.compat.aclCheckCountsArguments && !command.accepts(values.length)) {
        throw scriptError('Wrong number of args for redis.acl_check_cmd()');
      }
      return runner.access.mayRun(client, command, values as Bytes[]);
    },
    ...(kind === 'script' && ofScripts),
  });
}
