import type { WiredEngine } from '../create-engine.js';
import type { Atomis } from '../embedded/atomis.js';
import { argumentToBytes } from '../embedded/conversion.js';
import type { Argument } from '../embedded/types.js';
import type { Client } from '../engine/client.js';
import { type Command, POSTPONED } from '../engine/command.js';
import type { Guard } from '../engine/guards.js';
import { ErrorReply } from '../protocol/reply.js';
import { type Bytes, bytesFromText } from '../support/bytes.js';
import { expireNow, hasTrait, keysOf } from './commands.js';
import { counterpartFor } from './own-copy.js';
import { checkCount } from './settings.js';

/** Which commands a fault strikes. With nothing set, it is the next one that is not part of a handshake. */
export interface FaultTarget {
  /** A name such as `exec` or `script load`, in any case, or several. */
  command?: string | readonly string[];
  /** Only commands that name this key. */
  key?: Argument;
  /** Only connections with this CLIENT SETNAME. */
  clientName?: string;
  /** How many matching commands go by first. */
  skip?: number;
  /** How often it strikes. The default is once, and for `delay`, always. */
  times?: number;
}

/** A fault that has been set. */
export interface Fault {
  /** How often it has struck. */
  readonly hits: number;
  remove(): void;
}

export interface Faults {
  /** Closes the connection in place of running the command. */
  cut(target?: FaultTarget): Fault;
  /** Runs the command, and closes the connection in place of answering. */
  loseReply(target?: FaultTarget): Fault;
  /** Holds the command, and those behind it on its connection, for this much real time. */
  delay(ms: number, target?: FaultTarget): Fault;
  /** Answers with this error in place of running the command. It starts with its code, as in `OOM no memory`. */
  fail(message: string, target?: FaultTarget): Fault;
  /** Empties the script cache, as a restart or failover does. */
  flushScripts(): void;
  /** Has a key expire now, with all that follows from it. Gives false if there is no such key. */
  expire(key: Argument, dbIndex?: number): Promise<boolean>;
  /** Removes every fault that has been set. */
  clear(): void;
}

type Verdict = ErrorReply | typeof POSTPONED | undefined;
type Strike = (client: Client, args: Bytes[]) => Verdict;

interface Rule {
  readonly matches: (client: Client, command: Command, args: Bytes[]) => boolean;
  readonly strike: Strike;
  readonly times: number;
  skip: number;
  hits: number;
}

const TARGET_FIELDS = ['command', 'key', 'clientName', 'skip', 'times'];
const LONGEST_DELAY_MS = 2 ** 31 - 1;

function matcherOf(engine: WiredEngine, target: FaultTarget): Rule['matches'] {
  const unknown = Object.keys(target).find((name) => !TARGET_FIELDS.includes(name));
  if (unknown !== undefined) throw new TypeError(`A fault's target is an object with ${TARGET_FIELDS.join(', ')}`);
  const commands = [target.command ?? []].flat().map((name) => {
    const command = engine.commands.resolve(name.split(/[ |]/));
    if (command === undefined) throw new TypeError(`There is no command '${name}'`);
    return command;
  });
  const key = target.key === undefined ? undefined : argumentToBytes(target.key);
  const clientName = target.clientName === undefined ? undefined : bytesFromText(target.clientName);
  return (client, command, args) =>
    (commands.length === 0
      ? !hasTrait(command, 'greeting')
      : commands.some((wanted) => wanted === command || wanted === command.parent)) &&
    (clientName === undefined || client.name === clientName) &&
    (key === undefined || keysOf(engine, args).includes(key));
}

class Interceptor implements Guard, Faults {
  readonly rank = 'interception';
  private readonly rules = new Set<Rule>();
  /** A request that was held comes by again, and each rule may see it only once. */
  private readonly seenBy = new WeakMap<Bytes[], Set<Rule>>();
  private readonly held = new Set<Client>();

  constructor(private readonly engine: WiredEngine) {}

  cut(target: FaultTarget = {}): Fault {
    return this.add(target, 1, (client) => {
      client.link.close();
      return POSTPONED;
    });
  }

