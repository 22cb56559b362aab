import { PERCENT } from '../../support/ascii.js';
import type { Bytes } from '../../support/bytes.js';
import { cString, LibraryError } from '../native.js';
import type { OutputPool } from './output.js';

export const NO_PRECISION = -1;

export interface Directive {
  /** The letter, or '' if the directive is malformed. */
  readonly conversion: string;
  /** What to say if the conversion is not a known one. Lua complains only once it gets that far. */
  readonly fault: string;
  readonly width: number;
  readonly precision: number;
  readonly isLeftAligned: boolean;
  readonly padsWithZeros: boolean;
  readonly isAlternate: boolean;
  readonly positiveSign: string;
  /** The plain text up to the next directive. */
  readonly tail: Bytes;
}

export interface Format {
  /** The plain text up to the first directive. */
  readonly head: Bytes;
  readonly directives: readonly Directive[];
}

const DIRECTIVE = /%([-+ #0]*)(\d{0,2})(?:\.(\d{0,2}))?(.?)/sy;
const MOST_FLAGS = 5;
const MOST_DIRECTIVES = 2 ** 16;

function faultOf(flags: string, letter: string): string | undefined {
  if (flags.length > MOST_FLAGS) return 'invalid format (repeated flags)';
  return letter >= '0' && letter <= '9' ? 'invalid format (width or precision too long)' : undefined;
}

export function compileFormat(source: Bytes, outputs: OutputPool): Format {
  let at = 0;

  function readPlainText(): Bytes {
    const output = outputs.take();
    for (; at < source.length; at++) {
      const code = source.charCodeAt(at);
      if (code === PERCENT) {
        if (source[at + 1] !== '%') break;
        at++;
      }
      output.byte(code);
    }
    return output.finish();
  }

  function readDirective(): Directive {
    DIRECTIVE.lastIndex = at;
    const [whole, flags, width, precision, letter] = DIRECTIVE.exec(source)!;
    at += whole.length;
    const fault = faultOf(flags, letter);
    return {
      conversion: fault === undefined ? letter : '',
      fault: fault ?? `invalid option '%${cString(letter)}' to 'format'`,
      width: Number(width),
      precision: precision === undefined ? NO_PRECISION : Number(precision),
      isLeftAligned: flags.includes('-'),
      padsWithZeros: flags.includes('0') && !flags.includes('-'),
      isAlternate: flags.includes('#'),
      positiveSign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '',
      tail: readPlainText(),
    };
  }

  const head = readPlainText();
  const directives: Directive[] = [];
  while (at < source.length) {
    directives.push(readDirective());
    if (directives.length > MOST_DIRECTIVES) throw new LibraryError('invalid format (too many directives)');
  }
  return { head, directives };
}
