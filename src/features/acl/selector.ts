import { type Command, FLAG } from '../../engine/command.js';
import type { KeyUse } from '../../engine/key-specs.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import type { CommandRules } from './command-rules.js';
import { BAD_SYNTAX, hasSeparator, RuleError } from './rule-error.js';

export const READ = 1;
const WRITE = 2;
const READ_WRITE = READ | WRITE;
const KEY_RULE_PREFIXES = ['', '%R~', '%W~', '~'];
const KEY_RULE = /^(?:~|%(r|w|rw|wr)(?:~|$))(.*)$/is;
const ACCESS_BY_KEY_FLAG: Readonly<Record<string, number>> = {
  access: READ,
  insert: WRITE,
  update: WRITE,
  delete: WRITE,
};

/** What a selector objects to. `index` is the position of the key or channel among the arguments. */
export interface Denial {
  readonly reason: 'command' | 'key' | 'channel';
  readonly index: number;
}

const accessNeededBy = ({ flags }: KeyUse): number =>
  flags.reduce((access, flag) => access | (ACCESS_BY_KEY_FLAG[flag] ?? 0), 0);

/** The channels of a request start at its first argument. Anybody may unsubscribe. */
function channelCountOf({ name }: Command, args: readonly Bytes[]): number {
  if (name === 'publish' || name === 'spublish') return Math.min(1, args.length - 1);
  return name === 'subscribe' || name === 'ssubscribe' || name === 'psubscribe' ? args.length - 1 : 0;
}

const afterEverything = (flag: string, reset: string, things: string): RuleError =>
  new RuleError(
    `Adding a pattern after the * pattern (or the '${flag}' flag) is not valid and does not have any effect. ` +
      `Try '${reset}' to start with an empty list of ${things}`,
  );

/** One set of commands, keys and channels. A request is allowed when one selector allows all of it. */
export class Selector {
  private hasAllKeys = false;
  private accessByKeyPattern = new Map<Bytes, number>();
  private channelPatterns = new Set<Bytes>();

  constructor(
    readonly commands: CommandRules,
    private hasAllChannels: boolean,
  ) {}

  get isUnrestricted(): boolean {
    return this.hasAllKeys && this.hasAllChannels && this.commands.allowsAll;
  }

  get readsAllKeys(): boolean {
    return this.hasAllKeys || ((this.accessByKeyPattern.get('*') ?? 0) & READ) !== 0;
  }

  copy(): Selector {
    const copy = new Selector(this.commands.copy(), this.hasAllChannels);
    copy.hasAllKeys = this.hasAllKeys;
    copy.accessByKeyPattern = new Map(this.accessByKeyPattern);
    copy.channelPatterns = new Set(this.channelPatterns);
    return copy;
  }

  apply(rule: Bytes): void {
    const word = lowerAscii(rule);
    if (word === 'allkeys' || word === '~*' || word === 'resetkeys') {
      this.hasAllKeys = word !== 'resetkeys';
      this.accessByKeyPattern.clear();
    } else if (word === 'allchannels' || word === '&*' || word === 'resetchannels') {
      this.hasAllChannels = word !== 'resetchannels';
      this.channelPatterns.clear();
    } else if (word === 'allcommands' || word === 'nocommands') this.commands.apply(word === 'allcommands', '@all');
    else if (rule[0] === '+' || rule[0] === '-') this.commands.apply(rule[0] === '+', rule.slice(1));
    else if (rule[0] === '~' || rule[0] === '%') this.addKeyPattern(rule);
    else if (rule[0] === '&') this.addChannelPattern(rule.slice(1));
    else if (!this.commands.table.compat.has('valkey-9') || !/^(alldbs$|resetdbs$|db=)/.test(word))
      throw new RuleError(BAD_SYNTAX);
    else if (word !== 'alldbs') throw new RuleError('Atomis cannot limit a user to some databases');
  }

  allowsCommand(command: Command, firstArgument: Bytes | undefined): boolean {
    return (command.flags & FLAG.no_auth) !== 0 || this.commands.allows(command, firstArgument);
  }

  allowsKey(key: Bytes, access: number): boolean {
    if (this.hasAllKeys) return true;
    for (const [pattern, granted] of this.accessByKeyPattern) {
      if ((granted & access) === access && matchesGlob(pattern, key)) return true;
    }
    return false;
  }

  /** A pattern is allowed only if it is one of the selector's own, letter for letter. */
  allowsChannel(name: Bytes, isPattern: boolean): boolean {
    if (this.hasAllChannels) return true;
    if (isPattern) return this.channelPatterns.has(name);
    for (const pattern of this.channelPatterns) if (matchesGlob(pattern, name)) return true;
    return false;
  }

  denialOf(command: Command, args: readonly Bytes[]): Denial | undefined {
    if (!this.allowsCommand(command, args[1])) return { reason: 'command', index: 0 };
    if (!this.hasAllKeys) {
      for (const use of command.findKeys(args)) {
        const isAllowed = use.flags.includes('not_key') || this.allowsKey(args[use.index], accessNeededBy(use));
        if (!isAllowed) return { reason: 'key', index: use.index };
      }
    }
    for (let index = 1, last = channelCountOf(command, args); index <= last; index++) {
      if (!this.allowsChannel(args[index], command.name === 'psubscribe')) return { reason: 'channel', index };
    }
    return undefined;
  }

  describeKeys(): Bytes {
    if (this.hasAllKeys) return '~*';
    return Array.from(this.accessByKeyPattern, ([pattern, access]) => KEY_RULE_PREFIXES[access] + pattern).join(' ');
  }

  describeChannels(): Bytes {
    return this.hasAllChannels ? '&*' : Array.from(this.channelPatterns, (pattern) => `&${pattern}`).join(' ');
  }

  describe(): Bytes {
    const reset = this.hasAllChannels ? '' : 'resetchannels';
    return [this.describeKeys(), reset, this.describeChannels(), this.commands.describe()].filter(Boolean).join(' ');
  }

  private addKeyPattern(rule: Bytes): void {
    if (this.hasAllKeys) throw afterEverything('allkeys', 'resetkeys', 'patterns');
    const match = KEY_RULE.exec(rule);
    if (match === null || hasSeparator(rule)) throw new RuleError(BAD_SYNTAX);
    const [, letters = 'rw', pattern] = match;
    const access = (/r/i.test(letters) ? READ : 0) | (/w/i.test(letters) ? WRITE : 0);
    this.accessByKeyPattern.set(pattern, access | (this.accessByKeyPattern.get(pattern) ?? 0));
    // That is described as `~*`, after which no other pattern could be read back.
    if (this.accessByKeyPattern.get('*') === READ_WRITE) this.apply('allkeys');
  }

  private addChannelPattern(pattern: Bytes): void {
    if (this.hasAllChannels) throw afterEverything('allchannels', 'resetchannels', 'channels');
    if (hasSeparator(pattern)) throw new RuleError(BAD_SYNTAX);
    this.channelPatterns.add(pattern);
  }
}
