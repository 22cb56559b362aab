import type { Since } from '../config/releases.js';
import type { Reply } from '../protocol/reply.js';
import { type Bytes, upperAscii } from '../support/bytes.js';
import type { Client } from './client.js';
import { type KeySpec, type KeyUse, keysBySpecs, LikelyKeys } from './key-specs.js';

/** The command has run and committed, and waits for a key, a timeout or other work. Other clients are served. */
export const BLOCKED: unique symbol = Symbol('blocked');
/** The command is part of the way through a long script. Its unit stays open, so nothing else may touch the store. */
export const SUSPENDED: unique symbol = Symbol('suspended');
/** The request has not run. A guard or a suspended unit holds it until `Dispatcher.retryPostponed`. */
export const POSTPONED: unique symbol = Symbol('postponed');

/** Why a reply comes later, through the client's link. */
export type Pending = typeof BLOCKED | typeof SUSPENDED | typeof POSTPONED;
export type Outcome = Reply | Pending;

export const isPending = (outcome: Outcome): outcome is Pending => typeof outcome === 'symbol';

/** `args[0]` is the command's name. An error is returned or thrown as an `ErrorReply`, before the first write. */
export type Handler = (client: Client, args: Bytes[]) => Outcome;

/** Redis's flags, in the order that COMMAND INFO lists them, followed by those that it does not show. */
export const FLAG = {
  write: 1 << 0,
  readonly: 1 << 1,
  denyoom: 1 << 2,
  admin: 1 << 3,
  pubsub: 1 << 4,
  noscript: 1 << 5,
  blocking: 1 << 6,
  loading: 1 << 7,
  stale: 1 << 8,
  skip_monitor: 1 << 9,
  skip_slowlog: 1 << 10,
  asking: 1 << 11,
  fast: 1 << 12,
  no_auth: 1 << 13,
  no_mandatory_keys: 1 << 14,
  no_async_loading: 1 << 15,
  no_multi: 1 << 16,
  allow_busy: 1 << 17,
  may_replicate: 1 << 18,
  /** Refused unless `enable-debug-command` allows it. */
  protected: 1 << 19,
  /** Runs at once inside MULTI. */
  unqueued: 1 << 20,
  /** Allowed on a RESP2 connection that has subscribed. */
  subscribed: 1 << 21,
  /** Not `fast` to Redis, but too quick to be worth timing each call, or timed by its parts. */
  quick: 1 << 22,
  /** Leaves no trace after a rollback, so an atomic unit may run it. Implied by `write` and `readonly`. */
  undoable: 1 << 23,
  /** Its duration is measured on every call. Derived: set unless the command is `fast` or `quick`. */
  timed: 1 << 24,
} as const;

type FlagName = keyof typeof FLAG;

/** What the explorer must know of a command, beyond its flags, categories and keys. */
export type Trait =
  | 'own-connection' // It concerns nothing else.
  | 'greeting' // Clients send it unasked as they connect.
  | 'remembered' // A client that has sent it differs from a new one.
  | 'random'
  | 'reads-clock'
  | 'takes-source'
  | 'takes-sha';