  loseReply(target: FaultTarget = {}): Fault {
    const { dispatcher } = this.engine;
    return this.add(target, 1, (client, args) =>
      this.hold(client, 0, () => {
        this.seenBy.set(args, new Set(this.rules));
        dispatcher.forget(client);
        dispatcher.execute(client, args);
        client.link.close();
      }),
    );
  }

  delay(ms: number, target: FaultTarget = {}): Fault {
    if (!(ms >= 0 && ms <= LONGEST_DELAY_MS)) throw new RangeError(`A delay is from 0 to ${LONGEST_DELAY_MS} ms`);
    return this.add(target, Number.POSITIVE_INFINITY, (client) =>
      this.hold(client, ms, () => this.engine.dispatcher.retryPostponed(client)),
    );
  }

  fail(message: string, target: FaultTarget = {}): Fault {
    if (typeof message !== 'string' || message === '') throw new TypeError('fail takes the text of the error first');
    return this.add(target, 1, () => new ErrorReply(bytesFromText(message)));
  }

  flushScripts(): void {
    this.engine.dispatcher.whenIdle(() => this.engine.scripts.flush());
  }

  async expire(key: Argument, dbIndex = 0): Promise<boolean> {
    const { engine } = this;
    if (engine.store.databases[dbIndex] === undefined) throw new RangeError(`There is no database ${dbIndex}`);
    const name = { dbIndex, key: argumentToBytes(key) };
    return new Promise((resolve) => engine.dispatcher.whenIdle(() => resolve(expireNow(engine, name))));
  }

  clear(): void {
    this.rules.clear();
    this.updateGuard();
  }

  admit(client: Client, command: Command, args: Bytes[]): Verdict {
    if (this.held.has(client)) return POSTPONED;
    const seen = this.seenBy.get(args) ?? new Set();
    this.seenBy.set(args, seen);
    for (const rule of this.rules) {
      if (seen.has(rule) || !rule.matches(client, command, args)) continue;
      seen.add(rule);
      if (rule.skip-- > 0) continue;
      if (++rule.hits >= rule.times) this.remove(rule);
      return rule.strike(client, args);
    }
    return undefined;
  }

  private add(target: FaultTarget, defaultTimes: number, strike: Strike): Fault {
    const rule: Rule = {
      matches: matcherOf(this.engine, target),
      strike,
      times: checkCount('times', target.times ?? defaultTimes, 1),
      skip: checkCount('skip', target.skip ?? 0, 0),
      hits: 0,
    };
    this.rules.add(rule);
    this.updateGuard();
    return {
      get hits(): number {
        return rule.hits;
      },
      remove: () => this.remove(rule),
    };
  }

  private remove(rule: Rule): void {
    this.rules.delete(rule);
    this.updateGuard();
  }

  private hold(client: Client, delayMs: number, proceed: () => void): typeof POSTPONED {
    const { platform, dispatcher, clientClosed } = this.engine;
    const release = (): void => {
      cancel();
      stopListening();
      this.held.delete(client);
      this.updateGuard();
      if (!client.isClosed) proceed();
    };
    const cancel = platform.setTimer(() => dispatcher.whenIdle(release), delayMs, true);
    const stopListening = clientClosed.listen((closed) => closed === client && release());
    this.held.add(client);
    this.updateGuard();
    return POSTPONED;
  }

  private updateGuard(): void {
    this.engine.guards.set(this, this.rules.size > 0 || this.held.size > 0);
  }
}

const interceptors = new WeakMap<Atomis, Interceptor>();

/**
 * Faults to set by hand on an embedded instance. They strike every kind of connection to it.
 * @example faultsOf(db).loseReply({ command: 'exec' });
 */
export function faultsOf(db: Atomis): Faults {
  if (db?.engine === undefined) throw new TypeError('faultsOf takes an instance from Atomis.open');
  const counterpart = counterpartFor(db, 'faultsOf', faultsOf);
  if (counterpart) return counterpart(db);
  if (!interceptors.has(db)) interceptors.set(db, new Interceptor(db.engine));
  return interceptors.get(db)!;
}
