import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { Command } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { splitArguments } from '../../protocol/split-arguments.js';
import { type Bytes, bytesToBuffer, lowerAscii } from '../../support/bytes.js';
import { CommandRules } from './command-rules.js';
import { BAD_SYNTAX, RuleError } from './rule-error.js';
import { type Denial, Selector } from './selector.js';

export const DEFAULT_USER = 'default';

const SPECIFICITY = { command: 0, key: 1, channel: 2 };

const hashOf = (password: Bytes): string => bytesToHex(sha256(bytesToBuffer(password)));

/** Takes the same time wherever the hashes differ. */
function isSameHash(first: string, second: string): boolean {
  let difference = 0;
  for (let at = 0; at < first.length; at++) difference |= first.charCodeAt(at) ^ second.charCodeAt(at);
  return difference === 0;
}

function checkedHash(hash: Bytes): string {
  if (/^[0-9a-f]{64}$/.test(hash)) return hash;
  throw new RuleError(
    'The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters',
  );
}

const isMoreSpecific = (denial: Denial, other: Denial): boolean =>
  (SPECIFICITY[denial.reason] - SPECIFICITY[other.reason] || denial.index - other.index) > 0;

/** Rules are applied to a new user or a copy, which replaces the original once all of them have succeeded. */
export class User {
  isEnabled = false;
  takesAnyPassword = false;
  passwordHashes = new Set<string>();
  /** The first one takes the rules that stand outside parentheses. */
  selectors: Selector[];
  /** Only remembered: RESTORE checks every payload. */
  private payloadFlag: string | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    readonly name: Bytes,
  ) {
    this.selectors = [this.newSelector()];
    if (engine.compat.laterAcl) this.payloadFlag = 'sanitize-payload';
  }

  get flags(): string[] {
    const payloadFlag = this.engine.compat.has('valkey-9') ? undefined : this.payloadFlag;
    const flags = [this.isEnabled ? 'on' : 'off', this.takesAnyPassword ? 'nopass' : undefined, payloadFlag];
    return flags.filter((flag) => flag !== undefined);
  }

  copy(): User {
    const copy = Object.assign(new User(this.engine, this.name), this);
    copy.passwordHashes = new Set(this.passwordHashes);
    copy.selectors = this.selectors.map((selector) => selector.copy());
    return copy;
  }

  /** Throws a `RuleError`. A selector comes as one rule, with its parentheses. */
  apply(rule: Bytes): void {
    const word = lowerAscii(rule);
    if (word === 'on' || word === 'off') this.isEnabled = word === 'on';
    else if (word === 'sanitize-payload' || word === 'skip-sanitize-payload') this.payloadFlag = word;
    else if (word === 'nopass' || word === 'resetpass') {
      this.takesAnyPassword = word === 'nopass';
      this.passwordHashes.clear();
    } else if (word === 'clearselectors') this.selectors.length = 1;
    else if (word === 'reset') {
      for (const step of ['resetpass', 'off', 'sanitize-payload']) this.apply(step);
      this.selectors = [this.newSelector()];
    } else if (/^[>#<!]/.test(rule)) this.changePassword(rule[0], rule.slice(1));
    else if (rule.startsWith('(') && rule.endsWith(')')) this.addSelector(rule.slice(1, -1));
    else if (rule !== '') this.selectors[0].apply(rule);
  }

  /** Stops at the first rule that is wrong, and gives it with the reason. */
  applyAll(rules: readonly Bytes[]): { rule: Bytes; message: string } | undefined {
    for (const rule of rules) {
      try {
        this.apply(rule);
      } catch (thrown) {
        if (!(thrown instanceof RuleError)) throw thrown;
        return { rule, message: thrown.message };
      }
    }
    return undefined;
  }

  acceptsPassword(password: Bytes): boolean {
    const offered = hashOf(password);
    const matches = [...this.passwordHashes].filter((hash) => isSameHash(hash, offered));
    return this.isEnabled && (this.takesAnyPassword || matches.length > 0);
  }

  /** If no selector allows the request, the objection of the one that got furthest. */
  denialOf(command: Command, args: readonly Bytes[]): Denial | undefined {
    let furthest: Denial | undefined;
    for (const selector of this.selectors) {
      const denial = selector.denialOf(command, args);
      if (denial === undefined) return undefined;
      if (furthest === undefined || isMoreSpecific(denial, furthest)) furthest = denial;
    }
    return furthest;
  }

  /** The line of ACL LIST and of an ACL file that makes this user. */
  describe(): Bytes {
    const [root, ...others] = this.selectors.map((selector) => selector.describe());
    const hashes = Array.from(this.passwordHashes, (hash) => `#${hash}`);
    return ['user', this.name, ...this.flags, ...hashes, root, ...others.map((rules) => `(${rules})`)].join(' ');
  }

  private newSelector(): Selector {
    const { commands, settings } = this.engine;
    return new Selector(new CommandRules(commands), settings['acl-pubsub-default'] === 'allchannels');
  }

  private addSelector(text: Bytes): void {
    const rules = splitArguments(text);
    if (rules === undefined) throw new RuleError(BAD_SYNTAX);
    const selector = this.newSelector();
    for (const rule of rules) selector.apply(rule);
    this.selectors.push(selector);
  }

  private changePassword(sign: string, text: Bytes): void {
    const hash = sign === '>' || sign === '<' ? hashOf(text) : checkedHash(text);
    if (sign === '>' || sign === '#') {
      this.passwordHashes.add(hash);
      this.takesAnyPassword = false;
    } else if (!this.passwordHashes.delete(hash)) {
      throw new RuleError('The password you are trying to remove from the user does not exist');
    }
  }
}

/** Joins the words of each selector into one rule. `unclosed` is the first word of a selector that never ends. */
export function groupRules(words: readonly Bytes[]): { rules: Bytes[]; unclosed: Bytes | undefined } {
  const rules: Bytes[] = [];
  let unclosed: Bytes | undefined;
  for (const word of words) {
    if (unclosed === undefined) rules.push(word);
    else rules[rules.length - 1] += ` ${word}`;
    if (word.endsWith(')')) unclosed = undefined;
    else if (word.startsWith('(')) unclosed ??= word;
  }
  return { rules, unclosed };
}