/** All there is to know about a command. Every check on the dispatch path is driven by it. */
export interface CommandDeclaration {
  /** In lower case. */
  readonly name: string;
  /** Left out if Redis 7.0 has it, or if it is Atomis's own. A subcommand also needs its parent. */
  readonly since?: Since;
  /** What later servers declare otherwise, oldest first. */
  readonly revisions?: readonly Revision[];
  /** The number of arguments, counting the name; a negative one is a minimum. */
  readonly arity: number;
  /** Names from `FLAG`, separated by spaces. */
  readonly flags?: string;
  /** ACL categories, separated by spaces, beyond those that follow from the flags. */
  readonly categories?: string;
  /** Routing hints for cluster clients, separated by spaces. */
  readonly tips?: string;
  /** A subcommand that has none takes its parent's. */
  readonly traits?: readonly Trait[];
  readonly keys?: readonly KeySpec[];
  /** Replaces `keys` for lookups, where the keys or their use depend on options. */
  readonly findKeys?: (args: readonly Bytes[]) => KeyUse[];
  /** Gives the flags of one call, where they depend on what it will run. */
  readonly flagsOfCall?: (client: Client, args: Bytes[], flags: number) => number;
  /** Gives the arguments with their secrets hidden, for MONITOR and SLOWLOG. */
  readonly redact?: (args: readonly Bytes[]) => Bytes[];
  /** Left out only by a command that is nothing but subcommands. */
  readonly run?: Handler;
  /** What a HELP subcommand lists. COMMAND DOCS shows it too. */
  readonly help?: readonly (readonly [usage: string, meaning: string])[];
  readonly subcommands?: readonly CommandDeclaration[];
}

export type Revision = { readonly since: Since } & Partial<Omit<CommandDeclaration, 'name' | 'revisions'>>;

const wordsOf = (text: string | undefined): string[] => (text ? text.split(' ') : []);

function parseFlags(text: string | undefined): number {
  let flags = 0;
  for (const name of wordsOf(text)) {
    if (!(name in FLAG)) throw new Error(`Unknown command flag: ${name}`);
    flags |= FLAG[name as FlagName];
  }
  if (flags & (FLAG.write | FLAG.readonly)) flags |= FLAG.undoable;
  return flags & (FLAG.fast | FLAG.quick) ? flags : flags | FLAG.timed;
}

/** A declaration in the form that dispatch uses. It is shared by all instances, and holds no state. */
export class Command {
  /** With its parent's name, as in `config|get`. */
  readonly name: string;
  readonly arity: number;
  readonly flags: number;
  run: Handler;
  readonly likelyKeys: LikelyKeys;
  subcommands: Map<string, Command> | undefined = undefined;

  constructor(
    /** Dense from 0, for tables that are indexed by command. */
    readonly id: number,
    readonly declaration: CommandDeclaration,
    readonly parent: Command | undefined,
  ) {
    this.name = parent ? `${parent.name}|${declaration.name}` : declaration.name;
    this.arity = declaration.arity;
    this.flags = parseFlags(declaration.flags);
    this.likelyKeys = new LikelyKeys(declaration.keys?.[0]);
    // The arity of a command with no handler admits only its subcommands.
    this.run = declaration.run as Handler;
  }

  /** The declared ACL categories, and those that follow from the flags. */
  get categories(): Set<string> {
    const { flags } = this;
    const categories = new Set(wordsOf(this.declaration.categories));
    if (flags & FLAG.write) categories.add('write');
    if (flags & FLAG.readonly && !categories.has('scripting')) categories.add('read');
    if (flags & FLAG.admin) categories.add('admin').add('dangerous');
    if (flags & FLAG.pubsub) categories.add('pubsub');
    if (flags & FLAG.blocking) categories.add('blocking');
    return categories.add(flags & FLAG.fast ? 'fast' : 'slow');
  }

  /** For a renamed command: its handler, the log and replicas get the declared name, which every server knows. */
  runAsDeclared(): void {
    const name = upperAscii((this.parent ?? this).name);
    const { run } = this.declaration;
    this.run = (client, args) => {
      args[0] = name;
      return run!(client, args);
    };
    for (const subcommand of this.subcommands?.values() ?? []) subcommand.runAsDeclared();
  }

  accepts(argumentCount: number): boolean {
    return this.arity >= 0 ? argumentCount === this.arity : argumentCount >= -this.arity;
  }

  findKeys(args: readonly Bytes[]): KeyUse[] {
    const { findKeys, keys } = this.declaration;
    return findKeys ? findKeys(args) : keysBySpecs(keys ?? [], args);
  }

  flagsOfCall(client: Client, args: Bytes[]): number {
    return this.declaration.flagsOfCall?.(client, args, this.flags) ?? this.flags;
  }
}
