// A notation for the arguments of a command:
//
//   key  count:int  dest:key1   a value; its type is text, int, num, glob, time or key, then the number of its key spec
//   addr/ip:port                a value that a hint shows by another name
//   NX  exact='='               a keyword, named after itself or not
//   EX>seconds:int              a keyword, then a value, a choice or a block
//   unit(M|KM)  pair{a b}       a choice; a block
//   [x]  x...  GET>x+  x@6.2    optional; repeated; repeated with its keyword; since that release

export interface Argument {
  readonly name: string;
  /** As COMMAND DOCS names it. */
  readonly type: string;
  readonly displayText?: string;
  readonly keySpecIndex?: number;
  readonly token?: string;
  readonly since?: string;
  readonly flags: readonly string[];
  readonly children?: readonly Argument[];
}

const TYPES: Readonly<Record<string, string>> = {
  int: 'integer',
  num: 'double',
  glob: 'pattern',
  time: 'unix-time',
  key: 'key',
};

const KEYWORD = /(?:([a-z][\w-]*)=)?(?:([A-Z][A-Z\d_-]*)|'([^']*)')(>?)/y;
const VALUE = /([a-z][\w-]*)(?:\/(ip:port|[\w-]+))?(?::([a-z]+)(\d?))?/y;
const ENDING = /(\.\.\.|\+)?(?:@([\d.]+))?/y;

/** `6.2` stands for `6.2.0`. */
export const fullVersion = (version: string): string => (version.split('.').length === 2 ? `${version}.0` : version);

class Parser {
  private at = 0;

  constructor(private readonly text: string) {}

  /** Up to `closer`, or to the end if that is undefined. */
  list(closer: string | undefined): Argument[] {
    const found: Argument[] = [];
    for (this.match(/[\s|]*/y); this.text[this.at] !== closer; this.match(/[\s|]*/y)) found.push(this.argument());
    this.at++;
    return found;
  }

  private argument(): Argument {
    const isOptional = this.match(/\[/y) !== null;
    const body = this.body();
    const [, repetition, since] = this.match(ENDING)!;
    if (isOptional) this.expect(/]/y);
    const flags = [isOptional && 'optional', repetition && 'multiple', repetition === '+' && 'multiple_token'];
    return {
      ...body,
      since: since && fullVersion(since),
      flags: flags.filter((flag): flag is string => Boolean(flag)),
    };
  }

  private body(): Omit<Argument, 'flags'> {
    const [, keywordName, word, quoted, leadsValue] = this.match(KEYWORD) ?? [];
    const token = word ?? quoted;
    if (token !== undefined && !leadsValue) {
      const name = keywordName ?? token.toLowerCase();
      return { name, type: 'pure-token', displayText: name, token };
    }
    const [, name, displayText = name, typeName = name === 'key' ? name : '', specNumber] = this.expect(VALUE);
    if (this.match(/\(/y)) return { name, type: 'oneof', token, children: this.list(')') };
    if (this.match(/{/y)) return { name, type: 'block', token, children: this.list('}') };
    const keySpecIndex = typeName === 'key' || specNumber ? Number(specNumber ?? 0) : undefined;
    return { name, type: TYPES[typeName] ?? 'string', displayText, keySpecIndex, token };
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match !== null) this.at = pattern.lastIndex;
    return match;
  }

  private expect(pattern: RegExp): RegExpExecArray {
    const match = this.match(pattern);
    if (match === null) throw new Error(`Bad notation at offset ${this.at} of: ${this.text}`);
    return match;
  }
}

export const parseArguments = (text: string): Argument[] => new Parser(text).list(undefined);
